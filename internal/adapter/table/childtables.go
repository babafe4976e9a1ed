package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// ChildTables are the tables whose rows are read with a parent, each under the name that they have in its message.
type ChildTables = []setting.Named[ChildTable]

// A ChildTable is the keys of one of them.
type ChildTable struct {
	setting.At
	Name     string                      `yaml:"name" required:"true" doc:"The table, on the parent's connection."`
	Join     []setting.Named[string]     `yaml:"join" required:"true" doc:"Each column of the child that must equal one of the parent, as in {order_id: id}."`
	Columns  []string                    `yaml:"columns" doc:"The columns that a child gets. By default all."`
	Where    string                      `yaml:"where" doc:"An SQL condition that a child must also meet."`
	OrderBy  []SortColumn                `yaml:"order_by" doc:"The column, or list of columns, that orders a parent's children; each may end in desc. By default they are in the order of their values, from the first column on."`
	Children []setting.Named[ChildTable] `yaml:"children" doc:"The child's own children."`
}

// Validate implements setting.Validator.
func (c *ChildTable) Validate(problems *setting.Problems) {
	lacksName := func(pair setting.Named[string]) bool { return pair.Name == "" || pair.Value == "" }
	if c.Has("join") && (len(c.Join) == 0 || slices.ContainsFunc(c.Join, lacksName)) {
		problems.Add(c.Of("join"), "join needs a column of the child and one of the parent, as in {order_id: id}")
	}
	checkList(problems, c.At, "columns", c.Columns)
}

// A SortColumn is one column of order_by.
type SortColumn struct {
	Name       string
	Descending bool
}

// UnmarshalText reads NAME, NAME asc or NAME desc.
func (s *SortColumn) UnmarshalText(text []byte) error {
	s.Name = string(text)
	if s.Name == "" {
		return errors.New("name a column")
	}
	if strings.Contains(s.Name, ", ") {
		return fmt.Errorf("put a list in brackets, as in [%s]", text)
	}
	space := strings.LastIndexByte(s.Name, ' ')
	if word := strings.ToLower(s.Name[space+1:]); space > 0 && (word == "asc" || word == "desc") {
		s.Name, s.Descending = strings.TrimSpace(s.Name[:space]), word == "desc"
	}
	return nil
}

// tableNames lists the tables of children, and of theirs.
func tableNames(children ChildTables) (names []string) {
	for _, child := range children {
		names = append(append(names, child.Value.Name), tableNames(child.Value.Children)...)
	}
	return names
}

// families returns a source's Traits.Families.
func (s *SourceSettings) families() []adapter.Family {
	if len(s.Children) == 0 {
		return nil
	}
	return []adapter.Family{{Table: s.Name, Children: familiesOf(s.Children)}}
}

func familiesOf(children ChildTables) (families []adapter.Family) {
	for _, child := range children {
		families = append(families,
			adapter.Family{Table: child.Value.Name, Each: child.Name, Children: familiesOf(child.Value.Children)})
	}
	return families
}

// A childPlan is a ChildTable matched with its table as it is now.
type childPlan struct {
	*ChildTable
	table *database.Table
	shape *message.Shape
	// own are the table's columns that equal the parent's.
	own, parents []*database.Column
	// fields start the columns that are read. The rest of those are for its children to be joined by.
	fields, read []*database.Column
	order        []*database.Column
	children     []*childPlan
}

// planChildren also gives the parent's shape a field for each.
func planChildren(
	ctx context.Context, tx *database.Tx, children ChildTables, parent *database.Table, shape *message.Shape,
) (plans []*childPlan, _ error) {
	for _, child := range children {
		c, err := planChild(ctx, tx, &child.Value, parent, child.Name)
		if err != nil {
			return nil, err
		}
		if err := shape.CheckNameIsFree(child.Name); err != nil {
			return nil, child.At.Errorf("%v", err)
		}
		shape.AddChildren(c.shape)
		plans = append(plans, c)
	}
	return plans, nil
}

func planChild(
	ctx context.Context, tx *database.Tx, s *ChildTable, parent *database.Table, root string,
) (*childPlan, error) {
	table, err := tx.Catalog().DescribeAt(ctx, s.Name, s.Of("name"))
	if err != nil {
		return nil, err
	}
	c, find := &childPlan{ChildTable: s, table: table, fields: table.Columns}, &columnFinder{table: table}
	if len(s.Columns) > 0 {
		c.fields = find.all(s.Columns, s.Of("columns"))
	}
	c.own = find.all(setting.Names(s.Join), s.Of("join"))
	for _, column := range s.OrderBy {
		c.order = append(c.order, find.one(column.Name, s.Of("order_by")))
	}
	find.table = parent
	for _, pair := range s.Join {
		c.parents = append(c.parents, find.one(pair.Value, pair.At))
	}
	if err := find.problems.Err(); err != nil {
		return nil, err
	}

	c.shape, c.read = database.ShapeOf(message.Shape{Root: root}, c.fields), slices.Clone(c.fields)
	c.children, err = planChildren(ctx, tx, s.Children, table, c.shape)
	for _, child := range c.children {
		for _, column := range child.parents {
			if !slices.Contains(c.read, column) {
				c.read = append(c.read, column)
			}
		}
	}
	return c, err
}
