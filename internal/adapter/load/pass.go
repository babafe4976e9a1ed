package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/message"
)

// A pass is one target's share in one run of its transaction.
type pass struct {
	*layout
	*strategy
	*result
	run      *run
	data     *dataset
	children []*pass

	isFinal  bool // no other finder is left
	tally    *tally
	readBack *readBack
	locator  *locator

	// dry says that no more rows are written, so that there is nothing to read back.
	dry bool
}

// A strategy is what earlier runs have learnt about a target. The first run takes the quickest way, and a later one
// pays for whatever it takes to say exactly what is wrong.
type strategy struct {
	// level picks among the finders.
	level int
	// locating writes under savepoints, in order to find the rows that the database refuses.
	locating bool
	// unbalanced is the tally of a run that found other rows than it sent.
	unbalanced *tally
}

// errAgain asks for another run, with the strategies as they now are.
var errAgain = errors.New("the load has to be run again")

// write reads the whole dataset, even after it has stopped writing, so that every problem is counted.
func (p *pass) write(ctx context.Context) error {
	f := newFitter(p.layout, p.data, &findings{})
	batches := f.batches(ctx)
	respells := slices.ContainsFunc(p.columns, func(c *database.Column) bool { return c.Spelling != nil })
	counted := !p.dry && !p.locating && p.readBack.finder.method != byEcho && !respells
	if counted {
		batches = p.counting(batches)
	}
	next, stop := iter.Pull2(p.ahead(batches))
	defer stop()
	in := &feed{pass: p, pull: next}
	// Only where nothing else is asked of the database between two batches can one statement take several.
	streams := counted && p.load.Mode != Upsert && !p.run.immediate && !p.asks() && len(p.children) == 0
	for b, more := in.next(); more; b, more = in.next() {
		var err error
		switch {
		case len(b.rows) == 0:
			p.run.tx.Ping(ctx)
		case p.dry:
		case streams:
			err = p.againIfRefused(in.stream(ctx, b))
			failpoint.Reached("load.written")
		default:
			err = p.writeBatch(ctx, b, counted)
			failpoint.Reached("load.written")
		}
		if err != nil {
			return err
		}
	}
	if in.failure != nil {
		return in.failure
	}
	p.found.merge(f.found)
	if err := p.locator.retryOrphans(ctx); err != nil {
		return err
	}
	return p.finishChildren(ctx)
}

func (p *pass) counting(batches iter.Seq2[batch, error]) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) {
		for b, err := range batches {
			p.countSent(b)
			if !yield(b, err) {
				return
			}
		}
	}
}

func (p *pass) countSent(b batch) {
	isNew := p.readBack.onlyOnce()
	for i, row := range b.rows {
		if isNew(row) {
			p.tally.count(row, wasSent, b.at[i])
		}
	}
}

func (p *pass) writeBatch(ctx context.Context, b batch, counted bool) error {
	if len(p.children) == 0 {
		return p.storeBatch(ctx, b, counted)
	}
	b.stored = make([]children.Stored, len(b.rows))
	if err := p.storeBatch(ctx, b, counted); err != nil {
		return err
	}
	if p.upserts() {
		p.refuseRepeats(b)
	}
	return p.writeChildren(ctx, b.broods, b.stored)
}

// storeBatch writes the batch's own rows.
func (p *pass) storeBatch(ctx context.Context, b batch, counted bool) error {
	if p.locating {
		before := p.locator.refused
		err := p.locator.locate(ctx, b)
		if p.locator.refused > before {
			p.dry = p.failed || p.run.restarted
		}
		return err
	}
	err := p.store(ctx, b, func(row []message.Value) { p.tally.count(row, isStored, Position{}) })
	if err == nil && !counted {
		p.countSent(b)
	}
	return p.againIfRefused(err)
}

