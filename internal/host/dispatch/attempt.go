package dispatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/message"
)

// An attempt goes through the commit protocol once.
type attempt struct {
	box.Attempt
	queue *queue
	to    *target

	// outside bounds the adapter's calls. The box's steps are not bounded by it.
	outside context.Context
	// lockWait and sift are as in adapter.SendAttempt.
	lockWait time.Duration
	sift     bool
	// intended says that the box may know of the attempt though it holds no jobs. IntendErr is the box's error in that.
	intended  bool
	intendErr error
}

// An attemptEnd is what an attempt leaves for its splitter to deal with.
type attemptEnd struct {
	// undone is the jobs that certainly took no effect, because of cause.
	undone []box.Job
	cause  error
	// refused is those that the adapter turned away one by one.
	refused []refusal
	// halts says that no other attempt is to follow in this pass.
	halts bool
}

type refusal struct {
	job   box.Job
	cause error
}

func newAttempt(q *queue, to *target) *attempt {
	stored := box.Attempt{ID: uuid.NewString(), Queue: q.want.Queue, Backup: to.isBackup}
	return &attempt{Attempt: stored, queue: q, to: to, lockWait: q.lockWait(to)}
}

// run returns an error only if the box failed.
func (a *attempt) run(ctx context.Context, jobs []box.Job, order *keyOrder) (end attemptEnd, _ error) {
	if slices.ContainsFunc(jobs, func(job box.Job) bool { return job.Outdated }) {
		return attemptEnd{undone: jobs, cause: message.Rejected.Mark(box.ErrOutdated)}, nil
	}
	var cancel context.CancelFunc
	a.outside, cancel = context.WithTimeout(ctx, a.to.allowTimeFor(jobs))
	defer cancel()

	work, cause := a.prepare(jobs)
	if cause != nil {
		return attemptEnd{undone: jobs, cause: cause}, a.intendErr
	}
	defer a.to.Abort(&work.Work)
	for _, place := range slices.Sorted(maps.Keys(work.Refused)) {
		cause := work.Refused[place]
		if message.FailureOf(cause) == message.Unreachable && !message.IsBlocked(cause) { // as a look-up may be
			return attemptEnd{undone: jobs, cause: cause}, nil
		}
		end.refused = append(end.refused, refusal{jobs[place], cause})
	}
	if len(work.Included) == 0 {
		if !slices.ContainsFunc(end.refused, func(r refusal) bool { return message.IsBlocked(r.cause) }) {
			a.to.worked()
		}
		return end, nil
	}
	if wouldPass(jobs, work.Prepared) {
		end.halts = true
		return end, nil
	}
	end.halts = len(work.Included)+len(work.Refused) < len(jobs)

	a.Note, a.Jobs = work.Note, jobsAt(jobs, work.Included)
	a.Rivals = order.toNote(a.Jobs)
	err := a.queue.Box.Hold(ctx, a.Attempt)
	if errors.Is(err, box.ErrChanged) { // by an operator or another host
		a.queue.worker.MustRecover, end.halts = true, true
		return end, nil
	}
	if err != nil {
		return end, err
	}

	s, known, cause := a.commit(ctx, work)
	if !known {
		a.queue.worker.MustRecover, end.halts = true, true
		return end, nil
	}
	if err := (recorder{a.queue, a.to}).record(ctx, a.Attempt, s, *work); err != nil {
		return end, err
	}
	if s.NotCommitted() {
		end.undone, end.cause = a.Jobs, cause
		return end, nil
	}
	anyFailed := s.Err != nil || slices.ContainsFunc(s.Results, func(r adapter.Result) bool { return r.Err != nil })
	end.halts = end.halts || (anyFailed && a.queue.want.Ordered) || !a.to.IsDue()
	return end, nil
}

