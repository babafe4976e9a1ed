// Package sqlite is the dialect of a user's SQLite file. Waybill neither creates it nor changes its journal mode.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/sqlitefile"
)

// Dialect is SQLite.
var Dialect database.Dialect = dialect{}

type dialect struct{ kit.StandardSyntax }

var facts = database.Facts{
	Schemes:   []string{"sqlite"},
	Lexicon:   database.Lexicon{Brackets: true, Backticks: true, Splits: true},
	MaxParams: 32766,
	Savepoint: kit.StandardSavepoint,
	ReceiptsDDL: `CREATE TABLE IF NOT EXISTS waybill_receipts (
    id      text PRIMARY KEY,
    state   text NOT NULL,
    created text NOT NULL
) WITHOUT ROWID`,
	DefaultSchema:       "main",
	ChangesCannotCommit: true,
}

func (dialect) Facts() *database.Facts { return &facts }

func (dialect) Locate(url, dir string) (database.Address, error) {
	path, err := sqlitefile.Path(url, dir)
	// EXTRA also syncs the folder after a rollback journal is deleted, which is what commits in that mode.
	options := fmt.Sprintf("mode=rw&_dqs=0&_pragma=busy_timeout(%d)&_pragma=foreign_keys(1)&_pragma=synchronous(EXTRA)",
		database.LockTimeout.Milliseconds())
	return database.Address{DSN: sqlitefile.DSN(path, options), Location: "sqlite:" + path, File: path}, err
}

func (dialect) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	c, err := open(ctx, at)
	if err != nil {
		return nil, err
	}
	return &database.Session{
		Conn:    c,
		Catalog: catalog{c},
		Writer:  writer{kit.StandardWriter{Dialect: Dialect, Conn: c}, c},
		Scripts: scripts{c},
		Samples: c.samples,
	}, nil
}

func (dialect) Classify(err error) error {
	detail, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return message.Unreachable.Mark(err)
	}
	switch detail.Code() & 0xff {
	case codes.SQLITE_CONSTRAINT:
		text := strings.TrimPrefix(err.Error(), "constraint failed: ")
		if detail.Code() == codes.SQLITE_CONSTRAINT_TRIGGER {
			return message.Failed.Errorf("a trigger raised an error: %s", text)
		}
		return message.Rejected.Errorf("%s", text)
	case codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		return message.Rejected.Mark(err)
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_CANTOPEN,
		codes.SQLITE_NOMEM, codes.SQLITE_READONLY, codes.SQLITE_NOTADB, codes.SQLITE_CORRUPT, codes.SQLITE_PROTOCOL,
		codes.SQLITE_INTERRUPT:
		return message.Unreachable.Mark(err)
	}
	return message.Failed.Mark(err)
}

func (dialect) Now(column *database.Column) string {
	if column.Family == database.Decimal {
		return "unixepoch()"
	}
	return "strftime('%Y-%m-%d %H:%M:%f', 'now')"
}

func (dialect) OlderThan(column *database.Column, age time.Duration) string {
	return fmt.Sprintf("unixepoch(%s, 'auto', 'subsec') <= unixepoch('subsec') - %.3f", column.Quoted, age.Seconds())
}

// KeyIn has a + that keeps the planner from choosing an index by also.
func (dialect) KeyIn(columns []*database.Column, keys []message.Key, also string, params *database.Params) string {
	return fmt.Sprintf("(%s) IN (SELECT * FROM (VALUES %s)) AND +(%s)",
		database.List(columns), kit.Tuples(columns, keys, params), also)
}

func (dialect) IndexDDL(name, table, _ string, key []string, open string) string {
	return kit.PartialIndexDDL(name, table, key, open)
}
