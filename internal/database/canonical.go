package database

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// AppendCanonical appends bytes that are the same for two values only if they mean the same in this column:
// 1.5 and 1.50, say, or one instant in two zones. No value's bytes start another's.
func (c *Column) AppendCanonical(out []byte, v message.Value) []byte {
	const null, plain, float, moment = 0, 1, 2, 3
	text := v.Text
	switch family := c.Family; {
	case v.Kind == message.Null:
		return append(out, null)
	case family == Decimal && v.Kind == message.Number && !strings.HasSuffix(text, "0"): // most values of most tables
	case family == Text && c.Padded:
		text = strings.TrimRight(text, " ")
	case family == Text || family == Binary:
	case family == Float:
		f, err := strconv.ParseFloat(text, c.Precision)
		if err == nil && f != 0 {
			return binary.LittleEndian.AppendUint64(append(out, float), math.Float64bits(f))
		}
		if err == nil { // 0 and -0 are one number
			text = "0"
		}
	case v.Kind == message.Bool:
		text = "0"
		if v.Text == "true" {
			text = "1"
		}
	case v.IsNumeric():
		text = shortestDigits(v)
	case family >= Date:
		if m, ok := message.ParseMoment(text); ok {
			out = binary.LittleEndian.AppendUint64(append(out, moment), uint64(m.At.Unix()))
			return binary.LittleEndian.AppendUint32(out, uint32(m.At.Nanosecond()))
		}
		text = withoutTrailingZeros(text)
	}
	return append(binary.AppendUvarint(append(out, plain), uint64(len(text))), text...)
}

// CanonicalKey is AppendCanonical for each of the columns, with which the row starts.
func CanonicalKey(columns []*Column, row []message.Value) string {
	var canonical []byte
	for i, column := range columns {
		canonical = column.AppendCanonical(canonical, row[i])
	}
	return string(canonical)
}

func shortestDigits(v message.Value) string {
	if v.Kind == message.Float {
		if d, ok := message.ParseDecimal(v.Text); ok {
			v = message.OfDecimal(d)
		}
	}
	if text := withoutTrailingZeros(v.Text); text != "-0" {
		return text
	}
	return "0"
}

func withoutTrailingZeros(text string) string {
	if strings.HasSuffix(text, "0") && strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// LooseKey is the same for any two keys that a database may take for one: most collations ignore case and trailing
// spaces.
func LooseKey(columns []*Column, key []message.Value) string {
	var canonical []byte
	for i, value := range key {
		if value.Kind == message.Text {
			value.Text = strings.ToLower(strings.ReplaceAll(value.Text, " ", ""))
		}
		canonical = columns[i].AppendCanonical(canonical, value)
	}
	return string(canonical)
}
