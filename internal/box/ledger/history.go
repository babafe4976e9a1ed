package ledger

import "slices"

// Trail is the event whose detail is the lines that an instance added to its history.
const Trail = "trail"

// An Event is one thing that happened to some entries. There is a detail for each, or one for them all.
type Event struct {
	Port, What string
	Entries    []int
	Details    []string
}

// A history gathers what a step did into as few events as keep each entry's own in order.
type history struct {
	size   int
	events []*Event
	// Both count events from 1: the latest of each kind, and the latest that has each entry.
	latestOfKind  map[eventKind]int32
	latestOfEntry []int32
}

type eventKind struct{ port, what string }

func (h *history) note(entry int, port, what, detail string) {
	h.noteAll([]int{entry}, port, what, detail)
}

func (h *history) noteAll(entries []int, port, what, detail string) {
	if h.latestOfKind == nil {
		h.latestOfKind, h.latestOfEntry = map[eventKind]int32{}, make([]int32, h.size)
	}
	n := int32(len(h.events))
	if n == 0 || h.events[n-1].What != what || h.events[n-1].Port != port {
		n = h.latestOfKind[eventKind{port, what}]
	}
	if slices.ContainsFunc(entries, func(entry int) bool { return n <= h.latestOfEntry[entry] }) {
		h.events = append(h.events, &Event{Port: port, What: what, Details: []string{detail}})
		n = int32(len(h.events))
		h.latestOfKind[eventKind{port, what}] = n
	}
	h.events[n-1].add(entries, detail)
	for _, entry := range entries {
		h.latestOfEntry[entry] = n
	}
}

func (e *Event) add(entries []int, detail string) {
	before := len(e.Entries)
	if before+len(entries) > cap(e.Entries) { // append would grow them by only a quarter
		e.Entries = slices.Grow(e.Entries, max(before, len(entries)))
	}
	e.Entries = append(e.Entries, entries...)
	if len(e.Details) == 1 && e.Details[0] == detail {
		return
	}
	for len(e.Details) < before {
		e.Details = append(e.Details, e.Details[0])
	}
	for range entries {
		e.Details = append(e.Details, detail)
	}
}
