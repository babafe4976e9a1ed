package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A catalog implements database.Catalog.
type catalog struct{ conn *conn }

// nameParams are those of a query that has "schema = ? AND name = ?".
func nameParams(name database.TableName) []message.Value {
	return []message.Value{message.OfText(name.Schema), message.OfText(name.Name)}
}

func (c catalog) Tables(ctx context.Context) ([]database.TableName, error) {
	rows, err := c.conn.Query(ctx, `SELECT table_schema, table_name, table_schema = DATABASE()
		FROM information_schema.tables
		WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys') ORDER BY 1, 2`)
	return kit.TableNames(rows), err
}

func (c catalog) Describe(ctx context.Context, name database.TableName) (*database.Table, error) {
	table, err := c.describeWritten(ctx, name.SQL(Dialect))
	if err != nil {
		return nil, err
	}
	table.TableName = name
	// Unless the index is named, a small table is read whole, with a wait at each locked row.
	table.DeleteByKey = "DELETE " + table.Quoted + " FROM " + table.Quoted + " FORCE INDEX (PRIMARY)"
	if len(table.Columns) == 0 {
		return table, nil
	}
	return table, c.describeEngine(ctx, table, name)
}

// drawsUUID matches a default such as uuid_to_bin(uuid(), 1). SHOW does not give one with text in it as valid SQL.
var drawsUUID = regexp.MustCompile(`^(\w+\()*uuid\w*\(\)[\w, )]*$`)

// describeWritten reads only the columns, of the table that has that name in SQL.
// It uses SHOW, which unlike information_schema needs no temporary table on disk.
func (c catalog) describeWritten(ctx context.Context, written string) (*database.Table, error) {
	const name, typeName, collation, nullable, byDefault, extra = 0, 1, 2, 3, 5, 6
	table := &database.Table{Quoted: written}
	rows, err := c.conn.Conn.Query(ctx, "SHOW FULL COLUMNS FROM "+table.Quoted)
	if errorNumber(err) == errorNoSuchTable {
		return table, nil
	}
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		remarks := strings.ToUpper(row[extra].Text)
		column := &database.Column{
			Name:      row[name].Text,
			Quoted:    Dialect.Quote(row[name].Text),
			Type:      row[typeName].Text,
			Nullable:  row[nullable].Text == "YES",
			Generated: strings.Contains(remarks, " GENERATED"),
			Identity:  strings.Contains(remarks, "AUTO_INCREMENT"),
		}
		describeType(column, row[collation].Text)
		if drawsUUID.MatchString(row[byDefault].Text) {
			column.Draw = row[byDefault].Text
		}
		if !strings.Contains(remarks, "INVISIBLE") || !column.Generated {
			table.Columns = append(table.Columns, column)
		}
	}
	return table, c.conn.clock.describe(ctx, table.Columns)
}

// describeEngine completes a table by the engine of its source, which is itself or what a view reads.
func (c catalog) describeEngine(ctx context.Context, table *database.Table, source database.TableName) error {
	rows, err := c.conn.Query(ctx, `SELECT e.transactions, e.engine, @@innodb_flush_log_at_trx_commit
		FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
		WHERE t.table_schema = ? AND t.table_name = ?`, nameParams(source)...)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return c.describeView(ctx, table, source)
	}
	transactions, engine, flushes := rows[0][0].Text, rows[0][1].Text, rows[0][2].Text
	if transactions == "NO" {
		table.NoTransactions = true
	}
	if source.Name == table.Name && (engine == "MEMORY" || engine == "BLACKHOLE") {
		table.Fleeting = "has the engine " + engine + "; give it the engine InnoDB"
	}
	if flushes == "0" {
		table.Warnings = []string{"the server has innodb_flush_log_at_trx_commit = 0, " +
			"so its crash can lose or repeat deliveries; set that to 1"}
	}
	return nil
}

var viewSource = regexp.MustCompile("(?:from|join) \\(*`((?:[^`]|``)+)`\\.`((?:[^`]|``)+)`")

// describeView looks through a view, as far as the login may see its definition.
func (c catalog) describeView(ctx context.Context, table *database.Table, view database.TableName) error {
	definition, err := kit.FirstCell(c.conn.Query(ctx, `SELECT view_definition FROM information_schema.views
		WHERE table_schema = ? AND table_name = ?`, nameParams(view)...))
	if err != nil {
		return err
	}
	for _, found := range viewSource.FindAllStringSubmatch(definition.Text, -1) {
		source := database.TableName{
			Schema: strings.ReplaceAll(found[1], "``", "`"),
			Name:   strings.ReplaceAll(found[2], "``", "`"),
		}
		if err := c.describeEngine(ctx, table, source); err != nil {
			return err
		}
	}
	return nil
}

// Traits counts on the rule that a trigger here cannot write to its own table. Only MariaDB has INSERT ... RETURNING.
func (c catalog) Traits(ctx context.Context, table *database.Table) (database.Traits, error) {
	name := nameParams(table.TableName)
	rows, err := c.conn.Query(ctx, `SELECT VERSION() LIKE '%MariaDB%',
		EXISTS (SELECT 1 FROM information_schema.tables
			WHERE table_schema = ? AND table_name = ? AND table_type = 'VIEW'),
		EXISTS (SELECT 1 FROM information_schema.triggers
			WHERE event_object_schema = ? AND event_object_table = ?)`, slices.Concat(name, name)...)
	if err != nil {
		return database.Traits{}, err
	}
	isMariaDB := kit.IsTrue(rows[0][0])
	isView := kit.IsTrue(rows[0][1])
	traits := kit.PlainTraits(table)
	traits.Echoes = isMariaDB && !isView
	traits.HasTriggers = kit.IsTrue(rows[0][2]) || isView
	traits.Fenced = true
	if traits.Thin, err = c.thinning(ctx, table); err != nil {
		return traits, err
	}
	rows, err = c.conn.Query(ctx, `SELECT index_name, non_unique = 0, column_name FROM information_schema.statistics
		WHERE table_schema = ? AND table_name = ? AND index_type IN ('BTREE', 'HASH')
		ORDER BY index_name, seq_in_index`, name...)
	return kit.WithIndexes(traits, table, rows), err
}

// thinning is for a table that refers to itself, as InnoDB checks each row when it deletes it, and not at the
// statement's end. A row mostly refers to one with a lower key, so the first round tends to be enough.
func (c catalog) thinning(ctx context.Context, table *database.Table) (string, error) {
	rows, err := c.conn.Query(ctx, `SELECT referenced_column_name FROM information_schema.key_column_usage
		WHERE table_schema = ? AND table_name = ?
			AND referenced_table_schema = table_schema AND referenced_table_name = table_name
		ORDER BY constraint_name, ordinal_position`, nameParams(table.TableName)...)
	var order []string
	for _, row := range rows {
		if column := table.Find(row[0].Text); column != nil {
			order = append(order, column.Quoted+" DESC")
		}
	}
	if len(order) == 0 {
		return "", err
	}
	return "DELETE IGNORE FROM " + table.Quoted + " ORDER BY " + strings.Join(order, ", "), nil
}

func (catalog) Identity(_ context.Context, table *database.Table) (*database.Column, error) {
	return kit.MarkedIdentity(table), nil
}
