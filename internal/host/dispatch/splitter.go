package dispatch

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// mostBlocked is how many attempts may be blocked in a row before halving stops: a whole table is locked.
const mostBlocked = 40

// A splitter takes one batch of jobs to one target, in as many attempts as its bad jobs make necessary.
type splitter struct {
	queue *queue
	to    *target
	// failures had no effect outside, so they can wait to be recorded together.
	failures []box.Result
	// waiting is the jobs that are blocked.
	waiting []refusal
	// halted says that no further attempt is made. The jobs that are left are still ready in the box.
	halted bool
	// blocked is how many attempts in a row have been.
	blocked int
	// cannotSift says that the adapter has tried in vain to find the bad jobs itself.
	cannotSift bool
	order      keyOrder
}

// run returns an error only if the box failed.
func (s *splitter) run(ctx context.Context, jobs []box.Job) error {
	if err := s.send(ctx, jobs); err != nil {
		return err
	}
	forBackup := s.takeForBackup(ctx)
	for _, blocked := range s.waiting {
		s.failures = append(s.failures, s.to.blockage.postpone(blocked.job, blocked.cause))
	}
	if len(s.failures) > 0 {
		if err := (recorder{s.queue, s.to}).finish(ctx, box.Finish{Results: s.failures}); err != nil {
			return err
		}
	}
	if len(forBackup) == 0 {
		return nil
	}
	s.queue.worker.SetState(box.OnBackup, s.to.Cause)
	return (&splitter{queue: s.queue, to: s.queue.backup}).run(ctx, forBackup)
}

// takeForBackup returns blocked jobs once nothing has got through for so long that their target shows as down. That
// target stays in use, so jobs that meet no lock still go to it.
func (s *splitter) takeForBackup(ctx context.Context) (jobs []box.Job) {
	backup := s.queue.backup
	hasUse := len(s.waiting) > 0 && backup != nil && s.to != backup && !s.queue.gathers
	if !hasUse || !s.to.IsDown() || !backup.isUsable(ctx) {
		return nil
	}
	count := min(len(s.waiting), backup.batchSize)
	for _, blocked := range s.waiting[:count] {
		jobs = append(jobs, blocked.job)
	}
	s.waiting = s.waiting[count:]
	return jobs
}

func (s *splitter) send(ctx context.Context, jobs []box.Job) error {
	jobs = s.order.free(jobs)
	if len(jobs) == 0 || s.halted || s.queue.Pool.IsStopping() {
		return nil
	}
	end, err := s.attempt(ctx, jobs)
	for _, refused := range end.refused {
		s.fail(refused.job, refused.cause)
	}
	s.halted = s.halted || end.halts
	if err != nil || end.cause == nil {
		s.blocked = 0
		return err
	}
	if !s.isWorthHalving(end.undone, end.cause) {
		return nil
	}
	first, second := end.undone[:len(end.undone)/2], end.undone[len(end.undone)/2:]
	// If many are blocked, each pass should try others.
	manyAreBlocked := s.queue.postpones(s.to, end.cause, false) && s.blocked > bits.Len(uint(s.queue.want.Limit))
	if manyAreBlocked && !haveKeyInCommon(first, second) && rand.N(2) == 0 {
		first, second = second, first
	}
	if err := s.send(ctx, first); err != nil {
		return err
	}
	return s.send(ctx, second)
}

// attempt makes a second one if the jobs are refused together and their adapter can find those at fault.
func (s *splitter) attempt(ctx context.Context, jobs []box.Job) (attemptEnd, error) {
	const quickly = 5 * time.Second // a batch that takes longer may have failed for its size
	began := time.Now()
	end, err := newAttempt(s.queue, s.to).run(ctx, jobs, &s.order)
	kind := message.FailureOf(end.cause)
	isRefused := err == nil && end.cause != nil && (kind == message.Rejected || kind == message.Failed)
	if !isRefused || len(end.undone) < 2 || !s.to.Traits.Sifts || s.cannotSift || time.Since(began) > quickly {
		return end, err
	}
	again := newAttempt(s.queue, s.to)
	again.sift = true
	end, err = again.run(ctx, jobs, &s.order)
	if end.cause != nil { // its refusals may rest on rows that are not there after all
		s.cannotSift = true
		end = attemptEnd{undone: jobs, cause: end.cause}
	}
	return end, err
}

// isWorthHalving decides on jobs that have failed together. If it reports false, it has dealt with them.
func (s *splitter) isWorthHalving(jobs []box.Job, cause error) bool {
	const mostRaces = 3
	kind := message.FailureOf(cause)
	switch {
	case s.queue.postpones(s.to, cause, false):
		s.to.blockage.note(s.to, cause)
		s.blocked++
		if len(jobs) > 1 && s.blocked <= mostBlocked {
			return true
		}
		for _, job := range jobs {
			s.fail(job, cause)
		}
		return false
	case kind == message.Contended && s.to.Setbacks >= mostRaces && len(jobs) > 1:
		return true // a smaller batch holds fewer locks, for less long
	case kind == message.Unreachable || kind == message.Contended:
		s.to.Pause(cause)
		s.halted = true
		return false
	case len(jobs) == 1:
		s.to.worked()
		s.fail(jobs[0], cause)
		return false
	}
	return true
}

func (s *splitter) fail(job box.Job, cause error) {
	s.order.hold(job, cause)
	if s.queue.postpones(s.to, cause, false) {
		s.waiting = append(s.waiting, refusal{job, cause})
		return
	}
	s.failures = append(s.failures, resultOf(job, adapter.Result{Err: cause}, s.queue.diverts))
	s.halted = s.halted || s.queue.want.Ordered
}
