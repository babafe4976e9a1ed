package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// Jobs is what a host's workers do with a ledger.
type Jobs struct{ l *Ledger }

// IsReady reports whether the job is still to be done, as it was when a host read it.
func (j Jobs) IsReady(job box.Job) bool {
	in := j.l.table.queue(keyOfJob(job))
	for _, r := range j.l.table.alike(job.Entries) {
		g := r.in(in)
		if g == nil || !g.State.canBeTried() || g.Edit != job.Edit || g.Progress > job.Progress {
			return false
		}
		if in.Work == box.WritingBack && g.Outcome != job.Outcome {
			return false
		}
	}
	return true
}

// IsResumedUnforced reports whether an operator has resumed a ready job, and has not said to do it at any cost.
func (j Jobs) IsResumedUnforced(job box.Job) bool {
	g := j.l.row(job.Entries[0]).in(j.l.table.queue(keyOfJob(job)))
	return g != nil && g.Manual && !g.Forced
}

// IsForced reports whether an operator has said to do a ready job at any cost.
func (j Jobs) IsForced(job box.Job) bool {
	return j.l.row(job.Entries[0]).in(j.l.table.queue(keyOfJob(job))).Forced
}

// WillBeTried reports whether an entry is yet to reach its port's own adapter, without an operator's help.
func (j Jobs) WillBeTried(in box.Queue, entry int) bool {
	g := j.l.row(entry).in(j.l.table.queue(QueueKey{Queue: in}))
	return g != nil && !g.Backup && (g.State.canBeTried() || g.State == Doubt || g.State == Awaiting)
}

// Hold puts a ready job in doubt.
func (j Jobs) Hold(job box.Job, attempt string) error {
	if !j.IsReady(job) {
		return box.ErrChanged
	}
	in := j.l.table.queue(keyOfJob(job))
	for entries, r := range j.l.table.alike(job.Entries) {
		held := *r.in(in).Standing
		held.State, held.Attempt = Doubt, attempt
		j.l.table.setAll(in, entries, &held)
	}
	return nil
}

// Finish records a result, and reports whether that suspended the job. A job that has moved on since is left alone.
func (j Jobs) Finish(result box.Result, finish box.Finish) (suspended bool) {
	if finish.Attempt == "" && !j.IsReady(result.Job) {
		return false
	}
	l := j.l
	in := l.table.queue(keyOfJob(result.Job))
	for entries, r := range l.table.alike(result.Job.Entries) {
		g := r.in(in)
		if g == nil || g.Attempt != finish.Attempt {
			continue
		}
		if bundle := result.Job.Bundle; bundle != nil {
			l.Gathering().noteBundle(in, entries, g.Standing, bundle)
		}
		if result.Verdict == box.Succeeded {
			j.succeed(in, entries, g.Standing, &result, finish.ViaBackup)
		} else {
			for _, entry := range entries {
				j.recordUnfinished(in, entry, *g.Standing, &result, &finish)
			}
		}
		for _, entry := range entries {
			l.outcomes().conclude(entry)
			suspended = suspended || l.row(entry).in(in).State == Suspended
		}
	}
	return suspended
}

// recordUnfinished is for every verdict but Succeeded.
func (j Jobs) recordUnfinished(in *queue, entry int, s Standing, result *box.Result, finish *box.Finish) {
	l := j.l
	s.State, s.Attempt, s.Divert = Ready, "", result.Divert
	if s.Since != 0 {
		l.Gathering().endTry(&s, result.Job.Bundle)
	}
	switch result.Verdict {
	case box.Untried:
		l.table.set(in, entry, s)
	case box.Postponed:
		if s.Due == 0 {
			l.history.note(entry, in.Port, "postponed", result.Detail)
		}
		s.Error, s.Due = result.Detail, result.Until.UnixMilli()
		l.table.set(in, entry, s)
	case box.Progressed:
		s.Progress, s.Digest = result.Job.Progress, result.Job.Digest
		l.table.set(in, entry, s)
	case box.Superseded:
		j.supersede(in, entry, &s, result.Detail)
	case box.Failed:
		j.fail(in, entry, s, result.Detail, finish)
	case box.Rejected:
		l.outcomes().suspend(in, entry, s, message.OutcomeRejected, result.Detail)
	case box.Orphaned:
		l.outcomes().suspend(in, entry, s, message.OutcomeFailed, result.Detail)
	case box.Unknown:
		s.Unknown = in.Work == box.WritingBack
		l.outcomes().suspend(in, entry, s, message.Undecided, result.Detail)
	}
}

