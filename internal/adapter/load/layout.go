package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A layout is a target's table as it is now, and what fills each of the columns that are written.
type layout struct {
	*target
	table *database.Table
	// family is the same table, with those of its children.
	family   *children.Table
	parent   *layout
	children []*layout
	traits   database.Traits
	key      []*database.Column
	// rowID and datasetID are nil unless they are set.
	rowID, datasetID *database.Column

	fills []fill
	// These follow fills.
	columns  []*database.Column
	readings []database.Reading
}

// A fill is the source of one column: an expression, a field, or else the id that the column is for.
type fill struct {
	column     *database.Column
	expression *lang.Expression
	field      int // its place among the dataset's, or -1
	// These say that the expression reads the parent's row, does no more than copy a column of that, and reads an item.
	isLate, copiesParent, readsItem bool
}

// isSteady says that it gives the same values each time that the dataset is read. One such as now() does not, and
// nor does a parent's generated key.
func (f fill) isSteady() bool {
	return f.expression == nil || (!f.isLate && (f.readsItem || len(f.expression.Fields()) > 0))
}

// withDescendants returns it, and the layouts below it, in the order of the targets.
func (l *layout) withDescendants() []*layout {
	all := []*layout{l}
	for _, child := range l.children {
		all = append(all, child.withDescendants()...)
	}
	return all
}

// besidesKey returns the columns that are filled, so far, and are not the key's.
func (l *layout) besidesKey() (columns []*database.Column) {
	for _, f := range l.fills {
		if !slices.Contains(l.key, f.column) {
			columns = append(columns, f.column)
		}
	}
	return columns
}

// describe matches the settings with the table.
func (t *target) describe(ctx context.Context, tx *database.Tx) (*layout, error) {
	table, err := tx.Catalog().DescribeAt(ctx, t.Table, t.Of("table"))
	if err != nil {
		return nil, err
	}
	if table.NoTransactions {
		return nil, t.Of("table").Errorf(
			"table %s has no transactions, so a failed load could not be undone; give it the engine InnoDB", table.Name)
	}
	if err := table.Durable(); err != nil {
		return nil, t.Of("table").Errorf("%v", err)
	}
	family, err := children.Describe(ctx, tx, table, t.Children)
	if err != nil {
		return nil, err
	}
	top, err := t.layoutOf(family)
	if err != nil {
		return nil, err
	}
	for _, l := range top.withDescendants() {
		if l.traits, err = tx.Catalog().Traits(ctx, l.table); err != nil {
			return nil, err
		}
	}
	if t.upserts() {
		err = family.PrepareUpsert(top.key, top.besidesKey())
	}
	return top, err
}

func (t *target) layoutOf(family *children.Table) (*layout, error) {
	table := family.Table
	l, s := &layout{target: t, table: table, family: family}, t.load
	if t.child != nil { // the load's key and ids are for the records' own rows
		s = &Settings{}
	}
	var problems setting.Problems
	find := func(name string, at setting.Position) *database.Column {
		column, err := l.table.Column(name)
		if err != nil {
			problems.Add(at, "%v", err)
		}
		return column
	}
	fills := func(name string, at setting.Position, source fill) *database.Column {
		if name == "" {
			return nil
		}
		column := find(name, at)
		switch {
		case column == nil:
		case column.Generated:
			problems.Add(at, "the database computes column %s itself, so it cannot be filled", column.Name)
		case l.fillOf(column) != nil:
			problems.Add(at, "column %s is filled twice", column.Name)
		default:
			source.column, source.field = column, -1
			l.fills = append(l.fills, source)
		}
		return column
	}
	l.rowID = fills(s.RowIDColumn, s.Of("row_id_column"), fill{})
	l.datasetID = fills(s.DatasetIDColumn, s.Of("dataset_id_column"), fill{})
	for column, example := range map[*database.Column]string{l.rowID: idSpace.String(),
		l.datasetID: "k3x9qa-1000000-1-edit1"} {
		if column == nil {
			continue
		}
		if _, err := column.Fit(message.OfText(example), database.Reading{}); err != nil {
			problems.Add(t.Of("table"), "column %s (%s) of table %s cannot hold an id such as %s; make it varchar(36)",
				column.Name, column.Type, table.Name, example)
		}
	}
	for _, e := range t.expressions {
		fills(e.Name, e.At, fill{
			expression: e.Expression, isLate: e.IsLate(), copiesParent: e.CopiesParent(), readsItem: e.ReadsItem(),
		})
	}
	for _, name := range s.Key {
		l.key = append(l.key, find(name, s.Of("key")))
	}
	for i, child := range t.children {
		for _, name := range child.child.Round {
			if _, err := family.Children[i].Column(name); err != nil {
				problems.Add(child.Of("round"), "%v", err)
			}
		}
		below, err := child.layoutOf(family.Children[i])
		if err != nil {
			return nil, errors.Join(problems.Err(), err)
		}
		below.parent, l.children = l, append(l.children, below)
	}
	return l, problems.Err()
}

