package children

import (
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A List is the children of one table, in the order in which they are written.
type List []Settings

// All yields each child, and after it its own.
func (l List) All() iter.Seq[*Settings] {
	return func(yield func(*Settings) bool) { l.each(yield) }
}

func (l List) each(yield func(*Settings) bool) bool {
	for i := range l {
		if !yield(&l[i]) || !l[i].Children.each(yield) {
			return false
		}
	}
	return true
}

// Names returns the tables at any depth, each once.
func (l List) Names() (names []string) {
	for child := range l.All() {
		if !slices.Contains(names, child.Name) {
			names = append(names, child.Name)
		}
	}
	return names
}

// Advice returns a sentence on the rights that their tables need, with a space before it.
func (l List) Advice(deletes bool) string {
	switch tables := strings.Join(l.Names(), ", "); {
	case len(l) == 0:
		return ""
	case deletes:
		return " It needs those to select from, insert into and delete from " + tables + "."
	default:
		return " It needs the same for " + tables + "."
	}
}

// Under returns them below their parent's table, for Traits.Families.
func (l List) Under(table string) []adapter.Family {
	if len(l) == 0 {
		return nil
	}
	return []adapter.Family{{Table: table, Children: l.outline()}}
}

func (l List) outline() (outline []adapter.Family) {
	for _, child := range l {
		family := adapter.Family{Table: child.Name, Children: child.Children.outline()}
		if child.Each != nil {
			family.Each = child.Each.String()
		}
		outline = append(outline, family)
	}
	return outline
}

// CheckMode adds what is wrong with the children of a port that upserts, or of one that does not.
func (l List) CheckMode(upserts bool, problems *setting.Problems) {
	for child := range l.All() {
		if upserts {
			child.validateReplacing(problems)
		} else if child.Has("replace_by") {
			problems.Add(child.Of("replace_by"), "replace_by applies only with mode: upsert; remove it")
		}
	}
}

// BodyFields returns what they read directly from the body, at any depth.
func (l List) BodyFields() (fields lang.Fields) {
	for child := range l.All() {
		if child.Each != nil {
			fields = fields.With(child.Each.Fields()...)
		}
		for _, fill := range child.fills {
			fields = fields.With(fill.Fields()...)
		}
	}
	return fields
}

// ParentFields returns what they read directly from their parent's row, and whether they also read it whole.
func (l List) ParentFields() (fields lang.Fields, isReadWhole bool) {
	var uses lang.Uses
	for _, child := range l {
		for _, fill := range child.fills {
			uses = uses.With(fill.Uses())
		}
	}
	return uses.MembersOf(parentName)
}

// ReadRecordLate reports whether an expression needs both the parent's row and the record, at any depth.
func (l List) ReadRecordLate() bool {
	for child := range l.All() {
		if slices.ContainsFunc(child.fills, func(f Fill) bool { return f.IsLate() && !f.CopiesParent() }) {
			return true
		}
	}
	return false
}

// Taken are the fields of a parent's record or item that its children read, which therefore need no column.
type Taken struct {
	// Lists hold the items, and go to no column. Others do, if there is one.
	Lists, Others []string
}

// TakenFromRecord is for the children of a port's own table.
func (l List) TakenFromRecord() Taken {
	taken := l.TakenFromItem()
	taken.Others = append(taken.Others, l.BodyFields().Names()...)
	for child := range l.All() {
		taken.Lists = append(taken.Lists, child.Each.listIn("body")...)
	}
	return taken
}

// TakenFromItem is for the children of a child.
func (l List) TakenFromItem() (taken Taken) {
	for _, child := range l {
		fields, below := child.itemFields, Taken{}
		if child.Each == nil { // it has its parent's item
			below = child.Children.TakenFromItem()
		} else {
			fields, _ = child.Each.Uses().MembersOf(itemName)
		}
		taken.Lists = slices.Concat(taken.Lists, child.Each.listIn(itemName), below.Lists)
		taken.Others = slices.Concat(taken.Others, fields.Names(), below.Others)
	}
	return taken
}

// IsList reports whether the field holds items.
func (t Taken) IsList(field string) bool { return message.HasName(t.Lists, field) }

// Has reports whether the children read the field at all.
func (t Taken) Has(field string) bool { return t.IsList(field) || message.HasName(t.Others, field) }
