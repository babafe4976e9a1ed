package xlsx

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
)

// recordsOf streams a workbook's records, with the settings that it was received under.
// It goes on after a *csv.TotalsError.
func recordsOf(document *message.Document, scrutiny csv.Scrutiny) iter.Seq2[codec.Record, error] {
	return func(yield func(codec.Record, error) bool) {
		t, err := openTable(document, scrutiny)
		if err == nil {
			err = t.each(yield)
		}
		if err != nil && !errors.Is(err, codec.ErrEnough) {
			yield(codec.Record{}, err)
		}
	}
}

// A table is the sheet that a workbook is read for.
type table struct {
	workbook *workbook
	sheet    sheet
	settings Settings
	scrutiny csv.Scrutiny
	merges   []merge // nil until they are known
}

func openTable(document *message.Document, scrutiny csv.Scrutiny) (t *table, err error) {
	t = &table{settings: settingsOf(document), scrutiny: scrutiny}
	if t.workbook, err = openWorkbook(document); err != nil {
		return nil, err
	}
	t.sheet, err = t.workbook.choose(t.settings.Sheet)
	return t, err
}

func (t *table) rows() *rowReader { return t.workbook.read(t.sheet, t.settings, t.merges) }

func (t *table) heed(merges []merge) {
	t.merges = slices.SortedFunc(slices.Values(merges), func(a, b merge) int { return cmp.Compare(a.top, b.top) })
}

// each reads a sheet twice if its merges matter, since they come after its rows.
func (t *table) each(yield func(codec.Record, error) bool) error {
	if t.settings.Merged == Fill {
		rows := t.rows()
		var err error
		for err == nil {
			_, err = rows.next()
		}
		if !isEnd(err) {
			return err
		}
		t.heed(rows.merges)
	}
	rows := t.rows()
	err := t.pass(rows, yield)
	if err != nil || len(rows.merges) == 0 || t.settings.Merged == Fill || t.settings.Merged == Empty {
		return err
	}
	t.heed(rows.merges)
	return t.pass(t.rows(), func(codec.Record, error) bool { return true })
}

func (t *table) pass(rows *rowReader, yield func(codec.Record, error) bool) error {
	var faults faultList
	reader := csv.NewSheetReader(faults.noting(rows), func() csv.Sheet { return cellsOf(t.rows()) },
		t.settings.asCSV(), t.scrutiny)
	shape, err := reader.Shape()
	if isEnd(err) {
		return errEmpty
	}
	if err = cmp.Or(err, faults.at(reader.HeaderRow())); err != nil {
		return err
	}
	for {
		found, err := reader.Next()
		_, isTotals := errors.AsType[*csv.TotalsError](err)
		if isEnd(err) {
			return nil
		}
		if err != nil && !isTotals {
			return err
		}
		if fault := faults.at(found.Number); fault != nil {
			return fault
		}
		record := message.Row{Shape: shape, Values: named(found.Cells, reader.Names())}
		if !yield(codec.Record{Row: record, Line: found.Number, IsTotals: isTotals}, err) {
			return codec.ErrEnough
		}
	}
}

// named leaves, in the memory of the cells, a value for each column that has a name.
func named(cells []message.Value, names []string) []message.Value {
	cells = widened(cells, len(names))
	values := cells[:0]
	for i, name := range names {
		if name != "" {
			values = append(values, cells[i])
		}
	}
	return slices.Clip(values)
}

func cellsOf(rows *rowReader) csv.Sheet {
	return func() (csv.SheetRow, error) {
		found, err := rows.next()
		return found.SheetRow, err
	}
}

// A faultList has the rows with a fault that have been read ahead.
type faultList []row

func (l *faultList) noting(rows *rowReader) csv.Sheet {
	return func() (csv.SheetRow, error) {
		found, err := rows.next()
		if found.fault != nil {
			*l = append(*l, found)
		}
		return found.SheetRow, err
	}
}

// at returns the fault of a row or nil, and forgets those above it.
func (l *faultList) at(number int) error {
	for len(*l) > 0 && (*l)[0].Number < number {
		*l = (*l)[1:]
	}
	if len(*l) > 0 && (*l)[0].Number == number {
		return (*l)[0].fault
	}
	return nil
}

// isEnd tells the end of a part from a failure that wraps io.EOF, such as a lost connection to the box.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above
