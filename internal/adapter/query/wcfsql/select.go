package wcfsql

import (
	"context"
	"regexp"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

type selection struct {
	table   database.TableName
	row     xml.Name
	columns string
	query   string
}

func parseSelect(element *xml.Node, name database.TableName, rowNamespace string, options Options) (operation, error) {
	found, err := parts(element, "Columns", "Query")
	if err != nil {
		return nil, err
	}
	columns, err := textOf(found["Columns"])
	if err != nil {
		return nil, err
	}
	op := selection{
		table:   name,
		row:     xml.Name{Space: rowNamespace, Local: rowxml.EscapeName(name.Name)},
		columns: strings.TrimSpace(columns.Text),
	}
	if op.columns == "" {
		return nil, message.Rejected.Errorf("it has no Columns; give * or a list of column names")
	}
	op.query, err = rawSQLIn(found["Query"], options)
	return op, err
}

// listItem is what stands between commas, which may also be inside a quoted name.
var listItem = regexp.MustCompile(`(?:\[(?:[^\]]|\]\])*\]|"[^"]*"|[^,])+`)

// columnsIn keeps to the response's schema: in the table's order, but spelt as asked, since a catalogue may have lost
// the capitals.
func (op selection) columnsIn(table *database.Table) ([]*database.Column, error) {
	if op.columns == "*" {
		return table.Columns, nil
	}
	chosen := record{}
	for _, item := range listItem.FindAllString(op.columns, -1) {
		name := strings.TrimSpace(item)
		if unquoted := database.SplitName(name); table.Find(name) == nil && unquoted.Schema == "" {
			name = unquoted.Name
		}
		column, err := table.Column(name)
		if err != nil {
			return nil, message.Rejected.Errorf("Columns takes * or names only, and %w", err)
		}
		chosen[column] = message.OfText(name)
	}
	if len(chosen) == 0 {
		return nil, message.Rejected.Errorf("Columns names no column; give * or a list of column names")
	}
	columns := chosen.columnsIn(table)
	for i, column := range columns {
		respelt := *column
		respelt.Name, columns[i] = chosen[column].Text, &respelt
	}
	return columns, nil
}

func (op selection) run(ctx context.Context, w *work, response xml.Builder) error {
	table, err := w.describe(ctx, op.table)
	if err != nil {
		return err
	}
	var set database.ResultSet
	if set.Columns, err = op.columnsIn(table); err != nil {
		return err
	}
	statement := "SELECT " + database.ReadList(set.Columns) + " FROM " + table.Quoted
	if op.query == "" {
		set.Rows, err = w.tx.Query(ctx, statement)
	} else {
		set.Rows, err = w.selectRaw(ctx, statement+" "+op.query, len(set.Columns))
	}
	if err != nil || response.Node == nil {
		return err
	}
	for _, row := range set.Rows {
		database.Retype(row, set.Columns)
	}
	return appendTypedRows(appendResult(response), op.row, set)
}

func (w *work) selectRaw(ctx context.Context, sql string, width int) ([][]message.Value, error) {
	sets, err := w.runRaw(ctx, sql)
	if err != nil {
		return nil, err
	}
	if len(sets) != 1 || len(sets[0].Columns) != width {
		return nil, message.Rejected.Errorf(
			"its Query makes the result something other than one set of the table's rows; use ExecuteReader for that")
	}
	return sets[0].Rows, nil
}
