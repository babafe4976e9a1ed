package mysql

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/kit/sqlconn"
	"github.com/waybill/waybill/internal/message"
)

// A writer implements database.Writer. It claims in the standard way, and has no constraint that can wait.
type writer struct {
	kit.StandardWriter
	conn *conn
}

func (w writer) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) error {
	return w.insert(ctx, w.conn.Exec, table, columns, rows, "")
}

// insert puts the clause after the values. Rows that need a fixed offset get statements of their own.
func (w writer) insert(
	ctx context.Context,
	exec kit.ExecFunc,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	clause string,
) error {
	statement := kit.ValuesStatement{
		Dialect: Dialect,
		Before:  kit.InsertInto(table, columns),
		After:   clause,
		Columns: columns,
	}
	for run := range w.conn.clock.runs(rows) {
		if err := statement.Run(ctx, exec, run); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) InsertOne(
	ctx context.Context, table *database.Table, columns []*database.Column, row []message.Value, _ *database.Column,
) (message.Value, error) {
	number, err := w.insertNumbered(ctx, table, columns, [][]message.Value{row})
	return sqlconn.PlainValue(number), err
}

// insertNumbered takes as many rows as fit one statement, and returns the number that the first was given.
func (w writer) insertNumbered(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) (uint64, error) {
	params := &database.Params{Dialect: Dialect}
	statement := kit.InsertInto(table, columns) + " VALUES " + kit.Tuples(columns, rows, params)
	var number int64
	err := w.conn.clock.exactly(ctx, params.Values, func() error {
		result, err := w.conn.SQL.ExecContext(ctx, statement, w.conn.Arguments(params.Values)...)
		if err == nil {
			number, err = result.LastInsertId()
		}
		return err
	})
	return uint64(number), err
}

// Upsert uses ON DUPLICATE KEY only if the key is the table's one unique index: it would overwrite a row that clashes
// on any.
func (w writer) Upsert(
	ctx context.Context, table *database.Table, columns []*database.Column, keyLength int, rows [][]message.Value,
) error {
	isSafe, err := w.isOnlyUniqueIndex(ctx, table, columns[:keyLength])
	if err != nil {
		return err
	}
	if isSafe {
		err := w.insert(ctx, w.conn.Exec, table, columns, rows, onDuplicateKey(columns, keyLength))
		if errorNumber(err) != errorNoDefault { // which an update of only some columns does not need
			return err
		}
	}
	return w.StandardWriter.Upsert(ctx, table, columns, keyLength, rows)
}

func onDuplicateKey(columns []*database.Column, keyLength int) string {
	set := kit.Each(columns[keyLength:], "{column} = VALUES({column})", ", ")
	return " ON DUPLICATE KEY UPDATE " + cmp.Or(set, columns[0].Quoted+" = "+columns[0].Quoted)
}

func (w writer) isOnlyUniqueIndex(ctx context.Context, table *database.Table, key []*database.Column) (bool, error) {
	const index, column, prefixLength = 0, 1, 2
	parts, err := w.conn.Query(ctx, `SELECT index_name, column_name, sub_part FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND non_unique = 0`, nameParams(table.TableName)...)
	if err != nil || len(parts) != len(key) {
		return false, err
	}
	names := database.Names(key)
	for _, part := range parts {
		isWholeKeyColumn := slices.Contains(names, part[column].Text) && part[prefixLength].Kind == message.Null
		if part[index] != parts[0][index] || !isWholeKeyColumn {
			return false, nil
		}
	}
	return true, nil
}

// Append is not LOAD DATA LOCAL, which turns errors into warnings and skips the rows that have them.
func (w writer) Append(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	echo database.Visitor,
) error {
	if echo == nil {
		return w.Insert(ctx, table, columns, rows)
	}
	return w.insert(ctx, kit.Echoing(w.conn, echo), table, columns, rows, " RETURNING "+database.ReadList(columns))
}
