package rowjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/message"
)

// Read reads one row, or many, as Append writes them. The rows take their roots from like.
func Read(text string, like *message.Shape, many bool) ([]message.Row, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8; save it as UTF-8")
	}
	var whole json.RawMessage
	if err := json.Unmarshal([]byte(text), &whole); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+strings.Count(text[:syntax.Offset], "\n"), err)
		}
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if many {
		return readRows(decoder, like, "this message has many rows, so it")
	}
	row, err := readRow(decoder, like)
	return []message.Row{row}, err
}

func readRows(decoder *json.Decoder, like *message.Shape, what string) (rows []message.Row, _ error) {
	if first, _ := decoder.Token(); first != json.Delim('[') {
		return nil, fmt.Errorf("%s must be an array of objects", what)
	}
	for decoder.More() {
		row, err := readRow(decoder, like)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	_, err := decoder.Token()
	return rows, err
}

// readRow walks the tokens, because a map would lose the members' order and hide a repeated one.
func readRow(decoder *json.Decoder, like *message.Shape) (message.Row, error) {
	if first, _ := decoder.Token(); first != json.Delim('{') || !decoder.More() {
		return message.Row{}, errors.New("a row must be an object with a member for each column")
	}
	shape := *like
	shape.Fields = nil
	row := message.Row{Shape: &shape}
	for decoder.More() {
		key, _ := decoder.Token()
		name, _ := key.(string)
		if shape.Index(name) >= 0 {
			return message.Row{}, fmt.Errorf("%q must appear once", name)
		}
		if i := like.Index(name); i >= 0 && like.Fields[i].Children != nil {
			children, err := readRows(decoder, like.Fields[i].Children, strconv.Quote(name))
			if err != nil {
				return message.Row{}, err
			}
			shape.AddChildren(like.Fields[i].Children)
			row.AddChildren(children)
			continue
		}
		token, _ := decoder.Token()
		value, ok := valueOf(token)
		if !ok {
			return message.Row{}, fmt.Errorf("%q must be text, a number, true, false or null", name)
		}
		shape.Fields = append(shape.Fields, message.Field{Name: name, Kind: value.Kind})
		row.Values = append(row.Values, value)
	}
	_, err := decoder.Token()
	return row, err
}

// valueOf returns the value of a token of a decoder that uses json.Number, if it is a single value.
func valueOf(token json.Token) (message.Value, bool) {
	switch token := token.(type) {
	case nil:
		return message.Value{}, true
	case bool:
		return message.OfBool(token), true
	case string:
		return message.OfText(token), true
	case json.Number:
		return NumberOf(string(token))
	}
	return message.Value{}, false
}

// NumberOf returns the value of a valid JSON number, unless it has too many digits.
func NumberOf(text string) (message.Value, bool) {
	isPlain := strings.IndexByte(text, 'e') < 0 && strings.IndexByte(text, 'E') < 0 && !strings.HasPrefix(text, "-0")
	if isPlain && len(text) <= message.MaxDigits {
		return message.Value{Kind: message.Number, Text: text}, true
	}
	if number, ok := message.ParseDecimal(text); ok {
		return message.OfDecimal(number), true
	}
	return message.Value{}, false
}
