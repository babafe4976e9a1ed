package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// mostChildBytes is the size of a poll's children at which it is made again with fewer parents.
const mostChildBytes = 4 * pollBytes

// A tooManyChildrenError says about how many parents a poll has room for.
type tooManyChildrenError struct{ fitting int }

func (e tooManyChildrenError) Error() string {
	return fmt.Sprintf("a poll has room for the children of only %d rows", e.fitting)
}

// A childReader gives the rows of one poll their children.
type childReader struct {
	tx   *database.Tx
	keys []message.Key
	// mayShrink is false of a poll that is one message, or one row.
	mayShrink bool
	bytes     int
}

// addChildren returns about how many bytes they take.
func addChildren(ctx context.Context, tx *database.Tx, p *plan, batch *message.Batch) (bytes int, _ error) {
	if len(p.Children) == 0 {
		return 0, nil
	}
	entries := batch.Entries
	children, err := planChildren(ctx, tx, p.Children, p.data, entries[0].Row.Shape)
	if err != nil {
		return 0, err
	}
	r := childReader{tx: tx, keys: make([]message.Key, len(entries)), mayShrink: !batch.Whole && len(entries) > 1}
	for i, entry := range entries {
		r.keys[i] = entry.Key
	}
	r.keys = slices.CompactFunc(r.keys, slices.Equal) // a key may wrongly be shared
	for _, child := range children {
		found, err := r.read(ctx, childQuery{root: p, child: child})
		for i := 0; i < len(entries) && err == nil; i++ {
			err = found.giveTo(&entries[i].Row, entries[i].Key, &entries[i].Fault)
		}
		if err != nil {
			return 0, err
		}
	}
	return r.bytes, nil
}

// siblings are the children of one parent.
type siblings struct {
	rows  []message.Row
	fault string
}

// foundChildren are a table's children, by the Identity of their parents' labels.
type foundChildren struct {
	table   string
	byLabel map[string]*siblings
}

func (f foundChildren) giveTo(parent *message.Row, label message.Key, fault *string) error {
	if hasNull(label) {
		parent.AddChildren(nil)
		return nil
	}
	own := f.byLabel[label.Identity()]
	if own == nil {
		return message.Contended.Errorf("a row was changed while its children in %s were being read", f.table)
	}
	parent.AddChildren(own.rows)
	*fault = cmp.Or(*fault, own.fault)
	return nil
}

func hasNull(values []message.Value) bool {
	return slices.ContainsFunc(values, func(v message.Value) bool { return v.Kind == message.Null })
}

func (r *childReader) read(ctx context.Context, q childQuery) (foundChildren, error) {
	child := q.child
	found, err := r.scan(ctx, q)
	if err != nil {
		return found, err
	}
	below := make([]foundChildren, len(child.children))
	joined := make([][]int, len(child.children))
	for i, grandchild := range child.children {
		if below[i], err = r.read(ctx, q.below(grandchild)); err != nil {
			return found, err
		}
		joined[i] = placesIn(child.read, grandchild.parents)
	}

	for _, own := range found.byLabel {
		if len(child.order) == 0 {
			slices.SortFunc(own.rows, func(a, b message.Row) int {
				return slices.CompareFunc(a.Values, b.Values, message.Compare)
			})
		}
		for n := range own.rows {
			row := &own.rows[n]
			values := row.Values
			row.Values = values[:len(child.fields)]
			fault := database.Fault(row.Values, child.fields)
			for i, grandchild := range child.children {
				label := database.KeyOf(pick(values, joined[i]), grandchild.parents)
				if err := below[i].giveTo(row, label, &fault); err != nil {
					return found, err
				}
			}
			if fault != "" && own.fault == "" {
				own.fault = fmt.Sprintf("%s[%d]: %s", child.shape.Root, n+1, fault)
			}
		}
	}
	return found, nil
}

// scan gives each child all the columns that were read, and none of its own children yet.
func (r *childReader) scan(ctx context.Context, q childQuery) (foundChildren, error) {
	const perValue = 24
	child, labelled := q.child, q.label()
	found := foundChildren{child.table.Name, make(map[string]*siblings, len(r.keys))}
	for polledRows, params := range r.tx.KeyConditions(q.rootKey(), r.keys, "1 = 1") {
		byParent := map[string]*siblings{} // nil for a parent that is like an earlier one
		err := r.tx.Scan(ctx, q.sql(polledRows), params, func(values []message.Value) {
			for _, value := range values {
				r.bytes += len(value.Text) + perValue
			}
			if r.isOverfull() {
				return
			}
			parent, isChild := values[0].Text, values[1].Text == "1"
			label, values := values[beforeLabel:][:len(labelled)], values[beforeLabel+len(labelled):]
			own, seen := byParent[parent]
			if !seen {
				own = found.start(database.KeyOf(label, labelled))
				byParent[parent] = own
			}
			if own != nil && isChild {
				values = slices.Clone(values)
				database.Retype(values, child.read)
				own.rows = append(own.rows, message.Row{Shape: child.shape, Values: values})
			}
		})
		if err != nil {
			return found, fmt.Errorf("reading the children in %s: %w", child.Name, err)
		}
	}
	if r.isOverfull() {
		return found, tooManyChildrenError{max(1, len(r.keys)*pollBytes/r.bytes)}
	}
	return found, nil
}

func (r *childReader) isOverfull() bool { return r.mayShrink && r.bytes > mostChildBytes }

// start returns where a parent's children go, or nil if they are not needed.
func (f foundChildren) start(label message.Key) *siblings {
	identity := label.Identity()
	if hasNull(label) || f.byLabel[identity] != nil {
		return nil
	}
	f.byLabel[identity] = &siblings{}
	return f.byLabel[identity]
}
