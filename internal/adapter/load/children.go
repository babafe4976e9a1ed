package load

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A child's table is a target of its own, with its own pass, tally and read-back. It has no report, and its rows are
// not written by a pass through the dataset: each batch of its parent's is followed by the children of that batch.

// storeParents writes rows that have children, and returns what those need of each.
func (p *pass) storeParents(ctx context.Context, b batch, echo database.Visitor) (stored []children.Stored, err error) {
	tx := p.run.tx
	if !p.upserts() {
		return p.family.Insert(ctx, tx, p.columns, b.rows, echo)
	}
	if err := p.upsert(ctx, b); err != nil {
		return nil, err
	}
	if stored, err = p.family.Find(ctx, tx, p.key, b.rows); err != nil {
		return nil, err
	}
	return stored, p.family.DeleteChildren(ctx, tx, stored)
}

// writeChildren takes the broods of a batch, and what has been stored of each of its rows.
func (p *pass) writeChildren(ctx context.Context, broods []brood, stored []children.Stored) error {
	for i := 0; i < len(broods) && !p.dry; i++ {
		child := p.children[i]
		if child.dry {
			continue
		}
		f := &fitter{layout: child.layout, found: &child.found}
		ready, places, err := f.complete(broods[i], p.family, stored)
		if err != nil {
			return err
		}
		if len(ready.rows) == 0 {
			continue
		}
		ready.stored = make([]children.Stored, len(ready.rows))
		if err := child.storeBatch(ctx, ready, false); err != nil {
			return err
		}
		ofBrood := make([]children.Stored, len(broods[i].rows))
		for n, place := range places {
			ofBrood[place] = ready.stored[n]
		}
		child.dry = child.dry || child.locator.refused >= mostRefused
		if err := child.writeChildren(ctx, broods[i].broods, ofBrood); err != nil {
			return err
		}
		p.dry = p.dry || p.run.restarted
	}
	return nil
}

// refuseRepeats notes each record of a batch that an upsert has written to the row of an earlier one, and leaves out
// its children. Between two batches, the read-back shows that.
func (p *pass) refuseRepeats(b batch) {
	first := map[string]Position{}
	for i, row := range b.stored {
		if row == nil {
			continue
		}
		identity := p.family.Identity(row)
		if earlier, repeated := first[identity]; repeated {
			p.found.add(p.repeated(b.at[i], b.rows[i], earlier))
			b.stored[i], p.dry = nil, true
		} else {
			first[identity] = b.at[i]
		}
	}
}

func (l *layout) repeated(at Position, row []message.Value, earlier Position) Problem {
	return Problem{Position: at, Column: l.key[0].Name, Sent: shown(row[0]),
		Reason: fmt.Sprintf("%s has the same key, and its children would be lost; put them all in one record", earlier)}
}

// finishChildren comes after the last batch. What is below a table that was not written whole is not read back.
func (p *pass) finishChildren(ctx context.Context) error {
	for _, child := range p.children {
		child.dry = child.dry || p.dry || (p.load.Mode == Upsert && p.locator.refused > 0)
		if err := child.locator.retryOrphans(ctx); err != nil {
			return err
		}
		if err := child.finishChildren(ctx); err != nil {
			return err
		}
	}
	return nil
}

// gatherChildren makes their counts and problems the target's own.
func (p *pass) gatherChildren() {
	for _, child := range p.children {
		child.gatherChildren()
		p.Checked += child.Checked
		p.failed = p.failed || child.failed
		p.found.merge(&child.found)
	}
}

// readByParent reads the rows of an upsert's child that belong to the rows which the dataset's keys find.
func (r *readBack) readByParent(ctx context.Context) error {
	line := []*layout{r.layout}
	for line[0].parent != nil {
		line = slices.Insert(line, 0, line[0].parent)
	}
	top := &readBack{layout: line[0], tx: r.tx, data: r.data}
	for b, err := range top.reread(ctx) {
		var parents []children.Stored
		if err == nil {
			parents, err = top.family.Find(ctx, r.tx(), top.key, b.rows)
		}
		for i := 1; i < len(line)-1 && err == nil; i++ {
			parents, err = line[i].family.Owned(ctx, r.tx(), parents)
		}
		if err == nil {
			err = r.family.ScanOwned(ctx, r.tx(), parents, r.columns, func(row []message.Value) {
				r.tally.count(row, isStored, Position{})
			})
		}
		if err != nil {
			return err
		}
		r.data.showProgress("reading back", r.name(), r.tally.stored)
	}
	return nil
}
