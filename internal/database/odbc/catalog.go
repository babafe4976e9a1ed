package odbc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

// A catalog implements database.Catalog by ODBC's own calls.
type catalog struct{ conn *Conn }

// ask returns the first columns of a call's result as text, whatever types the driver gives them.
func (c catalog) ask(ctx context.Context, request cli.Request, columns int) (rows [][]message.Value, _ error) {
	request.Timeout = database.StatementTimeout
	asText := slices.Repeat([]*database.Column{{Family: database.Text}}, columns)
	_, err := c.conn.driver.Do(ctx, request, func(result *cli.Result) error {
		return readRows(result, asText, func(row []message.Value) { rows = append(rows, slices.Clone(row)) })
	})
	return rows, err
}

// Tables takes a name alone to mean the table in the current schema. Where ODBC cannot tell which that is, it is the
// user's own table, or else the only one of that name.
func (c catalog) Tables(ctx context.Context) ([]database.TableName, error) {
	const schema, name = 1, 2
	rows, err := c.ask(ctx, cli.Tables(), name+1)
	current, query := message.OfText(c.conn.Info.User), c.conn.product.currentSchema
	if err == nil && query != "" {
		current, err = kit.FirstCell(c.conn.Query(ctx, query))
	}
	namesakes := map[string]int{}
	for _, row := range rows {
		namesakes[row[name].Text]++
	}
	tables := make([]database.TableName, len(rows))
	for i, row := range rows {
		tables[i] = database.TableName{Schema: strings.TrimRight(row[schema].Text, " "), Name: row[name].Text}
		tables[i].Visible = strings.EqualFold(tables[i].Schema, current.Text) ||
			(query == "" && namesakes[row[name].Text] == 1)
	}
	return tables, err
}

func (c catalog) Describe(ctx context.Context, tableName database.TableName) (*database.Table, error) {
	const schema, ofTable, name, sqlType, typeName, size, digits, nullable = 1, 2, 3, 4, 5, 6, 8, 10
	table := &database.Table{TableName: tableName, Quoted: tableName.SQL(c.conn.dialect)}
	rows, err := c.ask(ctx, cli.Columns(table.Schema, table.Name), nullable+1)
	for _, row := range rows {
		if row[ofTable].Text != table.Name || strings.TrimRight(row[schema].Text, " ") != table.Schema {
			continue // the names were taken for patterns
		}
		column := c.conn.column(cli.Column{
			Name:     row[name].Text,
			Type:     cli.Type(kit.Int(row[sqlType])),
			TypeName: row[typeName].Text,
			Size:     kit.Int(row[size]),
			Digits:   kit.Int(row[digits]),
		})
		if column == nil {
			return nil, database.Classified(fmt.Errorf("column %s of %s has the type %s, which Waybill does not know "+
				"through this driver; use a view that leaves it out or casts it to text",
				row[name].Text, table.Name, row[typeName].Text))
		}
		column.Nullable = row[nullable].Text != "0"
		table.Columns = append(table.Columns, column)
	}
	return table, err
}

// Traits says that any table may have triggers, since ODBC cannot tell.
func (c catalog) Traits(ctx context.Context, table *database.Table) (database.Traits, error) {
	const notUnique, name, column, filter = 3, 5, 8, 12
	rows, err := c.ask(ctx, cli.Indexes(table.Schema, table.Name), filter+1)
	var parts [][]message.Value
	for _, row := range rows {
		if row[name].Kind != message.Null && row[filter].Text == "" {
			parts = append(parts, []message.Value{row[name], message.OfBool(row[notUnique].Text == "0"), row[column]})
		}
	}
	traits := kit.WithIndexes(kit.PlainTraits(table), table, parts)
	traits.HasTriggers = true
	return traits, err
}

// Identity knows of none, since ODBC has no way to learn a new row's number.
func (catalog) Identity(context.Context, *database.Table) (*database.Column, error) { return nil, nil }

// describeWritten finds a table as a user's SQL names it. It has no columns if there is none.
func describeWritten(ctx context.Context, catalog database.Catalog, written string) (*database.Table, error) {
	all, err := catalog.Tables(ctx)
	if name, found := database.FindTable(all, written); found && err == nil {
		return catalog.Describe(ctx, name)
	}
	return &database.Table{}, err
}
