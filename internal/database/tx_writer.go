package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// TxWriter claims and writes rows. The values that it is given must have passed Column.Fit.
type TxWriter struct{ tx *Tx }

// Claim marks rows and returns them.
func (w TxWriter) Claim(ctx context.Context, claim Claim) ([][]message.Value, error) {
	rows, err := ask(ctx, w.tx, func(s *Session) ([][]message.Value, error) { return s.Writer.Claim(ctx, claim) })
	for _, row := range rows {
		Retype(row, claim.Returning)
	}
	return rows, err
}

// Insert writes any number of rows.
func (w TxWriter) Insert(ctx context.Context, table *Table, columns []*Column, rows [][]message.Value) error {
	return do(ctx, w.tx, func(s *Session) error { return s.Writer.Insert(ctx, table, columns, rows) })
}

// InsertOne writes a row, and returns the number that it was given in the identity column, if that is not nil.
func (w TxWriter) InsertOne(
	ctx context.Context, table *Table, columns []*Column, row []message.Value, identity *Column,
) (message.Value, error) {
	return ask(ctx, w.tx, func(s *Session) (message.Value, error) {
		return s.Writer.InsertOne(ctx, table, columns, row, identity)
	})
}

// Upsert updates or inserts each row by its first keyLength columns. Of rows with one key, the last wins.
func (w TxWriter) Upsert(
	ctx context.Context, table *Table, columns []*Column, keyLength int, rows [][]message.Value,
) error {
	for len(rows) > 0 {
		some := untilRepeat(columns[:keyLength], rows) // one statement cannot write a key twice
		err := do(ctx, w.tx, func(s *Session) error { return s.Writer.Upsert(ctx, table, columns, keyLength, some) })
		if err != nil {
			return err
		}
		rows = rows[len(some):]
	}
	return nil
}

// untilRepeat returns the rows before the first whose key an earlier one has.
func untilRepeat(key []*Column, rows [][]message.Value) [][]message.Value {
	seen := map[string]bool{}
	for i, row := range rows {
		loose := LooseKey(key, row[:len(key)])
		if seen[loose] {
			return rows[:i]
		}
		seen[loose] = true
	}
	return rows
}

// Append is Insert by the product's fastest path. If echo is set, which Traits.Echoes must allow, it gets each row as
// it is stored.
func (w TxWriter) Append(
	ctx context.Context, table *Table, columns []*Column, rows [][]message.Value, echo Visitor,
) error {
	echo, stop := stoppable(ctx, echo)
	defer stop()
	return do(ctx, w.tx, func(s *Session) error { return s.Writer.Append(ctx, table, columns, rows, echo) })
}

// Stream is Append with no echo. Where that is faster, it also writes all that more gives, which must not use the
// transaction.
func (w TxWriter) Stream(
	ctx context.Context, table *Table, columns []*Column, rows [][]message.Value, more MoreRows,
) error {
	if w.tx.guard.session.Stream == nil {
		return w.Append(ctx, table, columns, rows, nil)
	}
	gate := newGate(ctx)
	defer gate.close()
	return do(ctx, w.tx, func(s *Session) error {
		return s.Stream(ctx, table, columns, rows, func() (next [][]message.Value) {
			gate.pass(func() { next = more() })
			return next
		})
	})
}

// Rehearse finds rows that the database refuses, and writes none. It tries no row where the product, or the login,
// has no quick way to.
func (w TxWriter) Rehearse(ctx context.Context, rehearsal Rehearsal) (rehearsed Rehearsed, _ error) {
	if w.tx.guard.session.Rehearse == nil {
		return rehearsed, nil
	}
	undo := errors.New("it was only a rehearsal")
	refusal, err := w.tx.Try(ctx, func() (err error) {
		rehearsed, err = ask(ctx, w.tx, func(s *Session) (Rehearsed, error) { return s.Rehearse(ctx, rehearsal) })
		return cmp.Or(err, undo)
	})
	if err != nil || !errors.Is(refusal, undo) {
		return Rehearsed{}, err
	}
	for place, cause := range rehearsed.Refused {
		rehearsed.Refused[place] = w.tx.DB.explain(cause)
	}
	return rehearsed, nil
}

// CheckDeferred checks now the constraints that would wait for the commit.
func (w TxWriter) CheckDeferred(ctx context.Context) error {
	return do(ctx, w.tx, func(s *Session) error { return s.Writer.CheckDeferred(ctx) })
}

// Respell replaces the values that only the database can read, such as JSON or an address, by its own spelling of them.
// That is a plain cast: it stores nothing, and keeps what a column would round or cut unless the reading allows that.
func (w TxWriter) Respell(ctx context.Context, columns []*Column, readings []Reading, rows [][]message.Value) error {
	const perQuery = 500
	for i, column := range columns {
		if column.Spelling == nil {
			continue
		}
		for some := range slices.Chunk(rows, perQuery) {
			if err := w.respellColumn(ctx, column, readings[i], i, some); err != nil {
				return err
			}
		}
	}
	return nil
}

// respellColumn asks in one query for each different value that the rows have at place i.
func (w TxWriter) respellColumn(
	ctx context.Context, column *Column, allowed Reading, i int, rows [][]message.Value,
) error {
	params := w.tx.Params()
	places := map[message.Value]int{}
	var casts []string
	for _, row := range rows {
		if _, asked := places[row[i]]; asked || row[i].Kind == message.Null {
			continue
		}
		if cast := column.Spelling(row[i], allowed, params); cast != "" {
			places[row[i]] = len(casts)
			casts = append(casts, cast)
		}
	}
	if len(casts) == 0 {
		return nil
	}
	query := w.tx.DB.Dialect.Facts().SelectValues(strings.Join(casts, ", "))
	spelt, err := w.tx.Query(ctx, query, params.Values...)
	if err != nil {
		return err
	}
	for _, row := range rows {
		place, asked := places[row[i]]
		if !asked {
			continue
		}
		if !allowed.Round && isSkippedTime(row[i], spelt[0][place]) {
			return message.Rejected.Errorf("column %q cannot take %s: the clocks skip that time in the "+
				"database's zone; give its offset, or %w", column.Name, row[i].Brief(), ErrWouldChange)
		}
		row[i] = spelt[0][place]
	}
	return nil
}

// isSkippedTime reports whether a time without a zone became an instant at which the clock shows another.
// It matters in a zone that only the server knows, where a Column.Check cannot tell.
func isSkippedTime(sent, spelt message.Value) bool {
	if sent.Kind != message.Timestamp || spelt.Kind != message.Instant {
		return false
	}
	written, _ := message.ParseMoment(sent.Text)
	read, _ := message.ParseMoment(spelt.Text)
	return written.At.Format(time.DateTime) != read.At.Format(time.DateTime)
}
