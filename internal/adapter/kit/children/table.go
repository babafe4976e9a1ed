package children

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A Table is a parent's or a child's, as it is now.
type Table struct {
	*database.Table
	// Settings are nil for the port's own table.
	Settings *Settings
	Children []*Table

	// traits are read only if it has children.
	traits database.Traits
	// wanted are the columns that the children read. They know each by the name at the same place in names.
	wanted []*database.Column
	names  []string
	// link is set in the children of an upsert.
	link *link
}

// Stored is a parent's row as the database has it, as far as its children read it. It is nil for a row that was passed
// over.
type Stored []message.Value

// Describe reads the tables of a parent's children, which are Strict if the parent's is.
func Describe(ctx context.Context, tx *database.Tx, parent *database.Table, children List) (*Table, error) {
	top, err := Assemble(parent, children, func(child *Settings) (*database.Table, error) {
		table, err := tx.Catalog().DescribeAt(ctx, child.Name, child.Of("name"))
		if err != nil {
			return nil, err
		}
		table.Strict = parent.Strict
		for _, one := range []*database.Table{parent, table} {
			if one.NoTransactions {
				return nil, child.Of("name").Errorf("table %s has no transactions, so a document could be left half "+
					"written; give it the engine InnoDB", one.Name)
			}
		}
		if err := table.Durable(); err != nil {
			return nil, child.Of("name").Errorf("%v", err)
		}
		return table, nil
	})
	if err != nil {
		return nil, err
	}
	return top, top.readTraits(ctx, tx)
}

// Assemble is Describe for tables that come from elsewhere.
func Assemble(parent *database.Table, children List, tableOf func(*Settings) (*database.Table, error)) (*Table, error) {
	t := &Table{Table: parent}
	var problems setting.Problems
	for i := range children {
		table, err := tableOf(&children[i])
		if err != nil {
			return nil, err
		}
		child, err := Assemble(table, children[i].Children, tableOf)
		if err != nil {
			return nil, err
		}
		child.Settings = &children[i]
		t.Children = append(t.Children, child)
		for _, fill := range child.Settings.fills {
			t.want(fill, &problems)
		}
	}
	return t, problems.Err()
}

// want adds the columns that an expression of a child reads.
func (t *Table) want(fill Fill, problems *setting.Problems) {
	fields, isReadWhole := fill.Uses().MembersOf(parentName)
	names := fields.Names()
	if isReadWhole {
		names = append(names, database.Names(t.Columns)...)
	}
	for _, name := range names {
		column, err := t.Column(name)
		if err != nil {
			problems.Add(fill.At, "%v; parent is the row as it was stored, with its table's columns", err)
		} else if !slices.Contains(t.names, name) {
			t.names, t.wanted = append(t.names, name), append(t.wanted, column)
		}
	}
}

func (t *Table) readTraits(ctx context.Context, tx *database.Tx) (err error) {
	if len(t.Children) > 0 {
		t.traits, err = tx.Catalog().Traits(ctx, t.Table)
	}
	for i := 0; i < len(t.Children) && err == nil; i++ {
		err = t.Children[i].readTraits(ctx, tx)
	}
	return err
}

// Check looks, without writing, at whether rows that fill those columns can be found again for their children.
func (t *Table) Check(
	ctx context.Context, tx *database.Tx, columns []*database.Column, isUpserted bool,
) (warnings []string, _ error) {
	if len(t.Children) > 0 && !isUpserted {
		if _, err := t.Insert(ctx, tx, columns, nil, nil); database.IsRefusal(err) {
			return nil, t.Children[0].Settings.Start.Errorf("%v", err)
		} else if err != nil {
			return nil, err
		}
	}
	return t.slowness(ctx, tx)
}

// Insert writes rows of a table that has children. If echo is set, it gets each row as it is stored.
func (t *Table) Insert(
	ctx context.Context, tx *database.Tx, columns []*database.Column, rows [][]message.Value, echo database.Visitor,
) ([]Stored, error) {
	in := database.Insertion{Table: t.Table, Traits: t.traits, Columns: columns, Rows: rows}
	if echo != nil {
		in.Wanted = slices.Clone(columns)
	}
	for _, column := range t.wanted { // a column may have several spellings
		if !slices.Contains(in.Wanted, column) {
			in.Wanted = append(in.Wanted, column)
		}
	}
	if len(in.Wanted) == 0 { // only to learn whether a row was passed over
		in.Wanted = columns[:1]
	}
	returned, err := tx.Writer().InsertReturning(ctx, in)
	stored := make([]Stored, len(returned))
	for n, row := range returned {
		if row == nil {
			continue
		}
		if echo != nil {
			echo(row[:len(columns)])
		}
		stored[n] = make(Stored, len(t.wanted))
		for i := range stored[n] {
			stored[n][i] = row[slices.Index(in.Wanted, t.wanted[i])]
		}
	}
	return stored, err
}

// Find returns the rows that an upsert has written, each of which starts with its key.
func (t *Table) Find(
	ctx context.Context, tx *database.Tx, key []*database.Column, rows [][]message.Value,
) ([]Stored, error) {
	keys := make([]message.Key, len(rows))
	for i, row := range rows {
		keys[i] = row[:len(key)]
	}
	found, err := tx.Writer().Find(ctx, t.Table, key, keys, t.wanted)
	stored := make([]Stored, len(found))
	for i, row := range found {
		if stored[i] = row; row == nil {
			return nil, fmt.Errorf("table %s has no row with the key %s, which was just written; look at its triggers",
				t.Name, keys[i])
		}
	}
	return stored, err
}

// Parent returns a row as its children's expressions see it.
func (t *Table) Parent(row Stored) *lang.Value {
	parent := lang.Object(t.names, make([]lang.Value, len(row)))
	parent.Naming = lang.ColumnNames
	for i, value := range row {
		parent.Items[i] = lang.Of(value)
	}
	return &parent
}
