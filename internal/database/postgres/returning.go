package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// InsertReturning knows rows by their values, since the order of RETURNING is not documented.
func (w writer) InsertReturning(ctx context.Context, in database.Insertion) ([][]message.Value, error) {
	matcher := kit.NewMatcher(in)
	if in.Traits.HasTriggers || !matcher.TellsAllApart() {
		return w.insertEach(ctx, in)
	}
	return matcher.Insert(func(rows [][]message.Value, returning []*database.Column) ([][]message.Value, error) {
		var echoed [][]message.Value
		insert := insertValues(in.Table, in.Columns)
		insert.After = " RETURNING " + database.ReadList(returning)
		err := insert.Run(ctx, kit.Collecting(w.conn, &echoed), rows)
		return echoed, err
	})
}

// insertEach runs a statement for each row, and sends them all in one round trip.
func (w writer) insertEach(ctx context.Context, in database.Insertion) ([][]message.Value, error) {
	var batch pgconn.Batch
	start := kit.InsertInto(in.Table, in.Columns) + overriding + " VALUES "
	returning, parsed := " RETURNING "+database.ReadList(in.Wanted), ""
	for i := range in.Rows {
		params := &database.Params{Dialect: Dialect}
		tuple := kit.Tuples(in.Columns, in.Rows[i:i+1], params)
		if tuple == parsed {
			batch.ExecPrepared("", textsOf(params.Values), nil, nil)
		} else {
			batch.ExecParams(start+tuple+returning, textsOf(params.Values), nil, nil, nil)
		}
		parsed = tuple
	}
	w.conn.unnamed = ""
	results := w.conn.pg.ExecBatch(ctx, &batch)
	stored := make([][]message.Value, len(in.Rows))
	for i := 0; i < len(stored) && results.NextResult(); i++ {
		if rows, _ := readRows(results.ResultReader()); len(rows) > 0 { // Close has the error
			stored[i] = rows[0]
		}
	}
	return stored, results.Close()
}
