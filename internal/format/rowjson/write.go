// Package rowjson writes rows as JSON and reads them back.
package rowjson

import (
	"fmt"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/message"
)

// Append writes a body on one line: an object, or an array of them. Numbers keep every digit.
func Append(out []byte, body message.Body) ([]byte, error) {
	if row, one := body.(message.Row); one {
		return appendRow(out, row)
	}
	return appendRows(out, message.RowsOf(body))
}

func appendRows(out []byte, rows []message.Row) ([]byte, error) {
	out = append(out, '[')
	for i, row := range rows {
		if i > 0 {
			out = append(out, ',')
		}
		var err error
		if out, err = appendRow(out, row); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func appendRow(out []byte, row message.Row) ([]byte, error) {
	out = append(out, '{')
	for i, value := range row.Values {
		if i > 0 {
			out = append(out, ',')
		}
		name := row.Shape.Fields[i].Name
		out = append(AppendString(out, name), ':')
		if children, holdsRows := row.ChildrenAt(i); holdsRows {
			var err error
			if out, err = appendRows(out, children); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			continue
		}
		switch {
		case value.Kind == message.Null && !row.Shape.Blank:
			out = append(out, "null"...)
			continue
		case value.Kind == message.Bool || value.IsNumeric():
			out = append(out, value.Text...)
			continue
		case value.Kind != message.Text:
			value.Text = row.Text(i)
		}
		var isASCII bool
		if out, isASCII = appendString(out, value.Text); !isASCII && !utf8.ValidString(value.Text) {
			return nil, message.Rejected.Errorf("column %s: its text is not UTF-8; correct the value at its source",
				name)
		}
	}
	return append(out, '}'), nil
}

// AppendString writes valid UTF-8 as a JSON string.
func AppendString(out []byte, text string) []byte {
	out, _ = appendString(out, text)
	return out
}

// escapes has what stands for each byte that JSON cannot hold as it is.
var escapes = func() (table [256]string) {
	for c := range ' ' {
		table[c] = fmt.Sprintf(`\u%04x`, c)
	}
	table['"'], table['\\'], table['\n'] = `\"`, `\\`, `\n`
	return table
}()

// unusual marks the bytes that are escaped, and those that are not ASCII.
var unusual = func() (table [256]byte) {
	for c := range table {
		if escapes[c] != "" {
			table[c] = isEscaped
		} else if c >= utf8.RuneSelf {
			table[c] = isPastASCII
		}
	}
	return table
}()

const (
	isEscaped = 1 << iota
	isPastASCII
)

func appendString(out []byte, text string) (_ []byte, isASCII bool) {
	var found byte
	for i := range len(text) {
		found |= unusual[text[i]]
	}
	out = append(out, '"')
	written := 0
	for i := 0; found&isEscaped != 0 && i < len(text); i++ {
		if escape := escapes[text[i]]; escape != "" {
			out = append(append(out, text[written:i]...), escape...)
			written = i + 1
		}
	}
	return append(append(out, text[written:]...), '"'), found&isPastASCII == 0
}
