package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
)

// A childQuery is the statement for one child table. The database does the matching, so its collations and conversions
// hold. Each row of the result has:
//
//   - a number for the parent, since several may have the same label
//   - 1, or 0 if it only says that the parent has no child
//   - the parent's label, as the parent itself stores it
//   - the child's columns
type childQuery struct {
	root *plan
	// above are the tables between the polled one and the child.
	above []*childPlan
	child *childPlan
}

const beforeLabel = 2

// label is the columns by which a parent finds its children in the result. It is the key of a polled row. A deeper
// row need not have a key, but those with equal values in the join have the same children.
func (q childQuery) label() []*database.Column {
	if len(q.above) == 0 {
		return q.root.key
	}
	return q.child.parents
}

func (q childQuery) rootKey() []*database.Column { return q.root.qualified(q.root.table, q.root.key) }

// sql takes a condition on rootKey.
func (q childQuery) sql(polledRows string) string {
	child, name := q.child, q.root.dialect.Quote(q.child.table.Name)
	own := columnsOf(name, child.own)
	parents, labels, joins := q.parents(polledRows)
	on := equalPairs(joins, own) // SQLite takes the collation from the left, and its foreign keys from the parent
	if child.Where != "" {
		on += " AND " + enclosed(child.Where)
	}
	sql := fmt.Sprintf("SELECT waybill_parent, CASE WHEN %s IS NULL THEN 0 ELSE 1 END, %s, %s "+
		"FROM (%s) waybill_parents LEFT JOIN %s ON %s", own[0].Quoted, database.List(labels),
		database.ReadList(columnsOf(name, child.read)), parents, child.table.Quoted, on)

	var order []string
	for i, column := range columnsOf(name, child.order) {
		if order = append(order, column.Quoted); child.OrderBy[i].Descending {
			order[i] += " DESC"
		}
	}
	if len(order) > 0 {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	return sql
}

// parents selects the child's parents, and returns the names that it gives to their labels and their joined columns.
func (q childQuery) parents(polledRows string) (sql string, labels, joins []*database.Column) {
	root := q.root
	from, label, joined := root.table.Quoted, q.rootKey(), root.qualified(root.data, q.path()[0].parents)
	if root.data != root.table {
		from += " JOIN " + root.data.Quoted + " ON " + root.joined()
	}
	for i, between := range q.above {
		alias := fmt.Sprint("waybill_level", i+1)
		from += fmt.Sprintf(" JOIN %s %s ON %s",
			between.table.Quoted, alias, equalPairs(joined, columnsOf(alias, between.own)))
		joined = columnsOf(alias, q.path()[i+1].parents)
		label = joined
	}

	list := []string{"ROW_NUMBER() OVER (ORDER BY " + database.List(q.rootKey()) + ") AS waybill_parent"}
	named := func(sql, prefix string, n int) *database.Column {
		list = append(list, fmt.Sprintf("%s AS %s%d", sql, prefix, n))
		return &database.Column{Quoted: fmt.Sprint(prefix, n)}
	}
	for i := range label {
		labels = append(labels, named(database.ReadList(label[i:i+1]), "waybill_label", i))
	}
	for i, column := range joined {
		joins = append(joins, named(column.Quoted, "waybill_join", i))
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + from + " WHERE " + polledRows, labels, joins
}

func (q childQuery) path() []*childPlan { return append(slices.Clip(q.above), q.child) }

// below returns the query for one of the child's own children.
func (q childQuery) below(child *childPlan) childQuery { return childQuery{q.root, q.path(), child} }
