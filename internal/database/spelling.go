package database

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/waybill/waybill/internal/message"
)

var (
	groupedWithPoint = regexp.MustCompile(`^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+|[1-9]\d{0,2}([ '’\x{A0}\x{202F}]\d{3})+)(\.\d+)?$`)
	groupedWithComma = regexp.MustCompile(`^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+|[1-9]\d{0,2}([ '’\x{A0}\x{202F}]\d{3})+)(,\d+)?$`)
)

// DecimalMark is "." or ",".
type DecimalMark string

// UnmarshalText reads a setting.
func (m *DecimalMark) UnmarshalText(text []byte) error {
	if *m = DecimalMark(text); *m != "." && *m != "," {
		return errors.New(`write "." or ","`)
	}
	return nil
}

// Read is ReadNumber for text.
func (m DecimalMark) Read(text string) (*apd.Decimal, error) {
	return ReadNumber(message.OfText(text), string(m))
}

// plainDigits counts the digits on either side of the point, if text is already spelt as a message.Number is.
func plainDigits(text, mark string) (whole, fraction int, plain bool) {
	digits := strings.TrimPrefix(text, "-")
	whole = len(digits)
	for i := range len(digits) {
		if c := digits[i]; c-'0' <= 9 {
			continue
		} else if c != '.' || whole < i || mark == "," {
			return 0, 0, false
		}
		whole, fraction = i, len(digits)-i-1
	}
	switch {
	case whole == 0 || (whole < len(digits) && fraction == 0) || len(digits) > message.MaxDigits:
		return 0, 0, false
	case digits[0] == '0':
		return whole, fraction, whole == 1 && (digits == text || strings.Trim(digits, "0.") != "")
	}
	return whole, fraction, true
}

// HasDecimalComma reports whether text can only be read as a number with a decimal comma, or with points between its thousands.
func HasDecimalComma(text string) bool {
	text = withLeadingMinus(strings.TrimSpace(text))
	return strings.ContainsAny(text, ",.") && groupedWithComma.MatchString(text) && !groupedWithPoint.MatchString(text)
}

// MayHaveThousandsPoint reports whether text is a number such as 1.250, which is 1250 where the decimal mark is a comma.
func MayHaveThousandsPoint(text string) bool {
	whole, fraction, _ := strings.Cut(strings.Trim(strings.TrimSpace(text), "+-−()"), ".")
	return len(fraction) == 3 && len(whole) > 0 && len(whole) <= 3 && whole[0] != '0' && strings.Trim(whole+fraction, "0123456789") == ""
}

// withLeadingMinus respells the negatives of ledgers and typesetters: (3.25), 3.25- and −3.25.
func withLeadingMinus(text string) string {
	for _, around := range [][2]string{{"(", ")"}, {"", "-"}, {"−", ""}} {
		if inner, opens := strings.CutPrefix(text, around[0]); opens && strings.HasSuffix(inner, around[1]) {
			return "-" + strings.TrimSuffix(inner, around[1])
		}
	}
	return text
}

// ReadNumber reads a value as a number. Text is read with the given decimal mark; with none, a plain number
// has a point, and any other spelling must have only one reading.
func ReadNumber(v message.Value, mark string) (*apd.Decimal, error) {
	text := strings.TrimSpace(v.Text)
	switch {
	case v.Kind == message.Bool && text == "true":
		return apd.New(1, 0), nil
	case v.Kind == message.Bool:
		return apd.New(0, 0), nil
	case v.Kind != message.Text && !v.IsNumeric():
		return nil, errors.New("it is not a number")
	case v.IsNumeric() || mark != ",":
		if d, ok := message.ParseDecimal(text); ok {
			return d, nil
		}
	}
	text = withLeadingMinus(text)
	withPoint, withComma := mark != "," && groupedWithPoint.MatchString(text), mark != "." && groupedWithComma.MatchString(text)
	if withPoint && withComma && strings.ContainsAny(text, ".,") {
		return nil, errors.New(`its comma could be a decimal mark or a thousands separator; set decimal to "," or "."`)
	}
	found := ','
	if withPoint {
		found = '.'
	}
	d, ok := message.ParseDecimal(strings.Map(func(r rune) rune {
		switch {
		case r == found:
			return '.'
		case r == '-' || (r >= '0' && r <= '9'):
			return r
		}
		return -1
	}, text))
	switch {
	case ok && (withPoint || withComma):
		return d, nil
	case mark != "":
		return nil, fmt.Errorf("it is not a number with the decimal mark %q", mark)
	}
	return nil, errors.New("it is not a number")
}