func (j Jobs) succeed(in *queue, entries []int, s *Standing, result *box.Result, viaBackup bool) {
	l := j.l
	done := Standing{State: Done, Outcome: message.OutcomeDone, Failures: s.Failures, Edit: s.Edit}
	what, detail := "delivered", result.Detail
	switch {
	case in.Work == box.WritingBack:
		done.Outcome = s.Outcome
		what, detail = "written back", s.Outcome.String()
		if s.Outcome.Succeeded() {
			l.unwatch = append(l.unwatch, entries...)
		}
	case result.Empty:
		done.State = Discarded
		what, detail = "discarded", "it has no parts"
	case in.Work == box.Decoding:
		done.State = Unpacked
		what = "unpacked"
	case viaBackup:
		done.Outcome, done.Error = message.OutcomeWarning, "delivered through its backup"
		what = "delivered by backup"
	}
	l.history.noteAll(entries, in.Port, what, detail)
	if warning := result.Job.Warning; warning != "" {
		done.Outcome, done.Error = message.OutcomeWarning, appendWarning(done.Error, warning)
		l.history.noteAll(entries, in.Port, "warned", warning)
	}
	l.table.setAll(in, entries, &done)
}

// supersede ends a write-back that found its row changed. After a written failure, the row may have changed only by
// being offered again, which must be recognised. Before one, its application has changed it, and each later read is a
// message of its own.
func (j Jobs) supersede(in *queue, entry int, s *Standing, detail string) {
	l := j.l
	done := Standing{State: Done, Outcome: s.Outcome, Failures: s.Failures, Edit: s.Edit}
	switch {
	case s.Previous == message.Undecided:
		done.Detached = true
		l.unwatch = append(l.unwatch, entry)
	case s.Outcome == message.Undecided: // The row was not reopened, and still has the failure.
		done.Previous = s.Previous
	}
	l.history.note(entry, in.Port, "superseded", detail)
	l.table.set(in, entry, done)
}

// fail goes from retries to the backup, then to the source's own retries, and last to an operator.
func (j Jobs) fail(in *queue, entry int, s Standing, cause string, finish *box.Finish) {
	l := j.l
	s.Failures++
	s.Error, s.Due = cause, 0
	detail := fmt.Sprintf("attempt %d of %d: %s", s.Failures, finish.Retry.Count+1, cause)
	l.history.note(entry, in.Port, "failed", detail)
	switch {
	case s.Failures <= finish.Retry.Count:
		s.Due = l.now.Add(finish.Retry.Wait(s.Failures)).UnixMilli()
	case finish.HasBackup && !finish.ViaBackup:
		s.Backup, s.Failures = true, 0
	case l.isReoffered(entry) && in.decides() && !s.Manual:
		s.State, s.Outcome = Awaiting, message.OutcomeRetry
		l.watch = append(l.watch, entry)
	default:
		l.outcomes().suspend(in, entry, s, message.OutcomeFailed, cause)
		return
	}
	l.table.set(in, entry, s)
}

// Abandon suspends the entries that the source should have offered again by that time, and counts them.
func (j Jobs) Abandon(due time.Time) (abandoned int) {
	l := j.l
	for entry := range l.Size {
		overdue := false
		for g := range l.row(entry).all {
			if g.State == Awaiting && g.Due != 0 && g.Due <= due.UnixMilli() {
				cause := g.Error + "; its source did not offer the row again"
				l.outcomes().suspend(g.queue, entry, *g.Standing, message.OutcomeFailed, cause)
				overdue = true
			}
		}
		if overdue {
			l.outcomes().conclude(entry)
			abandoned++
		}
	}
	return abandoned
}

// Quarantine suspends a ready job or a live instance that no host can take up, and reports whether there was one.
func (j Jobs) Quarantine(key QueueKey, entry int, outcome message.Outcome, cause string) bool {
	l := j.l
	in := l.table.queue(key)
	first := l.row(entry).in(in)
	if first == nil || (!first.State.canBeTried() && first.State != Live) {
		return false
	}
	terminated := func(g *group) bool { return g.decides() && g.State == Terminated }
	if in.Work == box.WritingBack && l.row(entry).has(terminated) { // Nobody need give it up a second time.
		ended := Standing{State: Terminated, Outcome: first.Outcome, Previous: first.Previous, Error: cause}
		l.table.set(in, entry, ended)
		l.history.note(entry, in.Port, "not written back", cause)
		return false
	}
	entries := []int{entry}
	if l.Whole && in.Work != box.WritingBack {
		entries = slices.DeleteFunc(l.All(), func(other int) bool {
			g := l.row(other).in(in)
			return g == nil || g.State != first.State || g.Leader != first.Leader
		})
	}
	for _, entry := range entries {
		s := *l.row(entry).in(in).Standing
		s.Divert = false // An error message would fare no better.
		l.outcomes().suspend(in, entry, s, outcome, cause)
		l.outcomes().conclude(entry)
	}
	return true
}
