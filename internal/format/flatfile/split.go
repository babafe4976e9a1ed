package flatfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// manyDocuments is the root around a flat file's documents when they have to be one message.
const manyDocuments = "Rows"

func (s schemas) options(port *codec.Port, document *message.Document) Options {
	options := Options{Schema: s.body, Debatch: port.Debatches()}
	if !document.Part {
		options.Header, options.Trailer = s.header, s.trailer
	}
	return options
}

// readEach calls each with every document or bad line, and returns the header and the trailer.
func readEach(
	document *message.Document, options Options, each func(*xml.Node, *RecordError) error,
) (header, trailer *xml.Node, _ error) {
	reader := NewReader(codec.Text(document), options)
	header, err := reader.Header()
	for err == nil {
		var next Document
		next, err = reader.Next()
		if bad, onlyItsLine := errors.AsType[*RecordError](err); onlyItsLine {
			err = each(nil, bad)
		} else if err == nil && options.OnlyCheck {
			err = each(nil, nil)
		} else if err == nil {
			err = each(next.Node.Root(), nil)
		}
	}
	if errors.Is(err, io.EOF) {
		return header, reader.Trailer(), nil
	}
	return nil, nil, err
}

// Split implements codec.Splitter for a port that has no Settings, which only a bad line can still come back to.
func Split(*codec.Port, *message.Document, map[string]string, codec.Emit) error {
	return errors.New("it is a line of a flat file, and the port no longer has a flat-file schema")
}

func (s schemas) split(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	if port.FeedsLoad && s.isDataset(port) && !document.Part {
		return s.emitDataset(port, document, props, emit)
	}
	if document.Size >= largeFile && s.needsNoTree(port, document) {
		if converted, around := streamed(document, s.options(port, document)); converted != nil {
			props, err := withFrame(port, props, around)
			if err != nil {
				return err
			}
			return port.EmitWhole(converted, props, emit)
		}
	}
	return s.splitTrees(port, document, props, emit)
}

// splitTrees holds each of the file's documents in memory.
func (s schemas) splitTrees(
	port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit,
) error {
	oneMessage, documents := port.Debatch != nil && !port.Debatches(), 0
	var only *xml.Node
	checking := s.options(port, document)
	checking.OnlyCheck = port.Debatches()
	header, trailer, err := readEach(document, checking,
		func(root *xml.Node, bad *RecordError) error {
			if only != nil {
				only.Release()
			}
			documents, only = documents+1, root
			if bad != nil && (oneMessage || document.Part) {
				return bad
			}
			return nil
		})
	if err == nil && documents == 0 && header == nil {
		err = errors.New("it is empty")
	}
	if err == nil {
		props, err = withFrame(port, props, frame{header, trailer})
	}
	if err != nil {
		return err
	}
	ancestors := []xml.Name{s.body.Root()}
	whole := xml.NewDocument().AppendElement(xml.Name{Local: manyDocuments})
	emitWhole := func(root *xml.Node) error {
		converted, err := xmldoc.DocumentOf(root)
		if err != nil {
			return err
		}
		entry, err := port.Inspector.Entry(converted, root, ancestors, props)
		if err != nil {
			return err
		}
		return emit(entry)
	}
	switch {
	case documents == 1 && only != nil && port.FeedsLoad && !port.Debatches() && !document.Part:
		return s.emitDataset(port, document, props, emit)
	case documents == 1 && only != nil && !port.Debatches():
		return emitWhole(only)
	case oneMessage:
		if err := codec.CheckSize(document); err != nil {
			return err
		}
	}
	_, _, err = readEach(document, s.options(port, document), func(root *xml.Node, bad *RecordError) error {
		if bad != nil {
			return emit(codec.Faulty(*message.NewDocument(message.Flatfile, "", bad.Raw+"\r\n"), props, bad))
		}
		defer root.Release()
		if oneMessage {
			whole.AppendCopy(root)
			return nil
		}
		return xmldoc.EmitPart(port, root, ancestors, props, emit)
	})
	if err == nil && oneMessage {
		return emitWhole(whole.Node)
	}
	return err
}

// A frame is what stands around the documents of a file. Either may be nil.
type frame struct{ header, trailer *xml.Node }

// withFrame adds the header and the trailer to the properties, with whatever their schemas promote.
func withFrame(port *codec.Port, props map[string]string, f frame) (map[string]string, error) {
	ends := []setting.Named[*xml.Node]{{Name: "header", Value: f.header}, {Name: "trailer", Value: f.trailer}}
	for _, end := range ends {
		if end.Value == nil {
			continue
		}
		root := end.Value.Root()
		text, err := xml.Append(nil, root)
		if err != nil {
			return nil, fmt.Errorf("its %s: %w", end.Name, err)
		}
		props = port.Inspector.Promote(props, root)
		props[end.Name] = string(text)
	}
	return props, nil
}

func (s schemas) pointMayGroup(file *message.Document) bool {
	if !codec.Glance(file).ThreeDigits {
		return false
	}
	var survey codec.Survey
	options := s.options(&codec.Port{}, file)
	options.Debatch = s.body.RepeatsRecords() // so that no more than a record is in memory
	_, _, _ = readEach(file, options, func(root *xml.Node, _ *RecordError) error {
		if root != nil {
			survey.SeeTree(root)
			root.Release()
		}
		return nil
	})
	if s.body.HasDelimiter(";") {
		return survey.PointMayGroup(reading.CommaIsUsual)
	}
	return survey.PointMayGroup(reading.PointIsUsual)
}
