package cli

import (
	"slices"
	"unicode/utf16"
	"unsafe"
)

// A Column is one of a result's or of a table's.
type Column struct {
	Name string
	Type Type
	// TypeName is the product's own.
	TypeName string
	// Size is in characters, bytes or digits, and Digits is how many of those are after the point.
	Size, Digits int
}

// A Result is the rows of one result set. It is valid until its Reader returns.
type Result struct {
	Columns []Column

	statement *statement
	buffer    []uint16
}

func (s *statement) result() (*Result, error) {
	const typeNameField = 14
	result := &Result{statement: s}
	var count int16
	if err := s.check(sqlNumResultCols.call(s.id, uintptr(unsafe.Pointer(&count)))); err != nil || count == 0 {
		return result, err
	}
	result.buffer = make([]uint16, 1024)
	text := result.buffer[:256]
	for n := range uintptr(count) {
		var column Column
		var length, digits, nullable int16
		err := s.check(sqlDescribeCol.call(s.id, n+1, uintptr(unsafe.Pointer(&text[0])), uintptr(len(text)),
			uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&column.Type)),
			uintptr(unsafe.Pointer(&column.Size)), uintptr(unsafe.Pointer(&digits)),
			uintptr(unsafe.Pointer(&nullable))))
		if err != nil {
			return result, err
		}
		column.Name, column.Digits = narrow(text), int(digits)
		err = s.check(sqlColAttribute.call(s.id, n+1, typeNameField, uintptr(unsafe.Pointer(&text[0])),
			uintptr(2*len(text)), uintptr(unsafe.Pointer(&length)), 0))
		if err != nil {
			return result, err
		}
		column.TypeName = narrow(text)
		result.Columns = append(result.Columns, column)
	}
	return result, nil
}

// Next moves to the next row, if there is one.
func (r *Result) Next() (bool, error) {
	status := sqlFetch.call(r.statement.id)
	err := r.statement.checkExact(status)
	return status != noData && err == nil, err
}

// Cell reads a value of the row. Each can be read once, from left to right. A long one comes in parts.
func (r *Result) Cell(column int, form Form) (Cell, error) {
	s, have := r.statement, 0 // in bytes
	for {
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&r.buffer[0])), 2*len(r.buffer))
		room := len(bytes) - have
		var left int // below 0 if the driver does not know
		status := sqlGetData.call(s.id, uintptr(column+1), signed(form), uintptr(unsafe.Pointer(&bytes[have])),
			uintptr(room), uintptr(unsafe.Pointer(&left)))
		fits := room - form.terminator()
		switch {
		case status == noData:
			left = 0
		case status == successWithInfo && (left > fits || left < nullLength):
			have += fits
			r.buffer = slices.Grow(r.buffer, max(len(r.buffer), (left-fits)/2+2))
			r.buffer = r.buffer[:cap(r.buffer)]
			continue
		case status != success:
			if err := s.checkExact(status); err != nil {
				return Cell{}, err
			}
		}
		switch {
		case left == nullLength:
			return Cell{IsNull: true}, nil
		case left < 0 || left > fits:
			return Cell{}, &Error{State: "HY000", Text: "the driver gives a value a length that it cannot have; " +
				"use one whose SQLLEN has 64 bits"}
		case form == AsText:
			return Cell{Data: string(utf16.Decode(r.buffer[:(have+left)/2]))}, nil
		}
		return Cell{Data: string(bytes[:have+left])}, nil
	}
}
