package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/worker"
)

// A dispatcher makes the passes of one queue's worker.
type dispatcher struct {
	*queue
	// lastWeight is how much memory the last batches took.
	lastWeight int
	// holdBack, if set, may keep the queue waiting, until that time or until it is woken.
	holdBack func(context.Context) (held bool, until time.Time, err error)
	// outgoing, if set, makes the messages that are sent of those in the box. Its error is the box's.
	outgoing func(context.Context, *target, []box.Job) (outgoing, error)
	gatherer gatherer
}

// newDispatcher leaves it to its caller to add the worker, and the targets.
func newDispatcher(env Env, port string, work box.Work) *dispatcher {
	want := box.Want{Queue: box.Queue{Port: port, Work: work}, Primary: true, Backup: true}
	return &dispatcher{queue: &queue{Env: env, want: want, conceal: env.App.Concealer(port)}}
}

func (d *dispatcher) task() worker.Task {
	return worker.Task{Queue: d.want.Queue, Pass: d.pass, MakesAttempts: true, OnStop: d.stop}
}

func (d *dispatcher) setPrimary(t *target) { d.primary, d.want.Limit = t, t.batchSize }

func (d *dispatcher) stop(ctx context.Context) {
	for _, t := range d.targets() {
		t.Evidence.RemoveAtStop(ctx, d.Box)
	}
}

func (d *dispatcher) pass(ctx context.Context) (*worker.Idle, error) {
	if d.worker.MustRecover {
		if err := d.recover(ctx); err != nil {
			return nil, err
		}
	}
	for _, t := range d.targets() {
		if err := t.Evidence.RemoveIfDue(ctx, d.Box); err != nil {
			return nil, err
		}
	}
	d.gatherer.wait(ctx)
	share := d.Room.Ask(d.lastWeight, d.Pool.Stopping())
	defer share.GiveBack()
	if d.holdBack != nil {
		if held, until, err := d.holdBack(ctx); held || err != nil {
			return idleUntil(d.queue, until), err
		}
	}

	d.want.Reserve = d.worker.MustReserve()
	due, err := d.next(ctx)
	if err != nil {
		return nil, err
	}
	if len(due.Jobs) > 0 {
		d.lastWeight = 0
		for _, weight := range due.Weights {
			d.lastWeight += weight
		}
	}
	if !share.Hold(due.Weights) {
		return nil, nil
	}
	d.gatherer.note(d.Pool, d.want, due.Jobs)
	if len(due.Jobs) == 0 {
		return idleWithNoJobs(ctx, d.queue, due), nil
	}
	t, due, err := d.choose(ctx, due)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return idleWithNoTarget(d.queue, due.Next), nil
	}
	if t.isBackup && d.primary.IsDown() {
		d.worker.SetState(box.OnBackup, d.primary.Cause)
	} else if !t.IsDown() {
		d.worker.SetState(box.Running, nil)
	}
	return nil, d.send(ctx, t, d.batchOf(due.Jobs, t))
}

// next prefers jobs that have not been tried while nothing gets through, or those that were blocked could fill
// every batch.
func (d *dispatcher) next(ctx context.Context) (box.Due, error) {
	if d.primary.blockage.cause != nil {
		fresh := d.want
		fresh.Fresh = true
		if due, err := d.Box.Next(ctx, fresh); err != nil || len(due.Jobs) > 0 {
			return due, err
		}
	}
	return d.Box.Next(ctx, d.want)
}

// choose returns the target for the first job, or nil if none can take it now. It may find other jobs instead.
func (d *dispatcher) choose(ctx context.Context, due box.Due) (*target, box.Due, error) {
	isForBackup := due.Jobs[0].Backup && d.backup != nil
	if !isForBackup && d.primary.isUsable(ctx) {
		return d.primary, due, nil
	}
	if d.backup != nil && (isForBackup || d.primary.IsDown()) && d.backup.isUsable(ctx) {
		return d.backup, due, nil
	}
	if !isForBackup || !d.primary.isUsable(ctx) {
		return nil, due, nil
	}
	// What waits for the backup need not hold up what the primary can take.
	want := d.want
	want.Backup = false
	due, err := d.Box.Next(ctx, want)
	if err != nil || len(due.Jobs) == 0 {
		return nil, due, err
	}
	return d.primary, due, nil
}

// batchOf keeps the jobs that go the same way as the first.
func (d *dispatcher) batchOf(jobs []box.Job, t *target) []box.Job {
	backup := jobs[0].Backup
	differs := func(job box.Job) bool { return job.Backup != backup }
	if !d.want.Ordered {
		jobs = slices.DeleteFunc(jobs, differs)
	} else if i := slices.IndexFunc(jobs, differs); i >= 0 {
		jobs = jobs[:i]
	}
	return jobs[:min(len(jobs), t.batchSize)]
}

func (d *dispatcher) send(ctx context.Context, t *target, jobs []box.Job) error {
	s := &splitter{queue: d.queue, to: t}
	if d.outgoing != nil {
		made, err := d.outgoing(ctx, t, jobs)
		if err != nil {
			return err
		}
		jobs, s.failures = made.ready, made.failures
		if made.outage != nil && len(jobs) == 0 {
			for _, t := range d.targets() { // the backup needs the map too
				t.Pause(made.outage)
			}
		}
	}
	if keys := t.Traits.Keys; keys != nil && !t.isBackup && len(jobs) > 0 {
		going, behind, err := sequence(ctx, d.Box, keys, jobs)
		if err != nil {
			return err
		}
		for _, job := range behind {
			s.failures = append(s.failures, t.blockage.postpone(job, errBehind))
		}
		jobs, s.order.batch = going, going
	}
	return s.run(ctx, jobs)
}

// recover settles the attempts in doubt, as far as their targets can be reached.
func (d *dispatcher) recover(ctx context.Context) error {
	attempts, err := d.Box.Adopt(ctx, d.want.Queue)
	if err != nil {
		return err
	}
	for _, t := range d.targets() {
		t.unsettled = false
	}
	for _, stored := range attempts {
		if err := d.recoverOne(ctx, stored); err != nil {
			return err
		}
	}
	if d.want.Queue.Work == box.Delivering && !d.gathers { // it may have, under earlier settings
		if err := d.Box.Ungather(ctx, d.want.Queue); err != nil {
			return err
		}
	}
	d.worker.MustRecover = slices.ContainsFunc(d.targets(), func(t *target) bool { return t.unsettled })
	return nil
}

func (d *dispatcher) recoverOne(ctx context.Context, stored box.Attempt) error {
	t := d.primary
	if stored.Backup {
		t = d.backup
	}
	switch {
	case t == nil && stored.InDoubt: // the port has lost its backup
		foreign := link.Settlement{Err: adapter.ErrForeignNote}
		return recorder{d.queue, d.primary}.record(ctx, stored, foreign, prepared{})
	case t == nil:
		return d.Box.Forget(ctx, []string{stored.ID})
	case !stored.InDoubt:
		t.Evidence.Add(stored)
		return nil
	case !t.IsDue():
		t.unsettled = true
		return nil
	}
	a := &attempt{Attempt: stored, queue: d.queue, to: t}
	if s, known := a.settle(ctx); known {
		return recorder{d.queue, t}.record(ctx, a.Attempt, s, prepared{})
	}
	return nil
}
