package postgres

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A packer appends a value of one kind, which has passed Column.Fit, in its type's binary form.
type packer struct {
	kind message.Kind
	pack func(data []byte, text string) []byte
}

var packers = map[string]packer{
	"smallint":                    packInteger(2),
	"integer":                     packInteger(4),
	"bigint":                      packInteger(8),
	"numeric":                     {message.Number, packNumeric},
	"text":                        {message.Text, packText},
	"character varying":           {message.Text, packText},
	"bpchar":                      {message.Text, packText},
	"boolean":                     {message.Bool, packBool},
	"uuid":                        {message.Text, packUUID},
	"date":                        {message.Date, packDate},
	"timestamp without time zone": {message.Timestamp, packMoment},
	"timestamp with time zone":    {message.Instant, packMoment},
}

// rowPackers has one for each column. That of a type which has none is zero.
type rowPackers []packer

func packersOf(columns []*database.Column) rowPackers {
	chosen := make(rowPackers, len(columns))
	for i, column := range columns {
		chosen[i] = packers[unsized(column)]
	}
	return chosen
}

// take reports whether every value has a packer. A date that is infinity, for one, has not.
func (p rowPackers) take(rows [][]message.Value) bool {
	for _, row := range rows {
		for i, value := range row {
			if value.Kind != p[i].kind && value.Kind != message.Null {
				return false
			}
		}
	}
	return !slices.ContainsFunc(p, func(one packer) bool { return one.pack == nil })
}

// binaryCopy returns rows in the binary format of COPY, which the server takes in two thirds of the time that text
// needs.
func binaryCopy(chosen rowPackers, rows [][]message.Value) *copyData {
	const (
		signature          = "PGCOPY\n\xff\r\n\x00"
		noFlagsOrExtension = "\x00\x00\x00\x00\x00\x00\x00\x00"
		trailer            = "\xff\xff"
	)
	return &copyData{
		format:    "binary",
		unread:    []byte(signature + noFlagsOrExtension),
		rows:      rows,
		appendRow: func(data []byte, row []message.Value) []byte { return packRow(data, row, chosen) },
		end:       trailer,
	}
}

func packRow(data []byte, row []message.Value, packers []packer) []byte {
	data = binary.BigEndian.AppendUint16(data, uint16(len(row)))
	for i, value := range row {
		data = append(data, 0xff, 0xff, 0xff, 0xff) // the length of NULL
		if value.Kind != message.Null {
			start := len(data)
			data = packers[i].pack(data, value.Text)
			binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
		}
	}
	return data
}

func packText(data []byte, text string) []byte { return append(data, text...) }

func packBool(data []byte, text string) []byte {
	if text == "true" {
		return append(data, 1)
	}
	return append(data, 0)
}

func packUUID(data []byte, text string) []byte {
	id, _ := uuid.Parse(text)
	return append(data, id[:]...)
}

func packInteger(size int) packer {
	return packer{message.Number, func(data []byte, text string) []byte {
		n, _ := strconv.ParseInt(text, 10, 64)
		return binary.BigEndian.AppendUint64(data, uint64(n)<<(64-8*size))[:len(data)+size]
	}}
}

// packNumeric writes digits in groups of four, counted from the point. The server drops groups of zeros at either end.
func packNumeric(data []byte, text string) []byte {
	digits, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	before := (len(whole) + 3) / 4
	after := (len(fraction) + 3) / 4
	sign := 0
	if negative {
		sign = 0x4000
	}
	for _, field := range [...]int{before + after, before - 1, sign, len(fraction)} {
		data = binary.BigEndian.AppendUint16(data, uint16(field))
	}
	for at := len(whole) - 4*before; at < len(whole); at += 4 {
		data = binary.BigEndian.AppendUint16(data, fourDigits(whole, at))
	}
	for at := 0; at < len(fraction); at += 4 {
		data = binary.BigEndian.AppendUint16(data, fourDigits(fraction, at))
	}
	return data
}

// fourDigits takes zeros for what lies outside the text.
func fourDigits(text string, at int) (n uint16) {
	for i := at; i < at+4; i++ {
		n *= 10
		if i >= 0 && i < len(text) {
			n += uint16(text[i] - '0')
		}
	}
	return n
}

// epoch is the start of the year 2000, in Unix seconds.
const epoch = 946_684_800

func packMoment(data []byte, text string) []byte {
	m, _ := message.ParseMoment(text)
	return binary.BigEndian.AppendUint64(data, uint64(m.At.UnixMicro()-epoch*1e6))
}

func packDate(data []byte, text string) []byte {
	m, _ := message.ParseMoment(text)
	return binary.BigEndian.AppendUint32(data, uint32((m.At.Unix()-epoch)/(24*60*60)))
}
