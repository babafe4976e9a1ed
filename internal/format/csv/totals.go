package csv

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/waybill/waybill/internal/format/totals"
	"github.com/waybill/waybill/internal/message"
)

// Totals says what a Reader does with a row that only adds up others. By default it is an error.
type Totals string

// The ways to treat a row of totals.
const (
	RejectTotals Totals = "reject"
	SkipTotals   Totals = "skip"
	KeepTotals   Totals = "keep"
)

// A TotalsError is a row of totals. It comes with its Record, and reading can go on.
type TotalsError struct {
	Line    int
	inSheet bool
}

func (e *TotalsError) Error() string {
	wording := "line %d: this is a row of totals, which would count the rows above it twice; " +
		"set csv.totals to skip, or to keep"
	if e.inSheet {
		wording = sheetTerms.Replace(wording)
	}
	return fmt.Sprintf(wording, e.Line)
}

// FindTotals has the Reader treat rows of totals as its settings say. For that it needs the same text again,
// which it opens only if a row looks like one.
func (r *Reader) FindTotals(reopen func() io.Reader) {
	if r.settings.Totals != KeepTotals && r.Scrutiny == CheckAll {
		r.totals = &totalsFinder{reopen: reopen}
	}
}

// A totalsFinder adds a file up with a Reader of its own, which follows only as far as the last row that might be
// one of totals. So a file that has none pays for no arithmetic.
type totalsFinder struct {
	reopen  func() io.Reader
	gaps    []bool // the columns that some row with no label has left empty
	behind  *Reader
	repeats int // of the header, as far as behind has read
	sums    totals.Sums
	values  []message.Value
}

// judge reports whether the record that r has just split is a row of totals. The record that it returns is the
// same, and valid though r has read on.
func (f *totalsFinder) judge(r *Reader, record []byte, line int) (_ []byte, isTotals bool, err error) {
	fields := r.split.fields[:r.least]
	if f.gaps == nil {
		f.gaps = make([]bool, len(fields))
	}
	hasLabel, hasNewGap := false, false
	for i, field := range fields {
		if field.start == field.end {
			hasNewGap = hasNewGap || !f.gaps[i]
		} else if totals.HasLabel(field.of(record)) {
			hasLabel = true
		}
	}
	if !hasLabel && !hasNewGap {
		return record, false, nil
	}
	for i, field := range fields {
		f.gaps[i] = f.gaps[i] || (field.start == field.end && !hasLabel)
	}
	isLast := false
	if r.input.mayHaveOnlyEmptyRows(r.split.delimiter) {
		record = slices.Clone(record)
		if err := r.input.skipEmptyRows(r.split.delimiter); err != nil {
			return nil, false, err
		}
		isLast = len(r.input.unread) == 0
	}
	if !hasLabel && !isLast {
		return record, false, nil
	}
	row, err := f.addUpTo(line, r.settings)
	if err == nil && f.sums.IsEmpty() && !isLast && f.addsUpTheRest(row, r.settings) {
		return record, true, nil
	}
	return record, err == nil && f.sums.Judge(row, isLast), err
}

// addsUpTheRest judges a first row as if it were the last, since some reports put their total on top.
func (f *totalsFinder) addsUpTheRest(first []message.Value, settings Settings) bool {
	var sums totals.Sums
	ahead := NewReader(f.reopen(), settings)
	ahead.Scrutiny = CheckForm
	record, err := ahead.Next()
	rows := 0
	for ; err == nil; rows++ {
		if record, err = ahead.NextInto(record.Row.Values); err == nil {
			sums.Add(record.Row.Values)
		}
	}
	return errors.Is(err, io.EOF) && rows > 2 && sums.Judge(first, true)
}

// addUpTo returns the values of the row on that line.
func (f *totalsFinder) addUpTo(line int, settings Settings) ([]message.Value, error) {
	if f.behind == nil {
		f.behind = NewReader(f.reopen(), settings)
		f.behind.Scrutiny = CheckForm
	}
	for {
		record, err := f.behind.NextInto(f.values)
		if h := f.behind.heading; h != nil && h.repeats != f.repeats {
			f.repeats = h.repeats
			f.sums.StartGroup()
		}
		if _, isBad := errors.AsType[*RecordError](err); isBad {
			continue
		}
		f.values = record.Row.Values
		if err != nil || record.Line == line {
			return f.values, err
		}
		f.sums.Add(f.values)
	}
}
