package postgres

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/failpoint"
)

// A conn sends the statements that need no answer with the next that does, so a step waits for few round trips.
type conn struct {
	engine *engine
	ctx    context.Context
	pg     *pgx.Conn
	held   pgx.Batch
	size   int
	ahead  readAhead
	// failed refuses everything after an error: if BEGIN was lost with it, what follows would commit by itself.
	failed error
}

var numbered sync.Map

// number gives the placeholders their numbers. No statement has a question mark in a literal.
func number(statement string) string {
	if known, ok := numbered.Load(statement); ok {
		return known.(string)
	}
	parts := strings.Split(statement, "?")
	for i := 1; i < len(parts); i++ {
		parts[i] = "$" + strconv.Itoa(i) + parts[i]
	}
	text := strings.Join(parts, "")
	numbered.Store(statement, text)
	return text
}

// A key or an error may hold any bytes, and PostgreSQL's text may not.
// Such a text is stored in hexadecimal, after this mark.
const escaped = "\x01"

func escape(text string) string {
	if strings.HasPrefix(text, escaped) || strings.IndexByte(text, 0) >= 0 || !utf8.ValidString(text) {
		return escaped + hex.EncodeToString([]byte(text))
	}
	return text
}

func (c *conn) fail(err error) error {
	c.failed = cmp.Or(c.failed, c.engine.blame(err))
	return c.failed
}

// queue adds a statement to the next round trip.
func (c *conn) queue(statement string, args []any) error {
	values := make([]any, len(args))
	for i, arg := range args {
		value, err := driver.DefaultParameterConverter.ConvertValue(arg)
		switch typed := value.(type) {
		case string:
			value, c.size = escape(typed), c.size+len(typed)
		case []byte:
			value, c.size = bytes.Clone(typed), c.size+len(typed)
		}
		values[i] = value
		if err != nil {
			return c.fail(err)
		}
	}
	c.held.Queue(number(statement), values...)
	return c.failed
}

func (c *conn) hold(statement string, args []any) error {
	c.ahead.noteRun(statement, args)
	return c.queue(statement, args)
}

// A round trip takes about so many statements, or bytes of their arguments.
const mostHeld, mostBytes = 500, 4 << 20

// RoundTrip is the failpoint before each exchange with the server.
const RoundTrip = "box.round-trip"

// flush sends what is held, and reads every answer but the last few, which are wanted.
func (c *conn) flush(wanted int) (_ pgx.BatchResults, done func() error) {
	failpoint.Reached(RoundTrip)
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	batch := c.held
	c.held, c.size = pgx.Batch{}, 0
	results := c.pg.SendBatch(ctx, &batch)
	for range batch.Len() - wanted {
		_, _ = results.Exec() // the results keep the first error
	}
	return results, func() error {
		defer cancel()
		return c.fail(results.Close())
	}
}

// flushQueries is flush with the queries that are expected, whose answers done keeps.
func (c *conn) flushQueries(wanted int) (_ pgx.BatchResults, done func() error) {
	expected := c.ahead.takeExpected()
	for _, query := range expected {
		_ = c.queue(query.statement, query.args) // c keeps the error
	}
	results, closeResults := c.flush(wanted + len(expected))
	return results, func() error {
		for _, query := range expected {
			if found, err := results.Query(); err == nil { // the results keep the first error
				c.ahead.keep(query, found)
			}
		}
		expected = nil
		return closeResults()
	}
}

func (c *conn) Expect(statement string, argLists ...[]any) { c.ahead.expect(statement, argLists) }

func (c *conn) Send(statement string, args ...any) error {
	if c.held.Len() < mostHeld && c.size < mostBytes {
		return c.hold(statement, args)
	}
	_, err := c.Exec(statement, args...)
	return err
}

func (c *conn) Exec(statement string, args ...any) (int64, error) {
	if err := c.hold(statement, args); err != nil {
		return 0, err
	}
	results, done := c.flush(1)
	tag, err := results.Exec()
	return tag.RowsAffected(), cmp.Or(c.fail(err), done())
}

// settle waits for the statements that are held.
func (c *conn) settle() error {
	if c.held.Len() == 0 || c.failed != nil {
		return c.failed
	}
	_, done := c.flush(0)
	return done()
}

func (c *conn) Query(statement string, args ...any) (sqltx.Rows, error) {
	if known := c.ahead.answersTo(statement, [][]any{args}); known != nil && c.failed == nil {
		return c.replay(known[0]), nil
	}
	if err := c.hold(statement, args); err != nil {
		return nil, err
	}
	results, done := c.flushQueries(1)
	found, err := results.Query()
	if err != nil {
		return nil, cmp.Or(c.fail(err), done())
	}
	return &rows{found, c, done}, nil
}

func (c *conn) QueryFor(statement string, argLists [][]any, scan func(sqltx.Rows) error) error {
	if known := c.ahead.answersTo(statement, argLists); known != nil && c.failed == nil {
		for _, answer := range known {
			if err := scan(c.replay(answer)); err != nil {
				return err
			}
		}
		return nil
	}
	for some := range slices.Chunk(argLists, mostHeld) {
		for _, args := range some {
			if err := c.hold(statement, args); err != nil {
				return err
			}
		}
		if err := c.scanLast(len(some), scan); err != nil {
			return err
		}
	}
	return nil
}

// scanLast sends what is held, of which the last are queries.
func (c *conn) scanLast(queries int, scan func(sqltx.Rows) error) error {
	results, done := c.flushQueries(queries)
	for range queries {
		found, err := results.Query()
		if err != nil {
			return cmp.Or(c.fail(err), done())
		}
		err = scan(&rows{result: found, conn: c})
		found.Close()
		if err != nil {
			return cmp.Or(err, done())
		}
	}
	return done()
}

func (c *conn) replay(kept answer) *rows {
	return &rows{&replay{answer: kept, types: c.pg.TypeMap()}, c, func() error { return nil }}
}

// A result is pgx.Rows, or a replay of them.
type result interface {
	Next() bool
	Scan(into ...any) error
	Err() error
	Close()
}

type rows struct {
	result
	conn *conn
	done func() error
}

func (r *rows) Scan(into ...any) error {
	if err := r.result.Scan(into...); err != nil {
		return r.conn.fail(err)
	}
	for _, field := range into {
		if text, ok := field.(*string); ok && strings.HasPrefix(*text, escaped) {
			raw, err := hex.DecodeString((*text)[len(escaped):])
			*text = string(raw)
			if err != nil {
				return r.conn.fail(err)
			}
		}
	}
	return nil
}

func (r *rows) Err() error { return r.conn.fail(r.result.Err()) }

func (r *rows) Close() error {
	r.result.Close()
	return r.done()
}
