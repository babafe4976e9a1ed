package sqlserver

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	driver "github.com/microsoft/go-mssqldb"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

const stagingTable = "#waybill_rows"

// insertStaged bulk-copies the rows as Unicode text into a temporary table, and inserts them from there. A bulk copy
// into the table itself would skip constraints and triggers, put defaults for NULLs, and ignore code pages.
func (w writer) insertStaged(
	ctx context.Context,
	exec kit.ExecFunc,
	table *database.Table,
	columns []*database.Column,
	output string,
	rows [][]message.Value,
) error {
	names := []string{"place"}
	declared := []string{"place int NOT NULL"}
	var casts []string
	for i, column := range columns {
		name := "c" + strconv.Itoa(i)
		names = append(names, name)
		declared = append(declared, name+" "+stagedType(column, i, rows)+" NULL")
		casts = append(casts, column.Bind(message.Value{}, &database.Params{Dialect: stagedColumn{name: name}}))
	}
	// Babelfish keeps a temporary table through a rollback to a savepoint.
	create := fmt.Sprintf("IF OBJECT_ID('tempdb..%s') IS NOT NULL DROP TABLE %[1]s; CREATE TABLE %[1]s (%s)",
		stagingTable, strings.Join(declared, ", "))
	if err := w.conn.raw.Do(ctx, create); err != nil {
		return err
	}
	if err := w.bulkCopy(ctx, names, columns, rows); err != nil {
		return err
	}
	insert := fmt.Sprintf("%s%s SELECT %s FROM (SELECT TOP (@p1) * FROM %s ORDER BY place) staged",
		kit.InsertInto(table, columns), output, strings.Join(casts, ", "), stagingTable)
	if kit.MarkedIdentity(table) != nil { // only the outer ORDER BY is documented to decide how rows are numbered
		insert += " ORDER BY place"
	}
	err := w.withIdentity(ctx, table, columns, func() error {
		_, err := exec(ctx, insert, message.OfInt(int64(len(rows))))
		return err
	})
	if err != nil {
		return err
	}
	return w.conn.raw.Do(ctx, "DROP TABLE "+stagingTable)
}

// stagedColumn makes a Column.Bind convert a column of the temporary table, in place of a parameter.
type stagedColumn struct {
	dialect
	name string
}

func (c stagedColumn) Param(int) string { return c.name }

func stagedType(column *database.Column, i int, rows [][]message.Value) string {
	const longest = 3000 // bytes, which leaves room for a moment's longer spelling
	size := "4000"
	if slices.ContainsFunc(rows, func(row []message.Value) bool { return len(row[i].Text) > longest }) {
		size = "max"
	}
	if column.Family == database.Binary {
		return "varbinary(" + size + ")"
	}
	return "nvarchar(" + size + ")"
}

func (w writer) bulkCopy(
	ctx context.Context, names []string, columns []*database.Column, rows [][]message.Value,
) error {
	copyIn := driver.CopyIn(stagingTable, driver.BulkOptions{KeepNulls: true}, names...)
	statement, err := w.conn.raw.SQL.PrepareContext(ctx, copyIn)
	if err != nil {
		return err
	}
	defer statement.Close()
	cells := make([]any, len(names))
	for place, row := range rows {
		cells[0] = int64(place)
		for i, v := range row {
			switch {
			case v.Kind == message.Null:
				cells[i+1] = nil
			case columns[i].Family == database.Binary:
				cells[i+1] = append([]byte{}, v.Text...)
			default:
				cells[i+1] = v.String()
			}
		}
		if _, err := statement.ExecContext(ctx, cells...); err != nil {
			return err
		}
	}
	_, err = statement.ExecContext(ctx)
	return err
}
