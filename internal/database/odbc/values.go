package odbc

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

func readRows(result *cli.Result, columns []*database.Column, visit database.Visitor) error {
	row := make([]message.Value, len(columns))
	for {
		if more, err := result.Next(); !more {
			return err
		}
		for i, column := range columns {
			cell, err := result.Cell(i, formOf(column.Family.Kind()))
			if err != nil {
				return err
			}
			row[i] = valueOf(column, cell)
		}
		visit(row)
	}
}

func formOf(kind message.Kind) cli.Form {
	switch kind {
	case message.Text:
		return cli.AsText
	case message.Bytes:
		return cli.AsBytes
	case message.Float:
		return cli.AsDouble
	default:
		return cli.AsASCII
	}
}

func valueOf(column *database.Column, cell cli.Cell) message.Value {
	kind, text := column.Family.Kind(), cell.Data
	switch {
	case cell.IsNull:
		return message.Value{}
	case kind == message.Text && column.Blankless: // a GUID, which drivers write in capitals
		return message.OfText(strings.ToLower(text))
	case kind == message.Text || kind == message.Bytes:
		return message.Value{Kind: kind, Text: text}
	case kind == message.Float:
		return message.OfFloat(math.Float64frombits(binary.NativeEndian.Uint64([]byte(text))), column.Precision)
	case kind == message.Bool:
		if flag, err := strconv.ParseBool(text); err == nil {
			return message.OfBool(flag)
		}
	case kind == message.Number:
		// Some drivers write the decimal mark of the machine's locale. None groups digits.
		if number, ok := message.ParseDecimal(strings.Replace(strings.TrimSpace(text), ",", ".", 1)); ok {
			return message.OfDecimal(number)
		}
	default:
		return asMoment(kind, text)
	}
	return message.Value{Kind: message.Unreadable, Text: text}
}

// asMoment passes over digits beyond nanoseconds only if they are zeros.
func asMoment(kind message.Kind, text string) message.Value {
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) > 9 && strings.Trim(fraction[9:], "0") == "" {
		text = text[:len(text)-len(fraction)+9]
	}
	if moment, ok := message.ParseMoment(text); !ok || moment.Kind != kind {
		kind = message.Unreadable
	}
	return message.Value{Kind: kind, Text: text}
}

// paramsOf turns rows into columns.
func paramsOf(rows [][]message.Value) []cli.Param {
	params, values := make([]cli.Param, len(rows[0])), make([]message.Value, len(rows))
	for i := range params {
		for n, row := range rows {
			values[n] = row[i]
		}
		params[i] = paramOf(values)
	}
	return params
}

// kindOf is Text unless the values agree.
func kindOf(values []message.Value) (kind message.Kind) {
	for _, v := range values {
		switch {
		case v == database.NullBytes:
			return message.Bytes
		case v.Kind == message.Null, v.Kind == kind:
		case kind == message.Null:
			kind = v.Kind
		default:
			return message.Text
		}
	}
	if kind == message.Null || kind >= message.Instant { // ODBC has no type for these
		return message.Text
	}
	return kind
}

// paramOf declares a type that has room for every digit and character of the values.
func paramOf(values []message.Value) cli.Param {
	const longestShort = 4000
	kind := kindOf(values)
	p := cli.Param{Form: formOf(kind), Cells: make([]cli.Cell, len(values))}
	whole, areIntegers := 0, true
	for i, v := range values {
		if v.Kind == message.Null {
			p.Cells[i].IsNull = true
			continue
		}
		text := spell(v, kind)
		p.Cells[i].Data, p.Size = text, max(p.Size, len(text))
		if kind != message.Text && kind != message.Bytes {
			before, fraction, _ := strings.Cut(text, ".")
			whole, p.Digits = max(whole, len(strings.TrimLeft(before, "-0"))), max(p.Digits, len(fraction))
			areIntegers = areIntegers && kit.IsInt64(v)
		}
	}
	switch {
	case kind == message.Number && areIntegers:
		p.Type, p.Size = cli.BigInt, 19
	case kind == message.Number:
		p.Type, p.Size = cli.Decimal, whole+p.Digits
	case kind == message.Float:
		p.Type, p.Size, p.Digits = cli.Double, 15, 0
	case kind == message.Bytes && p.Size > longestShort:
		p.Type = cli.LongVarBinary
	case kind == message.Text && p.Size > longestShort:
		p.Type = cli.WLongVarChar
	default:
		p.Type = plainTypes[kind]
	}
	return p
}

var plainTypes = map[message.Kind]cli.Type{
	message.Text: cli.WVarChar, message.Bytes: cli.VarBinary, message.Bool: cli.Bit,
	message.Date: cli.Date, message.Time: cli.Time, message.Timestamp: cli.Timestamp,
}

// spell gives a value in the form of a parameter of that kind.
func spell(v message.Value, kind message.Kind) string {
	switch {
	case kind == message.Float:
		f, _ := strconv.ParseFloat(v.Text, 64)
		return string(binary.NativeEndian.AppendUint64(nil, math.Float64bits(f)))
	case kind == message.Bool && v.Text == "true":
		return "1"
	case kind == message.Bool:
		return "0"
	case v.IsTemporal():
		return strings.Replace(v.String(), "T", " ", 1)
	}
	return v.Text
}