func (l *layout) fillOf(column *database.Column) *fill {
	if i := slices.IndexFunc(l.fills, func(f fill) bool { return f.column == column }); i >= 0 {
		return &l.fills[i]
	}
	return nil
}

// match gives each field its column, and notes those that have none.
func (l *layout) match(data *dataset, found *findings) {
	read, lacking := l.fieldsRead(data, found)
	taken := l.taken()
	for i, f := range data.fieldsFor(l.target).fields {
		if message.HasName(l.load.Ignore, f.name) || message.HasName(l.Ignore, f.name) || taken.IsList(f.name) {
			continue
		}
		if reason := l.take(i, f.name, slices.Contains(read, f.name) || taken.Has(f.name)); reason != "" {
			if f.hasParts && l.child == nil {
				reason += "; if it holds the records, name them with records"
			}
			found.add(Problem{Position: f.at, Column: f.name, Reason: reason})
		}
	}
	for _, column := range l.key {
		if l.fillOf(column) == nil {
			found.add(Problem{
				Position: data.first,
				Column:   column.Name,
				Reason:   "no field fills this column of the key; add it under columns",
			})
		}
	}
	if err := l.family.CheckUpdated(l.besidesKey()); err != nil && l.upserts() {
		found.add(Problem{Position: data.first, Reason: err.Error()})
	}
	if len(l.fills) == 0 && found.count == 0 {
		found.add(Problem{
			Position: data.first,
			Reason:   "the records have no field that is not under ignore, so there is nothing to write",
		})
	}
	// Each record would only tell of the same lack again.
	l.fills = slices.DeleteFunc(l.fills, func(f fill) bool {
		return slices.Contains(lacking, f.expression) && !slices.Contains(l.key, f.column)
	})
	l.arrange(data.Notation)
}

// taken returns the fields that its children read.
func (t *target) taken() children.Taken {
	if t.child == nil {
		return t.Children.TakenFromRecord()
	}
	return t.Children.TakenFromItem()
}

// fieldsRead returns the names of the fields that the target's expressions read. It notes those that are not there, and
// returns the expressions that lack one.
func (t *target) fieldsRead(data *dataset, found *findings) (read []string, lacking []*lang.Expression) {
	if t.child != nil {
		return slices.DeleteFunc(data.itemsOf(t.child).names(), func(name string) bool {
			return !t.child.ReadsItemWhole() && !message.HasName(t.child.ItemFields().Names(), name)
		}), nil
	}
	var written []string
	for _, named := range t.Columns {
		written = append(written, named.Value.Fields().Names()...)
	}
	for i, named := range t.Columns {
		for _, field := range named.Value.Fields() {
			name, err := data.find(field)
			if name != "" {
				read = append(read, name)
				continue
			}
			// XML and JSON may leave out a field that is always NULL, but a name that is nearly another's is a slip.
			nearest, near := setting.Nearest(field.Name, data.names())
			if err == nil && near && !slices.Contains(written, nearest) {
				err = fmt.Errorf("no record has that%s", setting.Suggest(field.Name, data.names()))
			}
			if unread := data.unread(named.Name, written); err == nil && !field.HasDefault && unread != "" {
				err = fmt.Errorf("no record has that, while nothing reads their field %s", unread)
			}
			if err != nil {
				lacking = append(lacking, t.expressions[i].Expression)
				found.add(Problem{
					Position: data.first,
					Column:   named.Name,
					Reason:   fmt.Sprintf("its expression reads body.%s, and %v", field.Name, err),
				})
			}
		}
	}
	return read, lacking
}

// take returns why the field would be lost, if it would.
func (l *layout) take(place int, name string, isRead bool) string {
	column, err := l.table.Column(name)
	if err != nil || column.Generated {
		switch {
		case isRead:
			return ""
		case err != nil:
			return err.Error() + " (add the column, list the field under ignore, or map it under columns)"
		}
		return "the database computes this column itself; list the field under ignore"
	}
	switch earlier := l.fillOf(column); {
	case earlier == nil:
		l.fills = append(l.fills, fill{column: column, field: place})
	case earlier.field >= 0:
		return fmt.Sprintf("two fields match column %s; choose one under columns", column.Name)
	case earlier.expression == nil && !isRead:
		return "this column is for Waybill's own id; list the field under ignore, or name another column for the id"
	}
	return ""
}

// arrange puts the key first, as upsert needs it, and last what is not steady.
func (l *layout) arrange(notation message.Notation) {
	rank := func(f fill) int {
		if i := slices.Index(l.key, f.column); i >= 0 {
			return i - len(l.key)
		} else if f.isSteady() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(l.fills, func(a, b fill) int { return rank(a) - rank(b) })
	for _, f := range l.fills {
		l.columns = append(l.columns, f.column)
		rounds := message.HasName(l.load.Round, f.column.Name) ||
			(l.child != nil && message.HasName(l.child.Round, f.column.Name))
		l.readings = append(l.readings, database.Reading{Round: rounds, Notation: notation})
	}
}
