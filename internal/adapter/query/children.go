package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// ChildSets are the result sets whose rows belong to those of another, each under the name that they have there.
type ChildSets = []setting.Named[ChildSet]

// A ChildSet is the keys of one of them.
type ChildSet struct {
	setting.At
	ResultSet int                       `yaml:"result_set" required:"true" min:"0" doc:"The number of the result set, from 0."`
	Join      []setting.Named[string]   `yaml:"join" required:"true" doc:"Each column of the child that must equal one of the parent, as in {order_id: id}."`
	Children  []setting.Named[ChildSet] `yaml:"children" doc:"The child's own children."`
}

// Validate implements setting.Validator.
func (c *ChildSet) Validate(problems *setting.Problems) {
	if c.Has("join") && len(c.Join) == 0 {
		problems.Add(c.Of("join"), "join needs a column of the child and one of the parent, as in {order_id: id}")
	}
}

// numbersOf lists the result sets of children, and of theirs.
func numbersOf(children ChildSets) (numbers []int) {
	for _, child := range children {
		numbers = append(append(numbers, child.Value.ResultSet), numbersOf(child.Value.Children)...)
	}
	return numbers
}

// families returns a source's Traits.Families.
func (s *SourceSettings) families() []adapter.Family {
	if len(s.Children) == 0 {
		return nil
	}
	parents := 0
	for slices.Contains(numbersOf(s.Children), parents) {
		parents++
	}
	return []adapter.Family{{ResultSet: &parents, Children: familiesOf(s.Children)}}
}

func familiesOf(children ChildSets) (families []adapter.Family) {
	for _, child := range children {
		own := child.Value
		families = append(families,
			adapter.Family{ResultSet: &own.ResultSet, Each: child.Name, Children: familiesOf(own.Children)})
	}
	return families
}

// A misfitError says that a poll's result sets do not fit together as its port's children say.
type misfitError struct{ error }

// A shapedSet is a result set whose rows have become entries.
type shapedSet struct {
	number  int
	columns []*database.Column
	shape   *message.Shape
	entries []message.Entry
}

// nest leaves out the result sets that are children, and gives their rows to those of the first that is not.
func nest(all []database.ResultSet, children ChildSets, shapeOf shaper) (sets []shapedSet, _ error) {
	childNumbers := numbersOf(children)
	for number, set := range all {
		if !slices.Contains(childNumbers, number) {
			shape := shapeOf(number, set.Columns)
			sets = append(sets, shapedSet{number, set.Columns, shape, rowsOf(set, shape, number)})
		}
	}
	if len(sets) == 0 && len(all) > 0 {
		return nil, misfitError{errors.New("children names every result set, so none is left for their parents; " +
			"result sets count from 0")}
	}
	if len(sets) == 0 {
		return nil, nil
	}
	return sets, sets[0].adopt(children, all)
}

// adopt gives the set's rows their children, which are in others of all.
func (s shapedSet) adopt(children ChildSets, all []database.ResultSet) error {
	for _, child := range children {
		number := child.Value.ResultSet
		if number >= len(all) && len(s.entries) == 0 { // a procedure may return early when it has nothing
			continue
		}
		if number >= len(all) {
			return misfitError{fmt.Errorf("%s is to be in result set %d, but the last is %d; they count from 0",
				child.Name, number, len(all)-1)}
		}
		shape := database.ShapeOf(message.Shape{Root: child.Name}, all[number].Columns)
		own := shapedSet{number, all[number].Columns, shape, rowsOf(all[number], shape, number)}
		if err := own.adopt(child.Value.Children, all); err != nil {
			return err
		}
		if err := s.join(own, child.Value.Join); err != nil {
			return misfitError{fmt.Errorf("%s: %w", child.Name, err)}
		}
	}
	return nil
}

func (s shapedSet) join(children shapedSet, pairs []setting.Named[string]) error {
	var parentNames []string
	for _, pair := range pairs {
		parentNames = append(parentNames, pair.Value)
	}
	ofChild, childErr := children.joiner(setting.Names(pairs))
	ofParent, parentErr := s.joiner(parentNames)
	if err := cmp.Or(childErr, parentErr, s.shape.CheckNameIsFree(children.shape.Root)); err != nil {
		return err
	}

	type siblings struct {
		rows  []message.Row
		fault string
	}
	byJoin, ofEach := map[string]*siblings{}, make([]*siblings, len(s.entries))
	for i, parent := range s.entries {
		joined, joins := ofParent.canonical(parent.Row)
		if ofEach[i] = cmp.Or(byJoin[joined], &siblings{}); joins {
			byJoin[joined] = ofEach[i]
		}
	}
	for _, child := range children.entries {
		joined, _ := ofChild.canonical(child.Row)
		own := byJoin[joined]
		if own == nil { // it would be lost, and its parent may lack it
			return fmt.Errorf("a row of result set %d has %s, and no row of result set %d has just that; "+
				"have the SQL return only the children of this poll's rows, each with its parent's own value",
				children.number, ofChild.describe(child.Row), s.number)
		}
		own.rows = append(own.rows, child.Row)
		if child.Fault != "" && own.fault == "" {
			own.fault = fmt.Sprintf("%s[%d]: %s", children.shape.Root, len(own.rows), child.Fault)
		}
	}

	s.shape.AddChildren(children.shape)
	for i := range s.entries {
		parent := &s.entries[i]
		parent.Row.AddChildren(ofEach[i].rows)
		parent.Fault = cmp.Or(parent.Fault, ofEach[i].fault)
	}
	return nil
}

// A joiner is the columns of one side of a join.
type joiner struct {
	columns []*database.Column
	places  []int
}

func (s shapedSet) joiner(names []string) (joiner, error) {
	j := joiner{columns: s.columns}
	for _, name := range names {
		place, err := s.shape.Find(name)
		if err != nil {
			return j, err
		}
		if place < 0 || place >= len(s.columns) {
			return j, fmt.Errorf("result set %d has no column %s%s", s.number, name,
				setting.Suggest(name, s.shape.Names()))
		}
		j.places = append(j.places, place)
	}
	return j, nil
}

// canonical is the same for equal values in columns of any type. A NULL joins nothing.
func (j joiner) canonical(row message.Row) (_ string, joins bool) {
	var text []byte
	for _, place := range j.places {
		text = j.columns[place].AppendCanonical(text, row.Values[place])
	}
	return string(text), !slices.ContainsFunc(j.places, func(i int) bool { return row.Values[i].Kind == message.Null })
}

func (j joiner) describe(row message.Row) string {
	var parts []string
	for _, place := range j.places {
		parts = append(parts, row.Shape.Fields[place].Name+" "+row.Values[place].Brief())
	}
	return strings.Join(parts, " and ")
}
