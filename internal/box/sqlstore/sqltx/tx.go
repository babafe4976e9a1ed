// Package sqltx is what the box's SQL runs on: a connection, a transaction, ways to read rows, and the queue that
// commits several steps at once. It knows none of the box's tables.
package sqltx

import (
	"slices"
	"time"
)

// A Conn runs statements whose placeholders are question marks.
type Conn interface {
	// Exec returns the number of rows that the statement changed.
	Exec(statement string, args ...any) (int64, error)
	// Send may hold a statement back until the next Exec or Query, which then gives its error.
	// That saves a round trip, so it is the one to use unless the number of rows matters.
	Send(statement string, args ...any) error
	Query(statement string, args ...any) (Rows, error)
	// QueryFor runs a query for each list of arguments, in few round trips, and calls scan with each one's result.
	QueryFor(statement string, argLists [][]any, scan func(Rows) error) error
	// Expect says that a SELECT is likely to be run soon with each list of arguments. It may then go along with the
	// next query, and need no round trip of its own if nothing is written in between. That changes no result.
	Expect(statement string, argLists ...[]any)
}

// Rows are a query's result.
type Rows interface {
	Next() bool
	Scan(into ...any) error
	Err() error
	Close() error
}

// A Tx is one step's use of a transaction.
type Tx struct {
	Conn
	// Now is the time of everything that the step does.
	Now time.Time

	changed []string
}

// NowMillis returns Now as times are stored.
func (tx *Tx) NowMillis() int64 { return tx.Now.UnixMilli() }

// NoteChange says that a port's work has changed, so that its workers are woken when the step ends.
func (tx *Tx) NoteChange(port string) {
	if !slices.Contains(tx.changed, port) {
		tx.changed = append(tx.changed, port)
	}
}

// NoteGeneralChange is NoteChange for what may concern any port.
func (tx *Tx) NoteGeneralChange() { tx.NoteChange("") }

// Changed returns the ports that were noted, with "" for a general change.
func (tx *Tx) Changed() []string { return tx.changed }
