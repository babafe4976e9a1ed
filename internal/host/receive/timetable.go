package receive

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/schedule"
)

// lateFor is how long after its due time a run may begin, and not count as missed.
const lateFor = time.Minute

// A timetable says when a port with a schedule has a run: one poll, or as many as take all that is ready.
//
// It asks the box before each poll and remembers no run, since another host may have had the port meanwhile. A run
// counts once its first batch is published or its first poll has found nothing, so no crash loses or repeats it.
type timetable struct {
	box      Box
	port     string
	schedule *schedule.Schedule
	log      *slog.Logger
	// isOnePoll says that a run ends with its first batch.
	isOnePoll bool
	// mustPrepare says that the source is still to be asked with PollAttempt.Preparing.
	mustPrepare bool

	// availableSince is since when the port could have run. It is zero while the port is stopped.
	availableSince time.Time
}

// A run is what a poll is made for.
type run struct {
	// due is zero if the run has begun already.
	due time.Time
	// prepares says that it is no run, and only lets the source see how its place stands.
	prepares bool
	// after is the port's checkpoint once the poll is done.
	after box.Checkpoint
}

func (r *run) isNew() bool { return !r.due.IsZero() }

// hinder is for a port that may not run before its window opens or, if that time is zero, until further notice.
func (t *timetable) hinder(opens time.Time) { t.availableSince = opens }

// current returns the run that is due, or else how to wait for the next.
func (t *timetable) current(ctx context.Context) (*run, *worker.Idle, error) {
	now := clock.Now()
	if t.availableSince.IsZero() {
		t.availableSince = now
	}
	stored, requests, err := t.box.Checkpoint(ctx, t.port)
	if err != nil {
		return nil, nil, err
	}
	at := t.caughtUp(stored, now)
	if at != stored {
		if err := t.box.Advance(ctx, t.port, box.Advance{Checkpoint: at}); err != nil {
			return nil, nil, err
		}
	}

	r := &run{after: at}
	r.after.Running = !t.isOnePoll
	switch next := t.schedule.Next(at.Through); {
	case at.Running && !t.isOnePoll:
	case t.mustPrepare:
		r = &run{prepares: true, after: at}
	case requests > at.Served:
		r.due = t.schedule.InZone(now)
		r.after.Served++
	case next.After(now):
		return nil, &worker.Idle{Until: next}, nil // which a drain does not wait for
	default:
		r.due = next
		r.after.Through = later(next, t.missedThrough(now)).UTC()
	}
	return r, nil, nil
}

// caughtUp lets go of the times that are not to run: those from before the schedule was written, and any to be skipped.
func (t *timetable) caughtUp(at box.Checkpoint, now time.Time) box.Checkpoint {
	missedThrough := t.missedThrough(now).UTC()
	if at.Schedule != t.schedule.String() {
		at.Schedule, at.Through = t.schedule.String(), later(at.Through, now).UTC()
	} else if first := t.schedule.Next(at.Through); t.schedule.SkipsMissed() && !first.After(missedThrough) {
		t.log.Warn("skipped the runs that were missed", "first", first)
		at.Through = missedThrough
	}
	return at
}

func (t *timetable) missedThrough(now time.Time) time.Time {
	return later(t.availableSince, now.Add(-lateFor)).Add(-time.Nanosecond)
}

func later(a, b time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}

// foundNothing ends a run, unless more is to come: a file that is still being written, or rows behind pending ones.
// sawAll says that nothing has been delivered since the poll began.
func (t *timetable) foundNothing(ctx context.Context, r *run, idle adapter.Idle, sawAll bool) error {
	if r.prepares {
		t.mustPrepare = !idle.Next.IsZero()
		return nil
	}
	goesOn := !idle.Next.IsZero() || (idle.Held && !sawAll)
	if idle.Held && !goesOn {
		pending, err := t.box.Pending(ctx, t.port)
		if err != nil {
			return err
		}
		goesOn = slices.ContainsFunc(pending, func(entries box.PendingEntries) bool { return !entries.Unreported })
	}
	r.after.Running = r.after.Running && goesOn
	return nil
}
