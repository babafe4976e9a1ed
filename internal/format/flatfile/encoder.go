package flatfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// An Encoder implements codec.Writer. The zero one has no schema, and rejects every message.
type Encoder struct {
	body *Schema
	// header and trailer may be nil.
	header, trailer *frameWriter
	totals          []total
}

// bind calls set for each field of that name in the header and the trailer. A field can be bound only once.
func (e *Encoder) bind(name string, set func(in *frameWriter, field *part)) error {
	var all []*part
	found := false
	for _, frame := range []*frameWriter{e.header, e.trailer} {
		if frame == nil {
			continue
		}
		all = append(all, frame.schema.fields...)
		for _, field := range frame.schema.fields {
			if !field.isNamed(name) {
				continue
			}
			if _, isTotal := frame.totals[field]; isTotal || frame.expressions[field] != nil {
				return fmt.Errorf("%s has a value already; remove one of the two", field.path())
			}
			set(frame, field)
			found = true
		}
	}
	switch {
	case all == nil:
		return errors.New("this is for a field of the header or the trailer; name the schema of one of those")
	case !found:
		return fmt.Errorf("neither the header nor the trailer has this field%s", setting.Suggest(name, namesOf(all)))
	}
	return nil
}

// Write writes a message, or the members of a bundle, between one header and one trailer.
func (e Encoder) Write(w io.Writer, m *message.Message, out codec.Output) error {
	if e.body == nil {
		return message.Rejected.Errorf("a flat file needs its schema; set flatfile.schema")
	}
	header, err := e.header.begin(m)
	if err != nil {
		return err
	}
	trailer, err := e.trailer.begin(m)
	if err != nil {
		return err
	}
	sums := newTally(e.totals)
	documents, err := e.documentTexts(m, out, sums)
	if err != nil {
		return err
	}

	file := &joiner{to: w}
	if err := header.write(file, sums); err != nil {
		return err
	}
	for _, text := range documents {
		if err := file.add(e.body, text); err != nil {
			return err
		}
	}
	return trailer.write(file, sums)
}

// documentTexts come before the header, which may have their totals.
func (e Encoder) documentTexts(m *message.Message, out codec.Output, sums *tally) (texts []string, _ error) {
	members := m.Members
	if len(members) == 0 {
		members = []*message.Message{m}
	}
	for _, member := range members {
		sums.beginMessage(member)
		err := out.Bodies.WithTree(member.Body, func(root *xml.Node) error {
			for _, document := range e.documentsIn(root) {
				text, err := writing{Schema: e.body, tally: sums}.text(document)
				if err != nil {
					return err
				}
				texts = append(texts, text)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (e Encoder) documentsIn(root *xml.Node) []*xml.Node {
	if root.Name() == (xml.Name{Local: manyDocuments}) && e.body.Root() != root.Name() {
		return slices.Collect(root.Elements())
	}
	return []*xml.Node{root}
}

// A joiner writes documents one after another, and keeps the last value of each from running into the next.
type joiner struct {
	to io.Writer
	// separator is what the last document lacks at its end.
	separator delimiter
}

func (j *joiner) add(by *Schema, text string) error {
	if text == "" {
		return nil
	}
	if j.separator.isSet() && !j.separator.starts(text) {
		if _, err := io.WriteString(j.to, j.separator.text); err != nil {
			return err
		}
	}
	if j.separator = by.root.separator(); j.separator.isSet() && j.separator.ends(text) {
		j.separator = delimiter{}
	}
	_, err := io.WriteString(j.to, text)
	return err
}

// separator returns what has to stand after a root that does not end in its delimiter, if anything follows it.
func (p *part) separator() delimiter {
	switch {
	case p.positional || p.order == postfix || !p.delimiter.isSet():
		return delimiter{}
	case p.content.hasField() && p.delimiter.lineEnds() == 0: // the root is one line's record
		return newDelimiter("\r\n")
	}
	return p.delimiter
}

func (d delimiter) starts(text string) bool {
	return strings.HasPrefix(text, d.text) || (d.isLineEnd() && isLineEnd(text[0]))
}

func (d delimiter) ends(text string) bool {
	return strings.HasSuffix(text, d.text) || (d.isLineEnd() && isLineEnd(text[len(text)-1]))
}
