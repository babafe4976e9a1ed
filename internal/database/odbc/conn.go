package odbc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/kit/sqlconn"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

// A Conn implements database.Conn.
type Conn struct {
	Info cli.Info
	// Timeout bounds each statement. Begin sets it.
	Timeout time.Duration

	driver   *cli.Connection
	dialect  database.Dialect
	describe Describer
	product  product
	params   kit.ParamChecker
}

// Open connects for a dialect, which knows its columns by describe.
func Open(_ context.Context, at database.Address, dialect database.Dialect, describe Describer) (*Conn, error) {
	driver, err := cli.Connect(at.DSN, cmp.Or(at.ConnectTimeout, database.ConnectTimeout))
	if err != nil {
		return nil, database.Classified(message.Unreachable.Mark(withAdvice(err)))
	}
	c := &Conn{driver: driver, dialect: dialect, describe: describe}
	c.Info, err = driver.Info()
	switch {
	case err != nil:
	case !c.Info.HasTransactions:
		err = errors.New("the driver has no transactions, so nothing could be promised of a row; use another")
	case c.Info.Quote != `"`:
		err = errors.New("the driver does not take names in double quotes; " +
			"turn that on, as DELIMIDENT=y does for Informix")
	}
	if err != nil {
		driver.Close()
		return nil, err
	}
	c.product = productNamed(c.Info.Product)
	return c, nil
}

// withAdvice is for the driver manager's errors. unixODBC gives a driver that it cannot load the state of a warning.
func withAdvice(err error) error {
	detail, ok := errors.AsType[*cli.Error](err)
	if ok && slices.Contains([]string{"IM002", "IM003", "IM014", "01000"}, detail.State) {
		return fmt.Errorf("%w; install the product's 64-bit ODBC driver, and name it, or its data source, just as "+
			"`odbcinst -q -d` or Windows's ODBC Data Sources lists it", err)
	}
	return err
}

// Session has the parts that serve any product. A dialect may replace some.
func (c *Conn) Session() *database.Session {
	session := &database.Session{
		Conn:    c,
		Catalog: catalog{c},
		Writer:  Writer{kit.StandardWriter{Dialect: c.dialect, Conn: c}, c},
		Scripts: scripts{c},
		Samples: c.samples,
	}
	c.params = kit.ParamChecker{
		Lexicon: c.dialect.Facts().Lexicon,
		Describe: func(ctx context.Context, written string) (*database.Table, error) {
			return describeWritten(ctx, session.Catalog, written)
		},
	}
	return session
}

var isolations = map[string]cli.Isolation{
	"READ UNCOMMITTED": cli.ReadUncommitted,
	"READ COMMITTED":   cli.ReadCommitted,
	"REPEATABLE READ":  cli.RepeatableRead,
	"SERIALIZABLE":     cli.Serializable,
}

// Begin implements database.Conn. ODBC can bound only a whole statement, so that stands for a limit on locks too.
func (c *Conn) Begin(_ context.Context, mode database.Mode) error {
	c.params.Forget()
	c.Timeout = cmp.Or(mode.LockWait, database.StatementTimeout)
	if mode.Loading {
		c.Timeout = 0
	}
	level, known := isolations[mode.Level()]
	if !known {
		return database.Classified(fmt.Errorf("ODBC has no isolation level %s; choose another", mode.Level()))
	}
	return c.driver.Isolate(level)
}

// Commit implements database.Conn.
func (c *Conn) Commit(context.Context) error { return c.driver.Commit() }

// Rollback implements database.Conn.
func (c *Conn) Rollback(context.Context) error { return c.driver.Rollback() }

// Close implements database.Conn.
func (c *Conn) Close() { c.driver.Close() }

// Exec implements database.Conn.
func (c *Conn) Exec(ctx context.Context, sql string, params ...message.Value) (int64, error) {
	return c.own(ctx, sql, params, nil)
}

// ExecEach runs a statement for each row of parameters, in one call.
func (c *Conn) ExecEach(ctx context.Context, sql string, rows [][]message.Value) (int64, error) {
	return c.do(ctx, cli.SQL(sql, paramsOf(rows)), nil)
}

// Query implements database.Conn.
func (c *Conn) Query(ctx context.Context, sql string, params ...message.Value) ([][]message.Value, error) {
	var sets []database.ResultSet
	if _, err := c.own(ctx, sql, params, sqlconn.Collect(&sets)); err != nil {
		return nil, err
	}
	return sqlconn.LastRows(sets, nil)
}

// Scan implements database.Conn.
func (c *Conn) Scan(ctx context.Context, sql string, params []message.Value, visit database.Visitor) error {
	_, err := c.own(ctx, sql, params, sqlconn.VisitAll(visit))
	return err
}

// own runs SQL that Waybill has written.
func (c *Conn) own(ctx context.Context, sql string, params []message.Value, visit sqlconn.SetVisitor) (int64, error) {
	sql, mostRows := c.product.respell(sql)
	if sql == "" {
		return 0, nil
	}
	request := cli.SQL(sql, paramsOf([][]message.Value{params}))
	request.MostRows = mostRows
	return c.do(ctx, request, visit)
}

func (c *Conn) do(ctx context.Context, request cli.Request, visit sqlconn.SetVisitor) (int64, error) {
	request.Timeout = c.Timeout
	if visit == nil {
		return c.driver.Do(ctx, request, nil)
	}
	return c.driver.Do(ctx, request, func(result *cli.Result) error {
		columns, err := c.columnsOf(result.Columns)
		if err != nil {
			return err
		}
		return readRows(result, columns, visit(columns))
	})
}

func (c *Conn) columnsOf(described []cli.Column) (columns []*database.Column, _ error) {
	for _, given := range described {
		// A column that has to be read by an expression has not been.
		column := c.column(given)
		if column == nil || column.Read != "" {
			return nil, database.Classified(fmt.Errorf("column %s cannot be read exactly, as Waybill does not know "+
				"the type %s through this driver; cast it to text in the SQL", given.Name, given.TypeName))
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// column returns nil for a type that is not known.
func (c *Conn) column(given cli.Column) *database.Column {
	column := &database.Column{
		Name: given.Name, Quoted: c.dialect.Quote(given.Name), Type: strings.ToLower(given.TypeName),
	}
	if !c.describe(column, given) {
		return nil
	}
	return column
}
