package xlsx

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/message"
)

// A merge is cells of several rows that show as one. Only the first of them has the value.
type merge struct {
	column      int // from 0
	top, bottom int
	value       message.Value
}

// parseMerge reads a range such as A2:B4. The top is the bottom of one that is within a row.
func parseMerge(area string) (m merge, _ error) {
	first, last, isRange := strings.Cut(area, ":")
	if !isRange {
		return m, nil
	}
	column, top, err := excelize.CellNameToCoordinates(first)
	if err != nil {
		return m, fmt.Errorf("in a range of merged cells: %w", err)
	}
	_, bottom, err := excelize.CellNameToCoordinates(last)
	return merge{column: column - 1, top: top, bottom: bottom}, err
}

var errMerged = errors.New("it is merged with the cell above it, so that may or may not hold for this row too; " +
	"set xlsx.merged to fill or empty")

// A mergeFiller gives the rows of a sheet, in their order, the values of the merges that cover them.
type mergeFiller struct {
	coming []merge // by their top rows
	open   []merge
}

// fill returns the row's cells, and the first column that it has filled or else -1.
func (f *mergeFiller) fill(number int, cells []message.Value) (_ []message.Value, filled int) {
	filled = -1
	stillOpen := f.open[:0]
	for _, m := range f.open {
		if m.bottom < number {
			continue
		}
		stillOpen = append(stillOpen, m)
		if cells = widened(cells, m.column+1); cells[m.column].Kind == message.Null {
			cells[m.column] = m.value
			if filled < 0 {
				filled = m.column
			}
		}
	}
	f.open = stillOpen
	for ; len(f.coming) > 0 && f.coming[0].top <= number; f.coming = f.coming[1:] {
		m := f.coming[0]
		hasValue := m.top == number && m.column < len(cells) && cells[m.column].Kind != message.Null
		if hasValue && len(f.open) < excelize.MaxColumns { // more would overlap
			m.value = cells[m.column]
			f.open = append(f.open, m)
		}
	}
	return cells, filled
}

func widened(cells []message.Value, width int) []message.Value {
	return append(cells, make([]message.Value, max(0, width-len(cells)))...)
}
