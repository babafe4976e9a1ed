package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

// A target makes rows for one table as it is now: a send port's own, or a child's.
type target struct {
	table        *children.Table
	children     []*target
	key, rounded []*database.Column
	// listed has the columns that expressions fill. If matches is set, each record's fields are added to it.
	listed  *layout
	matches bool
	ignore  []string
	taken   children.Taken

	last       *message.Shape
	lastLayout *layout
	byNames    map[string]*layout
}

// A layout says which columns a row fills, and with what.
type layout struct {
	columns []*database.Column
	sources []origin
	err     error
}

// An origin is where a column's value comes from: an expression, or else the field at a place in the record.
type origin struct {
	expression *lang.Expression
	field      int
	// isLate says that the expression reads the parent's row.
	isLate bool
	rounds bool
}

type mappedRow struct {
	*layout
	values []message.Value
	// family is nil if the port has no children.
	*family
}

// A family is what a row that is or has a child must remember until it is written.
type family struct {
	item *children.Item
	// children has the rows for each of its target's.
	children [][]mappedRow
	record   recordID
}

// A recordID says which record a row comes from. Its number counts from 1, and is 0 if the message has only one.
type recordID struct {
	message *message.Message
	number  int
}

// withDescendants returns it, and the targets below it at any depth.
func (t *target) withDescendants() []*target {
	all := []*target{t}
	for _, child := range t.children {
		all = append(all, child.withDescendants()...)
	}
	return all
}

// mayFill returns the columns that its rows can fill.
func (t *target) mayFill() []*database.Column {
	if t.matches {
		return t.table.Columns
	}
	return t.listed.columns
}

// list adds the columns that expressions fill, and notes what is wrong with them.
func (t *target) list(fills []children.Fill, find *columnFinder) {
	t.listed = &layout{}
	for _, fill := range fills {
		switch column := find.one(fill.Name, fill.At); {
		case column == nil:
		case column.Generated:
			find.problems.Add(fill.At, "the database computes column %s itself; remove it from columns", column.Name)
		case slices.Contains(t.listed.columns, column):
			find.problems.Add(fill.At, "column %s is listed twice", column.Name)
		default:
			t.add(t.listed, column, origin{expression: fill.Expression, isLate: fill.IsLate()})
		}
	}
}

func (t *target) add(l *layout, column *database.Column, source origin) {
	source.rounds = slices.Contains(t.rounded, column)
	l.columns, l.sources = append(l.columns, column), append(l.sources, source)
}

func (t *target) putKeyFirst(l *layout) {
	for to, column := range t.key {
		from := slices.Index(l.columns, column)
		if from < 0 {
			l.err = cmp.Or(l.err,
				message.Rejected.Errorf("nothing fills the key column %s; add it under columns", column.Name))
			return
		}
		l.columns[to], l.columns[from] = l.columns[from], l.columns[to]
		l.sources[to], l.sources[from] = l.sources[from], l.sources[to]
	}
	if len(t.key) > 0 {
		l.err = cmp.Or(l.err, t.table.CheckUpdated(l.columns[len(t.key):]))
	}
}

func (t *target) layoutOf(shape *message.Shape) *layout {
	// Each document has a shape of its own, and most are alike.
	isLikeLast := t.last == shape || (t.last != nil && slices.EqualFunc(t.last.Fields, shape.Fields,
		func(a, b message.Field) bool { return a.Name == b.Name }))
	if isLikeLast {
		return t.lastLayout
	}
	names := fmt.Sprintf("%q", shape.Names())
	if t.byNames[names] == nil {
		t.byNames[names] = t.match(shape)
	}
	t.last, t.lastLayout = shape, t.byNames[names]
	return t.lastLayout
}

func (t *target) match(shape *message.Shape) *layout {
	l := &layout{columns: slices.Clone(t.listed.columns), sources: slices.Clone(t.listed.sources)}
	for i, field := range shape.Fields {
		if message.HasName(t.ignore, field.Name) || t.taken.IsList(field.Name) {
			continue
		}
		switch column, err := t.table.Column(field.Name); {
		case (err != nil || column.Generated) && t.taken.Has(field.Name):
		case err != nil:
			l.err = message.Rejected.Errorf("%v (add the column, list the field under ignore, or map it under columns)",
				err)
		case column.Generated:
			l.err = message.Rejected.Errorf("the database computes column %s itself; list the field under ignore",
				column.Name)
		case slices.Contains(t.listed.columns, column): // the source's own reference to its parent, which join replaces
		case slices.Contains(l.columns, column):
			l.err = message.Rejected.Errorf("two fields match column %s; choose one under columns", column.Name)
		default:
			t.add(l, column, origin{field: i})
		}
	}
	if len(shape.Fields) == 0 {
		l.err = message.Rejected.Errorf("the record has no fields, so there is nothing to write; " +
			"if a map made it, check the names that the map reads")
	} else if len(l.columns) == 0 && l.err == nil {
		l.err = message.Rejected.Errorf("every field is under ignore, so there is nothing to write")
	}
	t.putKeyFirst(l)
	return l
}

