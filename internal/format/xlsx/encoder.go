package xlsx

import (
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
)

// An Encoder implements codec.Writer. The zero one has the default settings.
type Encoder struct{ settings Settings }

// ForWriting implements codec.Settings.
func (s *Settings) ForWriting(place codec.Place) codec.Writing {
	for _, key := range []string{"skip", "totals", "null_text", "errors", "merged", "long_numbers"} {
		if s.Has(key) {
			place.Problems.Add(s.Of(key), "%s is for reading a workbook, and this one is written; remove it", key)
		}
	}
	if s.Sheet != "" {
		if _, err := newFile(s.Sheet); err != nil {
			place.Problems.Add(s.Of("sheet"), "sheet: %v", err)
		}
	}
	return codec.Writing{Writer: Encoder{*s}}
}

// Describe implements codec.Describer. Whatever was written as a row is read back as one.
func (e Encoder) Describe(written *message.Document) {
	settings := settingsOf(written)
	if written.Options == "" { // or it has kept its bytes
		settings = e.settings
	}
	settings.Header, settings.Totals = cmp.Or(settings.Header, new(true)), csv.KeepTotals
	written.Options = settings.encode()
}

// Write makes a workbook of one sheet.
func (e Encoder) Write(to io.Writer, m *message.Message, out codec.Output) (err error) {
	if out.At != codec.Alone {
		return message.Rejected.Errorf("nothing can be appended to a workbook; give each a name of its own")
	}
	columns := codec.Columns{Names: e.settings.Columns, IsChoice: len(e.settings.Columns) > 0, Format: message.XLSX}
	document, isDocument := m.Body.(*message.Document)
	switch {
	case !isDocument || columns.IsChoice:
	case document.Header != nil:
		columns.Names = document.Header.Names()
	case !out.Bodies.IsTable(document):
		if columns.Names, err = codec.FieldNames(out.Bodies, m.Body); err != nil {
			return err
		}
	}
	return e.writeRows(to, columns, out.Bodies.Rows(m.Body))
}

func (e Encoder) writeRows(to io.Writer, columns codec.Columns, rows iter.Seq2[message.Row, error]) (err error) {
	name := cmp.Or(e.settings.Sheet, firstSheet)
	file, err := newFile(name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	stream, err := file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	w := &sheetWriter{stream: stream, cells: newCellMaker(file), columns: columns, headerDue: e.settings.hasHeader()}
	for row, err := range rows {
		if err == nil {
			err = w.write(row)
		}
		if err != nil {
			return err
		}
	}
	if err := w.close(); err != nil {
		return err
	}
	return file.Write(to)
}

const firstSheet = "Sheet1"

func newFile(sheet string) (*excelize.File, error) {
	file := excelize.NewFile()
	return file, file.SetSheetName(firstSheet, sheet)
}
