package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A watermarkSource publishes the changes of a table that it only reads.
//
// The box has the version in which each row was last published, and that alone decides what is a change. The watermark
// only says where to look first: beyond the highest that has been seen. Sweeps look everywhere else, since a
// transaction may commit long after it has stamped its rows, and no product tells a mere reader of all that are open.
type watermarkSource struct {
	adapter.NoEvidence
	db       *database.DB
	settings *SourceSettings
	batches  batchMaker
	sweeps   sweeps
	sizer    sizer
}

func (s *watermarkSource) Traits() adapter.Traits {
	return adapter.Traits{
		Places:     placesOf(s.db, s.settings.Name),
		Databases:  []adapter.DatabaseUse{{DB: s.db, Advice: s.advice}},
		Guarantee:  adapter.ExactlyOnce,
		Shapes:     s.batches.shapesBy(s.settings),
		Simulation: sourceSimulator{s.settings, s.batches}.simulation,
		Pace:       adapter.Pace{Empty: s.settings.Every},
		Families:   s.settings.families(),
		Watermark:  s.settings.Watermark,
		Prepares:   s.settings.StartsAt == "now",
		Exclusive:  true,
		Selective:  s.settings.Where != "",
	}
}

func (s *watermarkSource) advice() string {
	return fmt.Sprintf("Port %s needs only the right to select from %s.\nUnless an index already starts with %s:\n%s;",
		s.batches.port, s.settings.tablesRead(), s.settings.Watermark, s.indexDDL())
}

func (s *watermarkSource) indexDDL() string {
	dialect, name := s.db.Dialect, database.SplitName(s.settings.Name)
	var key []string
	for _, column := range s.settings.Key {
		key = append(key, dialect.Quote(column))
	}
	return kit.StandardSyntax{}.IndexDDL(
		dialect.Quote(name.Name+"_by_watermark"), name.SQL(dialect), dialect.Quote(s.settings.Watermark), key, "")
}

func (s *watermarkSource) Check(ctx context.Context) (findings adapter.Findings, err error) {
	err = s.settings.read(ctx, s.db, func(tx *database.Tx, p *plan) error {
		c := checker{p, tx}
		if findings, err = c.commonFindings(ctx); err != nil {
			return err
		}
		lacksIndex, err := c.lacksIndex(ctx, p.table, p.Where, p.watermark)
		if lacksIndex {
			findings.Warnings = append(findings.Warnings, fmt.Sprintf(
				"no index of %s starts with %s, so each poll reads its %d rows or more; create one: %s",
				p.table.Name, p.watermark.Name, largeTable, s.indexDDL()))
		}
		return err
	})
	return findings, err
}

func (s *watermarkSource) Poll(ctx context.Context, attempt adapter.PollAttempt) (polled adapter.Polled, _ error) {
	if !attempt.Due.IsZero() {
		s.sweeps.sweepAllNow()
	}
	stored, err := attempt.Memory.Cursor(ctx)
	if err != nil {
		return polled, message.Unreachable.Mark(err)
	}
	for limit := s.sizer.next(0); ; {
		polled, err = s.pollAtMost(ctx, attempt, stored, limit)
		tooMany, hasTooMany := errors.AsType[tooManyChildrenError](err)
		if !hasTooMany {
			return polled, err
		}
		limit = tooMany.fitting
	}
}

func (s *watermarkSource) pollAtMost(
	ctx context.Context, attempt adapter.PollAttempt, stored string, limit int,
) (polled adapter.Polled, err error) {
	err = s.settings.read(ctx, s.db, func(tx *database.Tx, p *plan) error {
		changes, err := newChangeReader(ctx, p, tx, attempt.Memory, s.batches.whole)
		if err != nil {
			return err
		}
		changes.most = limit
		at := cursorOf(stored, p)
		at.OwesMessage = s.batches.wantsEmpty(attempt) || (at.OwesMessage && s.batches.whole)
		if at.Seeding {
			polled, err = seed(ctx, changes, at)
		} else if !attempt.Preparing {
			polled, err = s.follow(ctx, changes, at)
		}
		return err
	})
	return polled, err
}

// seed notes one page of the rows that were there at the start, as if they had been published.
func seed(ctx context.Context, changes *changeReader, at cursor) (polled adapter.Polled, err error) {
	if at.Seeded == nil {
		newest, err := changes.scan(ctx, changes.newestFirst(), nil, 1)
		if err != nil {
			return polled, err
		}
		at.Head = newest.last
	}
	page, err := changes.scan(ctx, changes.byKeyUpTo(at.Head), at.Seeded, sweepPage)
	if err != nil {
		return polled, err
	}
	at.Seeded, at.Seeding = page.last, !page.isLast
	polled.Reached = &adapter.Reached{Cursor: at.String()}
	for i, row := range page.rows {
		if i == 0 || !bytes.Equal(row.Key, page.rows[i-1].Key) { // a key may wrongly be shared
			polled.Reached.Versions = append(polled.Reached.Versions, row.RowVersion)
		}
	}
	polled.Idle.Next = clock.Now()
	return polled, nil
}

// follow looks beyond the head and, if that leaves room, at one page of a sweep.
func (s *watermarkSource) follow(
	ctx context.Context, changes *changeReader, at cursor,
) (polled adapter.Polled, _ error) {
	head, err := changes.gather(ctx, changes.oldestFirst(), at.Head, changes.most)
	if err != nil {
		return polled, err
	}
	keepSweep := func() {}
	if sweep := s.sweeps.due(); sweep != nil && head.isLast {
		if keepSweep, err = s.sweeps.step(ctx, sweep, changes); err != nil {
			return polled, err
		}
	}
	rows, versions, err := changes.read(ctx)
	if err != nil {
		return polled, err
	}
	if head.last != nil {
		at.Head = head.last
	}
	if len(rows) == 0 {
		keepSweep()
		return s.foundNothing(changes.plan, at, head), nil
	}

	at.OwesMessage = false
	polled.Reached = &adapter.Reached{Cursor: at.String(), Versions: versions}
	polled.Batch = s.batches.batchOf(changes.plan, "", changes.columns, rows)
	childBytes, err := addChildren(ctx, changes.tx, changes.plan, polled.Batch)
	if err != nil {
		return adapter.Polled{}, err
	}
	if !s.batches.whole {
		s.sizer.noteRows(rows, childBytes)
	}
	polled.Commit = func(context.Context) ([]adapter.Result, error) {
		keepSweep()
		return nil, nil
	}
	return polled, nil
}

// foundNothing makes a run's empty message only once there is nowhere left to look.
func (s *watermarkSource) foundNothing(p *plan, at cursor, head page) (polled adapter.Polled) {
	hasMoved := head.last != nil || at.OwesMessage
	if !head.isLast || s.sweeps.hasMoreToDo() {
		polled.Idle.Next = clock.Now()
	} else if at.OwesMessage {
		at.OwesMessage, polled.Batch = false, s.batches.empty(p)
		polled.Commit = func(context.Context) ([]adapter.Result, error) { return nil, nil }
	}
	if hasMoved {
		polled.Reached = &adapter.Reached{Cursor: at.String()}
	}
	return polled
}
