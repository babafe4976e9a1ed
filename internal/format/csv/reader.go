package csv

import (
	"fmt"
	"io"
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// A Record is a row and the line on which it starts, counted from 1.
type Record struct {
	Row  message.Row
	Line int
}

// Scrutiny is how much a Reader objects to.
type Scrutiny uint8

// The degrees of scrutiny.
const (
	// CheckAll is for a file whose rows are used.
	CheckAll Scrutiny = iota
	// CheckAllButTotals takes a row of totals as any other.
	CheckAllButTotals
	// CheckForm accepts what is well-formed but could be read in two ways. It is for a file that is only passed on.
	CheckForm
)

// A Reader reads one record at a time, in constant memory.
type Reader struct {
	// Scrutiny may be set before the first read.
	Scrutiny Scrutiny

	settings Settings
	isSheet  bool // the text stands for a spreadsheet, which has no delimiter to give advice about
	input    scanner
	split    *splitter
	err      error
	blocks   blocks
	quotes   *quoteJudge   // nil if the settings say what quotes are
	totals   *totalsFinder // or nil

	titles  []string // the lines above the header
	heading *heading

	shape       *message.Shape
	names       []string // of each field in the file; "" for an unused column
	unnamed     []int
	headerLine  int
	least, most int // how many fields a record may have
}

// NewReader returns a Reader of valid UTF-8 that has no byte-order mark.
func NewReader(r io.Reader, settings Settings) *Reader {
	return &Reader{settings: settings, input: scanner{source: r, line: 1}}
}

// Shape reads as far as the header and returns what every row shares. It returns io.EOF for an empty file.
func (r *Reader) Shape() (*message.Shape, error) {
	if r.shape == nil && r.err == nil {
		r.err = r.start()
	}
	if r.shape == nil {
		return nil, r.err
	}
	return r.shape, nil
}

// Delimiter returns what separates the fields, once Shape has succeeded.
func (r *Reader) Delimiter() string { return r.split.delimiter }

// Next returns the next record, or io.EOF. With a *RecordError, the Record has only its Line. Reading can go on after
// that and a *TotalsError; any other error is final. Faults of the file are message.Rejected, and errors of the
// source are passed on as they are.
func (r *Reader) Next() (Record, error) {
	shape, _ := r.Shape() // NextInto returns its error
	if shape == nil {
		return r.NextInto(nil)
	}
	return r.NextInto(r.blocks.values(len(shape.Fields)))
}

// NextInto is Next with the memory for the record's values.
func (r *Reader) NextInto(values []message.Value) (Record, error) {
	record, line, err := r.wanted()
	if record == nil {
		return Record{Line: line}, err
	}
	text, values := r.blocks.text(record), slices.Grow(values[:0], len(r.shape.Fields))
	for i, field := range r.split.fields[:r.least] {
		switch raw := text[field.start:field.end]; {
		case r.names[i] == "":
		case !field.quoted && (raw == "" || raw == r.settings.NullText):
			values = append(values, message.Value{})
		case field.coded:
			values = append(values, message.OfText(r.split.decode(raw, field.quoted)))
		default:
			values = append(values, message.OfText(raw))
		}
	}
	return Record{message.Row{Shape: r.shape, Values: values}, line}, err
}

// Skip returns only the error that Next would.
func (r *Reader) Skip() error {
	_, _, err := r.wanted()
	return err
}

// wanted returns the next record that is not skipped as a row of totals. Only a *TotalsError comes with a record.
func (r *Reader) wanted() (record []byte, line int, err error) {
	for {
		if record, line, err = r.checked(); err != nil || r.totals == nil {
			return record, line, err
		}
		var isTotals bool
		switch record, isTotals, r.err = r.totals.judge(r, record, line); {
		case r.err != nil:
			return nil, 0, r.err
		case !isTotals:
			return record, line, nil
		case r.settings.Totals != SkipTotals:
			return record, line, message.Rejected.Mark(&TotalsError{Line: line})
		}
	}
}

func (r *Reader) checked() (record []byte, line int, _ error) {
	if _, err := r.Shape(); err != nil || r.err != nil {
		return nil, 0, r.err
	}
	doubts := r.Scrutiny != CheckForm
	if record, line, r.err = r.heading.nextRow(&r.input, r.split, doubts && r.settings.hasHeader()); r.err != nil {
		return nil, 0, r.err
	}
	if r.quotes != nil && doubts {
		if r.err = r.quotes.check(record, line, r.input.line-line-1); r.err != nil {
			return nil, 0, r.err
		}
	}
	for r.settings.ShortRows == FillShortRows && len(r.split.fields) < r.least {
		r.split.fields = append(r.split.fields, span{start: len(record), end: len(record)})
	}
	fields := r.split.fields
	if len(fields) < r.least || len(fields) > r.most || r.split.filled(record) > len(r.names) {
		return nil, line, r.wrongWidth(record, line)
	}
	for _, i := range r.unnamed {
		if i < len(fields) && !fields[i].vacant(record) {
			line, column := placeAfter(line, record[:fields[i].start])
			r.err = rejectAt(line, column, "field %d holds %s, but its name in the header on line %d is empty; "+
				namingAdvice, i+1, message.OfText(r.split.text(fields[i], string(record))).Brief(), r.headerLine)
			return nil, 0, r.err
		}
	}
	return record, line, nil
}

// setColumns allows empty fields after the last column only as far as the header, or all of the first records, have
// them. In a lone record, such a field is the sign of an unquoted delimiter that has shifted the values.
func (r *Reader) setColumns(names []string, commonWidth int) {
	r.shape = &message.Shape{Root: "Row", ListRoot: "Rows"}
	r.names, r.most = names, max(len(names), commonWidth)
	for i, name := range names {
		if name != "" {
			r.shape.Fields = append(r.shape.Fields, message.Field{Name: name, Kind: message.Text})
			r.least = i + 1
		} else {
			r.unnamed = append(r.unnamed, i)
		}
	}
}

func (r *Reader) judgeQuotes(proven bool) {
	if r.settings.Quote == "" && r.settings.Escape == "" {
		r.quotes = newQuoteJudge(r.split, r.least, r.settings.NullText, proven)
	}
}

func (r *Reader) wrongWidth(record []byte, line int) error {
	fields, at := r.split.fields, len(record)
	source := "the header has"
	switch {
	case r.settings.hasHeader():
	case len(r.settings.Columns) > 0:
		source = "csv.columns has"
	default:
		source = "the first record has"
	}
	advice := fmt.Sprintf("quote a value that holds the delimiter %q", r.split.delimiter)
	if len(fields) < r.least {
		advice = fmt.Sprintf("write the delimiter %q for empty fields too or set csv.short_rows to fill, "+
			"and quote a value that holds a line end", r.split.delimiter)
		if r.settings.hasHeader() && line == r.headerLine+1 {
			advice += fmt.Sprintf("; set csv.skip if line %d is a title", r.headerLine)
		}
		if r.split.hasQuotes {
			advice += "; set csv.quote to none if quotes are text in this file"
		}
	} else if at = fields[len(r.names)].start; fields[len(r.names)].quoted {
		at--
	}
	line, column := placeAfter(line, record[:at])
	reason := fmt.Sprintf("the record has %s, but %s %d; %s", count(len(fields), "field"), source, r.least, advice)
	return message.Rejected.Mark(&RecordError{line, column, string(record), r.split.delimiter, reason})
}
