package operate

import (
	"fmt"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
)

// A SheetPreview is the top left corner of a workbook's sheet, for a person to look at.
type SheetPreview struct {
	Caption string
	// Columns are their letters. Each row has a cell for each.
	Columns []string
	Rows    []csv.SheetRow
}

// PreviewWorkbook goes by a document's content, since one that is suspended has no format yet. The port may be nil.
func PreviewWorkbook(document *message.Document, port *app.ReceivePort) (_ SheetPreview, isWorkbook bool) {
	const mostRows, mostColumns = 100, 26
	if start, _ := io.ReadAll(io.LimitReader(document.Reader(), 8)); !xlsx.MayBe(start) {
		return SheetPreview{}, false
	}
	name := ""
	if port != nil && port.XLSX != nil {
		name = port.XLSX.Sheet
	}
	sheet, err := xlsx.PreviewOf(document, name, mostRows)
	if sheet.Sheet == "" {
		return SheetPreview{}, false
	}
	width := 0
	for _, row := range sheet.Rows {
		width = max(width, len(row.Cells))
	}
	preview := SheetPreview{Caption: fmt.Sprintf("This is the sheet %q.", sheet.Sheet)}
	if sheet.IsPartial || width > mostColumns {
		preview.Caption = fmt.Sprintf("This is the start of the sheet %q.", sheet.Sheet)
	}
	if len(sheet.Others) > 0 {
		preview.Caption += " The workbook also has " + strings.Join(sheet.Others, ", ") + "."
	}
	if err != nil {
		preview.Caption += fmt.Sprintf(" The rest cannot be read: %v.", err)
	}
	for i := range min(width, mostColumns) {
		preview.Columns = append(preview.Columns, string(rune('A'+i)))
	}
	for _, row := range sheet.Rows {
		cells := make([]message.Value, len(preview.Columns))
		copy(cells, row.Cells)
		preview.Rows = append(preview.Rows, csv.SheetRow{Number: row.Number, Cells: cells})
	}
	return preview, true
}
