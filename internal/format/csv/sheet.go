package csv

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
)

// A SheetRow is the cells of a spreadsheet's row, from its first column to the last that holds something.
type SheetRow struct {
	Number int // from 1
	Cells  []message.Value
}

// A Sheet returns each of its rows in turn, and then io.EOF. It may leave out empty ones.
type Sheet func() (SheetRow, error)

// A SheetReader finds the header, the titles and the totals of a spreadsheet. It shows the rows to a Reader as text, a
// line for each, and answers with the cells themselves, so that they keep their types.
type SheetReader struct {
	reader *Reader
	text   *sheetText
}

// NewSheetReader takes from the settings only what does not concern spelling. It calls reopen for each further
// reading that rows of totals need.
func NewSheetReader(sheet Sheet, reopen func() Sheet, settings Settings, scrutiny Scrutiny) *SheetReader {
	settings.Delimiter, settings.Quote, settings.Escape = "tab", "none", `\`
	settings.ShortRows = FillShortRows
	newText := func(next Sheet) *sheetText {
		return &sheetText{next: next, dialect: settings.dialect("\t"), hasHeader: settings.hasHeader()}
	}
	text := newText(sheet)
	text.keepsRows = true
	reader := NewReader(text, settings)
	reader.Scrutiny, reader.isSheet = scrutiny, true
	reader.FindTotals(func() io.Reader { return newText(reopen()) })
	return &SheetReader{reader, text}
}

// Shape is as that of a Reader.
func (s *SheetReader) Shape() (*message.Shape, error) {
	shape, err := s.reader.Shape()
	return shape, inSheetTerms(err)
}

// Names has the name of each of the sheet's columns, or "" for one that is unused, once Shape has succeeded.
func (s *SheetReader) Names() []string { return s.reader.names }

// HeaderRow is the number of the header, or 0 if there is none, once Shape has succeeded.
func (s *SheetReader) HeaderRow() int { return s.reader.headerLine }

// Next returns the next row that is a record, or io.EOF. A *TotalsError comes with its row, and reading can go on.
// Any other error is final.
func (s *SheetReader) Next() (SheetRow, error) {
	record, line, err := s.reader.wanted()
	if _, isTooWide := errors.AsType[*RecordError](err); isTooWide {
		return SheetRow{}, message.Rejected.Errorf("row %d has %s, to the right of the last column that has a name; "+
			"name its column in the header or in xlsx.columns, or remove it", line, s.text.take(line).last().Brief())
	}
	if record == nil {
		return SheetRow{}, inSheetTerms(err)
	}
	if totals, isTotals := errors.AsType[*TotalsError](err); isTotals {
		totals.inSheet = true
	}
	return s.text.take(line), err
}

func (r SheetRow) last() message.Value { return r.Cells[len(r.Cells)-1] }

// sheetTerms are applied to the wording of an error, and never to the text that it quotes.
var sheetTerms = strings.NewReplacer("csv.", "xlsx.", "line", "row", "field", "column", "a row, not", "a record, not")

func inSheetTerms(err error) error {
	fault, found := errors.AsType[*Error](err)
	if !found {
		return err
	}
	return message.Rejected.Errorf("row %d: %s", fault.Line,
		fmt.Sprintf(sheetTerms.Replace(fault.wording), fault.arguments...))
}

// A sheetText spells a sheet's rows, each on the line of its own number.
type sheetText struct {
	next      Sheet
	dialect   dialect
	hasHeader bool
	keepsRows bool

	// ahead has the rows that have been spelt and not yet taken, if it keepsRows.
	ahead        []SheetRow
	lines        int
	line, unread []byte
}

func (t *sheetText) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		row, err := t.next()
		if err != nil {
			return 0, err
		}
		t.spell(row)
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *sheetText) spell(row SheetRow) {
	for len(row.Cells) > 0 && reading.IsBlank(row.last().Text) {
		row.Cells = row.Cells[:len(row.Cells)-1]
	}
	if len(row.Cells) == 0 {
		return
	}
	line := t.line[:0]
	for t.lines++; t.lines < row.Number; t.lines++ {
		line = append(line, '\n')
	}
	for i, cell := range row.Cells {
		if i > 0 {
			line = append(line, '\t')
		}
		line = t.dialect.appendEscaped(line, cell.Text)
	}
	if len(row.Cells) == 1 && t.hasHeader { // a page's title is known by the empty field after it
		line = append(line, '\t')
	}
	line = append(line, '\n')
	t.line, t.unread = line, line
	if t.keepsRows {
		t.ahead = append(t.ahead, row)
	}
}

// take returns the row of that number, and forgets those above it.
func (t *sheetText) take(number int) SheetRow {
	for t.ahead[0].Number < number {
		t.ahead = t.ahead[1:]
	}
	return t.ahead[0]
}
