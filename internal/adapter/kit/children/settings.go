// Package children has what the ports share that write a row together with its children: the settings, the items that
// become the children's rows, the parent's row as it was stored, and the deleting of the children that an upsert
// replaces.
//
// A child's row is made in two steps. The columns that do not read parent are filled before anything is written, so
// most faults cost the database nothing. The others are filled once all the parents of a batch are stored.
package children

import (
	"slices"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are one entry under children.
type Settings struct {
	setting.At
	Name      string                      `yaml:"name" required:"true" doc:"The child's table, on the parent's connection."`
	Each      *Each                       `yaml:"each" doc:"An expression for none, one or many items, each of which becomes a row. Without it, each parent has one row."`
	Join      []setting.Named[string]     `yaml:"join" doc:"The columns that refer to the parent, each with the parent's column, as in {order_id: id}."`
	Columns   []setting.Named[Expression] `yaml:"columns" doc:"An expression for each column to fill. It may also read item, its position from 1, and parent, which is the parent's row as it was stored."`
	Ignore    []string                    `yaml:"ignore" doc:"Fields of an item that are not written, where fields match columns by name."`
	Round     []string                    `yaml:"round" doc:"Columns whose values may be rounded or cut to fit."`
	ReplaceBy []string                    `yaml:"replace_by" doc:"With upsert, the columns by which a parent's old rows are found and deleted. By default they are those that hold the parent's key."`
	Children  List                        `yaml:"children" doc:"Tables whose rows belong to a row of this one."`

	fills []Fill
	// itemFields are what the fills read directly from the item.
	itemFields lang.Fields
}

// Fills returns what join and columns say, in that order.
func (s *Settings) Fills() []Fill { return s.fills }

// ItemFields returns the fields that its columns read directly from the item.
func (s *Settings) ItemFields() lang.Fields { return s.itemFields }

// Validate implements setting.Validator.
func (s *Settings) Validate(problems *setting.Problems) {
	for _, joined := range s.Join {
		s.fills = append(s.fills, Fill{joined.Name, joined.At, readerOfParent(joined.Value)})
	}
	for i, column := range s.Columns {
		s.fills = append(s.fills, Fill{column.Name, column.At, s.Columns[i].Value.Compiled()})
	}
	for _, fill := range s.fills {
		fields, _ := fill.Uses().MembersOf(itemName)
		s.itemFields = s.itemFields.With(fields...)
	}
	switch {
	case s.Each == nil && len(s.Columns) == 0:
		problems.Add(s.Start, "the child %s needs each, for the items that become its rows, or columns", s.Name)
	case len(s.fills) == 0:
		problems.Add(s.Start,
			"nothing ties the rows of %s to their parent; add join, as in join: {order_id: id}", s.Name)
	}
	for _, name := range s.ReplaceBy {
		if fill := s.fillOf(name); fill == nil || (!fill.CopiesParent() && !fill.Uses().IsConstant) {
			problems.Add(s.Of("replace_by"),
				"%s must be under join, or under columns as parent.COLUMN or a constant", name)
		}
	}
}

func (s *Settings) fillOf(column string) *Fill {
	if i := slices.IndexFunc(s.fills, func(f Fill) bool { return message.SameName(f.Name, column) }); i >= 0 {
		return &s.fills[i]
	}
	return nil
}

// ReadsItem reports whether its columns or its children read the item or its position.
func (s *Settings) ReadsItem() bool {
	return len(s.Children) > 0 || slices.ContainsFunc(s.fills, Fill.ReadsItem)
}

// ReadsItemWhole reports whether a column does more with the item than read its fields.
func (s *Settings) ReadsItemWhole() bool {
	return slices.ContainsFunc(s.fills, func(f Fill) bool {
		_, isReadWhole := f.Uses().MembersOf(itemName)
		return isReadWhole
	})
}

// validateReplacing keeps an upsert from guessing which rows to delete.
func (s *Settings) validateReplacing(problems *setting.Problems) {
	if !slices.ContainsFunc(s.fills, Fill.CopiesParent) {
		problems.Add(s.Start, "an upsert replaces the parent's rows in %s, and no column says which those are; "+
			"add join, as in join: {order_id: id}", s.Name)
	}
	i := slices.IndexFunc(s.fills, func(f Fill) bool { return f.Uses().IsConstant })
	if i >= 0 && len(s.ReplaceBy) == 0 {
		problems.Add(s.fills[i].At, "an upsert replaces the parent's rows in %s, and rows with another %s may not be "+
			"its own; list under replace_by the columns that refer to the parent, and %[2]s too if it tells whose a "+
			"row is", s.Name, s.fills[i].Name)
	}
}
