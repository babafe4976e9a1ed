package cli

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
)

// A Param is one parameter's value in each row.
type Param struct {
	Type Type
	Form Form
	// Size is in characters, bytes or digits, and Digits is how many of those are after the point.
	Size, Digits int
	Cells        []Cell
}

func (s *statement) bind(params []Param) error {
	const input = 1
	for i, p := range params {
		data, width, lengths := p.array()
		err := s.check(sqlBindParameter.call(s.id, uintptr(i+1), input, signed(p.Form), signed(p.Type),
			uintptr(max(p.Size, 1)), uintptr(p.Digits), pinned(s, data), uintptr(width), pinned(s, lengths)))
		if err != nil {
			return err
		}
	}
	if len(params) > 0 && len(params[0].Cells) > 1 {
		return s.bindRows(len(params[0].Cells))
	}
	return nil
}

// array gives each cell the room of the longest.
func (p Param) array() (data []byte, width int, lengths []int) {
	var packed []byte
	for _, cell := range p.Cells {
		before := len(packed)
		if p.Form != AsText {
			packed = append(packed, cell.Data...)
		} else {
			for _, unit := range utf16.Encode([]rune(cell.Data)) {
				packed = binary.NativeEndian.AppendUint16(packed, unit)
			}
		}
		lengths = append(lengths, len(packed)-before)
	}
	width = max(slices.Max(lengths)+p.Form.terminator(), 8)
	data = make([]byte, width*len(p.Cells))
	for i, cell := range p.Cells {
		packed = packed[copy(data[i*width:], packed[:lengths[i]]):]
		if cell.IsNull {
			lengths[i] = nullLength
		}
	}
	return data, width, lengths
}

// bindRows does not trust a driver that says nothing of a row. One may run only the first, or go on after an error.
func (s *statement) bindRows(rows int) error {
	const statusesAttribute, rowsAttribute = 20, 22
	const succeeded, noDetails, succeededWithInfo, unused = 0, 1, 6, 7
	statuses := slices.Repeat([]uint16{unused}, rows)
	s.finish = func() error {
		for i, status := range statuses {
			if status != succeeded && status != succeededWithInfo && status != noDetails {
				return &Error{State: "HY000", Text: fmt.Sprintf("the driver did not write row %d of %d, and did not "+
					"say why; use a driver that takes arrays of parameters", i+1, rows)}
			}
		}
		return nil
	}
	if err := s.set(statusesAttribute, pinned(s, statuses)); err != nil {
		return err
	}
	return s.set(rowsAttribute, uintptr(rows))
}
