package children

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

// An Item is what one row is made of: a record of a message or, for a child, one of the things that its each gives.
// The items of one record are for one goroutine at a time.
type Item struct {
	record *record
	// These are not set in the record's own item. A child without each has its parent's value, which may be nil too.
	value    *lang.Value
	within   *Item
	child    *Settings
	position int
}

// A record is what the items of one share.
type record struct {
	lang.Bindings
	memo lang.Memo
	// bound is the item that the variables are set for.
	bound *Item
}

// OfRecord returns the item of a row of a port's own table. The message's body is the record.
func OfRecord(m *message.Message) *Item {
	r := &record{Bindings: lang.Bindings{Arrival: m, NameRule: lang.NameRule{RefusesSlips: true}}}
	r.Memo, r.Variables = &r.memo, map[string]lang.Value{}
	return &Item{record: r, position: 1}
}

// Record returns the message whose body is the record that the item is part of.
func (i *Item) Record() *message.Message { return i.record.Arrival }

// whole returns the item's value, and reads the record if that is it.
func (i *Item) whole() (lang.Value, error) {
	if i.value == nil {
		body, err := lang.OfBody(i.Record())
		if err != nil {
			return body, err
		}
		i.value = &body
	}
	return *i.value, nil
}

func (i *Item) bind(e *lang.Expression) error {
	r := i.record
	if r.bound == i || !slices.ContainsFunc(e.Uses().Names, func(name string) bool { return name != parentName }) {
		return nil
	}
	value, err := i.whole()
	r.Variables[itemName], r.Variables[positionName] = value, lang.Of(message.OfInt(int64(i.position)))
	r.bound = i
	return err
}

// Column evaluates an expression of the item's row. Only one that IsLate needs the parent.
func (i *Item) Column(e *lang.Expression, parent *lang.Value) (message.Value, *message.Notation, error) {
	if err := i.bind(e); err != nil {
		return message.Value{}, nil, err
	}
	if parent != nil {
		i.record.Variables[parentName] = *parent
	}
	return e.ColumnWith(i.record.Bindings)
}

// Items returns those of one of its row's children. Its error says where.
func (i *Item) Items(child *Settings) ([]Item, error) {
	if child.Each == nil {
		return []Item{{record: i.record, value: i.value, within: i, child: child, position: i.position}}, nil
	}
	values, err := i.evaluate(child.Each)
	if err != nil {
		return nil, i.Blame("", fmt.Errorf("each of %s: %w", child.Name, err))
	}
	items, needed := make([]Item, 0, len(values)), child.itemFields.Needed()
	for n := range values {
		item := Item{record: i.record, value: &values[n], within: i, child: child, position: n + 1}
		if values[n].IsNil() {
			continue
		}
		if needed != nil && !slices.ContainsFunc(needed, item.has) {
			return nil, item.Blame("", item.lacks(needed))
		}
		items = append(items, item)
	}
	return items, nil
}

// evaluate takes anything but a list for a list of one, since JSON that was made of XML has one item so.
func (i *Item) evaluate(each *Each) ([]lang.Value, error) {
	if err := i.bind(each.Compiled()); err != nil {
		return nil, err
	}
	list, err := each.Evaluate(i.record.Bindings)
	switch {
	case err != nil:
		return nil, err
	case list.Form == lang.ListForm:
		return list.Items, nil
	case list.Form == lang.ScalarForm && list.IsNil():
		return nil, i.checkPlural(each)
	}
	return []lang.Value{list}, nil
}

// checkPlural refuses to find no items under Line where there is Lines, or the other way round.
func (i *Item) checkPlural(each *Each) error {
	path := each.Uses().Path
	if len(path) < 2 {
		return nil
	}
	holder := i
	for path[0] != itemName && holder.within != nil {
		holder = holder.within
	}
	if _, err := holder.whole(); err != nil || holder.has(path[1]) {
		return err
	}
	for _, name := range holder.value.Expanded().Names {
		isPlural := strings.EqualFold(name, path[1]+"s") || strings.EqualFold(name+"s", path[1])
		if isPlural && holder.hasPartsAt(name) {
			return message.Rejected.Errorf("%s gives nothing, and the record has %s; "+
				"correct the path or, if that is something else, write %[1]s ?? []", each, name)
		}
	}
	return nil
}

