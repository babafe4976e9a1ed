package sqlserver

import (
	"context"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A catalog implements database.Catalog.
type catalog struct{ conn *conn }

// Tables knows that a bare name is looked for in the login's schema, and then in dbo.
func (c catalog) Tables(ctx context.Context) ([]database.TableName, error) {
	rows, err := c.conn.Query(ctx,
		`SELECT s.name, o.name, CASE WHEN o.object_id = OBJECT_ID(QUOTENAME(o.name)) THEN 1 ELSE 0 END
		FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id
		WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0 ORDER BY 1, 2`)
	return kit.TableNames(rows), err
}

func (c catalog) Describe(ctx context.Context, tableName database.TableName) (*database.Table, error) {
	const name, typeStart, nullable, computed, identity, collation, codePage, padded = 0, 1, 5, 6, 7, 8, 9, 10
	table := &database.Table{
		TableName:  tableName,
		Quoted:     tableName.SQL(Dialect),
		NoLockHint: " WITH (READUNCOMMITTED)",
	}
	rows, err := c.conn.Query(ctx, `SELECT name, `+typeColumns+`, is_nullable, is_computed, is_identity,
			collation_name, CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int), is_ansi_padded
		FROM sys.columns c WHERE object_id = OBJECT_ID(@p1) ORDER BY column_id`, message.OfText(table.Quoted))
	for _, row := range rows {
		t := dataTypeOf(row[typeStart:], row[collation].Text, kit.Int(row[codePage]))
		column := t.column(row[name].Text, Dialect.Quote(row[name].Text))
		column.Nullable = kit.IsTrue(row[nullable])
		column.Generated = column.Generated || kit.IsTrue(row[computed])
		column.Identity = kit.IsTrue(row[identity])
		if !kit.IsTrue(row[padded]) && !c.conn.server.isBabelfish { // which says so of every column
			t.describeUnpadded(column)
		}
		table.Columns = append(table.Columns, column)
	}
	return table, err
}

// Traits offers no echo where OUTPUT is refused: with triggers, and with the old types for large values.
func (c catalog) Traits(ctx context.Context, table *database.Table) (database.Traits, error) {
	name := message.OfText(table.Quoted)
	runsCode, err := kit.FirstCell(c.conn.Query(ctx, `SELECT count(*) FROM sys.objects o
		WHERE o.object_id = OBJECT_ID(@p1) AND (o.type = 'V'
			OR EXISTS (SELECT 1 FROM sys.triggers t WHERE t.parent_id = o.object_id AND t.is_disabled = 0))`, name))
	if err != nil {
		return database.Traits{}, err
	}
	locked := table.Quoted + " WITH (TABLOCKX)"
	traits := database.Traits{
		HasTriggers: kit.IsTrue(runsCode),
		Echoes:      !kit.IsTrue(runsCode) && !slices.ContainsFunc(table.Columns, hasOldType),
		Steady:      locked,
		Clear:       []string{"DELETE FROM " + locked},
		PartialIndexes: "SELECT filter_definition FROM sys.indexes WHERE has_filter = 1 " +
			"AND object_id = OBJECT_ID(" + Dialect.Literal(table.Quoted) + ")",
	}
	rows, err := c.conn.Query(ctx, `SELECT i.name, i.is_unique, c.name FROM sys.indexes i
			JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
			JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
		WHERE i.object_id = OBJECT_ID(@p1) AND k.key_ordinal > 0 AND i.has_filter = 0 AND i.is_disabled = 0
		ORDER BY i.index_id, k.key_ordinal`, name)
	return kit.WithIndexes(traits, table, rows), err
}

func hasOldType(column *database.Column) bool {
	return column.Type == "text" || column.Type == "ntext" || column.Type == "image"
}

func (catalog) Identity(_ context.Context, table *database.Table) (*database.Column, error) {
	return kit.MarkedIdentity(table), nil
}
