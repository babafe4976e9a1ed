package load

import (
	"context"
	"fmt"
	"iter"
	"strconv"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A readBack finds the rows of one pass again, and what else the transaction has done to their table.
type readBack struct {
	*layout
	tx     func() *database.Tx // which a restart replaces
	data   *dataset
	finder finder
	tally  *tally

	// where and params find the rows, for the methods that use one query.
	where  string
	params []message.Value
	// changesBefore is what the finder's guard read before anything was written.
	changesBefore changes
	// newKeys is by how many rows an upsert should make its table grow.
	newKeys int64
}

// changes count what a transaction has done to a table. Where only its rows can be counted, those stand for inserted.
type changes struct{ inserted, updated, deleted int64 }

func (r *readBack) readChanges(ctx context.Context) (changes, error) {
	query := r.traits.Changes
	switch r.finder.guard {
	case unguarded:
		return changes{}, nil
	case byCount:
		// count(*) is only 32 bits on SQL Server
		query = "SELECT sum(CAST(1 AS DECIMAL(1))), 0, 0 FROM " + r.traits.Steady
	}
	rows, err := r.tx().Query(ctx, query)
	if err != nil {
		return changes{}, err
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(rows[0][i].Text, 10, 64) // NULL is 0
		return n
	}
	return changes{number(0), number(1), number(2)}, nil
}

// lookBefore notes what the finder must know of the table as it was.
func (r *readBack) lookBefore(ctx context.Context) (err error) {
	if r.changesBefore, err = r.readChanges(ctx); err != nil {
		return err
	}
	params := r.tx().Params()
	switch r.finder.method {
	case byTransaction:
		r.where = " WHERE " + r.traits.Ours
	case bySerial:
		rows, err := r.tx().Query(ctx, fmt.Sprintf("SELECT max(%s) FROM %s", r.traits.Serial.Quoted, r.traits.Steady))
		if err != nil || rows[0][0].Kind == message.Null {
			return err
		}
		r.where = fmt.Sprintf(" WHERE %s > %s", r.traits.Serial.Quoted, params.AddFor(r.traits.Serial, rows[0][0]))
	case byDataset:
		r.where = fmt.Sprintf(" WHERE %s = %s", r.datasetID.Quoted,
			params.AddFor(r.datasetID, message.OfText(r.data.ID.String())))
	}
	// A dataset that is resent finds its id there already.
	r.params = params.Values
	if r.finder.method == byDataset || r.finder.method == byDifference {
		return r.scan(ctx, wasThere)
	}
	return nil
}

func (r *readBack) scan(ctx context.Context, from side) error {
	table, doing := r.table.Quoted, "reading back"
	if from == wasThere {
		doing = "reading the table as it was"
	}
	if r.finder.method == byDifference {
		table = r.traits.Steady
	}
	var read int64
	return r.tx().Scan(ctx, "SELECT "+database.ReadList(r.columns)+" FROM "+table+r.where, r.params,
		func(row []message.Value) {
			r.tally.count(row, from, Position{})
			read++
			if read%batchRows == 0 {
				r.data.showProgress(doing, r.name(), read)
			}
		})
}

// lookUp reads those columns of the rows that have the keys of a batch.
func (r *readBack) lookUp(ctx context.Context, b batch, columns []*database.Column, visit database.Visitor) error {
	tx, keys := r.tx(), make([]message.Key, len(b.rows))
	for i, row := range b.rows {
		keys[i] = pick(row, r.finder.key)
	}
	for where, params := range tx.KeyConditions(pick(r.columns, r.finder.key), keys, "1 = 1") {
		err := tx.Scan(ctx, "SELECT "+database.ReadList(columns)+" FROM "+r.table.Quoted+" WHERE "+where, params, visit)
		if err != nil {
			return err
		}
	}
	return nil
}

func pick[T any](all []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = all[place]
	}
	return picked
}

// keyOf takes a row that starts with the key of an upsert.
func (l *layout) keyOf(row []message.Value) string {
	return database.CanonicalKey(l.key, row)
}

// countNewKeys is how an upsert knows by how many rows its table should grow.
func (r *readBack) countNewKeys(ctx context.Context, b batch) error {
	if r.finder.guard == unguarded {
		return nil
	}
	sent, present := map[string]bool{}, map[string]bool{}
	for _, row := range b.rows {
		sent[r.keyOf(row)] = true
	}
	err := r.lookUp(ctx, b, r.key, func(row []message.Value) { present[r.keyOf(row)] = true })
	r.newKeys += int64(len(sent) - len(present))
	return err
}

// read comes after every write of the transaction, and after its deferred triggers.
func (r *readBack) read(ctx context.Context) error {
	switch r.finder.method {
	case byEcho, byKeyAtOnce:
		return nil
	case byParent:
		return r.readByParent(ctx)
	case byKey:
		for b, err := range r.reread(ctx) {
			isNew := r.onlyOnce()
			if err == nil {
				err = r.lookUp(ctx, b, r.columns, func(row []message.Value) {
					if isNew(row) {
						r.tally.count(row, isStored, Position{})
					}
				})
			}
			if err != nil {
				return err
			}
			r.data.showProgress("reading back", r.name(), r.tally.stored)
		}
		return nil
	}
	return r.scan(ctx, isStored)
}

// sawAll reports whether the finder has seen all that the transaction did to the table.
func (r *readBack) sawAll(made changes, isFinal bool) bool {
	method, expected := r.finder.method, r.tally.found()
	if r.upserts() {
		expected = r.newKeys
	}
	switch {
	case r.finder.guard == unguarded:
		return isFinal || method == byEcho || expected == r.tally.sent
	case made.updated > 0 && (method == byEcho || method == byTransaction):
		return false
	}
	return made.inserted == expected && made.deleted == 0
}

// findOverwriters returns, by key, the last record that has the key of a row which an upsert has lost.
func (r *readBack) findOverwriters(ctx context.Context, missing []*oddRow) (map[string]Position, error) {
	if !r.upserts() {
		return nil, nil
	}
	seen, overwriters := map[string]int{}, map[string]Position{}
	for _, row := range missing {
		seen[r.keyOf(row.values)] = 0
	}
	for b, err := range r.reread(ctx) {
		if err != nil {
			return nil, err
		}
		for i, row := range b.rows {
			key := r.keyOf(row)
			if n, lost := seen[key]; lost {
				seen[key]++
				if n > 0 {
					overwriters[key] = b.at[i]
				}
			}
		}
	}
	return overwriters, nil
}

// onlyOnce is for upsert, where a record that comes twice is one row.
func (r *readBack) onlyOnce() func([]message.Value) bool {
	if r.upserts() {
		return r.tally.distinct()
	}
	return func([]message.Value) bool { return true }
}

// changesMade returns those since lookBefore.
func (r *readBack) changesMade(ctx context.Context) (changes, error) {
	now, err := r.readChanges(ctx)
	before := r.changesBefore
	return changes{now.inserted - before.inserted, now.updated - before.updated, now.deleted - before.deleted}, err
}

// reread gives the same batches as were written.
func (r *readBack) reread(ctx context.Context) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) {
		for b, err := range r.ahead(newFitter(r.layout, r.data, &findings{}).batches(ctx)) {
			if err == nil && len(b.rows) == 0 {
				r.tx().Ping(ctx)
			} else if !yield(b, err) {
				return
			}
		}
	}
}
