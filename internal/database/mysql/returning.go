package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// InsertReturning does not know rows by their values, since a login need not see the triggers that change those.
func (w writer) InsertReturning(ctx context.Context, in database.Insertion) (stored [][]message.Value, err error) {
	var insert func(ctx context.Context, rows [][]message.Value) ([][]message.Value, error)
	switch serial := in.Traits.Serial; {
	case serial != nil && !slices.Contains(in.Columns, serial):
		n := numbering{writer: w, Insertion: in}
		if err := n.readSettings(ctx); err != nil {
			return nil, err
		}
		insert = n.insert
	case in.Traits.Echoes:
		insert = func(ctx context.Context, rows [][]message.Value) ([][]message.Value, error) {
			return w.insertInBlocks(ctx, in, rows)
		}
	default:
		return nil, database.ErrCannotReturn
	}
	for run := range w.conn.clock.runs(in.Rows) {
		err := kit.InChunks(Dialect, run, func(rows [][]message.Value, _ *database.Params) error {
			some, err := insert(ctx, rows)
			stored = append(stored, some...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// insertInBlocks gives each row a statement, and so a result, of its own. Only MariaDB has blocks and RETURNING.
func (w writer) insertInBlocks(
	ctx context.Context, in database.Insertion, all [][]message.Value,
) (stored [][]message.Value, _ error) {
	start, returning := kit.InsertInto(in.Table, in.Columns), database.ReadList(in.Wanted)
	for rows := range slices.Chunk(all, perBlock) {
		var block strings.Builder
		params := &database.Params{Dialect: Dialect}
		for i := range rows {
			fmt.Fprintf(&block, "%s VALUES %s RETURNING %s;\n",
				start, kit.Tuples(in.Columns, rows[i:i+1], params), returning)
		}
		_, err := kit.Collecting(w.conn, &stored)(ctx, "BEGIN NOT ATOMIC\n"+block.String()+"END", params.Values...)
		if err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// A numbering finds rows by their AUTO_INCREMENT column, which rises from row to row of a statement.
type numbering struct {
	writer writer
	database.Insertion
	step uint64
	// isConsecutive says that no other statement gets a number between two of one statement's. InnoDB documents that
	// for each innodb_autoinc_lock_mode but 2.
	isConsecutive bool
}

func (n *numbering) readSettings(ctx context.Context) error {
	rows, err := n.writer.conn.Query(ctx, "SELECT @@auto_increment_increment, @@innodb_autoinc_lock_mode < 2")
	if err == nil {
		n.step, n.isConsecutive = uint64(kit.Int(rows[0][0])), kit.IsTrue(rows[0][1])
	}
	return err
}

// insert writes the rows with one statement. If it cannot be sure which rows that made, it undoes them and goes one by
// one.
func (n *numbering) insert(ctx context.Context, rows [][]message.Value) (stored [][]message.Value, err error) {
	const savepoint = "SAVEPOINT waybill_numbering"
	if len(rows) > 1 {
		if err := n.writer.conn.Do(ctx, savepoint); err != nil {
			return nil, err
		}
		if stored, err = n.try(ctx, rows); err != nil || stored != nil {
			return stored, err
		}
		if err := n.writer.conn.Do(ctx, "ROLLBACK TO "+savepoint); err != nil {
			return nil, err
		}
	}
	for i := range rows {
		one, err := n.try(ctx, rows[i:i+1])
		if err != nil {
			return nil, err
		}
		if one == nil {
			return nil, database.Classified(fmt.Errorf("the new row of %s cannot be found by its %s; "+
				"look at the table's triggers", n.Table.Name, n.Traits.Serial.Name))
		}
		stored = append(stored, one...)
	}
	return stored, nil
}

// try returns nil if it is not sure. All of the statement's rows are among those from its first number on, so it is
// sure if there are no more than those.
func (n *numbering) try(ctx context.Context, rows [][]message.Value) ([][]message.Value, error) {
	first, err := n.writer.insertNumbered(ctx, n.Table, n.Columns, rows)
	if err != nil {
		return nil, err
	}
	serial := n.Traits.Serial.Quoted
	where := fmt.Sprintf("%s = %d", serial, first)
	if len(rows) > 1 { // LAST_INSERT_ID() is another number if a trigger has numbered the rows
		where = fmt.Sprintf("%s >= %d AND LAST_INSERT_ID() = %[2]d", serial, first)
	}
	found, err := n.writer.conn.Query(ctx, fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s ORDER BY %[1]s LIMIT %[5]d",
		serial, database.ReadList(n.Wanted), n.Table.Quoted, where, len(rows)+1))
	if err != nil || len(found) < len(rows) || (len(found) > len(rows) && !n.isConsecutive) {
		return nil, err
	}
	for i := range rows {
		if found[i][0].Text != strconv.FormatUint(first+uint64(i)*n.step, 10) {
			return nil, nil
		}
		found[i] = found[i][1:]
	}
	return found[:len(rows)], nil
}
