package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/setting"
)

// TxCatalog finds tables by the names that users write, and describes them.
type TxCatalog struct{ tx *Tx }

// Describe finds a table in any letter case, and reads its columns afresh: a column that was narrowed a moment ago
// would otherwise round values unseen.
func (c TxCatalog) Describe(ctx context.Context, written string) (*Table, error) {
	names := &c.tx.DB.tableNames
	if name, known := names.get(written); known {
		table, err := c.describe(ctx, name)
		if err != nil || len(table.Columns) > 0 {
			names.set(written, name)
			return table, err
		}
	}
	name, err := c.find(ctx, written)
	if err != nil {
		return nil, err
	}
	names.set(written, name)
	return c.describe(ctx, name)
}

// DescribeAt is Describe for a name that stands in a setting, which it blames if there is no such table.
func (c TxCatalog) DescribeAt(ctx context.Context, written string, at setting.Position) (*Table, error) {
	table, err := c.Describe(ctx, written)
	if _, missing := errors.AsType[NotFoundError](err); missing {
		return nil, at.Errorf("%v", err)
	}
	return table, err
}

// Tables lists the tables and views.
func (c TxCatalog) Tables(ctx context.Context) ([]TableName, error) {
	return ask(ctx, c.tx, func(s *Session) ([]TableName, error) { return s.Catalog.Tables(ctx) })
}

// Traits says how rows can be found in the table.
func (c TxCatalog) Traits(ctx context.Context, table *Table) (Traits, error) {
	return ask(ctx, c.tx, func(s *Session) (Traits, error) { return s.Catalog.Traits(ctx, table) })
}

// Identity returns the column that the database numbers, or nil.
func (c TxCatalog) Identity(ctx context.Context, table *Table) (*Column, error) {
	return ask(ctx, c.tx, func(s *Session) (*Column, error) { return s.Catalog.Identity(ctx, table) })
}

// WriteWarnings says what may go wrong later if those columns of the table are given values.
func (c TxCatalog) WriteWarnings(ctx context.Context, table *Table, columns []*Column) ([]string, error) {
	if !c.tx.DB.Dialect.Facts().IdentityStaysBehind {
		return nil, nil
	}
	identity, err := c.Identity(ctx, table)
	if identity == nil || !slices.Contains(columns, identity) {
		return nil, err
	}
	return []string{fmt.Sprintf("the values given for column %s of %s do not advance its sequence, so a row that the "+
		"database numbers later may collide with one; leave that column out, or advance the sequence",
		identity.Name, table.Name)}, nil
}

func (c TxCatalog) describe(ctx context.Context, name TableName) (*Table, error) {
	return ask(ctx, c.tx, func(s *Session) (*Table, error) { return s.Catalog.Describe(ctx, name) })
}

func (c TxCatalog) find(ctx context.Context, written string) (TableName, error) {
	all, err := c.Tables(ctx)
	if err != nil {
		return TableName{}, err
	}
	c.tx.DB.tableNames.setListed(all)
	name, found := FindTable(all, written)
	if !found {
		text := fmt.Sprintf("connection %s has no table %q%s", c.tx.DB.Name, written, suggestTable(written, all))
		return name, NotFoundError{text}
	}
	return name, nil
}

// FindTable returns the table that a user means by a name, with or without its schema.
func FindTable(all []TableName, written string) (_ TableName, found bool) {
	wanted := SplitName(written)
	return findByName(all, func(n TableName, same sameName) bool {
		if n.Visible && (same(n.Name, written) || (wanted.Schema == "" && same(n.Name, wanted.Name))) {
			return true
		}
		return same(n.Schema, wanted.Schema) && same(n.Name, wanted.Name)
	})
}

func suggestTable(written string, all []TableName) string {
	wanted := SplitName(written)
	var names []string
	for _, n := range all {
		switch {
		case strings.EqualFold(n.Name, wanted.Name):
			return fmt.Sprintf("; did you mean %q?", n)
		case n.Name == receiptsTable:
		case n.Visible && wanted.Schema == "":
			names = append(names, n.Name)
		default:
			names = append(names, n.String())
		}
	}
	return setting.Suggest(written, names)
}