func (i *Item) hasPartsAt(name string) bool {
	object := i.value.Expanded()
	return object.Items[slices.Index(object.Names, name)].HasParts()
}

func (i *Item) has(field string) bool {
	switch v := i.value; {
	case v.Form == lang.ElementForm:
		return field == xmldoc.TextMember || len(i.record.memo.Member(v.Element, field)) > 0
	case v.Naming.IsOfColumns() || v.Form == lang.ListForm: // reading it says what is wrong
		return true
	}
	return slices.Contains(i.value.Names, field)
}

// lacks is the error of an item that would give a row of NULLs, as the element around the items does.
func (i *Item) lacks(fields []string) error {
	has := "it is " + i.value.Describe()
	if names := i.value.Expanded().Names; len(names) > 0 {
		has = "it has " + strings.Join(names[:min(len(names), 10)], ", ")
	}
	return message.Rejected.Errorf("the item has none of the fields %s; %s. See that each gives the items themselves, "+
		"and that columns spells their names exactly", strings.Join(fields, ", "), has)
}

// Fields returns the item as a row whose fields can be matched with columns, and how its text is read.
func (i *Item) Fields() (row message.Row, _ *message.Notation, _ error) {
	value, err := i.whole()
	switch {
	case err != nil:
		return row, nil, err
	case value.Form == lang.ElementForm:
		row, err = xmldoc.RowOf(value.Element), xmldoc.CheckTextIsWhole(value.Element)
		if at := row.Shape.Index(xmldoc.TextMember); at >= 0 {
			row.Shape.Fields[at].Name = value.Element.Name().Local
		}
	case value.Form == lang.ObjectForm:
		row = rowOf(value)
	default:
		return row, nil, message.Rejected.Errorf("it is %s, which has no fields to match with columns; "+
			"say under columns where item goes", value.Describe())
	}
	if notation := lang.SharedNotation(value); notation != nil {
		return row, notation, err
	}
	return row, new(i.Record().Notation.WithMark(message.OwnPoint)), err
}

// HasOnly reports cheaply whether the item is sure to have no fields but those that are known.
func (i *Item) HasOnly(isKnown func(field string) bool) bool {
	if i.value == nil || i.value.Form != lang.ElementForm {
		return false
	}
	element := i.value.Element
	for attribute := range element.Attributes() {
		if !isKnown(attribute.Name().Local) {
			return false
		}
	}
	for child := range element.Elements() {
		if !isKnown(child.Name().Local) {
			return false
		}
	}
	return xmldoc.OwnText(element) == ""
}

// rowOf makes a member that has parts Unreadable, as xmldoc.RowOf does.
func rowOf(object lang.Value) message.Row {
	shape := &message.Shape{Open: true, Fields: make([]message.Field, len(object.Items))}
	row := message.Row{Shape: shape, Values: make([]message.Value, len(object.Items))}
	for n, member := range object.Items {
		shape.Fields[n].Name, row.Values[n] = object.Names[n], member.Simplified().Scalar
		if member.HasParts() {
			row.Values[n] = message.Value{Kind: message.Unreadable}
		}
	}
	return row
}

// Place says where in its record the item stands, as in Line[3].Serial[1]. With a column, it ends in that.
func (i *Item) Place(column string) string {
	var parts []string
	for ; i != nil && i.within != nil; i = i.within {
		parts = append(parts, i.label())
	}
	slices.Reverse(parts)
	if column != "" && parts != nil {
		parts = append(parts, column)
	}
	return strings.Join(parts, ".")
}

// label does not look at the item's value, which a load has let go of by the time that a row is refused.
func (i *Item) label() string {
	if i.child.Each == nil {
		return i.child.Name
	}
	name := i.child.Name
	if path := i.child.Each.Uses().Path; len(path) > 1 {
		name = path[len(path)-1]
	}
	return name + "[" + strconv.Itoa(i.position) + "]"
}

// Blame puts the Place before an error. A record's own item has none, and nor has nil.
func (i *Item) Blame(column string, err error) error {
	if place := i.Place(column); place != "" {
		return fmt.Errorf("%s: %w", place, err)
	}
	return err
}
