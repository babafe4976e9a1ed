// Package dispatch works off the queues whose jobs are done in attempts: deliveries to a send port, write-backs to a
// source, raw documents to unpack, and failures to publish as error messages.
//
// They differ only in their handler, which prepares the work. The rest is the same for all, from the outside in:
//
//	dispatcher  takes the jobs that are due, and chooses the port's adapter or its backup
//	batcher     at a port that has the setting batch, gathers them, and makes one job of those that go together
//	splitter    has the adapter sift a batch that fails, or else halves it until the bad jobs stand alone
//	attempt     goes through the commit protocol once: prepare, hold in the box, commit
//	recorder    has the box record what became of each job, and publish any replies
package dispatch

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/room"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// Box is what dispatching needs of the box.
type Box interface {
	box.Queues
	box.Gathering
	box.Attempts
	box.Intake
	box.Sources
	box.Messages
}

// Env is what the workers work with.
type Env struct {
	App    *app.App
	Box    Box
	Pool   *worker.Pool
	Router *route.Router
	Calls  *link.Calls
	Room   *room.Room
}

// A queue is one of the box's, with where its jobs go and by what rules.
type queue struct {
	Env
	worker  *worker.Worker
	want    box.Want
	primary *target
	backup  *target // or nil
	retry   box.Retry
	// diverts says that a failure for good becomes an error message.
	diverts bool
	// gathers says that its port has the setting batch, so that a job's message is made for one target.
	gathers bool
	// conceal keeps the values of variables out of an error that is stored.
	conceal func(string) string
}

func (q *queue) targets() []*target {
	if q.backup == nil {
		return []*target{q.primary}
	}
	return []*target{q.primary, q.backup}
}

// mayOvertake reports whether jobs may go before those that are blocked. Not so where the earlier could then overwrite
// the later, as one dataset may another.
func (q *queue) mayOvertake(t *target) bool {
	return !q.want.Ordered && !t.Traits.Finishes && !t.Traits.Overwrites
}

// postpones reports whether a job with that error waits while others go on. A service that has turned all of them away
// is taken to be down instead, if there is a backup.
func (q *queue) postpones(t *target, cause error, othersPassed bool) bool {
	leavesToBackup := q.backup != nil && !t.isBackup && !t.isDatabase() && !othersPassed
	return message.IsBlocked(cause) && q.mayOvertake(t) && !leavesToBackup
}

// lockWait is 0 unless a job that meets a lock is postponed.
func (q *queue) lockWait(t *target) time.Duration {
	switch {
	case !q.mayOvertake(t):
		return 0
	case clock.Since(t.blockage.waited) < time.Minute:
		return briefLockWait
	case t.IsDown():
		return longestLockWait
	}
	return firstLockWait
}

// A target is an adapter that a queue's jobs can go to.
type target struct {
	*link.Link
	handler   handler
	batchSize int
	isBackup  bool
	// finishing, if set, gives a sender what it needs to do the rest of an attempt as it settles it.
	finishing func(*attempt) adapter.Finishing

	// unsettled says that it has an attempt in doubt.
	unsettled bool
	blockage  blockage
}

// A handler prepares one kind of work. An error says that none of the jobs has taken effect.
type handler func(ctx context.Context, a *attempt, jobs []box.Job) (*prepared, error)

// prepared is jobs that only need committing.
type prepared struct {
	*adapter.Prepared
	// amend, if set, adds to the result of the job at a place, if it succeeded, what no adapter could say.
	amend func(place int, result *box.Result)
	// matches, if set, has what is known of the route of each message that the work publishes.
	matches []*route.Match
}

func (t *target) isDatabase() bool { return len(t.Traits.Databases) > 0 }

func (t *target) isUsable(ctx context.Context) bool { return !t.unsettled && t.Open(ctx) }

// worked ends any outage, and any blockage.
func (t *target) worked() {
	t.Worked()
	t.blockage.cause, t.blockage.stuck = nil, time.Time{}
}

// allowTimeFor returns how long an attempt may take, with what its large documents need on a slow line.
func (t *target) allowTimeFor(jobs []box.Job) time.Duration {
	if t.Traits.Finishes { // it may read whole tables
		return 24 * time.Hour
	}
	var leeway time.Duration
	for _, job := range jobs {
		if job.Message != nil {
			leeway += link.TimeOnSlowLine(job.Message.Body)
		}
	}
	t.Allow(leeway)
	return link.AttemptFor + leeway
}
