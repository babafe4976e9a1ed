package csv

import (
	"fmt"

	"github.com/waybill/waybill/internal/message"
)

// A RecordError is a record with too many or too few fields. Reading can go on after it.
type RecordError struct {
	Line, Column int    // of the first surplus field, or of the record's end; in characters from 1
	Raw          string // the record as the file has it, without its line end
	Delimiter    string
	Reason       string
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// An Error is a fault that ends the reading of a file.
type Error struct {
	Line, Column int // in characters from 1
	Reason       string

	// The reason is made of these, so that it can be put in a spreadsheet's terms.
	wording   string
	arguments []any
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

func rejectAt(line, column int, format string, args ...any) error {
	return message.Rejected.Mark(&Error{line, column, fmt.Sprintf(format, args...), format, args})
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
