package odbc

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A Writer implements database.Writer with nothing but the plainest statements.
type Writer struct {
	kit.StandardWriter
	conn *Conn
}

// Claim marks the first ready rows if they are all still ready, and else gives up. Standard SQL cannot pass over a row
// that is locked, so it waits for one.
func (w Writer) Claim(ctx context.Context, c database.Claim) (claimed [][]message.Value, _ error) {
	keys, err := w.first(ctx, c)
	if err != nil {
		return nil, err
	}
	room := max(1, (w.Dialect.Facts().MaxParams-len(c.Params))/len(c.Key))
	for some := range slices.Chunk(keys, room) {
		params := &database.Params{Dialect: w.Dialect}
		where := " WHERE " + w.Dialect.KeyIn(c.Key, some, "1 = 1", params)
		update := fmt.Sprintf("UPDATE %s SET %s%s AND %s AND %s", c.Table.Quoted, c.Set, where, c.Ready, c.Where)
		marked, err := w.conn.Exec(ctx, update, slices.Concat(params.Values, c.Params)...)
		if err != nil {
			return nil, err
		}
		rows, err := w.conn.Query(ctx,
			"SELECT "+database.ReadList(c.Returning)+" FROM "+c.Table.Quoted+where, params.Values...)
		switch {
		case err != nil:
			return nil, err
		case len(rows) > len(some) && int(marked) < len(rows):
			return nil, database.Classified(fmt.Errorf("several rows of %s have one key; choose a key that is unique",
				c.Table.Name))
		case int(marked) != len(rows):
			return nil, database.Classified(message.Contended.Errorf("another transaction has taken some of the rows"))
		}
		claimed = append(claimed, rows...)
	}
	return claimed, nil
}

// first returns the keys of the rows that the claim has room for. It locks none.
func (w Writer) first(ctx context.Context, c database.Claim) (keys []message.Key, _ error) {
	list, room := database.ReadList(c.Key), c.MostBytes
	if c.Size != "" {
		list += ", " + c.Size
	}
	c.Size = ""
	rows, err := w.conn.Query(ctx, kit.PickStandard(w.Dialect, c, list, ""), c.Params...)
	for _, row := range rows {
		database.Retype(row, c.Key)
		keys = append(keys, row[:len(c.Key)])
		if len(row) > len(c.Key) {
			if room -= kit.Int(row[len(c.Key)]); room <= 0 {
				break
			}
		}
	}
	return keys, err
}

// Insert binds arrays, as not every product takes several rows in VALUES.
func (w Writer) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) error {
	written, err := w.ForEach(ctx, rows, func(row []message.Value, params *database.Params) string {
		return kit.InsertRow(table, columns, row, "", params)
	})
	if err == nil && table.Strict && int(written) < len(rows) {
		return database.ErrSkipped
	}
	return err
}

// ForEach runs a statement for each row, in few calls. Its text must be the same for all.
func (w Writer) ForEach(
	ctx context.Context, rows [][]message.Value, statement func([]message.Value, *database.Params) string,
) (changed int64, _ error) {
	for len(rows) > 0 {
		var sql string
		bound := make([][]message.Value, arrayLength(rows))
		for i := range bound {
			params := &database.Params{Dialect: w.Dialect}
			sql = statement(rows[i], params)
			bound[i] = params.Values
		}
		n, err := w.conn.ExecEach(ctx, sql, bound)
		if err != nil {
			return 0, err
		}
		changed, rows = changed+n, rows[len(bound):]
	}
	return changed, nil
}

// arrayLength bounds an array's memory, in which each value takes the room of its column's longest.
func arrayLength(rows [][]message.Value) int {
	const mostRows, mostBytes = 1000, 4 << 20
	longest, width := make([]int, len(rows[0])), 0
	for n, row := range rows {
		for i, value := range row {
			width += max(0, len(value.Text)-longest[i])
			longest[i] = max(longest[i], len(value.Text))
		}
		if n == mostRows || (n > 0 && (n+1)*width > mostBytes) {
			return n
		}
	}
	return len(rows)
}

// Append is Insert.
func (w Writer) Append(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value, _ database.Visitor,
) error {
	return w.Insert(ctx, table, columns, rows)
}

// Upsert takes a statement for each row, and inserts together those that it does not find.
func (w Writer) Upsert(
	ctx context.Context, table *database.Table, columns []*database.Column, keyLength int, rows [][]message.Value,
) error {
	var absent [][]message.Value
	err := w.UpdateOrElse(ctx, table, columns, keyLength, rows, func(row []message.Value) error {
		absent = append(absent, row)
		return nil
	})
	if err != nil {
		return err
	}
	return w.Insert(ctx, table, columns, absent)
}
