package xmldoc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// Encoder implements codec.Writer.
type Encoder struct{}

// Write ends in a line end.
func (Encoder) Write(to io.Writer, m *message.Message, out codec.Output) error {
	w := &codec.LineWriter{To: to}
	return w.End(write(w, m.Body, out))
}

func write(w io.Writer, body message.Body, out codec.Output) error {
	if !out.Encoding.IsUTF8() && out.At != codec.Later {
		fmt.Fprintf(w, `<?xml version="1.0" encoding="%s"?>`, out.Encoding.Label())
	}
	switch document, isDocument := body.(*message.Document); {
	case !isDocument:
		return codec.WriteRendered(w, rowxml.Append, body)
	case out.Bodies.IsTable(document) && document.Format != message.XML:
		return codec.WriteList(w, out.Bodies.Rows(body), rowxml.Append, codec.Brackets{Start: "<Rows>", End: "</Rows>"})
	case document.Bare && document.Format == message.XML && document.Open == nil:
		_, err := io.WriteString(w, document.Data)
		return err
	case document.Root != xml.Span{} && document.Format == message.XML && document.Open != nil:
		r, options := source(document)
		return xml.CopySpan(w, r, options, document.Root)
	case document.Format == message.XML && document.Size > 0:
		r, options := source(document)
		if err := xml.CopyRoot(w, r, options); !errors.Is(err, xml.ErrHasDoctype) {
			return rejectIfMalformed(err)
		}
	default:
		if items := out.Bodies.ItemsAsXML(document); items != nil {
			return writeList(w, items)
		}
	}
	return out.Bodies.WithTree(body, func(root *xml.Node) (err error) {
		buffer := codec.NewBuffer()
		defer buffer.Release()
		if out.At == codec.Alone { // among other documents it would not be well-formed
			buffer.Bytes = append(buffer.Bytes, root.Doctype()...)
		}
		if buffer.Bytes, err = xml.Append(buffer.Bytes, root); err != nil {
			return message.Rejected.Mark(err)
		}
		_, err = w.Write(buffer.Bytes)
		return err
	})
}

func writeList(to io.Writer, items iter.Seq2[*xml.Node, error]) error {
	w, end := bufio.NewWriter(to), "<Rows/>"
	var text []byte
	for item, err := range items {
		if err != nil {
			return err
		}
		if text = text[:0]; end != "</Rows>" {
			text, end = append(text, "<Rows>"...), "</Rows>"
		}
		if text, err = xml.Append(text, item); err != nil {
			return message.Rejected.Errorf("line %d: %w", item.Line(), err)
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	_, _ = w.WriteString(end) // Flush reports its error
	return w.Flush()
}
