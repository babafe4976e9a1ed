package ledger

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// Operator is what people do with a ledger.
type Operator struct{ l *Ledger }

// An Order is an operator's request, for the work held at Port or, if that is empty, anywhere.
type Order struct {
	Entries []int
	Port    string
	By      string
	// Named says that it is for one message, and so for that message's pending work and its instances' sends too.
	Named bool
	// Forced says that nothing is to stand in the way of a resume.
	Forced bool
	spared map[Slot]bool
}

// A Slot is one entry in one queue.
type Slot struct {
	QueueKey
	Entry int
}

// Spare makes the order leave that work alone.
func (o *Order) Spare(s Suspension) {
	if o.spared == nil {
		o.spared = map[Slot]bool{}
	}
	o.spared[s.Slot] = true
}

func (o *Order) isFor(g *group) bool { return o.Port == "" || o.Port == g.Port }

// A Suspension is work that waits for an operator.
type Suspension struct {
	Slot
	Standing
}

// IsInDoubt reports whether nobody can tell if the work took effect.
func (s Suspension) IsInDoubt() bool {
	switch s.Work {
	case box.WritingBack:
		return s.Unknown
	case box.Delivering, box.Routing, box.Decoding:
		return s.Outcome == message.Undecided
	}
	return false
}

// Suspensions returns those that an order is for, by entry and then by queue.
func (o Operator) Suspensions(order Order) []Suspension {
	var found []Suspension
	for _, entry := range order.Entries {
		for g := range o.l.row(entry).all {
			if g.State == Suspended && order.isFor(g) {
				found = append(found, Suspension{Slot{g.QueueKey, entry}, *g.Standing})
			}
		}
	}
	return found
}

// apply calls change for all the work that the order is for, and returns how many messages it changed.
func (o Operator) apply(order Order, change func(g *group, entry int) bool) int {
	changed := map[message.ID]bool{}
	for _, entry := range order.Entries {
		concludes := false
		for g := range o.l.row(entry).all {
			if order.isFor(g) && !order.spared[Slot{g.QueueKey, entry}] && change(g, entry) {
				concludes = true
			}
		}
		if concludes {
			changed[o.l.ID(entry)] = true
			o.l.outcomes().conclude(entry)
		}
	}
	return len(changed)
}

// Resume makes suspended work ready, with fresh attempts, and counts the messages. An edit above 0 becomes the work's
// body, and leaves write-backs alone.
func (o Operator) Resume(order Order, edit int) int {
	l := o.l
	return o.apply(order, func(g *group, entry int) bool {
		switch {
		case g.Work == box.Sending:
			return order.Named && edit == 0 && l.sendSums().retry(g, entry, order.By)
		case g.State != Suspended, g.Work == box.WritingBack && edit > 0:
			return false
		case g.Work == box.Orchestrating:
			l.Instances().resume(g, entry, order.By, edit)
		default:
			l.table.set(g.queue, entry, resumed(g, edit, order.Forced))
			l.history.note(entry, g.Port, "resumed", resumedBy(order.By, l.ID(entry), edit))
		}
		return true
	})
}

// resumed returns what is left of suspended work when it is tried afresh.
func resumed(g *group, edit int, forced bool) Standing {
	ready := Standing{
		State:    Ready,
		Manual:   true,
		Forced:   forced,
		Edit:     cmp.Or(edit, g.Edit),
		Place:    g.Place,
		Progress: g.Progress,
		Resend:   g.Resend,
	}
	ready.Bundle, ready.BundleSize = g.Bundle, g.BundleSize
	if !forced { // A document that is half unpacked goes on only as it began.
		ready.Digest = g.Digest
	}
	if g.Work == box.WritingBack || g.Work == box.Diverting {
		ready.Outcome, ready.Previous, ready.Report = g.Outcome, g.Previous, g.Report
	}
	return ready
}

func resumedBy(by string, id message.ID, edit int) string {
	if edit == 0 {
		return "by " + by
	}
	id.Edit = edit
	return "by " + by + ", as the edited copy " + id.String()
}

