package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A writer implements database.Writer.
type writer struct{ conn *conn }

// overriding lets a row bring its own value for a column that is GENERATED ALWAYS AS IDENTITY.
const overriding = " OVERRIDING SYSTEM VALUE"

func (w writer) Claim(ctx context.Context, c database.Claim) ([][]message.Value, error) {
	key := database.List(c.Key)
	pick := kit.PickStandard(Dialect, c, key, " FOR UPDATE SKIP LOCKED")
	// Both forms run the subquery once. A plain IN may run it again for each row, and claim more than the limit.
	with := ""
	picked := fmt.Sprintf("%s = ANY (ARRAY(%s))", key, pick)
	if len(c.Key) > 1 {
		with = "WITH waybill_picked AS MATERIALIZED (" + pick + ") "
		picked = "(" + key + ") IN (SELECT * FROM waybill_picked)"
	}
	update := fmt.Sprintf("UPDATE %s SET %s WHERE %s AND (%s) IS TRUE RETURNING %s",
		c.Table.Quoted, c.Set, picked, c.Ready, database.ReadList(c.Returning))
	return w.conn.Query(ctx, with+update, c.Params...)
}

func (w writer) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) (err error) {
	var written int64
	if table.NoBulk {
		err = insertValues(table, columns).Run(ctx, kit.Counting(w.conn.Exec, &written), rows)
	} else {
		written, err = w.copyIn(ctx, table, columns, textCopy(rows))
	}
	if err != nil || !table.Strict || written >= int64(len(rows)) {
		return err
	}
	return w.skipped(ctx, table)
}

func insertValues(table *database.Table, columns []*database.Column) kit.ValuesStatement {
	return kit.ValuesStatement{Dialect: Dialect, Before: kit.InsertInto(table, columns) + overriding, Columns: columns}
}

func (w writer) copyIn(
	ctx context.Context, table *database.Table, columns []*database.Column, data *copyData,
) (int64, error) {
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", table.Quoted, database.List(columns), data.format)
	w.conn.unnamed = ""
	tag, err := w.conn.pg.CopyFrom(ctx, data, statement)
	return tag.RowsAffected(), err
}

// skipped lets a table with children off: a trigger that sends each row to one of them has to pass over it.
func (w writer) skipped(ctx context.Context, table *database.Table) error {
	isParent, err := kit.FirstCell(w.conn.Query(ctx, `SELECT relkind = 'r' AND relhassubclass AND NOT relrowsecurity
		FROM pg_class WHERE oid = to_regclass($1)`, message.OfText(table.Quoted)))
	if err != nil || kit.IsTrue(isParent) {
		return err
	}
	return database.ErrSkipped
}

func (w writer) InsertOne(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	row []message.Value,
	identity *database.Column,
) (message.Value, error) {
	params := &database.Params{Dialect: Dialect}
	statement := kit.InsertRow(table, columns, row, overriding, params) + kit.Returning(identity)
	return kit.FirstCell(w.conn.Query(ctx, statement, params.Values...))
}

func (w writer) Upsert(
	ctx context.Context, table *database.Table, columns []*database.Column, keyLength int, rows [][]message.Value,
) error {
	var written int64
	err := upsertValues(table, columns, keyLength).Run(ctx, kit.Counting(w.conn.Exec, &written), rows)
	if err != nil || !table.Strict || written >= int64(len(rows)) {
		return err
	}
	for _, column := range columns[keyLength:] {
		if column.Fixed {
			return fmt.Errorf("either the row has another %s, which is GENERATED ALWAYS and cannot change, or %w",
				column.Name, database.ErrSkipped)
		}
	}
	return w.skipped(ctx, table)
}

// upsertValues does not use ON CONFLICT, which needs a unique index, and values for required columns even where the
// row exists. For a Strict table, the statement's count is that of the given rows that were written.
func upsertValues(table *database.Table, columns []*database.Column, keyLength int) kit.ValuesStatement {
	const equal = "t.{column} = given.{column}"
	key := columns[:keyLength]
	matched := slices.Clone(key) // a column that cannot be updated must have its value already
	var set []*database.Column
	for _, column := range columns[keyLength:] {
		if column.Fixed {
			matched = append(matched, column)
		} else {
			set = append(set, column)
		}
	}
	match := kit.Each(matched, equal, " AND ")
	givenKey := kit.Each(key, "given.{column}", ", ")

	update := fmt.Sprintf("UPDATE %s t SET %s FROM given WHERE %s",
		table.Quoted, kit.Each(set, "{column} = given.{column}", ", "), match)
	if len(set) == 0 {
		update = fmt.Sprintf("SELECT %s FROM given JOIN %s t ON %s", givenKey, table.Quoted, match)
	} else if table.Strict {
		update += " RETURNING " + givenKey
	}

	insert := fmt.Sprintf("%s SELECT * FROM given WHERE NOT EXISTS (SELECT FROM %s t WHERE %s)",
		kit.InsertInto(table, columns)+overriding, table.Quoted, kit.Each(key, equal, " AND "))
	if table.Strict {
		insert = ", inserted AS (" + insert + " RETURNING 1) " +
			"SELECT FROM (SELECT DISTINCT * FROM updated) u UNION ALL SELECT FROM inserted"
	}
	return kit.ValuesStatement{
		Dialect: Dialect,
		Before:  "WITH given (" + database.List(columns) + ") AS (",
		After:   "), updated AS (" + update + ") " + insert,
		Columns: withCasts(columns),
	}
}

// withCasts gives each column's parameters its type. Outside an INSERT, the server would take them for text.
func withCasts(columns []*database.Column) []*database.Column {
	typed := slices.Clone(columns)
	for i, column := range columns {
		if column.Bind == nil {
			typed[i] = &database.Column{Bind: database.CastTo(unsized(column))}
		}
	}
	return typed
}

// Append uses COPY, unless it has to return the rows.
func (w writer) Append(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	echo database.Visitor,
) error {
	if echo != nil {
		insert := insertValues(table, columns)
		insert.After = " RETURNING " + database.ReadList(columns)
		return insert.Run(ctx, kit.Echoing(w.conn, echo), rows)
	}
	return w.stream(ctx, table, columns, rows, func() [][]message.Value { return nil })
}

// stream keeps one COPY going while its format serves, since each costs the server as much as a thousand rows do.
// Only here is it binary: a type that was altered a moment ago could misread that, which the read-back would show.
func (w writer) stream(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	more database.MoreRows,
) error {
	if table.NoBulk {
		return w.Insert(ctx, table, columns, rows)
	}
	if packers := packersOf(columns); packers.take(rows) {
		data := binaryCopy(packers, rows)
		var others [][]message.Value
		data.more = func() [][]message.Value {
			next := more()
			if !packers.take(next) {
				others, next = next, nil
			}
			return next
		}
		if _, err := w.copyIn(ctx, table, columns, data); err != nil || len(others) == 0 {
			return err
		}
		rows = others
	}
	data := textCopy(rows)
	data.more = more
	_, err := w.copyIn(ctx, table, columns, data)
	return err
}

func (w writer) CheckDeferred(ctx context.Context) error {
	return w.conn.do(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}
