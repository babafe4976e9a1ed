package dispatch

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/gather"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
)

const (
	// gatheredAtOnce is how many jobs one step gathers.
	gatheredAtOnce = 4000
	// catchUpFor is how long a batch that is due may be kept while a backlog is read, which may yet fill it.
	catchUpFor = 5 * time.Second
)

// A batcher stands between the box and the dispatcher of a port that has the setting batch. As that one's box, it gives
// out either jobs that are to be gathered, or one that stands for the batches which are due. Its outgoing then gathers
// the former, and makes bundles of the latter. So retries, backups and doubt are as at any port.
type batcher struct {
	Box
	maker bundleMaker
	wait  time.Duration
	index *gather.Index

	// isStale says that the box may have other members than the index.
	isStale bool
	// unread is the members that the index has yet to be given. No batch goes until it has them all.
	unread []box.Member
	// readingSince is when it began to read the present backlog, or zero.
	readingSince time.Time
	// offered is the batches that the last job stands for.
	offered [][]*gather.Member
}

// addBatcher is for a dispatcher that has its targets.
func addBatcher(d *dispatcher, port *app.SendPort) {
	index := &gather.Index{MostMembers: port.Batch.Count, MostBytes: int(port.Batch.MaxSize)}
	b := &batcher{
		Box:   d.Box,
		maker: bundleMaker{memberMaker: memberMaker{mapper: mapper{d.queue, port}}, box: d.Box, index: index},
		wait:  port.Batch.Wait,
		index: index,
	}
	d.Box, d.outgoing, d.gathers = b, b.outgoing, true
	d.want.Limit = gatheredAtOnce
	for _, t := range d.targets() {
		t.batchSize = gatheredAtOnce
	}
	if port.Bundler != nil {
		d.primary.Traits.Keys = nil // which are those of one message
	}
	d.worker.Wrap(func(pass worker.PassFunc) worker.PassFunc {
		return func(ctx context.Context, news bool) (*worker.Idle, error) {
			b.isStale = b.isStale || news
			return pass(ctx, news)
		}
	})
}

// Adopt is the box's. Whatever makes a worker recover may have changed its members too.
func (b *batcher) Adopt(ctx context.Context, queue box.Queue) ([]box.Attempt, error) {
	b.isStale = true
	return b.Box.Adopt(ctx, queue)
}

// Next prefers what is to go to what is to be gathered, so that a target which is down holds the source back.
func (b *batcher) Next(ctx context.Context, want box.Want) (box.Due, error) {
	if due, err := b.nextUnread(ctx, want); err != nil || len(due.Jobs) > 0 {
		return due, err
	}
	if !b.readingSince.IsZero() && time.Since(b.readingSince) > min(b.wait, catchUpFor) {
		b.closeDue()
	}
	if due, err := b.nextBatches(ctx, want); err != nil || len(due.Jobs) > 0 {
		return due, err
	}
	inAnyOrder := want
	inAnyOrder.Ordered = false
	ready, err := b.Box.Next(ctx, inAnyOrder)
	if err != nil || len(ready.Jobs) > 0 {
		return ready, err
	}
	b.closeDue()
	due, err := b.nextBatches(ctx, want)
	due.Next = clock.Earliest(due.Next, ready.Next)
	return due, err
}

func (b *batcher) closeDue() {
	b.index.CloseDue(clock.Now())
	b.readingSince = time.Time{}
}

// nextUnread brings the index up to date, and returns the jobs of some members that it lacks.
func (b *batcher) nextUnread(ctx context.Context, want box.Want) (box.Due, error) {
	for {
		if b.isStale || (len(b.unread) == 0 && b.index.NeedsReset(want)) {
			stored, err := b.Gathered(ctx, want.Queue)
			if err != nil {
				return box.Due{}, err
			}
			b.unread, b.isStale = b.index.Reset(stored), false
		}
		if len(b.unread) == 0 {
			b.unread = nil
			return box.Due{}, nil
		}
		due, read, err := b.maker.read(ctx, b.unread[:min(len(b.unread), gatheredAtOnce)])
		if err != nil || len(due.Jobs) == read {
			for i := range due.Jobs {
				due.Jobs[i].Backup = false // any target will do to gather them
			}
			return due, err
		}
		b.isStale = true
	}
}

// nextBatches returns a job that stands for the batches which can go or, if none can, when to look again.
func (b *batcher) nextBatches(ctx context.Context, want box.Want) (due box.Due, _ error) {
	closed := b.index.Closed()
	due.Next = b.index.NextDue()
	if want.Ordered && len(closed) > 0 {
		obstacle, err := b.FirstUngathered(ctx, want)
		if err != nil {
			return due, err
		}
		if obstacle == nil {
			obstacle = &box.Obstacle{Position: math.MaxInt64}
		}
		closed, due.BlockedBy = b.index.ClosedBefore(obstacle.Position), obstacle.Suspended
		if due.BlockedBy != nil {
			due.Next = b.index.NextDueBefore(obstacle.Position)
		}
	}
	b.offered = gather.Pick(closed, want)
	if len(b.offered) == 0 {
		return due, nil
	}
	job := b.offered[0][0].Job(want.Queue)
	job.Bundle, job.Batch = &box.Bundle{}, &message.Batch{}
	return box.Due{Jobs: []box.Job{job}}, nil
}

// outgoing takes what Next has given out.
func (b *batcher) outgoing(ctx context.Context, to *target, jobs []box.Job) (outgoing, error) {
	if jobs[0].Bundle == nil {
		return b.gather(ctx, to, jobs)
	}
	made, isStale, err := b.maker.outgoing(ctx, to, b.offered)
	b.isStale = b.isStale || isStale
	return made, err
}

// gather finds out at once which jobs could not be sent, while an operator can still mend them in time.
func (b *batcher) gather(ctx context.Context, to *target, jobs []box.Job) (outgoing, error) {
	b.readingSince = clock.Earliest(b.readingSince, time.Now())
	p := b.maker.prepare(ctx, to, jobs, nil)
	if len(b.unread) > 0 {
		b.unread = b.unread[len(p.jobs)+len(p.failures):]
	}
	made := outgoing{failures: p.failures}
	if len(p.jobs) == 0 {
		made.outage = p.outage
		return made, nil
	}
	stored, err := b.Gather(ctx, p.jobs, b.wait)
	if errors.Is(err, box.ErrChanged) { // by an operator
		b.isStale = true
		return made, nil
	}
	for i := range stored {
		p.members[i].Member = stored[i]
		b.index.Add(p.members[i])
	}
	return made, err
}

// Finish is the box's. It takes out of the index the members that are gathered no longer.
func (b *batcher) Finish(ctx context.Context, finish box.Finish) ([]box.Result, error) {
	for i := range finish.Results {
		result := &finish.Results[i]
		for m := range b.maker.membersOf(&result.Job) {
			if result.Job.Bundle != nil && result.Verdict != box.Succeeded {
				b.index.SetAside(m)
			} else {
				b.index.Remove(m)
			}
		}
	}
	return b.Box.Finish(ctx, finish)
}
