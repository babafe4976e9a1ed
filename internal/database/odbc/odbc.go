// Package odbc is the dialect of any product that has an ODBC driver. It uses ODBC's own catalog calls and escapes, and
// otherwise standard SQL. A product that can do better, as Db2, builds its dialect from the parts of this one.
package odbc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

// Dialect is ODBC.
var Dialect database.Dialect = dialect{}

type dialect struct{ kit.StandardSyntax }

var facts = database.Facts{
	Schemes:   []string{"odbc"},
	Lexicon:   database.Lexicon{Splits: true, Block: block},
	MaxParams: 2000,
	Savepoint: kit.StandardSavepoint,
	ReceiptsDDL: `CREATE TABLE waybill_receipts (
    id      varchar(36) NOT NULL PRIMARY KEY,
    state   varchar(10) NOT NULL,
    created timestamp NOT NULL
)`,
}

func (dialect) Facts() *database.Facts { return &facts }

func (dialect) Locate(url, _ string) (database.Address, error) {
	_, text, _ := strings.Cut(url, ":")
	return locate(text)
}

func (d dialect) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	conn, err := Open(ctx, at, d, Describe)
	if err != nil {
		return nil, err
	}
	return conn.Session(), nil
}

// Classify goes by the SQLSTATE, whose classes are the standard's.
func (dialect) Classify(err error) error {
	detail, ok := errors.AsType[*cli.Error](err)
	if !ok {
		return message.Unreachable.Mark(err)
	}
	is := func(starts ...string) bool {
		return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(detail.State, start) })
	}
	switch {
	case is("HYT00", "57014", "57033", "55P03"): // ODBC cannot tell a wait for a lock from any other
		return message.Blocked(err)
	case is("01", "22", "23", "44", "40002"):
		return message.Rejected.Mark(err)
	case is("08", "28", "53", "57", "58", "IM", "HYT01", "HY001", "25006", "40003"):
		return message.Unreachable.Mark(err)
	case is("40"):
		return message.Contended.Mark(err)
	}
	return message.Failed.Mark(err)
}

// Limit is undone by the connection if its product lacks the clause.
func (dialect) Limit(query string, n int) string {
	return fmt.Sprintf("%s FETCH FIRST %d ROWS ONLY", query, n)
}

func (d dialect) KeyIn(columns []*database.Column, keys []message.Key, also string, params *database.Params) string {
	if len(columns) > 1 {
		return d.StandardSyntax.KeyIn(columns, keys, also, params)
	}
	return fmt.Sprintf("%s IN (%s) AND (%s)", columns[0].Quoted, kit.Tuples(columns, keys, params), also)
}

func (dialect) Now(column *database.Column) string {
	if column.Family == database.Date {
		return "{fn CURDATE()}"
	}
	return "{fn NOW()}"
}

func (dialect) OlderThan(column *database.Column, age time.Duration) string {
	return fmt.Sprintf("%s <= {fn TIMESTAMPADD(SQL_TSI_SECOND, %d, {fn NOW()})}", column.Quoted, -int64(age.Seconds()))
}
