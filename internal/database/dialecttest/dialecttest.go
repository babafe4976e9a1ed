// Package dialecttest has the properties that every dialect must have. A product's package calls Run with its set-up.
//
// The package does not import testing, so that the same properties can be checked from a program, on a user's own
// server. Each property works in tables of its own, which it drops.
package dialecttest

import (
	"context"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// T is the part of *testing.T that a property needs.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatal(args ...any)
	Skip(args ...any)
}

// A Runner is a T that can have others below it, as *testing.T is.
type Runner[Self any] interface {
	T
	Run(name string, test func(Self)) bool
	Parallel()
}

// A Target is a database to check a dialect on. A property is skipped if it needs something that is left out.
type Target struct {
	Dialect database.Dialect
	URL     string
	// Direct reaches the same database without the dialect, to prepare it and to see what was stored.
	Direct Direct

	// MissingURL is like URL, but names a database that does not exist.
	MissingURL string
	// Identity declares a primary key that the database numbers from 1, as in "int IDENTITY PRIMARY KEY".
	Identity string
	// LongText is a type for text of any length.
	LongText string
	// Rehearses says that Session.Rehearse works on this server.
	Rehearses bool
	// RaiseOn adds a trigger that raises an error for a row that meets the condition, in which that row is "new".
	RaiseOn func(event, table, condition string)
	// AskIsolation is a user's SQL whose last result has the transaction's level. It may read the table {table}.
	AskIsolation string
	// SetIsolation is a user's SQL that makes the session serializable for good.
	SetIsolation string

	// Values has one or more for each of the product's types.
	Values []Value
	// Exactly, if set, returns an expression that shows Direct a column's value with every digit.
	Exactly func(column string) string
	// Altered has texts that a column would store as something else without a word, and that must be rejected.
	Altered Texts
	// Rounded has texts that a column changes, and that it must take under round.
	Rounded Texts
	// Respelt has texts that a column gives back in other words, but with the same meaning.
	Respelt Texts
}

// Direct fails the test on an error. A *testdb.DB is one.
type Direct interface {
	Do(statement string)
	// Text joins a row's values with | and the rows with spaces. It shows NULL as null.
	Text(query string) string
}

// Texts has texts for each of some column types.
type Texts map[string][]string

// A Value is one that a type of column must give, and take back unchanged.
type Value struct {
	column, literal string
	kind            message.Kind
	text            string
	inexact         bool
	loaded          message.Value
}

// Holds says that a column of the type, when it is given the SQL literal, is read as that kind and text.
// The text of bytes is Base64.
func Holds(columnType, literal string, kind message.Kind, text string) Value {
	return Value{column: columnType, literal: literal, kind: kind, text: text}
}

// WithoutEquals says that = does not find the value: its type has none, or it is only near the number that is read.
func (v Value) WithoutEquals() Value {
	v.inexact = true
	return v
}

// LoadedAs says what a load must be given to store the value, if that is not its text.
func (v Value) LoadedAs(kind message.Kind, text string) Value {
	v.loaded = message.Value{Kind: kind, Text: text}
	return v
}

var properties = []struct {
	name  string
	check func(*Probe)
}{
	{"an error never quotes the URL", urlsAreNotQuoted},
	{"any text can be a name or a constant", anyTextCanBeQuoted},
	{"keys find their rows", keysFindTheirRows},
	{"a row ages by the database's clock", rowsAge},
	{"the advised index can be made", theAdvisedIndexCanBeMade},

	{"every type is read and written unchanged", everyTypeBothWays},
	{"every type finds its row as a parameter", everyTypeFindsItsRow},
	{"every type is loaded and read back", everyTypeIsLoaded},
	{"what would be altered is rejected", whatWouldBeAlteredIsRejected},
	{"what round allows is known beforehand", roundingIsKnownBeforehand},
	{"another spelling is no difference", anotherSpellingIsNoDifference},

	{"eight pollers claim each row once", pollersClaimEachRowOnce},
	{"an exact claim leaves the next rows free", anExactClaimLeavesTheNextRows},
	{"a claim of large rows ends at a size", aClaimEndsAtItsSize},
	{"wide rows stay under the limit on parameters", wideRowsAreWritten},
	{"an identity column takes a value or numbers the row", identityColumnsTakeValues},
	{"an insert returns each row as it is stored", anInsertReturnsItsRows},
	{"every type tells returned rows apart", everyTypeTellsRowsApart},
	{"inserted rows are found without returning them", rowsAreFoundWithoutReturning},
	{"an upsert updates or inserts", upsertsUpdateOrInsert},

	{"errors have their kinds", errorsHaveTheirKinds},
	{"a missing database is unreachable", aMissingDatabaseIsUnreachable},
	{"a locked row blocks", aLockedRowBlocks},
	{"refused work is undone alone", refusedWorkIsUndoneAlone},
	{"a rehearsal names the bad rows", aRehearsalNamesTheBadRows},
	{"a rehearsal takes every type", aRehearsalTakesEveryType},
	{"a lost host's transactions are ended", aLostHostIsEvicted},
	{"no call outlasts its context", noCallOutlastsItsContext},

	{"user SQL gives every result, and an error after them", userSQLGivesEveryResult},
	{"user SQL that commits is noticed", aUsersCommitIsNoticed},
	{"each transaction sets its own isolation", eachTransactionSetsItsIsolation},

	{"settling waits for a transaction in flight", settlingWaits},
	{"a tombstone refuses a late receipt", aTombstoneRefusesALateReceipt},
	{"another app's open SQL holds up no receipts", openSQLHoldsUpNoReceipts},
}

// Run checks each property, in parallel, on a target that setUp returns for it.
func Run[R Runner[R]](t R, setUp func(R) Target) {
	for _, property := range properties {
		t.Run(property.name, func(t R) {
			t.Parallel()
			property.check(Open(t, setUp(t)))
		})
	}
}
