package sqlserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A writer implements database.Writer.
type writer struct {
	conn *conn
	// noRowLocks has the tables that have refused the hint ROWLOCK, as one with a clustered columnstore index does.
	noRowLocks map[string]bool
}

func (w writer) Claim(ctx context.Context, c database.Claim) ([][]message.Value, error) {
	byRow := !w.noRowLocks[c.Table.Quoted]
	rows, err := w.conn.Query(ctx, claimSQL(c, byRow, w.conn.server.versionsRows), c.Params...)
	if !byRow || causeOf(err).Number != errorNoRowLocks {
		return rows, err
	}
	w.noRowLocks[c.Table.Quoted] = true
	if err := w.conn.checkSurvived(ctx, err); err != nil {
		return nil, err
	}
	return w.Claim(ctx, c)
}

// claimSQL keeps only keys in its table variables: OUTPUT needs INTO on a table with triggers, and cannot return
// text or image.
func claimSQL(c database.Claim, byRow, versionsRows bool) string {
	table := c.Table.Quoted
	pickHints := "UPDLOCK, READPAST"
	// With row versioning on, READPAST is documented to need READCOMMITTEDLOCK, which cannot stand beside ROWLOCK.
	if versionsRows {
		pickHints += ", READCOMMITTEDLOCK"
	} else if byRow {
		pickHints += ", ROWLOCK"
	}
	updated := table
	if byRow {
		updated += " WITH (ROWLOCK)"
	}
	var declared []string
	for i, column := range c.Key {
		declared = append(declared, fmt.Sprintf("waybill_%d %s", i, column.Type))
	}
	key := database.List(c.Key)
	pick := kit.Pick(c, key, func(list string) string {
		return fmt.Sprintf("SELECT TOP (%d) %s FROM %s WITH (%s) WHERE %s AND %s ORDER BY %s",
			c.Limit, list, table, pickHints, c.Ready, c.Where, key)
	})
	match := kit.Each(c.Key, "waybill_{n} = {column}", " AND ")
	return strings.Join([]string{
		fmt.Sprintf("DECLARE @picked TABLE (%s); DECLARE @claimed TABLE (%[1]s)", strings.Join(declared, ", ")),
		"INSERT INTO @picked " + pick,
		fmt.Sprintf("UPDATE %s SET %s OUTPUT %s INTO @claimed WHERE EXISTS (SELECT 1 FROM @picked WHERE %s) AND %s",
			updated, c.Set, kit.Each(c.Key, "inserted.{column}", ", "), match, c.Ready),
		fmt.Sprintf("SELECT %s FROM %s WHERE EXISTS (SELECT 1 FROM @claimed WHERE %s)",
			database.ReadList(c.Returning), table, match),
	}, ";\n")
}

// withIdentity lets the rows bring their own values for an identity column. That takes the right to alter the table.
func (w writer) withIdentity(
	ctx context.Context, table *database.Table, columns []*database.Column, write func() error,
) error {
	if !slices.ContainsFunc(columns, func(c *database.Column) bool { return c.Identity }) {
		return write()
	}
	w.conn.hasIdentityInsert = true
	if err := w.conn.raw.Do(ctx, "SET IDENTITY_INSERT "+table.Quoted+" ON"); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	w.conn.hasIdentityInsert = false
	return w.conn.raw.Do(ctx, "SET IDENTITY_INSERT "+table.Quoted+" OFF")
}

// insert sends few rows as parameters, with one plan for each number of rows, and more by bulk copy.
func (w writer) insert(
	ctx context.Context,
	exec kit.ExecFunc,
	table *database.Table,
	columns []*database.Column,
	output string,
	rows [][]message.Value,
) error {
	const fewRows = 50
	if len(rows) > fewRows {
		return w.insertStaged(ctx, exec, table, columns, output, rows)
	}
	insert := kit.ValuesStatement{Dialect: Dialect, Before: kit.InsertInto(table, columns) + output, Columns: columns}
	return w.withIdentity(ctx, table, columns, func() error { return insert.Run(ctx, exec, rows) })
}

func (w writer) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) error {
	var written int64
	err := w.insert(ctx, kit.Counting(w.conn.Exec, &written), table, columns, "", rows)
	if err != nil || !table.Strict || written >= int64(len(rows)) {
		return err
	}
	// Only an index is blamed. The count of a trigger that stands in for the insert says nothing.
	index, err := w.droppingIndex(ctx, table)
	if index == "" {
		return err
	}
	return errDroppedBy(index)
}

// droppingIndex returns the name of an index that drops a duplicate without an error, if the table has one.
func (w writer) droppingIndex(ctx context.Context, table *database.Table) (string, error) {
	const query = "SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID(@p1) AND ignore_dup_key = 1"
	index, err := kit.FirstCell(w.conn.Query(ctx, query, message.OfText(table.Quoted)))
	return index.Text, err
}

func errDroppedBy(index string) error {
	return fmt.Errorf("index %s has IGNORE_DUP_KEY, so %w", index, database.ErrSkipped)
}

// InsertOne does not use OUTPUT, which a table with triggers refuses.
func (w writer) InsertOne(
	ctx context.Context, table *database.Table, columns []*database.Column, row []message.Value, _ *database.Column,
) (number message.Value, _ error) {
	params := &database.Params{Dialect: Dialect}
	statement := kit.InsertRow(table, columns, row, "", params) + "; SELECT SCOPE_IDENTITY()"
	err := w.withIdentity(ctx, table, columns, func() (err error) {
		number, err = kit.FirstCell(w.conn.Query(ctx, statement, params.Values...))
		return err
	})
	return number, err
}

func (w writer) Upsert(
	ctx context.Context, table *database.Table, columns []*database.Column, keyLength int, rows [][]message.Value,
) error {
	u := upsert{conn: w.conn, table: table, columns: columns, keyLength: keyLength}
	if table.Strict {
		var err error
		if u.droppingIndex, err = w.droppingIndex(ctx, table); err != nil {
			return err
		}
	}
	return w.withIdentity(ctx, table, columns, func() error {
		return kit.InChunks(Dialect, rows, func(rows [][]message.Value, params *database.Params) error {
			return u.write(ctx, rows, params)
		})
	})
}

func (w writer) Append(
	ctx context.Context,
	table *database.Table,
	columns []*database.Column,
	rows [][]message.Value,
	echo database.Visitor,
) error {
	if echo == nil {
		return w.insertStaged(ctx, w.conn.Exec, table, columns, "", rows)
	}
	inserted := make([]*database.Column, len(columns))
	for i, column := range columns {
		inserted[i] = column.Of("inserted")
	}
	return w.insertStaged(ctx, kit.Echoing(w.conn, echo), table, columns, " OUTPUT "+database.ReadList(inserted), rows)
}

// CheckDeferred has nothing to do: no constraint here can wait.
func (writer) CheckDeferred(context.Context) error { return nil }
