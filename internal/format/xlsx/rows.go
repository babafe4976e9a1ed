package xlsx

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// A row is one that is not empty.
type row struct {
	csv.SheetRow
	// fault is that of its first cell that has no sure value. It counts only if the row is the header or a record.
	fault error
}

// A rowReader streams the rows of one sheet.
type rowReader struct {
	workbook *workbook
	sheet    sheet
	settings Settings
	filler   mergeFiller
	// merges has those over several rows, once all rows are read. A sheet lists them last.
	merges []merge

	tokens *tokenReader
	cell   cell
	number int // of the last row
	width  int // of the last row that was not empty
	// size is that of the rows so far as text. Shared strings can make it far more than the workbook's.
	size int64
}

// read takes the merges that an earlier reading has found, if they are to be heeded.
func (w *workbook) read(s sheet, settings Settings, merges []merge) *rowReader {
	return &rowReader{workbook: w, sheet: s, settings: settings, filler: mergeFiller{coming: merges}}
}

// next returns io.EOF only at the end of a sheet that has proved whole.
func (r *rowReader) next() (row, error) {
	if r.tokens == nil {
		content, err := r.workbook.archive.open(r.sheet.part, maxBytes)
		if err != nil {
			return row{}, err
		}
		r.tokens = newTokenReader(content)
	}
	for {
		var found row
		element, err := r.tokens.nextElement()
		switch {
		case isEnd(err):
			return row{}, err
		case err != nil:
		case element.Name.Local == "row" && r.tokens.scanner.Depth() == 3: // a drawing's anchor has rows too
			found, err = r.readRow(element)
		case element.Name.Local == "mergeCell":
			err = r.addMerge(element)
		}
		if err != nil && message.FailureOf(err) != message.Rejected {
			err = damaged(r.sheet.part, err)
		}
		if err != nil || len(found.Cells) > 0 {
			return found, err
		}
	}
}

const (
	maxMerges   = 4 << 20
	maxRowBytes = 32 << 20
)

func (r *rowReader) addMerge(element *xml.Token) error {
	m, err := parseMerge(string(attribute(element, "ref")))
	if m.top < m.bottom {
		r.merges = append(r.merges, m)
	}
	if len(r.merges) > maxMerges {
		return message.Rejected.Errorf("it has more than the limit of %d merged ranges; split it", maxMerges)
	}
	return err
}

func (r *rowReader) readRow(start *xml.Token) (found row, _ error) {
	if err := r.advance(attribute(start, "r")); err != nil {
		return found, err
	}
	found.Number, r.cell.column = r.number, -1
	for size := 0; ; {
		child, err := r.tokens.nextChild()
		switch {
		case err != nil:
			return found, err
		case child == nil:
			return found, r.finish(&found)
		case child.Name.Local != "c":
			err = r.tokens.skip()
		default:
			var value message.Value
			value, err = r.addCell(child, &found)
			size += len(value.Text)
		}
		if size > maxRowBytes {
			return found, message.Rejected.Errorf("row %d is over the limit of %d MB; check the workbook",
				r.number, maxRowBytes>>20)
		}
		if err != nil {
			return found, err
		}
	}
}

// advance goes to the row of that number or, if there is none, to the next.
func (r *rowReader) advance(stated []byte) error {
	number := r.number + 1
	if stated != nil {
		number, _ = strconv.Atoi(string(stated)) // 0 is out of order
	}
	switch {
	case number <= r.number:
		return fmt.Errorf("its rows are out of order after row %d", r.number)
	case number > excelize.TotalRows:
		return message.Rejected.Errorf("it has more than the limit of %d rows; split it", excelize.TotalRows)
	}
	r.number = number
	return nil
}

func (r *rowReader) addCell(start *xml.Token, to *row) (message.Value, error) {
	c, last := &r.cell, r.cell.column
	if err := c.read(start, r.tokens); err != nil {
		return message.Value{}, err
	}
	if c.column <= last || c.column >= excelize.MaxColumns {
		return message.Value{}, fmt.Errorf("the cells of row %d are out of order, or past the last column", r.number)
	}
	value, fault := c.value(r.workbook, &r.settings)
	if value.Kind == message.Null {
		return value, nil
	}
	if to.Cells == nil {
		to.Cells = make([]message.Value, 0, max(r.width, c.column+1))
	}
	to.Cells = append(widened(to.Cells, c.column), value)
	if fault != nil {
		to.blame(c.column, fault)
	}
	return value, nil
}

func (r *rowReader) finish(found *row) error {
	if len(found.Cells) == 0 {
		return nil
	}
	var filled int
	if found.Cells, filled = r.filler.fill(found.Number, found.Cells); filled >= 0 && r.settings.Merged != Fill {
		found.blame(filled, errMerged)
	}
	r.width = len(found.Cells)
	for _, value := range found.Cells {
		r.size += int64(len(value.Text) + 1)
	}
	if r.size > maxBytes {
		return message.Rejected.Errorf("as text, its cells are over the limit of %d GB; split it", maxBytes>>30)
	}
	return nil
}

func (r *row) blame(column int, fault error) {
	if r.fault != nil {
		return
	}
	name, _ := excelize.CoordinatesToCellName(column+1, r.Number) // both are within the limits
	verb := "holds"
	if errors.Is(fault, errMerged) {
		verb = "shows"
	}
	r.fault = message.Rejected.Errorf("cell %s %s %s: %w", name, verb, r.Cells[column].Brief(), fault)
}