// listedRow returns the row of a record, for a table that has no children.
func (t *target) listedRow(record *message.Message) (mappedRow, error) {
	row := mappedRow{layout: t.listed, values: make([]message.Value, len(t.listed.columns))}
	for i, source := range row.sources {
		value, notation, err := source.expression.Column(record)
		if err := t.set(row, i, value, notation, err); err != nil {
			return row, err
		}
	}
	return row, nil
}

// familyOf returns the row of an item with those of its children, but for the columns that read a parent.
func (t *target) familyOf(item *children.Item, record recordID) (row mappedRow, err error) {
	f := &family{item: item, record: record}
	if t.matches {
		fields, notation, err := item.Fields()
		if err != nil {
			return row, item.Blame("", err)
		}
		if row, err = t.matchedRow(fields, notation, f); err != nil {
			return row, err
		}
	} else {
		row = mappedRow{t.listed, make([]message.Value, len(t.listed.columns)), f}
	}
	if err := t.evaluate(row, nil); err != nil {
		return row, err
	}
	for _, child := range t.children {
		items, err := item.Items(child.table.Settings)
		rows := make([]mappedRow, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			rows[i], err = child.familyOf(&items[i], record)
		}
		if err != nil {
			return row, err
		}
		f.children = append(f.children, rows)
	}
	return row, nil
}

// evaluate fills the columns whose expressions read the parent or, if that is nil, those whose expressions do not.
func (t *target) evaluate(row mappedRow, parent *lang.Value) error {
	for i, source := range row.sources {
		if source.expression == nil || source.isLate != (parent != nil) {
			continue
		}
		value, notation, err := row.item.Column(source.expression, parent)
		if err := t.set(row, i, value, notation, err); err != nil {
			return err
		}
	}
	return nil
}

// set takes what an expression has given.
func (t *target) set(row mappedRow, i int, value message.Value, notation *message.Notation, err error) error {
	if err == nil {
		row.values[i], err = t.fit(row.layout, i, value, &database.Reading{Notation: *notation})
	} else if t.table.Settings == nil {
		err = fmt.Errorf("column %s: %w", row.columns[i].Name, err)
	}
	return row.blame(row.columns[i].Name, err)
}

// blame says in an error which child it is about, if it is about one.
func (f *family) blame(column string, err error) error {
	if f == nil || err == nil {
		return err
	}
	return f.item.Blame(column, err)
}

// matchedRow keeps the record's own values for as long as they are the row, as between two like tables they are.
func (t *target) matchedRow(record message.Row, notation *message.Notation, f *family) (mappedRow, error) {
	l := t.layoutOf(record.Shape)
	if l.err != nil {
		return mappedRow{}, f.blame("", l.err)
	}
	values, shared := record.Values, len(record.Values) == len(l.columns) && len(t.listed.columns) == 0
	if !shared {
		values = make([]message.Value, len(l.columns))
	}
	reading := database.Reading{Notation: *notation}
	for i, source := range l.sources {
		if source.expression != nil {
			continue
		}
		value, err := t.fit(l, i, record.Values[source.field], &reading)
		if err != nil {
			return mappedRow{}, f.blame(l.columns[i].Name, err)
		}
		if shared && value != values[i] {
			values, shared = slices.Clone(values), false
		}
		if !shared {
			values[i] = value
		}
	}
	return mappedRow{l, values, f}, nil
}

// fit sets the reading's Round to the column's.
func (t *target) fit(l *layout, i int, value message.Value, reading *database.Reading) (message.Value, error) {
	column := l.columns[i]
	if value.Kind == message.Text && column.IsBlank(value.Text) {
		value = message.Value{}
	}
	if i < len(t.key) && value.Kind == message.Null {
		return value, message.Rejected.Errorf("the key column %s is NULL, so upsert cannot find its row", column.Name)
	}
	reading.Round = l.sources[i].rounds
	return column.Fit(value, *reading)
}

// childRows completes the rows of the nth child, and returns those of each parent that was not passed over.
func (t *target) childRows(n int, parents []mappedRow, stored []children.Stored) (byParent [][]mappedRow, _ error) {
	for i, row := range parents {
		if stored[i] == nil || len(row.children[n]) == 0 {
			continue
		}
		parent := t.table.Parent(stored[i])
		for _, child := range row.children[n] {
			if err := t.children[n].evaluate(child, parent); err != nil {
				return nil, inRecord(child.record.number, err)
			}
		}
		byParent = append(byParent, row.children[n])
	}
	return byParent, nil
}
