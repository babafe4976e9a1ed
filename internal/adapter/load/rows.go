package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows   = 4000
	batchValues = 80_000
	batchBytes  = 2 << 20
)

// A batch is some records as rows that fit their columns.
type batch struct {
	rows [][]message.Value
	at   []Position
	// problems is how many the dataset has had so far.
	problems int64
	// These are set if its table has children. Stored follows the rows, and is filled as they are written.
	broods []brood
	stored []children.Stored
}

func (b batch) slice(from, to int) batch {
	part := batch{rows: b.rows[from:to], at: b.at[from:to]}
	if b.stored != nil {
		part.stored = b.stored[from:to]
	}
	return part
}

// nextRow returns the row that stood after the last when the batch was used before, or else a new one.
func (b *batch) nextRow(width int) []message.Value {
	if earlier := b.rows[len(b.rows):cap(b.rows)]; len(earlier) > 0 && earlier[0] != nil {
		return earlier[0]
	}
	return make([]message.Value, width)
}

// A fitter turns a dataset's records into rows of one table.
type fitter struct {
	*layout
	data   *dataset
	fields *fieldSet
	// found is shared with the fitters of its children.
	found    *findings
	children []*fitter

	shape *message.Shape
	// places has, for each of the fields, its place in that shape, or -1.
	places []int
}

func newFitter(l *layout, data *dataset, found *findings) *fitter {
	f := &fitter{layout: l, data: data, fields: data.fieldsFor(l.target), found: found}
	for _, child := range l.children {
		f.children = append(f.children, newFitter(child, data, found))
	}
	return f
}

// batchesInHand is one that is being made, one that waits and one that is being written.
const batchesInHand = 3

// batches leaves out the records that have a problem, and notes those. It makes each in the memory of the one that came
// batchesInHand before it, so a row that is kept for longer has to be copied.
func (f *fitter) batches(ctx context.Context) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) {
		var inHand [batchesInHand]batch
		b := &inHand[0]
		made := 0
		width := len(f.fills)
		size, readsLate := 0, f.Children.ReadRecordLate()
		most := max(1, min(batchRows, batchValues/max(1, width)))
		for record, err := range f.data.records(ctx) {
			more := 0
			if err == nil {
				more, err = f.add(b, record, readsLate)
			}
			if err != nil {
				yield(batch{}, err)
				return
			}
			size += more
			if len(b.rows) == most || (size > batchBytes && len(b.rows) > 0) {
				b.problems = f.found.count
				if !yield(*b, nil) {
					return
				}
				made++
				b, size = &inHand[made%batchesInHand], 0
				b.rows, b.at, b.broods = b.rows[:0], b.at[:0], nil
			}
		}
		if len(b.rows) > 0 {
			b.problems = f.found.count
			yield(*b, nil)
		}
	}
}

// add gives the batch a record's row with those of its children, if they all fit, and returns about their size.
// readsLate says that the record is read again once its row is stored.
func (f *fitter) add(b *batch, record record, readsLate bool) (size int, _ error) {
	before, row := f.found.count, b.nextRow(len(f.fills))
	err := f.fill(row, record)
	if err == nil && len(f.children) > 0 && !record.IsTotals {
		if readsLate {
			record = detached(record)
		}
		if b.broods == nil {
			b.broods = make([]brood, len(f.children))
		}
		size, err = f.addChildren(b, children.OfRecord(scopeOf(record)), record.at)
	}
	if err == nil && f.found.count == before {
		b.rows, b.at = append(b.rows, row), append(b.at, record.at)
	} else {
		b.dropChildren()
	}
	return size + sizeOf(record.Row.Values), err
}

func sizeOf(values []message.Value) (size int) {
	for _, value := range values {
		size += len(value.Text)
	}
	return size
}

// fill leaves out the columns that read a parent.
func (f *fitter) fill(row []message.Value, record record) error {
	if record.IsTotals {
		f.found.add(Problem{
			Position: record.at,
			Sent:     brief(record.Row.Values),
			Reason:   "this is a row of totals, which would count everything twice; set totals to skip, or to load",
		})
		return nil
	}
	if record.Row.Shape != f.shape {
		f.learn(record)
	}
	for i, fill := range f.fills {
		if fill.field >= 0 && f.places[fill.field] >= 0 && record.notation == nil { // the quick way, for most values
			sent := record.Row.Values[f.places[fill.field]]
			if kind := fill.column.KindAsIs(sent, &f.readings[i]); kind != message.Null {
				row[i] = message.Value{Kind: kind, Text: sent.Text}
				continue
			}
		}
		if fill.isLate {
			continue
		}
		sent, notation, err := f.source(fill, record)
		if err := f.set(row, i, record.at, sent, notation, err); err != nil {
			return err
		}
	}
	return nil
}

// set takes what a column's source has given, and notes a problem if that does not fit.
func (f *fitter) set(
	row []message.Value, i int, at Position, sent message.Value, notation *message.Notation, err error,
) error {
	if err == nil {
		row[i], err = f.fit(i, sent, notation)
	}
	if err == nil || message.FailureOf(err) != message.Rejected {
		return err
	}
	column := f.columns[i]
	if misfit, ok := errors.AsType[*database.Misfit](err); ok {
		err = fmt.Errorf("%s cannot take it: %w", cmp.Or(column.Type, "the column"), misfit.Reason)
	}
	f.found.add(Problem{Position: at, Column: column.Name, Sent: shown(sent), Reason: err.Error()})
	return nil
}

func (f *fitter) learn(record record) {
	f.shape = record.Row.Shape
	f.places = slices.Repeat([]int{-1}, len(f.fields.fields))
	for i, field := range f.shape.Fields {
		place, known := f.fields.places[field.Name]
		if known && f.places[place] < 0 {
			f.places[place] = i
			continue
		}
		reason := "the record has two fields of this name"
		if !known { // as with an each that calls a script
			reason = "the item did not have this field when the dataset was first read"
		}
		f.found.add(Problem{Position: record.at, Column: field.Name, Reason: reason})
		f.shape = nil // so that the next such record is noted too
	}
}

func (f *fitter) source(fill fill, record record) (message.Value, *message.Notation, error) {
	var value message.Value
	switch {
	case fill.field >= 0 && f.places[fill.field] >= 0:
		value = record.Row.Values[f.places[fill.field]]
	case fill.field >= 0:
	case fill.column == f.rowID:
		value = f.data.rowID(record.at.Record)
	case fill.column == f.datasetID:
		value = message.OfText(f.data.ID.String())
	case record.item != nil:
		return record.item.Column(fill.expression, nil)
	default:
		return fill.expression.Column(scopeOf(record))
	}
	return value, cmp.Or(record.notation, &f.data.Notation), nil
}

func (f *fitter) fit(i int, sent message.Value, notation *message.Notation) (message.Value, error) {
	column := f.columns[i]
	if sent.Kind == message.Text && column.IsBlank(sent.Text) {
		sent = message.Value{}
	}
	switch {
	case sent.Kind == message.Unreadable:
		return sent, message.Rejected.Mark(errNested)
	case sent.Kind == message.Null && i < len(f.key):
		return sent, message.Rejected.Errorf("it has no value, so upsert cannot find its row by this key")
	case sent.Kind == message.Null && (!column.Nullable || column.Identity):
		return sent, message.Rejected.Errorf("it has no value, and the column needs one")
	}
	return column.Fit(sent, database.Reading{Round: f.readings[i].Round, Notation: *notation})
}

var errNested = errors.New("the field repeats or has parts of its own; name the records with records, " +
	"pick a part under columns, or list it under ignore")
