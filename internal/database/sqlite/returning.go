package sqlite

import (
	"context"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// InsertReturning goes row by row, since the order of RETURNING is not promised.
func (w writer) InsertReturning(ctx context.Context, in database.Insertion) ([][]message.Value, error) {
	stored := make([][]message.Value, len(in.Rows))
	returning := " RETURNING " + database.ReadList(in.Wanted)
	endless := context.WithoutCancel(ctx) // as in Insert
	for i, row := range in.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		params := &database.Params{Dialect: Dialect}
		statement := kit.InsertRow(in.Table, in.Columns, row, "", params) + returning
		returned, err := w.conn.Query(endless, statement, params.Values...)
		if err != nil {
			return nil, err
		}
		if len(returned) > 0 {
			stored[i] = returned[0]
		}
	}
	return stored, nil
}
