package load

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// scopeOf returns the message as a record's expressions see it.
func scopeOf(record record) *message.Message {
	scope := *record.at.source.Message
	scope.Body = record.Whole
	if record.Whole == nil {
		scope.Body = record.Row
	}
	return &scope
}

// detached returns a copy of a record that outlasts the reading of the next.
func detached(r record) record {
	r.Row.Values = slices.Clone(r.Row.Values)
	if document, ok := r.Whole.(*message.Document); ok {
		if element, isXML := document.Parsed.(*xml.Node); isXML {
			r.Whole = &message.Document{Format: message.XML, DocType: document.DocType, Parsed: xmldoc.Detach(element)}
		}
	}
	return r
}

// recordOf returns a child's item as a record, which stands where the one that it is part of does.
func recordOf(item *children.Item, child *children.Settings, at Position) (record, error) {
	at.item = item.Place("")
	r := record{Record: codec.Record{Row: message.Row{Shape: noFields}}, at: at, item: item}
	r.notation = at.source.ownNotation
	if child.Each == nil { // the fields are its parent's
		return r, nil
	}
	row, notation, err := item.Fields()
	switch {
	case err != nil && child.ReadsItemWhole():
		return r, nil
	case err != nil:
		return r, err
	case notation != &item.Record().Notation:
		r.notation = notation
	}
	r.Row = row
	return r, nil
}

var noFields = &message.Shape{}

// addItemFields notes the fields of the items that a record or an item has for some children, and for theirs.
// The fitter says what is wrong with an item.
func (d *dataset) addItemFields(list children.List, of *children.Item, at Position) bool {
	for i := range list {
		child := &list[i]
		items, _ := of.Items(child)
		fields := d.itemsOf(child)
		for n := range items {
			if !items[n].HasOnly(fields.has) {
				if record, _ := recordOf(&items[n], child, at); !fields.addFields(record) {
					return false
				}
			}
			if !d.addItemFields(child.Children, &items[n], at) {
				return false
			}
		}
	}
	return true
}

// itemsOf returns the fields that a child's items have.
func (d *dataset) itemsOf(child *children.Settings) *fieldSet {
	if d.items[child] == nil {
		d.items[child] = &fieldSet{places: map[string]int{}}
	}
	return d.items[child]
}

// fieldsFor returns the fields of the records that become a target's rows.
func (d *dataset) fieldsFor(t *target) *fieldSet {
	if t.child == nil {
		return &d.fieldSet
	}
	return d.itemsOf(t.child)
}

// A brood is the rows that the parents of one batch have in one child's table.
type brood struct {
	batch
	// These follow the rows: the place of each one's parent in its batch, and the item that it was made of.
	parents []int
	items   []*children.Item
}

// addChildren gives each child's brood the rows that belong to the next row of the batch. It notes their problems.
func (f *fitter) addChildren(b *batch, of *children.Item, at Position) (size int, _ error) {
	for i, below := range f.children {
		into := &b.broods[i]
		items, err := of.Items(below.child)
		if message.FailureOf(err) == message.Rejected {
			whole := at
			whole.item = ""
			f.found.add(Problem{Position: whole, Reason: err.Error()})
		} else if err != nil {
			return 0, err
		}
		for n := range items {
			more, err := below.addItem(into, &items[n], at)
			if err != nil {
				return 0, err
			}
			into.parents, size = append(into.parents, len(b.rows)), size+more
		}
	}
	return size, nil
}

func (f *fitter) addItem(into *brood, item *children.Item, at Position) (size int, _ error) {
	const perRow = 100 // for the item, which is kept with it
	record, err := recordOf(item, f.child, at)
	row := make([]message.Value, len(f.fills))
	if err != nil {
		f.found.add(Problem{Position: record.at, Reason: err.Error()})
	} else if err := f.fill(row, record); err != nil {
		return 0, err
	}
	if into.broods == nil {
		into.broods = make([]brood, len(f.children))
	}
	size, err = f.addChildren(&into.batch, item, at)
	into.rows, into.at, into.items = append(into.rows, row), append(into.at, record.at), append(into.items, item)
	return size + perRow + sizeOf(row), err
}

// dropChildren takes out of the broods the rows of parents that the batch does not have.
func (b *batch) dropChildren() {
	for i := range b.broods {
		rest := &b.broods[i]
		n, _ := slices.BinarySearch(rest.parents, len(b.rows))
		rest.rows, rest.at, rest.parents, rest.items = rest.rows[:n], rest.at[:n], rest.parents[:n], rest.items[:n]
		rest.dropChildren()
	}
}

// complete fills the columns that read the parent. It returns the rows that fit and whose parent was stored, and the
// place of each in the brood.
func (f *fitter) complete(
	all brood, parents *children.Table, stored []children.Stored,
) (ready batch, places []int, _ error) {
	var parent *lang.Value
	var sibling []message.Value // an earlier row of the same parent
	for n, row := range all.rows {
		if stored[all.parents[n]] == nil {
			continue
		}
		if n == 0 || all.parents[n] != all.parents[n-1] {
			parent, sibling = parents.Parent(stored[all.parents[n]]), nil
		}
		before := f.found.count
		for i, fill := range f.fills {
			if !fill.isLate {
				continue
			}
			if fill.copiesParent && sibling != nil {
				row[i] = sibling[i]
				continue
			}
			sent, notation, err := all.items[n].Column(fill.expression, parent)
			if err := f.set(row, i, all.at[n], sent, notation, err); err != nil {
				return ready, nil, err
			}
		}
		if f.found.count == before {
			ready.rows, ready.at, places = append(ready.rows, row), append(ready.at, all.at[n]), append(places, n)
			sibling = row
		}
	}
	return ready, places, nil
}
