package table

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// write stores rows with their children.
func (m *mapper) write(ctx context.Context, tx *database.Tx, rows []mappedRow) error {
	return m.writeFirst(ctx, tx, rows, math.MaxInt)
}

// writeFirst stops after that many rows, counted over all the tables in the order of writing.
func (m *mapper) writeFirst(ctx context.Context, tx *database.Tx, rows []mappedRow, most int) error {
	err := (&writer{tx: tx, most: most}).write(ctx, m.target, rows)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

var errEnough = errors.New("enough rows are written")

// A writer goes table by table: it stores all the parents, and then all their children.
type writer struct {
	tx            *database.Tx
	written, most int
}

func (w *writer) write(ctx context.Context, t *target, rows []mappedRow) error {
	var stored []children.Stored
	for run := range runsOf(rows) {
		some, err := w.writeRun(ctx, t, run)
		if err != nil {
			return err
		}
		stored = append(stored, some...)
	}
	switch {
	case len(t.children) == 0:
		return nil
	case len(t.key) > 0:
		return w.replaceChildren(ctx, t, rows, stored)
	}
	return w.writeChildren(ctx, t, rows, stored)
}

// runsOf yields together the rows that follow each other and fill the same columns.
func runsOf(rows []mappedRow) iter.Seq[[]mappedRow] {
	return func(yield func([]mappedRow) bool) {
		for start, end := 0, 1; start < len(rows); end++ {
			if end < len(rows) && slices.Equal(rows[end].columns, rows[start].columns) {
				continue
			}
			if !yield(rows[start:end]) {
				return
			}
			start = end
		}
	}
}

// writeRun returns the rows as they are stored, if they have children.
func (w *writer) writeRun(ctx context.Context, t *target, run []mappedRow) (stored []children.Stored, err error) {
	rows := run[:min(len(run), w.most-w.written)]
	if len(rows) == 0 {
		return nil, errEnough
	}
	columns, values := rows[0].columns, make([][]message.Value, len(rows))
	for i, row := range rows {
		values[i] = row.values
	}
	switch {
	case len(t.key) > 0:
		err = w.tx.Writer().Upsert(ctx, t.table.Table, columns, len(t.key), values)
		if err == nil && len(t.children) > 0 {
			stored, err = t.table.Find(ctx, w.tx, t.key, values)
		}
	case len(t.children) > 0:
		stored, err = t.table.Insert(ctx, w.tx, columns, values, nil)
	default:
		err = w.tx.Writer().Insert(ctx, t.table.Table, columns, values)
	}
	switch {
	case database.IsRefusal(err) && rows[0].family != nil:
		return nil, &refusedWrite{cause: err, rows: rows, before: w.written}
	case err == nil && len(rows) < len(run):
		return nil, errEnough
	}
	w.written += len(rows)
	return stored, err
}

func (w *writer) writeChildren(ctx context.Context, t *target, parents []mappedRow, stored []children.Stored) error {
	for i, child := range t.children {
		rows, err := t.childRows(i, parents, stored)
		if err == nil {
			err = w.write(ctx, child, inFewRuns(rows))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceChildren goes in rounds. A row that several messages write is in one round for each, so that it ends with the
// children of the last.
func (w *writer) replaceChildren(ctx context.Context, t *target, parents []mappedRow, stored []children.Stored) error {
	type round struct {
		parents []mappedRow
		stored  []children.Stored
	}
	var rounds []round
	writers := map[string][]recordID{}
	for i, parent := range parents {
		identity := t.table.Identity(stored[i])
		earlier := writers[identity]
		n := len(earlier)
		if n > 0 && earlier[n-1].message == parent.record.message {
			return inRecord(parent.record.number, message.Rejected.Errorf(
				"row %d has the same key, and its children would be lost; put them all in one record",
				earlier[n-1].number))
		}
		writers[identity] = append(earlier, parent.record)
		if n == len(rounds) {
			rounds = append(rounds, round{})
		}
		rounds[n] = round{append(rounds[n].parents, parent), append(rounds[n].stored, stored[i])}
	}
	for _, r := range rounds {
		if err := t.table.DeleteChildren(ctx, w.tx, r.stored); err != nil {
			return err
		}
		if err := w.writeChildren(ctx, t, r.parents, r.stored); err != nil {
			return err
		}
	}
	return nil
}

// inFewRuns takes the rows of each parent. It keeps those of one parent in their order, and otherwise puts together the
// rows that fill the same columns, as items with a field that may be left out would each need a statement.
func inFewRuns(byParent [][]mappedRow) []mappedRow {
	type group struct {
		turn int
		*layout
	}
	var order []group
	members := map[group][]mappedRow{}
	for _, rows := range byParent {
		turn := 0
		for run := range runsOf(rows) {
			g := group{turn, run[0].layout}
			if members[g] == nil {
				order = append(order, g)
			}
			members[g] = append(members[g], run...)
			turn++
		}
	}
	slices.SortStableFunc(order, func(a, b group) int { return a.turn - b.turn })
	var all []mappedRow
	for _, g := range order {
		all = append(all, members[g]...)
	}
	return all
}
