package message

import (
	"fmt"
	"iter"
	"slices"
)

// A row's children are a field too. Its value is Unreadable, so that whatever takes only single values refuses the row,
// and does not pass over them.

// AddChildren adds a field that holds rows of another shape, and is called as their root is.
func (s *Shape) AddChildren(children *Shape) {
	s.Fields = append(s.Fields, Field{Name: children.Root, Kind: Unreadable, Children: children})
}

// CheckNameIsFree says why children cannot have that name, if they cannot.
func (s *Shape) CheckNameIsFree(name string) error {
	if s.Index(name) >= 0 {
		return fmt.Errorf("their parent has a column called %s; give the children another name", name)
	}
	return nil
}

// AddChildren gives a row the next of the fields that Shape.AddChildren has added.
func (r *Row) AddChildren(children []Row) {
	r.Values = append(slices.Clip(r.Values), Value{Kind: Unreadable})
	r.Children = append(r.Children, children)
}

// ChildrenAt returns the rows that a field holds, unless it is a single value.
func (r Row) ChildrenAt(field int) (_ []Row, holdsRows bool) {
	if r.Children == nil || r.Shape.Fields[field].Children == nil {
		return nil, false
	}
	earlier := 0
	for _, f := range r.Shape.Fields[:field] {
		if f.Children != nil {
			earlier++
		}
	}
	return r.Children[earlier], true
}

// WithDescendants yields the row, and then its children and theirs.
func (r Row) WithDescendants() iter.Seq[Row] {
	return func(yield func(Row) bool) { r.walk(yield) }
}

func (r Row) walk(yield func(Row) bool) bool {
	if !yield(r) {
		return false
	}
	for _, children := range r.Children {
		for _, child := range children {
			if !child.walk(yield) {
				return false
			}
		}
	}
	return true
}

func mapTexts(rows []Row, change func(string) string) []Row {
	rows = slices.Clone(rows)
	for n := range rows {
		row := &rows[n]
		row.Values, row.Children = slices.Clone(row.Values), slices.Clone(row.Children)
		for i, value := range row.Values {
			if value.Kind == Text {
				row.Values[i].Text = change(value.Text)
			}
		}
		for i, children := range row.Children {
			row.Children[i] = mapTexts(children, change)
		}
	}
	return rows
}

// MapRowTexts returns a copy of a Row or of Rows with each text changed. It leaves a document as it is.
func MapRowTexts(body Body, change func(string) string) Body {
	switch body := body.(type) {
	case Row:
		return mapTexts([]Row{body}, change)[0]
	case Rows:
		return Rows(mapTexts(body, change))
	}
	return body
}
