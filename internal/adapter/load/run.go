package load

import (
	"context"
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/failpoint"
)

// A part is the targets that share a database, and so a transaction.
type part struct {
	db      *database.DB
	targets []*target
}

// A run is one try at writing a part and reading it back.
type run struct {
	part
	tx *database.Tx
	// tops are the passes of the part's targets. Passes has each of those, followed by those of its children.
	tops, passes []*pass
	// immediate checks deferred constraints after each write, so that their rows can be located.
	immediate bool
	// restarted says that an error has undone the rows before it.
	restarted bool
}

// load returns the transaction, verified and ready to commit, or else nil and results that have problems.
// Its own errors are those that pass.
func (p part) load(ctx context.Context, data *dataset) (*database.Tx, []*result, error) {
	strategies, immediate := map[*target]*strategy{}, false
	for _, t := range withDescendants(p.targets...) {
		strategies[t] = &strategy{level: t.lastLevel}
	}
	for {
		r := &run{part: p, immediate: immediate}
		r.tops = r.addPasses(p.targets, strategies, data)
		err := r.do(ctx, data)
		results := make([]*result, len(r.tops))
		for i, top := range r.tops {
			top.gatherChildren()
			results[i] = top.result
		}
		if err == nil && !r.hasProblems() {
			return r.tx, results, nil
		}
		if r.tx != nil {
			r.tx.Rollback()
		}
		immediate = r.immediate
		if !errors.Is(err, errAgain) {
			return nil, results, err
		}
	}
}

// addPasses returns those of the targets themselves.
func (r *run) addPasses(targets []*target, strategies map[*target]*strategy, data *dataset) (added []*pass) {
	for _, t := range targets {
		p := &pass{strategy: strategies[t], result: &result{Target: t.name()}, run: r, data: data}
		r.passes, added = append(r.passes, p), append(added, p)
		p.children = r.addPasses(t.children, strategies, data)
	}
	return added
}

func (r *run) hasProblems() bool {
	return slices.ContainsFunc(r.passes, func(p *pass) bool { return p.found.count > 0 })
}

func (r *run) begin(ctx context.Context) (err error) {
	r.tx, err = r.db.Begin(ctx, database.Mode{Loading: true, Replacing: r.targets[0].load.Mode == Replace})
	return err
}

func (r *run) transaction() *database.Tx { return r.tx }

func (r *run) restart(ctx context.Context) error {
	r.tx.Rollback()
	r.restarted = true
	if err := r.begin(ctx); err != nil {
		return err
	}
	return r.clear(ctx)
}

// errEnded ends a run whose last problem has cost it its transaction.
var errEnded = errors.New("the run cannot go on")

func (r *run) do(ctx context.Context, data *dataset) error {
	steps := []func(context.Context) error{
		r.begin, r.plan, r.clear, r.each((*pass).lookBefore), r.write, r.checkDeferred, r.each((*pass).verify),
	}
	if data.isEmpty() {
		steps = []func(context.Context) error{r.begin, r.plan, r.clear, r.checkDeferred, r.each((*pass).verifyEmpty)}
	}
	for _, step := range steps {
		if err := step(ctx); errors.Is(err, errEnded) {
			return nil
		} else if err != nil {
			return err
		}
	}
	failpoint.Reached("load.verified")
	for _, p := range r.passes {
		if !r.hasProblems() {
			p.lastLevel = p.level
		}
	}
	return nil
}

// each takes a step for each target that is being written.
func (r *run) each(step func(*pass, context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, p := range r.passes {
			if p.dry || r.restarted {
				continue
			}
			if err := p.note(step(p, ctx)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (r *run) plan(ctx context.Context) error {
	var layouts []*layout
	for i, t := range r.targets {
		top, err := t.describe(ctx, r.tx)
		if err != nil {
			return r.tops[i].note(err)
		}
		layouts = append(layouts, top.withDescendants()...)
	}
	for i, p := range r.passes {
		p.layout = layouts[i]
		if !p.data.isEmpty() {
			p.match(p.data, &p.found)
		}
	}
	for _, p := range r.passes {
		ways := p.finders(p.data.size, p.isExposed(layouts), p.locating || r.immediate)
		if !p.isExposed(layouts) && p.lastLevel > 0 {
			p.level, p.lastLevel = 0, 0 // the triggers that called for it are gone
		}
		p.level = min(p.level, len(ways)-1)
		p.isFinal = p.level == len(ways)-1
		p.dry = r.hasProblems()
		p.locating = p.locating || r.immediate
		p.tally = newTally(p.layout, p.data.size, p.unbalanced)
		p.locator = &locator{pass: p}
		p.readBack = &readBack{layout: p.layout, tx: r.transaction, data: p.data, finder: ways[p.level], tally: p.tally}
	}
	return nil
}

// clear goes backwards, since a table that others refer to is listed before them.
func (r *run) clear(ctx context.Context) error {
	for _, p := range slices.Backward(r.passes) {
		if p.load.Mode != Replace || p.dry {
			continue
		}
		for found := p.traits.Thin != ""; found; {
			deleted, err := r.tx.Exec(ctx, p.traits.Thin)
			if err != nil {
				return p.note(err)
			}
			found = deleted > 0
		}
		for _, statement := range p.traits.Clear {
			if _, err := r.tx.Exec(ctx, statement); err != nil {
				return p.note(err)
			}
		}
	}
	return nil
}

func (r *run) write(ctx context.Context) error {
	for _, p := range r.tops {
		p.dry = r.hasProblems() // or rows that are missing from one table would be blamed on the next
		if err := p.note(p.write(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkDeferred(ctx context.Context) error {
	err := r.tx.Writer().CheckDeferred(ctx)
	switch {
	case !database.IsRefusal(err):
		return err
	case r.hasProblems():
		return errEnded
	case !r.immediate:
		r.immediate = true
		return errAgain
	}
	return r.passes[0].note(err)
}
