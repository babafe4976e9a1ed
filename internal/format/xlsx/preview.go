package xlsx

import (
	"cmp"

	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
)

// A Preview is the top of a sheet as it stands, with any title and whatever is wrong in it.
type Preview struct {
	Sheet string
	Rows  []csv.SheetRow
	// IsPartial says that the sheet has further rows.
	IsPartial bool
	// Others names the workbook's other sheets.
	Others []string
}

// PreviewOf shows up to that many rows of the sheet that a workbook is read for, or else of its first. The name is
// for a workbook that does not have its port's settings yet, and may be "".
func PreviewOf(document *message.Document, name string, most int) (preview Preview, _ error) {
	w, err := openWorkbook(document)
	if err != nil {
		return preview, err
	}
	shown, err := w.choose(cmp.Or(settingsOf(document).Sheet, name))
	if err != nil && len(w.sheets) == 0 {
		return preview, err
	} else if err != nil {
		shown = w.sheets[0]
	}
	preview.Sheet = shown.name
	for _, other := range w.sheets {
		if other != shown {
			preview.Others = append(preview.Others, other.name)
		}
	}
	for rows := w.read(shown, Settings{}, nil); ; {
		found, err := rows.next()
		switch {
		case isEnd(err):
			return preview, nil
		case err != nil || len(preview.Rows) == most || rows.size > maxRowBytes:
			preview.IsPartial = true
			return preview, err
		}
		preview.Rows = append(preview.Rows, found.SheetRow)
	}
}
