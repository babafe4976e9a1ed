package sqlite

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// A conn prepares each statement once. Its statements are short and are never interrupted.
type conn struct {
	engine     *engine
	sql        *sql.Conn
	statements map[string]*sql.Stmt
}

func (e *engine) newConn(ctx context.Context) (*conn, error) {
	opened, err := e.pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{e, opened, map[string]*sql.Stmt{}}, nil
}

func (c *conn) prepare(text string) (*sql.Stmt, error) {
	if statement, ok := c.statements[text]; ok {
		return statement, nil
	}
	statement, err := c.sql.PrepareContext(context.Background(), text)
	if err == nil {
		c.statements[text] = statement
	}
	return statement, c.engine.blame(err)
}

func (c *conn) Exec(text string, args ...any) (int64, error) {
	statement, err := c.prepare(text)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, c.engine.blame(err)
	}
	return result.RowsAffected()
}

func (c *conn) Send(text string, args ...any) error {
	_, err := c.Exec(text, args...)
	return err
}

func (c *conn) Query(text string, args ...any) (sqltx.Rows, error) {
	statement, err := c.prepare(text)
	if err != nil {
		return nil, err
	}
	rows, err := statement.Query(args...) //nolint:rowserrcheck // the caller reads them
	return rows, c.engine.blame(err)
}

func (c *conn) QueryFor(text string, argLists [][]any, scan func(sqltx.Rows) error) error {
	for _, args := range argLists {
		rows, err := c.Query(text, args...)
		if err != nil {
			return err
		}
		if err := cmp.Or(scan(rows), rows.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Expect has no round trips to save.
func (c *conn) Expect(string, ...[]any) {}

func (c *conn) number(query string) (n int64, err error) {
	err = c.sql.QueryRowContext(context.Background(), query).Scan(&n)
	return n, err
}

// rollback fails only if SQLite has rolled back already.
func (c *conn) rollback() { _, _ = c.Exec("ROLLBACK") }

func (c *conn) close() {
	for _, statement := range c.statements {
		_ = statement.Close()
	}
	_ = c.sql.Close()
}
