package ledger

import (
	"strings"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// outcomes has the rules that every operation shares: how work is given up, and what follows from a change.
type outcomes struct{ l *Ledger }

// An outcome is what an entry has come to in all its deciding queues.
type outcome struct {
	// worst is Undecided while any of them is unfinished or in doubt.
	worst  message.Outcome
	causes []string
	// replaced says that a new read has taken over some of its work.
	replaced bool
}

func (o outcome) text() string { return strings.Join(o.causes, "; ") }

func outcomeOf(r *row) outcome {
	if r.outcome == nil {
		r.outcome = new(sumUp(r))
	}
	return *r.outcome
}

func sumUp(r *row) outcome {
	var o outcome
	undecided := false
	for g := range r.all {
		if !g.decides() || (g.State == Routed && g.Outcome != message.OutcomeWarning) {
			continue
		}
		o.replaced = o.replaced || g.State == Replaced
		undecided = undecided || g.Outcome == message.Undecided
		o.worst = max(o.worst, g.Outcome)
		if cause := causeIn(r, g); cause != "" {
			o.causes = append(o.causes, cause)
		}
		if g.Stale {
			o.worst = max(o.worst, message.OutcomeWarning)
			o.causes = append(o.causes, g.Port+" holds the row's earlier values, from "+g.Holder)
		}
	}
	if undecided {
		return outcome{replaced: o.replaced}
	}
	return o
}

// causeIn returns what one of a row's groups has to say of the outcome, if anything.
func causeIn(r *row, g *group) string {
	switch {
	case g.Error == "":
		return ""
	case g.Work != box.Sending:
		return g.Port + ": " + g.Error
	case strings.Contains(r.standing(g.Port, box.Orchestrating).Error, g.Error):
		return "" // The instance failed by this send, and says so itself.
	}
	return g.Error
}

// conclude draws what follows from a change to the entry. Every operation that can change an outcome ends with it.
func (o outcomes) conclude(entry int) {
	l := o.l
	outcome := outcomeOf(l.row(entry))
	if outcome.worst > message.OutcomeRetry {
		// The source will not offer the row again, so nobody can wait for that.
		for g := range l.row(entry).all {
			if g.State == Awaiting {
				o.suspend(g.queue, entry, *g.Standing, message.OutcomeFailed, g.Error)
			}
		}
	}
	l.sendSums().park(entry, outcome.worst == message.OutcomeRetry)
	if l.Sent {
		l.concluded = append(l.concluded, entry)
	}
	if l.WantsOutcome {
		l.writeBacks().update(entry, outcome)
	} else if outcome.worst.Succeeded() {
		l.unwatch = append(l.unwatch, entry)
	}
}

// suspend leaves work to an operator, or makes an error message of it. An Undecided outcome means that it is in doubt.
func (o outcomes) suspend(in *queue, entry int, s Standing, outcome message.Outcome, cause string) {
	l := o.l
	s.State, s.Due, s.Error = Suspended, 0, cause
	switch {
	case in.Work == box.Sending: // Each of the sends is suspended at its own port.
		s.Manual = true
		l.sendSums().set(in, entry, s)
		return
	case s.Ended: // An instance that is over has nothing to resume.
		s.State, s.Outcome = endState(outcome), outcome
		l.table.set(in, entry, s)
		return
	}
	if in.Work != box.WritingBack {
		s.Outcome = outcome
	}
	what := "suspended"
	if in.decides() && outcome != message.Undecided {
		l.watch = append(l.watch, entry)
		if s.Divert {
			s.State, what = Diverted, "given up"
			diverted := Standing{State: Ready, Edit: s.Edit, Report: cause}
			l.table.set(l.table.queueOf(in.Port, box.Diverting), entry, diverted)
		}
	}
	l.table.set(in, entry, s)
	l.history.note(entry, in.Port, what, cause)
}

// appendWarning adds one to the text of those before it.
func appendWarning(text, warning string) string { return strings.TrimPrefix(text+"; "+warning, "; ") }
