// Package sqlserver is the dialect of SQL Server 2012 or later. A URL with no user logs in as the Windows account
// that runs Waybill.
package sqlserver

import (
	"context"
	"errors"
	"regexp"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
)

// Dialect is SQL Server.
var Dialect database.Dialect = dialect{}

type dialect struct{ kit.StandardSyntax }

var lexicon = database.Lexicon{Brackets: true, NestedComments: true, Check: refuseGO}

var facts = database.Facts{
	Schemes:   []string{"sqlserver", "mssql"},
	Lexicon:   lexicon,
	MaxParams: 2100 - 2, // sp_executesql takes two itself
	Savepoint: database.Savepoint{
		Set:      "SAVE TRANSACTION waybill_rows",
		Undo:     "ROLLBACK TRANSACTION waybill_rows",
		Confines: true,
	},
	ReceiptsDDL: `IF OBJECT_ID('waybill_receipts') IS NULL
CREATE TABLE waybill_receipts (
    id      varchar(36) NOT NULL PRIMARY KEY,
    state   varchar(10) NOT NULL,
    created datetime2 NOT NULL
)`,
	DefaultSchema: "dbo",
}

func (dialect) Facts() *database.Facts { return &facts }

var batchSeparator = regexp.MustCompile(`(?im)^\s*GO\s*$`)

func refuseGO(code string) error {
	if batchSeparator.MatchString(code) {
		return errors.New("GO belongs to SQL Server's tools, not to its SQL; remove it")
	}
	return nil
}

func (dialect) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	c, err := open(ctx, at)
	if err != nil {
		return nil, err
	}
	return &database.Session{
		Conn:     c,
		Catalog:  catalog{c},
		Writer:   writer{conn: c, noRowLocks: map[string]bool{}},
		Scripts:  scripts{c, newTargetFinder(c)},
		Routines: routines{c},
		Samples:  c.samples,
		Evict:    func(ctx context.Context, holder string) error { return evict(ctx, c, holder) },
	}, nil
}
