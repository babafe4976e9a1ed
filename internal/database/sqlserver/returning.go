package sqlserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// InsertReturning knows rows by their values, since OUTPUT has no order. It shows them before any trigger has run.
func (w writer) InsertReturning(ctx context.Context, in database.Insertion) ([][]message.Value, error) {
	if slices.ContainsFunc(in.Wanted, hasOldType) {
		return nil, database.ErrCannotReturn
	}
	if in.Traits.HasTriggers {
		// With a trigger in place of the insert, OUTPUT shows rows that were never stored, numbered 0.
		const query = `SELECT count(*) FROM sys.triggers
			WHERE parent_id = OBJECT_ID(@p1) AND is_instead_of_trigger = 1 AND is_disabled = 0
				AND COALESCE(OBJECTPROPERTY(object_id, 'ExecIsInsertTrigger'), 1) = 1`
		replacing, err := kit.FirstCell(w.conn.Query(ctx, query, message.OfText(in.Table.Quoted)))
		if err != nil || kit.Int(replacing) > 0 {
			return nil, cmp.Or(err, database.ErrCannotReturn)
		}
	}
	echo := func(rows [][]message.Value, returning []*database.Column) ([][]message.Value, error) {
		return w.insertEchoing(ctx, in, rows, returning)
	}
	return kit.NewMatcher(in).Insert(echo)
}

// insertEchoing goes by way of a table variable, as OUTPUT needs INTO on a table with triggers.
func (w writer) insertEchoing(
	ctx context.Context, in database.Insertion, rows [][]message.Value, returning []*database.Column,
) (echoed [][]message.Value, _ error) {
	declared, order := make([]string, len(returning)), ""
	for i, column := range returning {
		declared[i] = column.Quoted + " " + column.Type + " NULL"
		if column.Type == "timestamp" { // which would number the rows afresh
			declared[i] = column.Quoted + " binary(8) NULL"
		}
		if column.Identity { // so that rows which are alike get their numbers in turn
			order = " ORDER BY " + column.Quoted
		}
	}
	exec := func(ctx context.Context, insert string, params ...message.Value) (int64, error) {
		some, err := w.conn.Query(ctx, fmt.Sprintf("DECLARE @stored TABLE (%s);\n%s;\nSELECT %s FROM @stored%s",
			strings.Join(declared, ", "), insert, database.ReadList(returning), order), params...)
		echoed = append(echoed, some...)
		return int64(len(some)), err
	}
	output := fmt.Sprintf(" OUTPUT %s INTO @stored (%s)",
		kit.Each(returning, "inserted.{column}", ", "), database.List(returning))
	err := w.insert(ctx, exec, in.Table, in.Columns, output, rows)
	return echoed, err
}
