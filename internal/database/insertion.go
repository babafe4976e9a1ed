package database

import (
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// An Insertion is rows for Writer.InsertReturning.
type Insertion struct {
	Table   *Table
	Traits  Traits
	Columns []*Column
	Rows    [][]message.Value
	// Wanted are the columns to return, given or not. There is at least one.
	Wanted []*Column
}

// ErrCannotReturn is how Writer.InsertReturning says, before it has written anything, that it has no way for a table.
var ErrCannotReturn = Classified(errors.New("the insert cannot return its rows"))

// Gives reports whether each row has a value for the column.
func (in Insertion) Gives(column *Column) bool {
	i := slices.Index(in.Columns, column)
	return i >= 0 && !slices.ContainsFunc(in.Rows, func(row []message.Value) bool { return !isSet(row[i]) })
}

// ValuesOf returns what each row gives those columns.
func (in Insertion) ValuesOf(columns []*Column) []message.Key {
	keys := make([]message.Key, len(in.Rows))
	for n, row := range in.Rows {
		keys[n] = make(message.Key, len(columns))
		for i, column := range columns {
			keys[n][i] = row[slices.Index(in.Columns, column)]
		}
	}
	return keys
}

// lacksAny reports whether one of the columns is not among all.
func lacksAny(all, columns []*Column) bool {
	return slices.ContainsFunc(columns, func(c *Column) bool { return !slices.Contains(all, c) })
}
