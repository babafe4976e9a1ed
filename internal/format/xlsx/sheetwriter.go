package xlsx

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

// A sheetWriter writes rows below a header.
type sheetWriter struct {
	stream    *excelize.StreamWriter
	cells     *cellMaker
	columns   codec.Columns
	headerDue bool
	rows      int
	line      []any
}

func (w *sheetWriter) write(row message.Row) error {
	if err := codec.CheckFlat(row, "a workbook"); err != nil {
		return err
	}
	if err := w.columns.Adopt(row.Shape); err != nil {
		return err
	}
	valueOf := func(column int) message.Value { return w.columns.Value(row, column) }
	if w.rows == 0 {
		if err := w.start(valueOf); err != nil {
			return err
		}
	}
	return w.addRow(valueOf)
}

// start makes each column wide enough for its name and its first value. Excel shows #### for a date that does not fit.
func (w *sheetWriter) start(first func(column int) message.Value) error {
	const narrowest, widest, margin = 12, 50, 3
	if len(w.columns.Names) > excelize.MaxColumns {
		return message.Rejected.Errorf("it has %d columns, and a sheet holds %d; list those to write in xlsx.columns",
			len(w.columns.Names), excelize.MaxColumns)
	}
	const mostSized = 256 // the library takes longer for each
	for i, name := range w.columns.Names[:min(len(w.columns.Names), mostSized)] {
		width := max(utf8.RuneCountInString(name), utf8.RuneCountInString(first(i).Text)) + margin
		if err := w.stream.SetColWidth(i+1, i+1, float64(min(max(width, narrowest), widest))); err != nil {
			return err
		}
	}
	if !w.headerDue || len(w.columns.Names) == 0 {
		return nil
	}
	return w.addRow(func(column int) message.Value { return message.OfText(w.columns.Names[column]) })
}

func (w *sheetWriter) addRow(valueOf func(column int) message.Value) error {
	if w.rows++; w.rows > excelize.TotalRows {
		return message.Rejected.Errorf("it has more than the %d rows that a sheet holds, the header included; "+
			"send fewer at a time, or choose the format csv", excelize.TotalRows)
	}
	w.line = w.line[:0]
	isEmpty := true
	for i, name := range w.columns.Names {
		value := valueOf(i)
		made, err := w.cells.make(value)
		if err != nil {
			return fmt.Errorf("row %d, column %q: %w", w.rows, name, err)
		}
		w.line, isEmpty = append(w.line, made), isEmpty && value.Text == ""
	}
	if isEmpty {
		return message.Rejected.Errorf("row %d holds only NULL or empty text, and would be taken for no row; "+
			"give it a value, or filter it out", w.rows)
	}
	return w.stream.SetRow("A"+strconv.Itoa(w.rows), w.line)
}

func (w *sheetWriter) close() error {
	if w.rows == 0 {
		if err := w.start(func(int) message.Value { return message.Value{} }); err != nil {
			return err
		}
	}
	return w.stream.Flush()
}
