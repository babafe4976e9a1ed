package flatfile

import (
	"bytes"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// isDataset reports whether a file is one message, however many records it has.
func (s schemas) isDataset(port *codec.Port) bool {
	if port.Debatch != nil {
		return !port.Debatches()
	}
	return s.body.RepeatsRecords() && !s.body.Debatches()
}

// emitDataset gives a flat file as XML that is made while it is read, with each record on the line that it had.
func (s schemas) emitDataset(port *codec.Port, file *message.Document, props map[string]string, emit codec.Emit) error {
	options, root := s.options(port, file), s.body.Root()
	options.Debatch = true
	documents := 0
	header, trailer, err := readEach(file, options, func(_ *xml.Node, bad *RecordError) error {
		documents++
		if bad != nil {
			return bad
		}
		return nil
	})
	if err == nil {
		props, err = withFrame(port, props, frame{header, trailer})
	}
	if err != nil {
		return err
	}
	var start, end string
	unwraps := !s.body.RepeatsRecords() && (documents != 1 || s.body.Debatches())
	if unwraps {
		root = xml.Name{Local: manyDocuments}
	}
	if unwraps || s.body.RepeatsRecords() {
		start, end = xmldoc.TagsOf(root)
	}
	entry, err := port.Inspector.Entry(&message.Document{Format: message.XML, DocType: xmldoc.TypeOf(root),
		Open: func() io.Reader {
			return &xmlOfRecords{
				records: NewReader(codec.Text(file), options),
				made:    bytes.NewBufferString(start),
				end:     end,
				write:   (&linedXML{line: 1, unwraps: unwraps}).write,
			}
		}}, nil, nil, props)
	if err != nil {
		return err
	}
	return emit(entry)
}

// A linedXML writes each element on the line that it had in its file.
type linedXML struct {
	line    int
	unwraps bool
}

// recordOf looks through a root that is only there to hold one record.
func (l *linedXML) recordOf(root *xml.Node) *xml.Node {
	members := xmldoc.Members(root)
	if l.unwraps && len(members) == 1 && len(members[0].Nodes) == 1 && len(xmldoc.Members(members[0].Nodes[0])) > 0 {
		return members[0].Nodes[0]
	}
	return root
}

func (l *linedXML) write(to *bytes.Buffer, root *xml.Node) error {
	record := l.recordOf(root)
	to.WriteString(l.breaksBefore(record))
	before, spaced := l.line, xml.NewDocument()
	l.copy(spaced, record)
	text, err := xml.Append(to.AvailableBuffer(), spaced.Root())
	l.line = before + bytes.Count(text, []byte("\n"))
	to.Write(text)
	return err
}

func (l *linedXML) breaksBefore(element *xml.Node) string {
	breaks := max(0, element.Line()-l.line)
	l.line += breaks
	return strings.Repeat("\n", breaks)
}

func (l *linedXML) copy(parent xml.Builder, element *xml.Node) {
	if xmldoc.IsLeaf(element) {
		parent.AppendCopy(element)
		l.line += strings.Count(element.StringValue(), "\n")
		return
	}
	copied := parent.AppendElement(element.Name())
	for attribute := range element.Attributes() {
		copied.SetAttribute(attribute.Name(), attribute.Value())
	}
	for child := range element.Elements() {
		if breaks := l.breaksBefore(child); breaks != "" {
			copied.AppendText(breaks)
		}
		l.copy(copied, child)
	}
}
