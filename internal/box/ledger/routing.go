package ledger

import (
	"cmp"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// Routing puts messages into their subscribers' queues.
type Routing struct{ l *Ledger }

// NoteReceived starts the history of a new segment.
func (r Routing) NoteReceived(batch *message.Batch) {
	source, all := batch.Origin.String(), r.l.All()
	for first, end := 0, 0; first < len(batch.Entries); first = end {
		parent, detail := batch.Entries[first].Parent, source
		for end < len(batch.Entries) && batch.Entries[end].Parent == parent {
			end++
		}
		if parent != nil {
			detail += ", out of " + parent.ID.String()
		}
		r.l.history.noteAll(all[first:end], r.l.Port, "received", detail)
	}
}

// Publish routes a message of a new segment.
func (r Routing) Publish(route box.Route) {
	if route.Raw || route.Withdrawn {
		r.queueRaw(&route)
		return
	}
	for _, entries := range r.sharingAPlace(route.Entries) {
		route.Entries = entries
		r.route(&route, 0, func(port string) int64 { return r.l.takenOver.firstPlace(entries, port) })
	}
}

// sharingAPlace sets apart each message that has taken over another's place, which those beside it must not get.
func (r Routing) sharingAPlace(entries []int) (groups [][]int) {
	places := r.l.takenOver.places
	if r.l.Whole || len(places) == 0 {
		return [][]int{entries}
	}
	var others []int
	for _, entry := range entries {
		if len(places[entry]) > 0 {
			groups = append(groups, []int{entry})
		} else {
			others = append(others, entry)
		}
	}
	if len(others) > 0 {
		groups = append(groups, others)
	}
	return groups
}

// Reroute publishes a resumed message that had not been routed. It does nothing if the job is no longer ready.
func (r Routing) Reroute(job box.Job, route box.Route) {
	l := r.l
	if !l.Jobs().IsReady(job) {
		return
	}
	in := l.table.queue(keyOfJob(job))
	place := l.row(job.Entries[0]).in(in).Place
	for _, entry := range job.Entries {
		l.table.set(in, entry, Standing{State: Routed})
	}
	route.Entries = job.Entries
	r.route(&route, job.Edit, func(string) int64 { return place })
}

func (r Routing) queueRaw(route *box.Route) {
	l := r.l
	in := l.table.queueOf(l.Port, box.Decoding)
	for _, entry := range route.Entries {
		switch {
		case route.Withdrawn:
			l.table.set(in, entry, Standing{State: Unpacked})
			l.history.note(entry, l.Port, "withdrawn", "its source still has it, or gave it to someone else")
		case route.InDoubt || route.Fault != "":
			r.refuse(in, entry, route, 0)
		default:
			l.table.set(in, entry, Standing{State: Ready})
		}
	}
}

func (r Routing) route(route *box.Route, edit int, placeIn func(port string) int64) {
	l := r.l
	for _, to := range route.To {
		ready := Standing{State: Ready, Edit: edit}
		if to.Ordered {
			ready.Place = placeIn(to.Port)
		}
		r.subscribe(to, route.Entries, ready)
	}
	for _, entry := range route.Entries {
		taken := l.row(entry).has(func(g *group) bool { return g.decides() && g.State != Routed })
		switch {
		case route.InDoubt || route.Fault != "" || (!taken && !route.Discard):
			r.refuse(r.ownQueue(), entry, route, edit)
		case !taken:
			l.table.set(r.ownQueue(), entry, Standing{State: Discarded, Outcome: message.OutcomeDone})
			l.history.note(entry, l.Port, "discarded", "no subscriber took it")
		}
		if route.Warning != "" {
			r.warn(entry, route.Warning)
		}
		l.outcomes().conclude(entry)
	}
}

// subscribe queues the entries for a subscriber that does not have them yet.
func (r Routing) subscribe(to box.Subscriber, entries []int, ready Standing) {
	l := r.l
	in := l.table.queueOf(to.Port, cmp.Or(to.Work, box.Delivering))
	for alike, row := range l.table.alike(entries) {
		switch {
		case hasAlready(in, row):
		case to.Fault != "":
			refused := Standing{Edit: ready.Edit, Place: ready.Place, Divert: to.Divert}
			unrouted := l.table.queueOf(to.Port, box.Routing)
			for _, entry := range alike {
				l.outcomes().suspend(unrouted, entry, refused, message.OutcomeRejected, to.Fault)
			}
		default:
			l.table.setAll(in, alike, &ready)
			l.history.noteAll(alike, to.Port, "routed", "")
		}
	}
}

// hasAlready reports whether a subscriber has the entry. An orchestration may have it as a start or as an arrival.
func hasAlready(in *queue, r *row) bool {
	if in.Work == box.Delivering {
		return r.in(in) != nil
	}
	return r.has(func(g *group) bool {
		return g.Port == in.Port && (g.Work == box.Orchestrating || g.Work == box.Correlating)
	})
}

// ownQueue is where the receive port keeps what it could not hand on, and its warnings.
func (r Routing) ownQueue() *queue { return r.l.table.queueOf(r.l.Port, box.Routing) }

// refuse suspends a message at its receive port: as in doubt, for its fault, or because nobody takes it.
func (r Routing) refuse(in *queue, entry int, route *box.Route, edit int) {
	if route.InDoubt {
		r.l.outcomes().suspend(in, entry, Standing{Edit: edit}, message.Undecided, route.Fault)
		return
	}
	cause := cmp.Or(route.Fault, r.noSubscriber())
	r.l.outcomes().suspend(in, entry, Standing{Edit: edit, Divert: route.Divert}, message.OutcomeRejected, cause)
}

func (r Routing) noSubscriber() string {
	const advice = "no subscriber takes it; add a send port or widen a filter and resume it, or "
	if r.l.Sent {
		return advice + "terminate it"
	}
	return advice + "set unmatched: discard"
}

// warn keeps the warning of a filter or of a receive port's map, unless the message has something worse to tell there.
func (r Routing) warn(entry int, warning string) {
	l := r.l
	l.history.note(entry, l.Port, "warned", warning)
	s := *l.row(entry).standing(l.Port, box.Routing)
	s.State = cmp.Or(s.State, Routed)
	if s.State == Routed || s.State == Discarded {
		s.Outcome, s.Error = message.OutcomeWarning, appendWarning(s.Error, warning)
		l.table.set(r.ownQueue(), entry, s)
	}
}