// Terminate gives up on suspended work, and on a named message's work that is waiting. It counts the messages.
func (o Operator) Terminate(order Order) int {
	l := o.l
	return o.apply(order, func(g *group, entry int) bool {
		switch {
		case g.State != Suspended && (!order.Named || !isWaiting(g)):
			return false
		case g.Work == box.Sending:
			l.Instances().drop(g, entry, "by "+order.By)
			return true
		case g.Work == box.Orchestrating:
			l.Instances().terminate(g, entry, order.By)
		default:
			o.terminateJob(g, entry, order.By)
		}
		if g.decides() {
			l.watch = append(l.watch, entry)
		}
		l.history.note(entry, g.Port, "terminated", "by "+order.By)
		return true
	})
}

// isWaiting reports whether work is pending and can be called off. Sends that are on their way still arrive, and a
// source is still told.
func isWaiting(g *group) bool {
	if g.Work == box.WritingBack || g.Work == box.Sending && g.State == Live {
		return false
	}
	return g.State.Status() == box.Pending && g.State != Doubt
}

func (o Operator) terminateJob(g *group, entry int, by string) {
	o.l.Arrivals().drop(g, entry)
	ended := Standing{
		State:    Terminated,
		Outcome:  message.OutcomeRejected,
		Failures: g.Failures,
		Error:    terminatedBy(by, g.Error),
	}
	if g.Work == box.WritingBack {
		ended.Outcome, ended.Previous = g.Outcome, g.Previous
	}
	o.l.table.set(g.queue, entry, ended)
}

func terminatedBy(by, after string) string {
	if after != "" {
		return "terminated by " + by + " after: " + after
	}
	return "terminated by " + by
}

// CanEdit reports whether each port that the order is for waits for just the message's current entries.
func (o Operator) CanEdit(order Order) bool {
	waiting := map[*queue]int{}
	for _, entry := range order.Entries {
		for g := range o.l.row(entry).all {
			if order.isFor(g) && isEditable(g) {
				waiting[g.queue]++
			}
		}
	}
	current := o.l.View().Current(order.Entries)
	for _, n := range waiting {
		if n != len(current) {
			return false
		}
	}
	return true
}

// isEditable reports whether work is suspended, and would be done with another body if it were given one.
func isEditable(g *group) bool { return g.State == Suspended && g.Work != box.WritingBack }

// CheckResend refuses to queue a message for a port that is yet to get it, and would then get it twice.
func (o Operator) CheckResend(order Order) error {
	if len(o.Suspensions(order)) > 0 {
		return box.RefusedError("it is suspended at " + order.Port +
			", which could then get it twice; `waybill resume` it, or terminate it first")
	}
	for _, entry := range order.Entries {
		if o.l.row(entry).standing(order.Port, box.Delivering).State.Status() == box.Pending {
			return box.RefusedError("it is still pending at " + order.Port +
				", which would then get it twice; wait for it, or terminate it first")
		}
	}
	return nil
}

// Resend queues the entries for the order's port once more, in a queue that has no say in their outcome.
func (o Operator) Resend(order Order, edit int) {
	l := o.l
	key := keyOf(order.Port, box.Delivering)
	isTaken := func(entry int) bool { return l.row(entry).in(l.table.queue(key)) != nil }
	key.Copy = 1
	for slices.ContainsFunc(order.Entries, isTaken) {
		key.Copy++
	}
	// The number is drawn, because a box that was restored would count the same one again.
	ready := Standing{State: Ready, Manual: true, Edit: edit, Resend: 1 + rand.N(1<<30)}
	for _, entry := range order.Entries {
		l.table.set(l.table.queue(key), entry, ready)
		l.history.note(entry, order.Port, "resent", "by "+order.By)
	}
}

// NoteResent records that a copy of the entries has gone to the order's orchestration.
func (o Operator) NoteResent(order Order, copied message.ID) {
	for _, entry := range order.Entries {
		o.l.history.note(entry, order.Port, "resent", "by "+order.By+", as "+copied.String())
	}
}

// ResendWork returns the orchestration's queue for such a copy. What was for its receive steps goes to them again,
// and must not start an instance as if it were an order.
func (o Operator) ResendWork(orchestration string, entry int) box.Work {
	r := o.l.row(entry)
	arrived := r.standing(orchestration, box.Correlating).State != ""
	started := r.standing(orchestration, box.Orchestrating).State != ""
	if arrived && !started {
		return box.Correlating
	}
	return box.Orchestrating
}
