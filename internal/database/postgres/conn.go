package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A conn implements database.Conn.
type conn struct {
	pg     *pgconn.PgConn
	params kit.ParamChecker
	// unnamed is the text of the server's unnamed statement, or "" if that is not known. SQL that is run for each row
	// is parsed only once that way, and leaves nothing behind that a pooler would have to know of.
	unnamed string
}

// localSettings last for the transaction, so they hold behind a pooler and after any user SQL.
// The time zone is left alone: defaults and triggers in users' tables depend on it.
var localSettings = fmt.Sprintf(`; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601;
	SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3;
	SET LOCAL idle_in_transaction_session_timeout = %d;
	SELECT CASE current_setting('synchronous_commit')
		WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
	database.IdleTimeout.Milliseconds())

// timeLimit goes on the SELECT that localSettings end in.
var timeLimit = fmt.Sprintf(`, CASE current_setting('statement_timeout')
		WHEN '0' THEN set_config('statement_timeout', '%d', true) END`,
	database.StatementTimeout.Milliseconds())

func (c *conn) Begin(ctx context.Context, mode database.Mode) error {
	c.params.Forget()
	if mode.Loading && !mode.Replacing { // a snapshot would be older than the lock that Clear takes
		mode.Isolation = "REPEATABLE READ"
	}
	begin := "BEGIN ISOLATION LEVEL " + mode.Level()
	if mode.ReadOnly {
		begin += " READ ONLY"
	}
	begin += fmt.Sprintf("; SET LOCAL lock_timeout = %d", mode.LockTimeout().Milliseconds())
	begin += localSettings
	if !mode.Loading {
		begin += timeLimit
	}
	if mode.Holder != "" {
		begin += fmt.Sprintf(", pg_advisory_xact_lock_shared(%d)", kit.HolderNumber(mode.Holder))
	}
	return c.do(ctx, begin)
}

func (c *conn) Commit(ctx context.Context) error {
	if c.pg.TxStatus() == 'E' {
		return errors.New("the transaction had already failed")
	}
	return c.do(ctx, "COMMIT")
}

func (c *conn) Rollback(ctx context.Context) error { return c.do(ctx, "ROLLBACK") }

func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.pg.Close(ctx)
}

func (c *conn) evict(ctx context.Context, holder string) error {
	_, err := c.Exec(ctx, fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_locks
		WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = %d`, kit.HolderNumber(holder)))
	return err
}

// do runs any number of statements that have no parameters.
func (c *conn) do(ctx context.Context, sql string) error {
	c.unnamed = ""
	return c.pg.Exec(ctx, sql).Close()
}

func textsOf(params []message.Value) [][]byte {
	texts := make([][]byte, len(params))
	for i, param := range params {
		if param.Kind != message.Null {
			texts[i] = append([]byte{}, textOf(param)...)
		}
	}
	return texts
}

func (c *conn) send(ctx context.Context, sql string, params []message.Value) *pgconn.ResultReader {
	texts := textsOf(params)
	if sql == c.unnamed && c.pg.TxStatus() == 'T' { // so it has not failed
		return c.pg.ExecPrepared(ctx, "", texts, nil, nil)
	}
	c.unnamed = sql
	return c.pg.ExecParams(ctx, sql, texts, nil, nil, nil)
}

func (c *conn) Exec(ctx context.Context, sql string, params ...message.Value) (int64, error) {
	tag, err := c.send(ctx, sql, params).Close()
	return tag.RowsAffected(), err
}

func (c *conn) Query(ctx context.Context, sql string, params ...message.Value) ([][]message.Value, error) {
	return readRows(c.send(ctx, sql, params))
}

func (c *conn) Scan(ctx context.Context, sql string, params []message.Value, visit database.Visitor) error {
	return scanRows(c.send(ctx, sql, params), visit)
}

func (c *conn) resultSet(ctx context.Context, sql string, params ...message.Value) (database.ResultSet, error) {
	return readSet(c.send(ctx, sql, params))
}

func readSet(result *pgconn.ResultReader) (database.ResultSet, error) {
	columns := resultColumns(result.FieldDescriptions())
	rows, err := readRows(result)
	return database.ResultSet{Columns: columns, Rows: rows}, err
}

// readRows keeps the values of up to 50 rows in one allocation.
func readRows(result *pgconn.ResultReader) (rows [][]message.Value, _ error) {
	var slab []message.Value
	err := scanRows(result, func(row []message.Value) {
		if cap(slab)-len(slab) < len(row) {
			slab = make([]message.Value, 0, len(row)*min(1+len(rows), 50))
		}
		slab = append(slab, row...)
		rows = append(rows, slices.Clip(slab[len(slab)-len(row):]))
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func scanRows(result *pgconn.ResultReader, visit database.Visitor) error {
	var kinds []message.Kind
	for _, field := range result.FieldDescriptions() {
		kinds = append(kinds, valueKind(field.DataTypeOID))
	}
	row := make([]message.Value, len(kinds))
	var joined []byte
	for result.NextRow() {
		cells := result.Values()
		joined = joined[:0]
		for i, cell := range cells {
			if !standsAlone(kinds[i], cell) {
				joined = append(joined, cell...)
			}
		}
		text := string(joined) // one string serves the row's small values
		for i, cell := range cells {
			switch {
			case cell == nil:
				row[i] = message.Value{}
			case kinds[i] == message.Bytes:
				row[i] = bytesOf(cell)
			case standsAlone(kinds[i], cell):
				row[i] = valueOf(kinds[i], string(cell))
			default:
				row[i] = valueOf(kinds[i], text[:len(cell)])
				text = text[len(cell):]
			}
		}
		visit(row)
	}
	_, err := result.Close()
	return err
}

// standsAlone reports whether a cell gets memory of its own, which a key that outlives its row then does not keep.
func standsAlone(kind message.Kind, cell []byte) bool {
	return kind == message.Bytes || len(cell) > database.SmallValue
}
