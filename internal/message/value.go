// Package message holds what flows through Waybill: typed values, rows, messages and the kinds of failure.
package message

import (
	"cmp"
	"encoding/base64"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// Kind says how a value's text is to be read. The numbers are stored in the box and never change.
type Kind uint8

// The kinds of value.
const (
	Null      Kind = 0
	Text      Kind = 1
	Bool      Kind = 2 // "true" or "false"
	Number    Kind = 3 // digits, with a minus sign and a fraction if needed; no exponent
	Float     Kind = 4 // the shortest digits that give the same binary float; may have an exponent
	Bytes     Kind = 5 // the bytes themselves
	Date      Kind = 6
	Time      Kind = 7
	Timestamp Kind = 8  // no zone
	Instant   Kind = 9  // with an offset
	Bits      Kind = 10 // a string of bits, as the digits 0 and 1
	// Unreadable is something that is no single value: a zero date, or an element with parts.
	Unreadable Kind = 255
)

// A Value is kept as text, so no digit depends on a float and no date on the host's zone.
// Dates and times are spelt as their source spelt them, in a form that ParseMoment reads.
type Value struct {
	Kind Kind
	Text string
}

// OfText returns s as text.
func OfText(s string) Value { return Value{Text, s} }

// OfBool returns b as a value.
func OfBool(b bool) Value { return Value{Bool, strconv.FormatBool(b)} }

// OfInt returns n as a number.
func OfInt(n int64) Value { return Value{Number, strconv.FormatInt(n, 10)} }

// OfDecimal returns d as a number with the scale that it has.
func OfDecimal(d *apd.Decimal) Value {
	if d.IsZero() {
		d = apd.New(0, min(d.Exponent, 0))
	}
	return Value{Number, d.Text('f')}
}

// OfFloat returns a float of 32 or 64 bits. NaN and the infinities, which are no numbers, become text.
func OfFloat(f float64, bits int) Value {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return OfText("NaN")
	case math.IsInf(f, 1):
		return OfText("Infinity")
	case math.IsInf(f, -1):
		return OfText("-Infinity")
	case size != 0 && (size < 1e-7 || size >= 1e21):
		return Value{Float, strconv.FormatFloat(f, 'e', -1, bits)}
	}
	return Value{Float, strconv.FormatFloat(f, 'f', -1, bits)}
}

// IsNumeric reports whether v is a Number or a Float.
func (v Value) IsNumeric() bool { return v.Kind == Number || v.Kind == Float }

// IsTemporal reports whether v is a date, a time of day or both.
func (v Value) IsTemporal() bool { return v.Kind >= Date && v.Kind <= Instant }

// String returns the value as documents spell it: ISO 8601 dates, base64 bytes, and NULL as nothing.
func (v Value) String() string {
	switch v.Kind {
	case Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.Text))
	case Time, Timestamp, Instant:
		if moment, ok := ParseMoment(v.Text); ok {
			return moment.String()
		}
	}
	return v.Text
}

// Brief returns the value for an error message: quoted if it is text, and cut if it is long.
func (v Value) Brief() string {
	const most = 60
	text := v.String()
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	switch v.Kind {
	case Null:
		return "NULL"
	case Text, Bytes, Bits:
		return strconv.Quote(text)
	}
	return text
}

// MaxDigits bounds a number's length and exponent, so that "1e999999999" is never written out.
const MaxDigits = 20_000

// ParseDecimal reads a finite number with a decimal point, such as "-1.50" or "2e3".
func ParseDecimal(text string) (*apd.Decimal, bool) {
	if len(text) > MaxDigits {
		return nil, false
	}
	if d := shortDecimal(text); d != nil {
		return d, true
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite || d.Exponent > MaxDigits || d.Exponent < -MaxDigits {
		return nil, false
	}
	return d, true
}

// shortDecimal returns nil unless the text is a few digits, with or without a point. apd takes ten times as long.
func shortDecimal(text string) *apd.Decimal {
	const mostDigits = 18
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || len(text) > mostDigits {
		return nil
	}
	var coefficient int64
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			coefficient = 10*coefficient + int64(digit)
		} else if i != len(whole) {
			return nil
		}
	}
	return apd.New(coefficient, -int32(len(fraction)))
}

// Compare orders two values of one column: numbers by size, moments by time and the rest by their bytes.
func Compare(a, b Value) int {
	switch {
	case a.IsNumeric() && b.IsNumeric():
		if x, err := strconv.ParseInt(a.Text, 10, 64); err == nil {
			if y, err := strconv.ParseInt(b.Text, 10, 64); err == nil {
				return cmp.Compare(x, y)
			}
		}
		x, okX := ParseDecimal(a.Text)
		y, okY := ParseDecimal(b.Text)
		if okX && okY {
			return x.Cmp(y)
		}
	case a.IsTemporal() && b.IsTemporal():
		x, okX := ParseMoment(a.Text)
		y, okY := ParseMoment(b.Text)
		if okX && okY {
			return x.At.Compare(y.At)
		}
	}
	return strings.Compare(a.Text, b.Text)
}

// Round returns d with exactly that many decimal places.
func Round(d *apd.Decimal, places int32, rounding apd.Rounder) *apd.Decimal {
	// Not apd's Quantize, which gives zero for a tiny number whatever the direction of rounding.
	result := &apd.Decimal{Negative: d.Negative, Exponent: -places}
	shift := int64(d.Exponent) + int64(places)
	unit := new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(max(shift, -shift)), nil)
	if shift >= 0 {
		result.Coeff.Mul(&d.Coeff, unit)
		return result
	}
	var dropped apd.BigInt
	result.Coeff.QuoRem(&d.Coeff, unit, &dropped)
	if dropped.Sign() != 0 && rounding.ShouldAddOne(&result.Coeff, d.Negative, dropped.Lsh(&dropped, 1).Cmp(unit)) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
	return result
}

// ErrNotSimple is why a field that is Unreadable cannot be written.
var ErrNotSimple = errors.New(
	"it repeats or has parts of its own; split the document with debatch, pick a part under columns, or ignore it")
