package load

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// mostRefused ends the search for refused rows, which costs a few statements for each.
const mostRefused = 1000

// A locator finds the rows that the database refuses, by writing under savepoints.
type locator struct {
	pass *pass
	// refused is how many it has found.
	refused int
	// orphans were refused by a foreign key, which a later row may yet satisfy.
	orphans []orphan
}

// locate halves a batch that is refused until the rows at fault stand alone.
func (l *locator) locate(ctx context.Context, b batch) error {
	p := l.pass
	var echoed [][]message.Value
	newKeys := p.readBack.newKeys
	refusal, err := p.run.tx.Try(ctx, func() error {
		return p.store(ctx, b, func(row []message.Value) { echoed = append(echoed, slices.Clone(row)) })
	})
	if errors.Is(err, database.ErrUndoneWhole) {
		err = p.run.restart(ctx)
	}
	if err != nil {
		return err
	}
	if refusal == nil {
		p.countSent(b)
		for _, row := range echoed {
			p.tally.count(row, isStored, Position{})
		}
		return nil
	}
	p.readBack.newKeys = newKeys
	before, half := l.refused, len(b.rows)/2
	for _, part := range []batch{b.slice(0, half), b.slice(half, len(b.rows))} {
		// Past an error that is not the data's, or one that undid the earlier rows, more would only mislead.
		misleads := (l.refused > before && (p.failed || p.run.restarted)) || (p.run.restarted && p.child != nil)
		if half == 0 || l.refused >= mostRefused || misleads {
			break
		}
		if err := l.locate(ctx, part); err != nil {
			return err
		}
	}
	mayWait := !p.run.restarted && len(p.children) == 0 // a parent cannot, as its children go with its batch
	switch {
	case half == 0 && mayWait && saysForeignKey.MatchString(refusal.Error()):
		l.refused++
		l.orphans = append(l.orphans,
			orphan{batch{rows: [][]message.Value{slices.Clone(b.rows[0])}, at: slices.Clone(b.at)}, refusal})
	case half == 0 || (l.refused == before && p.run.restarted):
		l.refuse(b, refusal)
	}
	return nil
}

type orphan struct {
	batch
	refusal error
}

var saysForeignKey = regexp.MustCompile(`(?i)foreign key`)

// retryOrphans goes backwards, as a row that refers to a later one of its table does.
func (l *locator) retryOrphans(ctx context.Context) error {
	p := l.pass
	const mostRounds = 10
	for round, left := 0, 0; round < mostRounds && len(l.orphans) != left && !p.dry; round++ {
		waiting := l.orphans
		left = len(waiting)
		l.orphans = nil
		l.refused -= len(waiting)
		for _, one := range slices.Backward(waiting) {
			if err := l.locate(ctx, one.batch); err != nil {
				return err
			}
		}
	}
	for _, one := range l.orphans {
		l.refused--
		l.refuse(one.batch, one.refusal)
	}
	return nil
}

func (l *locator) refuse(b batch, refusal error) {
	p := l.pass
	problem := Problem{Position: b.at[0], Reason: refusal.Error()}
	if len(b.rows) > 1 {
		problem.Reason = fmt.Sprintf("in the records from here to %s: %v", b.at[len(b.at)-1], refusal)
	} else if i := namedIn(p.layout, refusal.Error()); i >= 0 {
		problem.Column, problem.Sent = p.columns[i].Name, shown(b.rows[0][i])
	} else {
		problem.Sent = brief(b.rows[0])
	}
	p.found.add(problem)
	l.refused++
	p.failed = p.failed || message.FailureOf(refusal) == message.Failed
}

var saysDuplicate = regexp.MustCompile(`(?i)\bduplicate\b|\bunique\b`)

// namedIn returns the place of the column that a database's error is about, or -1.
func namedIn(l *layout, text string) int {
	text, _, _ = strings.Cut(text, "Failing row contains")
	unique := slices.DeleteFunc(slices.Clone(l.traits.Indexes), func(index database.Index) bool {
		return !index.Unique || !slices.Contains(l.columns, index.Columns[0])
	})
	for _, index := range unique {
		if saysDuplicate.MatchString(text) && (len(unique) == 1 || database.IsNamedIn(text, index.Name)) {
			// A child's key starts with its parent's, which the record does not show.
			own := slices.IndexFunc(index.Columns, func(c *database.Column) bool {
				return l.fillOf(c) != nil && !l.fillOf(c).isLate
			})
			return slices.Index(l.columns, index.Columns[max(0, own)])
		}
	}
	return database.ColumnNamedIn(text, l.columns)
}
