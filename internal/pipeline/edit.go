package pipeline

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/format/rowjson"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
)

// MaxEditSize bounds an edited body.
const MaxEditSize = 64 << 20

// ReadEdit reads an operator's edited copy of a body, as XML or JSON. Each value gets its column's type back.
func ReadEdit(file io.Reader, original message.Body) (message.Body, error) {
	if document, isDocument := original.(*message.Document); isDocument {
		return readDocument(file, document)
	}
	rows, err := readRows(file, original)
	if _, many := original.(message.Rows); many || err != nil {
		return rows, err
	}
	return rows[0], nil
}

// ReadRaw reads a document that has to fit in memory.
func ReadRaw(file io.Reader) (*message.Document, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxEditSize+1))
	if len(data) > MaxEditSize {
		return nil, errors.New("it is larger than the limit of 64 MB")
	}
	return &message.Document{Raw: true, Size: int64(len(data)), Data: string(data)}, err
}

// readDocument takes the edit as being in the original's format.
// One that is raw goes through its port's pipeline when it is resumed.
func readDocument(file io.Reader, original *message.Document) (message.Body, error) {
	edited, err := ReadRaw(file)
	if err != nil {
		return nil, err
	}
	edited.Format = original.Format
	edited.Options = original.Options
	edited.Part, edited.Layers = original.Part, original.Layers
	edited.Ancestors = original.Ancestors
	if original.Raw {
		return edited, nil
	}
	settings := DecodeSettings{Format: original.Format, Debatch: &Debatch{}}
	if !utf8.ValidString(edited.Data) && !codec.HasMark(edited) { // or an editor has saved it as UTF-8
		settings.Encoding = charset.Name(original.Encoding)
	}
	if json.IsNamed(original) && strings.HasPrefix(strings.TrimLeft(edited.Data, "\ufeff \t\r\n"), "<") {
		return nil, errors.New(
			"XML would lose the types of its values; edit what `waybill show ID --body --format json` prints")
	}
	if original.Format == message.JSON {
		edited.DocType, edited.Lines, edited.Attributes = original.DocType, original.Lines, original.Attributes
	}
	return (&Decoder{settings: settings}).onlyPart(edited)
}

// ReadWhole makes one body of a raw document whose fields are about to be read.
func ReadWhole(raw *message.Document, as message.Format, encoding charset.Name) (message.Body, error) {
	decoder := &Decoder{settings: DecodeSettings{Format: as, Encoding: encoding, Debatch: &Debatch{}}}
	if as != message.XML {
		return decoder.onlyPart(raw)
	}
	document := decoder.recognise(*raw, nil)
	root, err := xmldoc.Check(document)
	if err != nil {
		return nil, err
	}
	document.DocType = xmldoc.TypeOf(root)
	return document, nil
}

func (d *Decoder) onlyPart(raw *message.Document) (message.Body, error) {
	for entry, err := range d.Parts(raw, nil) {
		return entry.Body, err
	}
	return nil, errors.New("it is empty")
}

func readRows(file io.Reader, original message.Body) (message.Rows, error) {
	edited, err := ReadRaw(file)
	if err != nil {
		return nil, err
	}
	edited.Data = string(charset.FollowMark([]byte(edited.Data)))
	trimmed := strings.TrimSpace(edited.Data)
	if trimmed == "" {
		return nil, errors.New("it is empty")
	}
	read, typed := rowjson.Read, true
	if strings.HasPrefix(trimmed, "<") {
		read, typed = rowxml.Read, false
	}
	_, many := original.(message.Rows)
	before := message.RowsOf(original)
	rows, err := read(edited.Data, before[0].Shape, many)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("it holds no rows; terminate the message instead")
	}
	for n, row := range rows {
		if err := restoreKinds(row, before[min(n, len(before)-1)], typed); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// restoreKinds retypes the row's text. JSON is typed: text in it is never a number or a boolean.
func restoreKinds(row, before message.Row, typed bool) error {
	for i, value := range row.Values {
		name := row.Shape.Fields[i].Name
		was := before.Shape.Index(name)
		if children, holdsRows := row.ChildrenAt(i); holdsRows {
			if err := restoreChildren(children, before, name, typed); err != nil {
				return err
			}
		}
		if was < 0 || value.Kind != message.Text {
			continue
		}
		old := before.Values[was]
		kind := old.Kind
		if kind == message.Null || kind == message.Text {
			kind = before.Shape.Fields[was].Kind
		}
		switch trimmed := strings.TrimSpace(value.Text); {
		case old.Kind == message.Null && value.Text == "" && before.Shape.Blank:
			row.Values[i] = old
		case old.Kind != message.Null && before.Text(was) == value.Text:
			row.Values[i] = old
		case kind == message.Bytes:
			raw, err := base64.StdEncoding.DecodeString(trimmed)
			if err != nil {
				return fmt.Errorf("%s holds bytes, so it must be base64: %w", name, err)
			}
			row.Values[i] = message.Value{Kind: message.Bytes, Text: string(raw)}
		case message.Value{Kind: kind}.IsTemporal():
			if moment, ok := message.ParseMoment(trimmed); ok {
				row.Values[i] = moment.Value()
			}
		case typed:
		case kind == message.Bool:
			if b, err := strconv.ParseBool(trimmed); err == nil {
				row.Values[i] = message.OfBool(b)
			}
		case message.Value{Kind: kind}.IsNumeric():
			if number, ok := message.ParseDecimal(trimmed); ok {
				row.Values[i] = message.OfDecimal(number)
			}
		}
	}
	return nil
}

// restoreChildren compares each child with the one that was in its place, or with one whose values are all NULL.
func restoreChildren(children []message.Row, parentBefore message.Row, name string, typed bool) error {
	was := parentBefore.Shape.Index(name)
	before, _ := parentBefore.ChildrenAt(was)
	shape := parentBefore.Shape.Fields[was].Children
	for n, child := range children {
		old := message.Row{Shape: shape, Values: make([]message.Value, len(shape.Fields))}
		if n < len(before) {
			old = before[n]
		}
		if err := restoreKinds(child, old, typed); err != nil {
			return fmt.Errorf("%s[%d]: %w", name, n+1, err)
		}
	}
	return nil
}
