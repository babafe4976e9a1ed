package dispatch

import (
	"context"
	"errors"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// A recorder tells the box what became of jobs at one target. Its errors are the box's.
type recorder struct {
	queue *queue
	at    *target
}

// record ends an attempt that the box holds. Its work is the zero one after a crash.
func (r recorder) record(ctx context.Context, attempt box.Attempt, s link.Settlement, work prepared) error {
	finish := box.Finish{Attempt: attempt.ID}
	anyPassed := s.AnySucceeded()
	// Of a load, and of a port with keys, the box keeps something for each message.
	mayJoin := work.amend == nil && !r.queue.want.Loads && r.queue.primary.Traits.Keys == nil
	if !mayJoin {
		finish.Results = make([]box.Result, 0, len(attempt.Jobs))
	}
	var outage, blocked error
	for i := range attempt.Jobs {
		job, result := &attempt.Jobs[i], adapter.Result{Err: s.Err}
		if s.Err == nil {
			result = s.Results[i]
		}
		if mayJoin && result.Err == nil && joinsLast(finish.Results, job, result.Where) {
			continue
		}
		if r.queue.postpones(r.at, result.Err, anyPassed) {
			finish.Results, blocked = append(finish.Results, r.at.blockage.postpone(*job, result.Err)), result.Err
			continue
		}
		if kind := message.FailureOf(result.Err); kind == message.Unreachable || kind == message.Contended {
			outage = result.Err
		}
		finish.Results = append(finish.Results, resultOf(*job, result, r.queue.diverts))
		if work.amend != nil && result.Err == nil {
			work.amend(i, &finish.Results[i])
		}
	}

	if attempt.Segment != 0 && s.Err == nil {
		replies, err := r.queue.Box.Batch(ctx, attempt.Segment)
		if err != nil {
			return err
		}
		if finish.Replies, err = r.route(ctx, attempt.Segment, replies, work.matches); err != nil {
			finish.Results, outage = AllEnd(attempt.Jobs, box.Untried, ""), err
		}
	}
	if err := r.finish(ctx, finish); err != nil {
		return err
	}

	r.at.Evidence.Add(attempt)
	r.queue.Pool.NoteEffect()
	switch {
	case outage != nil:
		r.at.Pause(outage)
	case blocked != nil && !anyPassed:
		r.at.blockage.note(r.at, blocked)
	case s.Err == nil:
		r.at.worked()
	}
	return nil
}

// joinsLast lets the last result stand for a job that has succeeded too, if that went the same way.
func joinsLast(results []box.Result, job *box.Job, where string) bool {
	if len(results) == 0 {
		return false
	}
	last := &results[len(results)-1]
	return last.Verdict == box.Succeeded && last.Detail == where && last.Job.Join(job)
}

// route can fail only for the parts of a document, which are mapped, and whose unpacking can simply be done again.
// A reply that was not routed would have its request sent again, so not even a stop cuts that short.
func (r recorder) route(
	ctx context.Context, segment int64, replies *message.Batch, matches []*route.Match,
) ([]box.Route, error) {
	if r.queue.want.Queue.Work != box.Decoding {
		ctx = context.WithoutCancel(ctx)
	}
	routes, err := r.queue.Router.RouteParts(ctx, segment, replies, matches)
	route.LogSuspended(r.queue.Pool.Log, segment, replies, routes)
	return routes, err
}

func (r recorder) finish(ctx context.Context, finish box.Finish) error {
	q := r.queue
	finish.Loads = q.want.Loads && !r.at.isBackup
	if keys := q.primary.Traits.Keys; keys != nil {
		finish.Keyed, finish.Replaces = true, keys.Replaces
	}
	finish.ViaBackup = r.at.isBackup
	finish.HasBackup = q.backup != nil
	finish.Retry = q.retry
	for i, result := range finish.Results {
		if result.Verdict != box.Succeeded { // a target's error may quote what it was sent
			finish.Results[i].Detail = q.conceal(result.Detail)
		}
	}
	// The box is told even when a stopping host has cut the attempt short.
	suspended, err := q.Box.Finish(context.WithoutCancel(ctx), finish)
	if err != nil {
		return err
	}
	r.logFailures(finish.Results, suspended)
	worker.LogSuspended(q.Pool.Log, suspended)
	return nil
}

// logFailures writes one line for a batch, however many of its messages failed.
func (r recorder) logFailures(results, suspended []box.Result) {
	retried, cause := 0, ""
	for _, result := range results {
		if result.Verdict == box.Failed {
			retried++
			cause = result.Detail
		}
	}
	last := cause
	for _, result := range suspended {
		last = result.Detail
		if result.Verdict == box.Failed {
			retried--
		}
	}
	if last != "" {
		r.queue.worker.SetLastError(last)
	}
	if retried > 0 {
		r.at.Log.Warn("failed; it will be tried again", "count", retried, "error", cause)
	}
}

// resultOf turns what an adapter says of a job into what the box records.
func resultOf(job box.Job, result adapter.Result, diverts bool) box.Result {
	if result.Err == nil {
		return box.Result{Job: job, Verdict: box.Succeeded, Detail: result.Where}
	}
	failure := box.Result{
		Job:     job,
		Verdict: verdictOf(result.Err),
		Detail:  box.Clip(result.Err.Error()),
		Divert:  diverts && job.Batch != nil && !job.Batch.Errors,
		Partial: result.Partial,
	}
	if failure.Verdict == box.Unknown {
		failure.Detail = InDoubt(result.Err)
	}
	return failure
}

func verdictOf(err error) box.Verdict {
	switch {
	case errors.Is(err, adapter.ErrNotCommitted):
		return box.Untried
	case errors.Is(err, adapter.ErrSuperseded):
		return box.Superseded
	}
	switch message.FailureOf(err) {
	case message.Failed:
		return box.Failed
	case message.Rejected:
		return box.Rejected
	case message.InDoubt:
		return box.Unknown
	}
	return box.Untried
}

// InDoubt words the suspension of a job that may or may not have taken effect.
func InDoubt(cause error) string {
	return link.InDoubt(cause, "Look whether it arrived: if not, resume it; if so, terminate it")
}

// AllEnd gives each job the same result.
func AllEnd(jobs []box.Job, verdict box.Verdict, detail string) []box.Result {
	results := make([]box.Result, len(jobs))
	for i, job := range jobs {
		results[i] = box.Result{Job: job, Verdict: verdict, Detail: detail}
	}
	return results
}
