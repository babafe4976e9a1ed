package table

import (
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// These are the conditions for tracking columns in a separate table.

// qualified names a table's columns in a query that has both tables.
func (p *plan) qualified(table *database.Table, columns []*database.Column) []*database.Column {
	name := p.dialect.Quote(table.Name)
	if strings.EqualFold(p.table.Name, p.data.Name) {
		name = table.Quoted
	}
	return columnsOf(name, columns)
}

func columnsOf(table string, columns []*database.Column) []*database.Column {
	named := make([]*database.Column, len(columns))
	for i, column := range columns {
		named[i] = column.Of(table)
	}
	return named
}

func (p *plan) joined() string {
	return equalPairs(p.qualified(p.data, p.dataKey), p.qualified(p.table, p.key))
}

func equalPairs(left, right []*database.Column) string {
	terms := make([]string, len(left))
	for i, column := range left {
		terms[i] = column.Quoted + " = " + right[i].Quoted
	}
	return strings.Join(terms, " AND ")
}

// untracked is the FROM and WHERE of the rows that have no tracking row.
func (p *plan) untracked() string {
	terms := []string{p.qualified(p.table, p.key)[0].Quoted + " IS NULL", p.where()}
	for _, column := range p.qualified(p.data, p.dataKey) {
		terms = append(terms, column.Quoted+" IS NOT NULL")
	}
	return fmt.Sprintf("%s LEFT JOIN %s ON %s WHERE %s", p.data.Quoted, p.table.Quoted, p.joined(),
		strings.Join(terms, " AND "))
}

func keysOf(rows [][]message.Value, columns []*database.Column) []message.Key {
	keys := make([]message.Key, len(rows))
	for i, row := range rows {
		keys[i] = database.KeyOf(row, columns)
	}
	return keys
}
