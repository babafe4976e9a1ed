package children

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

// A link says which rows of a child's table belong to a row of the parent's.
type link struct {
	columns []*database.Column
	// sources has, for each column, the place among the parent's wanted columns of the one that it copies.
	// The columns after those have the constants.
	sources   []int
	constants []message.Value
	// key is a unique one of the parent's, which the link holds whole.
	key []*database.Column
}

// PrepareUpsert works out how the old children of a row are found. Updated are the columns, besides the key, that the
// upsert is known to write.
func (t *Table) PrepareUpsert(key, updated []*database.Column) error {
	var keys [][]*database.Column
	for _, index := range t.traits.Indexes {
		isStable := !slices.ContainsFunc(index.Columns, func(c *database.Column) bool {
			return c == nil || slices.Contains(updated, c)
		})
		if index.Unique && isStable && !slices.Equal(index.Columns, key) {
			keys = append(keys, index.Columns)
		}
	}
	if key != nil { // last, since rows from elsewhere are more likely to have the table's own number
		keys = append(keys, key)
	}
	for _, child := range t.Children {
		var err error
		if child.link, err = t.linkFrom(child, keys); err != nil {
			return err
		}
		if err := child.PrepareUpsert(nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) linkFrom(child *Table, keys [][]*database.Column) (*link, error) {
	s := child.Settings
	fills := slices.DeleteFunc(slices.Clone(s.fills), func(f Fill) bool {
		return s.Has("replace_by") && !message.HasName(s.ReplaceBy, f.Name)
	})
	copies := func(f Fill) *database.Column {
		if i := slices.Index(t.names, f.parentColumn()); i >= 0 {
			return t.wanted[i]
		}
		return nil
	}
	var copied []*database.Column
	for _, fill := range fills {
		copied = append(copied, copies(fill))
	}
	at := slices.IndexFunc(keys, func(key []*database.Column) bool {
		return !slices.ContainsFunc(key, func(c *database.Column) bool { return !slices.Contains(copied, c) })
	})
	if at < 0 {
		return nil, s.Start.Errorf("an upsert replaces the parent's rows in %s, so their columns must hold a unique "+
			"key of %s that the upsert does not change; add one under join", child.Name, t.Name)
	}
	l := &link{key: keys[at]}
	var constantColumns []*database.Column
	for i, fill := range fills {
		column, err := child.Column(fill.Name)
		switch {
		case err != nil:
			return nil, fill.At.Errorf("%v", err)
		case copied[i] != nil && (s.Has("replace_by") || slices.Contains(l.key, copied[i])):
			l.columns, l.sources = append(l.columns, column), append(l.sources, slices.Index(t.wanted, copied[i]))
		case s.Has("replace_by"):
			value, err := constantFor(column, fill.Expression)
			if err != nil {
				return nil, fill.At.Errorf("%v", err)
			}
			constantColumns, l.constants = append(constantColumns, column), append(l.constants, value)
		}
	}
	l.columns = append(l.columns, constantColumns...)
	return l, nil
}

func constantFor(column *database.Column, constant *lang.Expression) (message.Value, error) {
	value, notation, err := constant.Column(&message.Message{})
	if err != nil {
		return value, err
	}
	if value.Kind == message.Null {
		return value, fmt.Errorf("column %s is always NULL, by which replace_by finds no row", column.Name)
	}
	return column.Fit(value, database.Reading{Notation: *notation})
}

// CheckUpdated rejects an upsert of those columns if that could cut the table's rows off from their old children.
func (t *Table) CheckUpdated(updated []*database.Column) error {
	for _, child := range t.Children {
		for i := 0; child.link != nil && i < len(child.link.sources); i++ {
			if column := t.wanted[child.link.sources[i]]; slices.Contains(updated, column) {
				return message.Rejected.Errorf("the upsert could change column %s, by which the rows of %s are found; "+
					"make it the key, or do not write it", column.Name, child.Name)
			}
		}
	}
	return nil
}

// Identity is the same for two rows of an upsert only if they are one in the database.
func (t *Table) Identity(row Stored) string {
	var canonical []byte
	for _, column := range t.Children[0].link.key {
		canonical = column.AppendCanonical(canonical, row[slices.Index(t.wanted, column)])
	}
	return string(canonical)
}

// keysOf returns what the link's columns hold in the children of each parent.
func (l *link) keysOf(parents []Stored) ([]message.Key, error) {
	keys := make([]message.Key, len(parents))
	for n, parent := range parents {
		for i, source := range l.sources {
			if parent[source].Kind == message.Null {
				return nil, message.Rejected.Errorf("column %s would be NULL, which ties its rows to no parent",
					l.columns[i].Name)
			}
			value, err := l.columns[i].Fit(parent[source], database.Reading{})
			if err != nil {
				return nil, err
			}
			keys[n] = append(keys[n], value)
		}
		keys[n] = append(keys[n], l.constants...)
	}
	return keys, nil
}

// ScanOwned reads some columns of the rows of a child's table that belong to those parents.
func (t *Table) ScanOwned(
	ctx context.Context, tx *database.Tx, parents []Stored, columns []*database.Column, visit database.Visitor,
) error {
	keys, err := t.link.keysOf(parents)
	if err != nil {
		return err
	}
	for where, params := range tx.KeyConditions(t.link.columns, keys, "1 = 1") {
		err := tx.Scan(ctx, "SELECT "+database.ReadList(columns)+" FROM "+t.Quoted+" WHERE "+where, params, visit)
		if err != nil {
			return err
		}
	}
	return nil
}

// Owned returns the rows of a child's table that belong to those parents, as far as its own children read them.
func (t *Table) Owned(ctx context.Context, tx *database.Tx, parents []Stored) (rows []Stored, _ error) {
	if len(t.Children) == 0 {
		return nil, nil
	}
	err := t.ScanOwned(ctx, tx, parents, t.wanted, func(row []message.Value) {
		rows = append(rows, slices.Clone(row))
		database.Retype(rows[len(rows)-1], t.wanted)
	})
	return rows, err
}

// DeleteChildren deletes those of some rows of the table, and theirs first.
func (t *Table) DeleteChildren(ctx context.Context, tx *database.Tx, rows []Stored) error {
	for _, child := range slices.Backward(t.Children) {
		old, err := child.Owned(ctx, tx, rows)
		if err == nil {
			err = child.DeleteChildren(ctx, tx, old)
		}
		if err == nil {
			err = child.deleteOwned(ctx, tx, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) deleteOwned(ctx context.Context, tx *database.Tx, parents []Stored) error {
	keys, err := t.link.keysOf(parents)
	for where, params := range tx.KeyConditions(t.link.columns, keys, "1 = 1") {
		if _, err = tx.Exec(ctx, "DELETE FROM "+t.Quoted+" WHERE "+where, params...); err != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("deleting the old rows of %s: %w", t.Name, err)
	}
	return nil
}

// slowness warns if an upsert has to read a child's whole table to find a parent's old rows.
func (t *Table) slowness(ctx context.Context, tx *database.Tx) (warnings []string, _ error) {
	if t.link == nil {
		return nil, nil
	}
	traits, err := tx.Catalog().Traits(ctx, t.Table)
	if err != nil || traits.Finds(t.link.columns...) {
		return nil, err
	}
	return []string{fmt.Sprintf("no index of %s finds the rows of one parent, so each upsert reads the whole table; "+
		"add one on %s", t.Name, strings.Join(database.Names(t.link.columns), ", "))}, nil
}
