package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/kit/sqlconn"
	"github.com/waybill/waybill/internal/message"
)

// A conn implements database.Conn.
type conn struct {
	*sqlconn.Conn
	// writeLock is full while a connection of this process writes to the file. SQLite's own waiting polls, and can
	// starve a writer.
	writeLock chan struct{}
	isWriting bool
	// resultless is the last of a user's statements in this transaction that was found to have no result.
	resultless string
}

// writeLocks has one for each file.
var writeLocks sync.Map

func open(ctx context.Context, at database.Address) (*conn, error) {
	if _, err := os.Stat(at.File); err != nil {
		return nil, fmt.Errorf("%w; correct the URL or create the database", err)
	}
	pool, err := sql.Open("sqlite", at.DSN)
	if err != nil {
		return nil, err
	}
	opened, err := sqlconn.Open(ctx, pool, sqlconn.Types{Bind: argument, Prepares: true})
	if err != nil {
		return nil, err
	}
	lock, _ := writeLocks.LoadOrStore(at.File, make(chan struct{}, 1))
	return &conn{Conn: opened, writeLock: lock.(chan struct{})}, nil
}

// argument binds a decimal as a float if that keeps its digits, since as text it would compare as text.
func argument(v message.Value) any {
	plain := sqlconn.PlainArgument(v)
	if _, asText := plain.(string); asText && v.Kind == message.Number {
		if _, err := database.FitFloat(v, 64, database.Reading{}); err == nil {
			return sqlconn.PlainArgument(message.Value{Kind: message.Float, Text: v.Text})
		}
	}
	return plain
}

func (c *conn) Begin(ctx context.Context, mode database.Mode) error {
	c.ForgetPrepared()
	c.resultless = ""
	if mode.ReadOnly {
		return c.Do(ctx, "BEGIN")
	}
	if mode.BesideLookUps {
		if err := c.admitReaders(ctx); err != nil {
			return err
		}
	}
	select {
	case c.writeLock <- struct{}{}:
		c.isWriting = true
		return c.Do(ctx, "BEGIN IMMEDIATE")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// admitReaders keeps a transaction's changes in memory until it commits. Without a write-ahead log, SQLite locks every
// reader out as soon as it writes some to the file.
func (c *conn) admitReaders(ctx context.Context) error {
	journal, err := kit.FirstCell(c.Query(ctx, "PRAGMA journal_mode"))
	if err != nil || journal.Text == "wal" {
		return err
	}
	return c.Do(ctx, "PRAGMA cache_spill = OFF")
}

func (c *conn) Commit(ctx context.Context) error { return c.end(ctx, "COMMIT") }

func (c *conn) Rollback(ctx context.Context) error { return c.end(ctx, "ROLLBACK") }

// end does not mind if a trigger or a user's SQL has ended the transaction.
func (c *conn) end(ctx context.Context, statement string) error {
	err := c.Do(ctx, statement)
	if err != nil && !strings.Contains(err.Error(), "no transaction is active") {
		return err
	}
	c.unlock()
	return nil
}

func (c *conn) Close() {
	c.Conn.Close()
	c.unlock()
}

func (c *conn) unlock() {
	if c.isWriting {
		c.isWriting = false
		<-c.writeLock
	}
}
