package postgres

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// A readAhead has the queries that a transaction expects to run, and the answers to those that have gone along with
// another. Those stay true until it writes: it either reads from one snapshot, or holds the lock that all writers take.
type readAhead struct {
	expected map[queryKey]query
	answers  map[queryKey]answer
}

type query struct {
	statement string
	args      []any
}

type queryKey struct{ statement, args string }

func (q query) key() queryKey { return queryKey{q.statement, fmt.Sprintf("%#v", q.args)} }

type answer struct {
	fields []pgconn.FieldDescription
	rows   [][][]byte
}

// expect passes over what would not fit in one round trip.
func (r *readAhead) expect(statement string, argLists [][]any) {
	if len(r.expected)+len(argLists) > mostHeld {
		return
	}
	if r.expected == nil {
		r.expected, r.answers = map[queryKey]query{}, map[queryKey]answer{}
	}
	for _, args := range argLists {
		q := query{statement, args}
		r.expected[q.key()] = q
	}
}

// noteRun is told of each statement that goes to the server in its own right.
func (r *readAhead) noteRun(statement string, args []any) {
	switch {
	case !strings.HasPrefix(statement, "SELECT "):
		clear(r.answers)
	case len(r.expected) > 0:
		delete(r.expected, query{statement, args}.key())
	}
}

// takeExpected returns those that have no answer.
func (r *readAhead) takeExpected() (queries []query) {
	for key, q := range r.expected {
		if _, isKnown := r.answers[key]; !isKnown {
			queries = append(queries, q)
		}
	}
	clear(r.expected)
	return queries
}

// keep reads and closes the rows.
func (r *readAhead) keep(q query, rows pgx.Rows) {
	kept := answer{fields: slices.Clone(rows.FieldDescriptions())}
	for rows.Next() {
		row := slices.Clone(rows.RawValues())
		for i, value := range row {
			row[i] = bytes.Clone(value)
		}
		kept.rows = append(kept.rows, row)
	}
	if rows.Err() == nil {
		r.answers[q.key()] = kept
	}
}

// answersTo returns nil unless it has them all.
func (r *readAhead) answersTo(statement string, argLists [][]any) (all []answer) {
	if len(r.answers) == 0 {
		return nil
	}
	for _, args := range argLists {
		key := query{statement, args}.key()
		kept, isKnown := r.answers[key]
		if !isKnown {
			return nil
		}
		all = append(all, kept)
		delete(r.expected, key)
	}
	return all
}

// A replay gives the rows of an answer.
type replay struct {
	answer
	types *pgtype.Map
	read  int
}

func (r *replay) Next() bool {
	r.read++
	return r.read <= len(r.rows)
}

func (r *replay) Scan(into ...any) error {
	return pgx.ScanRow(r.types, r.fields, r.rows[r.read-1], into...)
}

func (r *replay) Err() error { return nil }

func (r *replay) Close() {}
