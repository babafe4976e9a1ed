// Package rowxml writes rows as XML and reads them back.
package rowxml

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/message"
)

// Append writes a body on one line, with NULLs left out. A value that XML cannot hold is rejected.
func Append(out []byte, body message.Body) ([]byte, error) {
	rows := message.RowsOf(body)
	shape := rows[0].Shape
	var room [32]string
	names := elementNames(room[:0], shape)
	if _, many := body.(message.Rows); !many {
		return appendRow(out, rows[0], names, shape.Namespace)
	}
	root := EscapeName(shape.ListRoot)
	out = appendStart(out, root, shape.Namespace)
	for i, row := range rows {
		if row.Shape != shape {
			shape, names = row.Shape, elementNames(names[:0], row.Shape)
		}
		if shape.Typed && (i == 0 || rows[i-1].Shape.Root != shape.Root) {
			out = appendStart(out, EscapeName(shape.Root), "")
		}
		var err error
		if out, err = appendRow(out, row, names, ""); err != nil {
			return nil, err
		}
		if shape.Typed && (i == len(rows)-1 || rows[i+1].Shape.Root != shape.Root) {
			out = appendEnd(out, EscapeName(shape.Root))
		}
	}
	return appendEnd(out, root), nil
}

// AppendEmptyList writes the element that would be around the rows.
func AppendEmptyList(out []byte, shape *message.Shape) []byte {
	root := EscapeName(shape.ListRoot)
	return appendEnd(appendStart(out, root, shape.Namespace), root)
}

func elementNames(names []string, shape *message.Shape) []string {
	names = slices.Grow(names, len(shape.Fields))
	for _, field := range shape.Fields {
		names = append(names, EscapeName(field.Name))
	}
	return names
}

func appendRow(out []byte, row message.Row, names []string, namespace string) ([]byte, error) {
	root := EscapeName(row.Shape.Root)
	out = appendStart(out, root, namespace)
	for i, value := range row.Values {
		if value.Kind == message.Null && !row.Shape.Blank {
			continue
		}
		if children, holdsRows := row.ChildrenAt(i); holdsRows {
			var err error
			if out, err = appendChildren(out, children); err != nil {
				return nil, err
			}
			continue
		}
		text := row.Text(i)
		if err := checkText(text); err != nil {
			return nil, message.Rejected.Errorf("column %s: %w", row.Shape.Fields[i].Name, err)
		}
		out = append(appendStart(out, names[i], ""), textEscaper.Replace(text)...)
		out = appendEnd(out, names[i])
	}
	return appendEnd(out, root), nil
}

// appendChildren repeats their root, with nothing around it.
func appendChildren(out []byte, children []message.Row) (_ []byte, err error) {
	var room [32]string
	names := room[:0]
	for i, child := range children {
		if i == 0 || child.Shape != children[i-1].Shape {
			names = elementNames(names[:0], child.Shape)
		}
		if out, err = appendRow(out, child, names, ""); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", child.Shape.Root, i+1, err)
		}
	}
	return out, nil
}

// A parser would turn a plain CR into LF. LF is escaped too, so that an appended file has a message per line.
var textEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;", "\n", "&#xA;")

func appendStart(out []byte, name, namespace string) []byte {
	out = append(append(out, '<'), name...)
	if namespace != "" {
		out = append(out, ` xmlns="`+strings.ReplaceAll(textEscaper.Replace(namespace), `"`, "&quot;")+`"`...)
	}
	return append(out, '>')
}

func appendEnd(out []byte, name string) []byte {
	return append(append(append(out, "</"...), name...), '>')
}

func checkText(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("its text is not UTF-8; correct the value at its source")
	}
	for _, r := range text {
		if (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == 0xFFFE || r == 0xFFFF {
			return fmt.Errorf("XML cannot hold the character %U; correct the value or use format: json", r)
		}
	}
	return nil
}
