package database

import "slices"

// Traits say how a table's rows can be found. A load picks from them the cheapest way to read back what it wrote.
// Only Steady and Clear have to be set, and kit.PlainTraits does that.
type Traits struct {
	// HasTriggers says that writing to the table may run code.
	HasTriggers bool
	// Fenced says that such code cannot write to the table itself.
	Fenced bool
	// Echoes says that an insert can return its rows as they are stored, before any trigger that follows it.
	Echoes  bool
	Indexes []Index
	// PartialIndexes, if set, is a query for the definition of each index that covers only some rows.
	PartialIndexes string
	// Serial, if set, is an indexed column that the database numbers upwards.
	Serial *Column
	// Ours, if set, is the condition that this transaction wrote a row outside any savepoint.
	// Testing it reads Size bytes.
	Ours string
	Size int64
	// Changes, if set, is a query whose three numbers grow with each row that this transaction inserts, updates and
	// deletes.
	Changes string
	// Steady names the table in a FROM clause so that no other transaction changes what this one has read.
	Steady string
	// Clear deletes every row, and keeps other writers out until the transaction ends.
	Clear []string
	// Thin, if set, deletes the rows that no other refers to. It is repeated before Clear, until it finds none.
	Thin string
}

// An Index covers every row. A part of it that is an expression is nil.
type Index struct {
	Name    string
	Columns []*Column
	Unique  bool
}

// Key returns the columns of a unique index, all of which serve, or nil.
func (t Traits) Key(serves func(*Column) bool) []*Column {
	for _, index := range t.Indexes {
		if index.Unique && !slices.ContainsFunc(index.Columns, func(c *Column) bool { return c == nil || !serves(c) }) {
			return index.Columns
		}
	}
	return nil
}

// Finds reports whether an index starts with one of the columns.
func (t Traits) Finds(columns ...*Column) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool { return slices.Contains(columns, index.Columns[0]) })
}
