// Package dialecttest has the properties that every dialect must have. A product's package calls Run with its set-up.
//
// The package does not import testing, so that package selftest can check the same properties on a user's own
// server. Each property works in tables of its own, which it drops.
package dialecttest

import (
	"context"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/sample"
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

// A Target is a database to check a dialect on.
type Target struct {
	Dialect database.Dialect
	// URL is the database's. A relative path in it starts at Dir.
	URL, Dir string
	// Direct prepares the same database, and sees what was stored. Tests reach it without the dialect.
	Direct Direct
	// MissingURL, if set, is like URL, but names a database that does not exist.
	MissingURL string
	// LacksReceipts says that no receipts table may be made there.
	LacksReceipts bool

	// Set is the dialect's samples, which Run and WithSamples ask for.
	sample.Set
	// More, if set, adds those that need a server that is set up for them.
	More func(*sample.Set)
}

// Direct fails the test on an error. A *testdb.DB is one.
type Direct interface {
	Do(statement string)
	// Text joins a row's values with | and the rows with spaces. It shows NULL as null.
	Text(query string) string
}

// A Property is something that must hold of every dialect.
type Property struct {
	Name  string
	Check func(*Probe)
}

// Properties is the suite.
var Properties = []Property{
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
	{"a load replaces a table's rows, and reads them back", aLoadReplacesAndReadsBack},
	{"an upsert updates or inserts", upsertsUpdateOrInsert},

	{"errors have their kinds", errorsHaveTheirKinds},
	{"a missing database is unreachable", aMissingDatabaseIsUnreachable},
	{"a locked row blocks", aLockedRowBlocks},
	{"a rollback undoes all the work", aRollbackUndoesAll},
	{"refused work is undone alone", refusedWorkIsUndoneAlone},
	{"a rehearsal names the bad rows", aRehearsalNamesTheBadRows},
	{"a rehearsal takes every type", aRehearsalTakesEveryType},
	{"a lost host's transactions are ended", aLostHostIsEvicted},
	{"a statement that waits can be cancelled", aStatementCanBeCancelled},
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
	for _, property := range Properties {
		t.Run(property.Name, func(t R) {
			t.Parallel()
			property.Check(Open(t, setUp(t)).WithSamples())
		})
	}
}