// againIfRefused takes the error of a write, and asks for a run that locates the rows at fault.
func (p *pass) againIfRefused(err error) error {
	if !database.IsRefusal(err) {
		return err
	}
	p.locating = true
	return errAgain
}

func (p *pass) store(ctx context.Context, b batch, echo database.Visitor) (err error) {
	tx := p.run.tx
	method, asWritten := p.readBack.finder.method, echo
	if method != byEcho {
		asWritten = nil
	}
	var stored []children.Stored
	switch {
	case len(p.children) > 0:
		stored, err = p.storeParents(ctx, b, asWritten)
	case p.upserts():
		err = p.upsert(ctx, b)
	default:
		err = tx.Writer().Append(ctx, p.table, p.columns, b.rows, asWritten)
	}
	if err == nil && p.run.immediate {
		err = tx.Writer().CheckDeferred(ctx)
	}
	if err == nil && method == byKeyAtOnce {
		err = p.readBack.lookUp(ctx, b, p.columns, echo)
	}
	if err == nil {
		err = tx.Writer().Respell(ctx, p.columns, p.readings, b.rows)
	}
	if err == nil {
		copy(b.stored, stored)
	}
	return err
}

func (p *pass) upsert(ctx context.Context, b batch) error {
	if err := p.readBack.countNewKeys(ctx, b); err != nil {
		return err
	}
	return p.run.tx.Writer().Upsert(ctx, p.table, p.columns, len(p.key), b.rows)
}

// verify returns errAgain if another run can tell more.
func (p *pass) verify(ctx context.Context) error {
	if p.dry || (p.locator.refused > 0 && p.readBack.finder.method == byKey) {
		return nil
	}
	if err := p.readBack.read(ctx); err != nil {
		return err
	}
	made, err := p.readBack.changesMade(ctx)
	if err != nil {
		return err
	}
	sawAll := p.readBack.sawAll(made, p.isFinal)
	p.Checked = p.tally.sent * int64(len(p.columns))
	switch {
	case !sawAll && !p.isFinal && p.found.count == 0:
		p.level, p.unbalanced = p.level+1, nil
		return errAgain
	case !p.tally.balances() && p.unbalanced == nil:
		p.unbalanced = p.tally
		return errAgain
	case !p.tally.balances():
		return p.nameDifferences(ctx)
	case !sawAll && p.found.count == 0:
		p.found.add(Problem{
			Reason: fmt.Sprintf("the table's rows changed by %+d, though the dataset has %d new keys; "+
				"look at the table's triggers", made.inserted, p.readBack.newKeys),
		})
	}
	return nil
}

func (p *pass) nameDifferences(ctx context.Context) error {
	before := p.found.count
	missing, extra := p.tally.kept.odd()
	overwriters, err := p.readBack.findOverwriters(ctx, missing)
	p.tally.kept.name(missing, extra, overwriters, &p.found)
	if p.found.count == before {
		p.found.add(Problem{
			Reason: fmt.Sprintf("the %d rows that were read back differ from the %d that were sent; "+
				"look at the table's triggers", p.tally.found(), p.tally.sent),
		})
	}
	return err
}

func (p *pass) verifyEmpty(ctx context.Context) error {
	if p.load.Mode != Replace {
		return nil
	}
	rows, err := p.run.tx.Query(ctx, p.run.db.Dialect.Limit("SELECT 1 FROM "+p.table.Quoted, 1))
	if len(rows) > 0 {
		p.found.add(Problem{Reason: "the table still has rows after they were all deleted; look at its triggers"})
	}
	return err
}

// note makes the database's refusal a problem of the target.
func (p *pass) note(err error) error {
	if !database.IsRefusal(err) || errors.Is(err, errAgain) || errors.Is(err, errEnded) {
		return err
	}
	p.found.add(Problem{Reason: err.Error()})
	p.failed = message.FailureOf(err) == message.Failed
	return errEnded
}

func (p *pass) lookBefore(ctx context.Context) error { return p.readBack.lookBefore(ctx) }
