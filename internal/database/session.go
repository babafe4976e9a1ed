package database

import (
	"cmp"
	"context"
	"time"

	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

// Bounds that every dialect puts on its transactions, as far as its product can.
const (
	ConnectTimeout   = 10 * time.Second
	LockTimeout      = 10 * time.Second
	StatementTimeout = 2 * time.Minute
	// IdleTimeout bounds how long a frozen host can hold locks, if no other host evicts it.
	IdleTimeout = time.Minute
)

// A Session is one connection, with a part for each kind of work on it. Only one call is made at a time, and all but
// Evict are made inside a transaction. The parts return the driver's errors as they are. Pooling, time limits and
// the hiding of passwords are done for them.
type Session struct {
	Conn    Conn
	Catalog Catalog
	Writer  Writer
	Scripts Scripts
	// Routines is nil if the product has no stored procedures or functions.
	Routines Routines
	// Evict ends the transactions that were begun with that Mode.Holder, and their connections.
	// It is nil if the product cannot do that, and a frozen host's locks then last as long as its connection.
	Evict func(ctx context.Context, holder string) error
	// Rehearse writes rows one by one, in few round trips, going on after those that are refused. Its caller undoes
	// them all. It is nil if the product cannot do that, and finding bad rows then takes some round trips for each.
	Rehearse func(ctx context.Context, rehearsal Rehearsal) (Rehearsed, error)
	// Samples returns what the suite in dialecttest needs to know of this server.
	Samples func(ctx context.Context) (sample.Set, error)
	// Stream is Writer.Append with no echo, for the rows and then all that more gives, in few statements. It is nil if
	// a long statement is no faster than several short ones.
	Stream func(ctx context.Context, table *Table, columns []*Column, rows [][]message.Value, more MoreRows) error
	// Pipeline makes the first of the runs in one round trip, up to one that fails, and returns the responses of those
	// that succeeded. An error is that of the next. It makes no run that could end the transaction, and so may make
	// none. It is nil if the driver cannot do that, and each run then takes a round trip or more.
	Pipeline func(ctx context.Context, script *Script, runs []Run) ([]Response, error)
}

// MoreRows gives the next rows, or none to end a stream. Those that came before may then be overwritten.
type MoreRows func() [][]message.Value

// A Run is one use of a script.
type Run struct {
	// Params has a value for each of the script's.
	Params []message.Value
	// Guarded asks for Facts.Savepoint to be set before it. The caller has seen to that for the first run.
	Guarded bool
	// WantsResponse says that its response is read. Any other must be let go of at once, or those of a round trip
	// would pile up.
	WantsResponse bool
}

// A Rehearsal is rows for Writer.Insert or, with a KeyLength, for Writer.Upsert.
type Rehearsal struct {
	Table     *Table
	Columns   []*Column
	KeyLength int
	Rows      [][]message.Value
	// Within is the time after which no further row is tried.
	Within time.Duration
}

// Rehearsed says how many of the rows were tried, and by their places which were refused. Others may yet be.
type Rehearsed struct {
	Tried   int
	Refused map[int]error
}

// A Conn runs transactions, and in them the SQL that Waybill writes.
type Conn interface {
	// Begin sets all that the mode asks for, whatever an earlier transaction has left set.
	Begin(ctx context.Context, mode Mode) error
	// Commit returns only when the transaction is durable.
	Commit(ctx context.Context) error
	// Rollback does not mind if the transaction has ended already.
	Rollback(ctx context.Context) error
	Close()

	// Exec returns how many rows the statement matched, changed or not. Those of triggers do not count.
	Exec(ctx context.Context, sql string, params ...message.Value) (int64, error)
	// Query returns the statement's rows, with every digit of their values.
	Query(ctx context.Context, sql string, params ...message.Value) ([][]message.Value, error)
	// Scan is Query in constant memory.
	Scan(ctx context.Context, sql string, params []message.Value, visit Visitor) error
}

// A Visitor is given each row of a result. It may keep the values, but not the slice.
type Visitor func(row []message.Value)

// A Catalog tells what the database's tables are like now.
type Catalog interface {
	// Tables lists the tables and views.
	Tables(ctx context.Context) ([]TableName, error)
	// Describe says of each column what it can hold, so that Column.Fit refuses whatever the product would round or
	// cut. It returns a table with no columns if there is none of that name.
	Describe(ctx context.Context, name TableName) (*Table, error)
	// Traits says how rows can be found in the table.
	Traits(ctx context.Context, table *Table) (Traits, error)
	// Identity returns the column that the database numbers, or nil.
	Identity(ctx context.Context, table *Table) (*Column, error)
}

// A Writer changes a table's rows. The values that it is given have passed Column.Fit, and it must not alter them.
// A value for an identity column is stored as it is given. kit.StandardWriter does all this in standard SQL.
type Writer interface {
	// Claim marks rows that no other transaction holds, and returns them in any order.
	Claim(ctx context.Context, claim Claim) ([][]message.Value, error)
	// Insert writes any number of rows.
	Insert(ctx context.Context, table *Table, columns []*Column, rows [][]message.Value) error
	// InsertOne writes a row, which may have no columns at all. If identity is not nil, it returns the number that
	// the row was given, or NULL if a trigger has hidden that.
	InsertOne(
		ctx context.Context, table *Table, columns []*Column, row []message.Value, identity *Column,
	) (message.Value, error)
	// InsertReturning is Insert that returns the wanted columns of each row, in the order of the rows, and nil for one
	// that the database passes over. It may be given no rows. It must not count on an order or a numbering that the
	// product does not promise: kit.Matcher needs neither. With ErrCannotReturn, the rows are inserted and found by
	// plainer means, which need a unique key that is given or has a Column.Draw, or else an identity column.
	InsertReturning(ctx context.Context, insertion Insertion) ([][]message.Value, error)
	// Upsert updates the rows that have each key, and inserts where there is none. The first columns are the key,
	// which is never NULL and is not repeated among the rows.
	Upsert(ctx context.Context, table *Table, columns []*Column, keyLength int, rows [][]message.Value) error
	// Append is Insert by the product's fastest path, for a load, which reads the rows back.
	// If echo is set, which Traits.Echoes must allow, it gets each row as it is stored.
	Append(ctx context.Context, table *Table, columns []*Column, rows [][]message.Value, echo Visitor) error
	// CheckDeferred checks now the constraints that would wait for the commit.
	CheckDeferred(ctx context.Context) error
}

// Scripts runs the SQL that users write, which may do anything, and may even end the transaction.
type Scripts interface {
	// Mark is called before each piece of a user's SQL, to leave what Ending will look for, such as a savepoint.
	Mark(ctx context.Context) error
	// Run takes a value for each of the script's Params. It reads every result, so an error after rows is not missed.
	Run(ctx context.Context, script *Script, params []message.Value) (Response, error)
	// Ending says what has become of the transaction since Mark. The user's SQL ended with runErr.
	Ending(ctx context.Context, runErr error) (Ending, error)
	// Results describes the result sets that the script would return, without running it. It may know of none.
	Results(ctx context.Context, script *Script) ([]ResultSet, error)
}

// An Ending is what a user's SQL has done to the transaction that it ran in.
type Ending uint8

// The endings.
const (
	// StillOurs says that the transaction is open, or that the server undid it because of the SQL's error.
	StillOurs Ending = iota
	// RolledBack says that the SQL is known to have rolled it back.
	RolledBack
	// MayHaveCommitted says that the SQL committed it, or ended it in a way that cannot be told.
	MayHaveCommitted
)

// Routines finds and calls stored procedures and functions.
type Routines interface {
	// List returns those that users have made, without their parameters.
	List(ctx context.Context) ([]*Routine, error)
	Parameters(ctx context.Context, routine *Routine) ([]*Parameter, error)
	// Call runs a user's SQL, so it comes between Scripts.Mark and Scripts.Ending.
	Call(ctx context.Context, routine *Routine, arguments Arguments) (Returned, error)
}

// Mode is how a transaction begins.
type Mode struct {
	ReadOnly bool
	// UserSQL keeps the connection apart from those that run Waybill's own SQL, since anything may be left set on it.
	UserSQL bool
	// Isolation is a level in SQL's words; by default READ COMMITTED.
	Isolation string
	// Loading lifts StatementTimeout and, where that takes no locks, reads from one snapshot.
	Loading bool
	// Replacing is for a load that starts with Traits.Clear, which must see every row.
	Replacing bool
	// Spare is for work that is only done ahead of time. It fails unless the pool has connections to spare.
	Spare bool
	// LookUp is for work that waits for no other connection, and whose caller may be holding one.
	LookUp bool
	// BesideLookUps says that its caller may wait for look-ups, which it must then not lock out. DB.Begin sets it.
	BesideLookUps bool
	// LockWait, if set, is how long a lock is waited for, instead of LockTimeout.
	LockWait time.Duration
	// Holder is the lease that the transaction is under, if any. DB.Begin sets it.
	Holder string
}

// Level returns the isolation level.
func (m Mode) Level() string { return cmp.Or(m.Isolation, "READ COMMITTED") }

// LockTimeout returns how long a lock is waited for.
func (m Mode) LockTimeout() time.Duration { return cmp.Or(m.LockWait, LockTimeout) }

// A Claim takes the first rows, by key, that meet Ready and Where. Its parts are SQL.
type Claim struct {
	Table *Table
	Key   []*Column
	// Ready is repeated in the UPDATE itself, so that the claim is right even where lock hints are ignored.
	Ready     string
	Where     string
	Params    []message.Value // of Where
	Set       string
	Limit     int
	Returning []*Column
	// Size, if set, is how many bytes a row has. The claim then ends with the row that brings it to MostBytes.
	Size      string
	MostBytes int
}

// A Response is what a user's SQL returned.
type Response struct {
	Sets []ResultSet
}

// A ResultSet has columns with only a name, a type and a family.
type ResultSet struct {
	Columns []*Column
	Rows    [][]message.Value
}