func (a *attempt) prepare(jobs []box.Job) (*prepared, error) {
	prepare := func() (*prepared, error) { return a.to.handler(a.outside, a, jobs) }
	work, err := link.Call(a.outside, a.to.Link, prepare, func(late *prepared, err error) {
		if err == nil {
			late.Abort()
		}
	})
	if err != nil && a.intended {
		a.to.Evidence.Add(a.Attempt)
		a.to.Evidence.Due = clock.Now() // a full disk needs the room back
	}
	return work, err
}

func jobsAt(jobs []box.Job, places []int) []box.Job {
	if len(places) == len(jobs) && slices.IsSorted(places) {
		return jobs
	}
	picked := make([]box.Job, len(places))
	for i, place := range places {
		picked[i] = jobs[place]
	}
	return picked
}

// commit settles the attempt at once if the commit fails, and returns that error as the cause.
func (a *attempt) commit(ctx context.Context, work *prepared) (s link.Settlement, known bool, cause error) {
	results, cause := a.to.Commit(a.outside, &work.Work)
	if cause == nil {
		return link.Settlement{Results: results}, true, nil
	}
	if _, refused := errors.AsType[adapter.Refusal](cause); refused {
		return link.Settlement{Err: adapter.ErrNotCommitted}, true, cause
	}
	a.to.Abort(&work.Work)
	s, known = a.settle(ctx)
	if message.FailureOf(s.Err) == message.InDoubt {
		s.Err = fmt.Errorf("%w, after: %v", s.Err, cause) //nolint:errorlint // the cause's own kind must not count
	}
	return s, known, cause
}

// settle may stage the attempt's replies.
func (a *attempt) settle(ctx context.Context) (_ link.Settlement, known bool) {
	ctx, cancel := context.WithTimeout(ctx, a.to.allowTimeFor(nil))
	defer cancel()
	var finishing adapter.Finishing
	if a.to.finishing != nil {
		finishing = a.to.finishing(a)
	}
	s, known := a.to.Settle(ctx, a.Attempt, finishing)
	a.to.unsettled = a.to.unsettled || !known
	return s, known
}

// intend is adapter.SendAttempt's Intend.
func (a *attempt) intend(ctx context.Context, note []byte) error {
	if a.outside.Err() != nil { // this attempt may have been left behind
		return message.Unreachable.Mark(a.outside.Err())
	}
	a.Note, a.intended = note, true
	a.intendErr = a.queue.Box.Intend(ctx, a.Attempt)
	return a.intendErr
}

// stageReplies stores a batch that is published in the step that records the attempt's results.
func (a *attempt) stageReplies(ctx context.Context, replies *message.Batch) (err error) {
	a.Segment, err = a.queue.Box.Stage(ctx, a.Attempt, replies)
	a.Tag = replies.Tag
	return message.Unreachable.Mark(err)
}

// stageRepliesOnce asks the box, because a step that reported an error may have staged them all the same.
func (a *attempt) stageRepliesOnce(ctx context.Context, replies *message.Batch) error {
	stored, err := a.queue.Box.Attempts(ctx, a.Queue)
	if err != nil {
		return message.Unreachable.Mark(err)
	}
	if i := slices.IndexFunc(stored, func(other box.Attempt) bool { return other.ID == a.ID }); i >= 0 {
		a.Segment, a.Tag = stored[i].Segment, stored[i].Tag
	}
	if a.Segment != 0 {
		return nil
	}
	return a.stageReplies(ctx, replies)
}

// publishing returns work inside the box, whose commit stages the batch. It has a result for each of its first jobs.
func (a *attempt) publishing(batch *message.Batch, results []adapter.Result) *prepared {
	work := &adapter.Prepared{}
	for i := range results {
		work.Included = append(work.Included, i)
	}
	work.Commit = func(ctx context.Context) ([]adapter.Result, error) {
		if len(batch.Entries) == 0 {
			return results, nil
		}
		return results, a.stageReplies(ctx, batch)
	}
	return &prepared{Prepared: work}
}
