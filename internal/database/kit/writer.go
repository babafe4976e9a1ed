package kit

import (
	"context"
	"errors"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// StandardWriter is a database.Writer for a product with SKIP LOCKED and RETURNING. A dialect embeds it, and replaces
// what its product lacks or does faster. It does not notice a row that the database passes over, so a product whose
// triggers or policies can do that needs its own Insert and Upsert, which heed Table.Strict.
type StandardWriter struct {
	Dialect database.Dialect
	Conn    database.Conn
}

var errRowsChanged = database.Classified(message.Contended.Errorf("the rows changed while they were being claimed"))

// Claim locks keys first and reads whole rows only then, so that a sort never has to hold them.
func (w StandardWriter) Claim(ctx context.Context, c database.Claim) (claimed [][]message.Value, _ error) {
	const locking = " FOR UPDATE SKIP LOCKED"
	picked, err := w.Conn.Query(ctx, PickStandard(w.Dialect, c, database.ReadList(c.Key), locking), c.Params...)
	if err != nil {
		return nil, err
	}
	err = InChunks(w.Dialect, picked, func(rows [][]message.Value, params *database.Params) error {
		keys := make([]message.Key, len(rows))
		for i, row := range rows {
			keys[i] = row
		}
		where := " WHERE " + w.Dialect.KeyIn(c.Key, keys, c.Ready, params)
		// These rows are ours by now, but the server may come past others on its way to them.
		query := "SELECT " + database.ReadList(c.Returning) + " FROM " + c.Table.Quoted + where + locking
		read, err := w.Conn.Query(ctx, query, params.Values...)
		if err != nil {
			return err
		}
		claimed = append(claimed, read...)
		marked, err := w.Conn.Exec(ctx, "UPDATE "+c.Table.Quoted+" SET "+c.Set+where, params.Values...)
		if err == nil && int(marked) != len(read) {
			return errRowsChanged
		}
		return err
	})
	return claimed, err
}

// Insert writes many rows with each statement.
func (w StandardWriter) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) error {
	insert := ValuesStatement{Dialect: w.Dialect, Before: InsertInto(table, columns), Columns: columns}
	return insert.Run(ctx, w.Conn.Exec, rows)
}

// InsertOne gets the row's number by RETURNING.
func (w StandardWriter) InsertOne(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	row []message.Value,
	identity *database.Column,
) (message.Value, error) {
	params := &database.Params{Dialect: w.Dialect}
	statement := InsertRow(table, columns, row, "", params) + Returning(identity)
	return FirstCell(w.Conn.Query(ctx, statement, params.Values...))
}

// InsertReturning leaves it to the plain way, since no standard says in which order rows are returned.
func (StandardWriter) InsertReturning(context.Context, database.Insertion) ([][]message.Value, error) {
	return nil, database.ErrCannotReturn
}

// Upsert takes one or two statements for each row.
func (w StandardWriter) Upsert(
	ctx context.Context, table *database.Table, columns []*database.Column, keyLength int, rows [][]message.Value,
) error {
	return w.UpdateOrElse(ctx, table, columns, keyLength, rows, func(row []message.Value) error {
		return w.Insert(ctx, table, columns, [][]message.Value{row})
	})
}

// UpdateOrElse updates the rows one by one, by their first keyLength columns. It calls absent for each that matches
// none.
func (w StandardWriter) UpdateOrElse(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	keyLength int,
	rows [][]message.Value,
	absent func(row []message.Value) error,
) error {
	for _, row := range rows {
		params := &database.Params{Dialect: w.Dialect}
		set := equations(columns[keyLength:], row[keyLength:], ", ", params)
		if set == "" { // the statement only has to count the rows
			set = columns[0].Quoted + " = " + columns[0].Quoted
		}
		where := equations(columns[:keyLength], row, " AND ", params)
		matched, err := w.Conn.Exec(ctx, "UPDATE "+table.Quoted+" SET "+set+" WHERE "+where, params.Values...)
		if err == nil && matched == 0 {
			err = absent(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Append is Insert. It cannot echo, so Traits.Echoes must stay false.
func (w StandardWriter) Append(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	echo database.Visitor,
) error {
	if echo != nil {
		return database.Classified(errors.New("the dialect sets Traits.Echoes, but has no Append that can echo"))
	}
	return w.Insert(ctx, table, columns, rows)
}

// CheckDeferred does nothing, which is right where no constraint can wait for the commit.
func (StandardWriter) CheckDeferred(context.Context) error { return nil }
