package flatfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// fieldText returns the text of a field. Its node is nil if it is absent, which is how a row spells NULL.
func (s writing) fieldText(f *part, node, parent *xml.Node) (string, error) {
	value := f.fallback
	if given, isGiven := s.values[f]; isGiven {
		value = given
	} else if node != nil {
		for child := range node.Elements() {
			return "", rejectNode(child, "%s holds only text, and no elements", f)
		}
		for attribute := range node.Attributes() {
			if attribute.Name().Space != xml.InstanceNamespace {
				return "", rejectNode(attribute, "%s holds only text, and no attributes", f)
			}
		}
		value = node.StringValue()
	} else if value == "" && !f.owner.positional && f.minLength == 0 {
		return "", nil
	}
	text, err := s.valueText(f, value)
	if err == nil {
		err = s.tally.seeField(f, value)
	}
	if err != nil {
		return "", rejectNode(cmp.Or(node, parent), "the value %s of %s %v", message.OfText(value).Brief(), f, err)
	}
	return text, nil
}

func (s *Schema) valueText(f *part, value string) (string, error) {
	if f.moment != nil && value != "" {
		var err error
		if value, err = f.moment.fromXML(value); err != nil {
			return "", err
		}
	}
	if s.changeOf != nil {
		value = s.changeOf(value)
	}
	if f.owner.positional {
		return s.positionalText(f, value)
	}
	value = s.padded(f, value, f.minLength)
	if f.wrap == "" {
		return f.escaped(value)
	}
	escape := cmp.Or(f.owner.escape, f.wrap)
	if escape != f.wrap {
		value = strings.ReplaceAll(value, escape, escape+escape)
	}
	return f.wrap + strings.ReplaceAll(value, f.wrap, escape+f.wrap) + f.wrap, nil
}

func (s *Schema) padded(f *part, value string, width int) string {
	missing := width - s.width(value)
	if missing <= 0 {
		return value
	}
	padding := strings.Repeat(f.filler(), missing/s.width(f.filler()))
	if f.right {
		return padding + value
	}
	return value + padding
}

func (s *Schema) positionalText(f *part, value string) (string, error) {
	text := s.padded(f, value, f.length)
	switch width := s.width(text); {
	case width > f.length:
		return "", fmt.Errorf("is too long: it takes %d positions, and pos_length is %d; "+
			"shorten it in a map, or widen the field", width, f.length)
	case width < f.length:
		return "", fmt.Errorf("cannot be padded to exactly %d bytes; choose a pad character of one byte", f.length)
	case strings.ContainsAny(value, "\r\n"):
		return "", errors.New("holds a line end, which a positional record cannot; remove it in a map")
	}
	in, mayHoldOne := inputOf([]byte(text)), f.stops.mayStartIn(text)
	for at := 0; at < len(text) && mayHoldOne; at++ {
		if _, found := f.stops.match(in, at); found {
			return "", errors.New(
				"holds the delimiter of an outer record, which a positional record cannot; remove it in a map")
		}
	}
	return strings.Repeat(" ", f.offset/s.widthOf(' ')) + text, nil
}

// escaped puts the escape character before whatever a reader would take for a delimiter, or for an escape.
func (f *part) escaped(value string) (string, error) {
	escape := f.owner.escape
	if !f.stops.mayStartIn(value) && (escape == "" || !strings.Contains(value, escape)) {
		return value, nil
	}
	// The end of a value can make a delimiter together with the one that follows: a| and || read as a, || and |.
	in := inputOf([]byte(value + f.owner.delimiter.text))
	var text strings.Builder
	for at := 0; at < len(value); {
		_, size := in.runeAt(at)
		end := min(len(value), max(at+size, in.afterLineEnd(at)))
		if stop, isDelimiter := f.stops.match(in, at); isDelimiter && escape == "" {
			return "", fmt.Errorf("holds the delimiter %q; give the field a wrap_char or %s an escape_char, "+
				"or remove it in a map", in.data[at:stop], f.owner)
		} else if isDelimiter || value[at:end] == escape {
			text.WriteString(escape)
		}
		text.WriteString(value[at:end])
		at = end
	}
	return text.String(), nil
}
