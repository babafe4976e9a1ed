package ledger

import (
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
)

// A Ledger is one segment's state during one step. Its operations are those of the types that it returns.
type Ledger struct {
	Header
	now     time.Time
	table   table
	history history

	// watch and unwatch are the entries whose keys the box must start, and may stop, watching for.
	watch, unwatch []int
	followUps      []FollowUp
	// concluded is the sends whose instances are yet to be told.
	concluded  []int
	takenOver  takenOver
	lastBundle wordedBundle
}

// New returns the ledger that the tasks describe. It keeps them, and does not change them.
func New(header Header, tasks []Task, now time.Time) *Ledger {
	return &Ledger{
		Header:  header,
		now:     now,
		table:   newTable(header.Size, tasks),
		history: history{size: header.Size},
	}
}

// Routing returns the operations that put messages into queues.
func (l *Ledger) Routing() Routing { return Routing{l} }

// Jobs returns the operations of a host's workers.
func (l *Ledger) Jobs() Jobs { return Jobs{l} }

// Gathering returns the operations on deliveries that wait to go together.
func (l *Ledger) Gathering() Gathering { return Gathering{l} }

// Operator returns the operations that people ask for.
func (l *Ledger) Operator() Operator { return Operator{l} }

// Instances returns the operations on the instances that the segment's messages started.
func (l *Ledger) Instances() Instances { return Instances{l} }

// Arrivals returns the operations on messages that are for running instances.
func (l *Ledger) Arrivals() Arrivals { return Arrivals{l} }

// Sends returns the operations on a segment of messages that instances sent.
func (l *Ledger) Sends() Sends { return Sends{l} }

// Rereads returns the operations by which a new read of a row replaces a failed one.
func (l *Ledger) Rereads() Rereads { return Rereads{l} }

// View returns what users see of the segment.
func (l *Ledger) View() View { return View{l} }

func (l *Ledger) outcomes() outcomes     { return outcomes{l} }
func (l *Ledger) writeBacks() writeBacks { return writeBacks{l} }
func (l *Ledger) sendSums() sendSums     { return sendSums{l} }

func (l *Ledger) row(entry int) *row { return l.table.rows[entry] }

// members returns the entries that go with the first of an instance or an arrival.
func (l *Ledger) members(ref box.Ref, work box.Work) []int {
	if !l.Whole {
		return []int{ref.Entry}
	}
	in := l.table.queueOf(ref.Orchestration, work)
	return slices.DeleteFunc(l.All(), func(entry int) bool {
		g := l.row(entry).in(in)
		return g == nil || g.Leader != l.leader(ref.Entry)
	})
}

// Tasks returns the whole ledger as it is to be stored.
func (l *Ledger) Tasks() []Task {
	removed, added := l.table.diff()
	var tasks []Task
	for i := range l.table.stored {
		if _, isRemoved := slices.BinarySearch(removed, i); !isRemoved {
			tasks = append(tasks, l.table.stored[i])
		}
	}
	return append(tasks, added...)
}

// Changes is what a store must save at the end of a step.
type Changes struct {
	// Removed has the indexes of the tasks given to New that are out of date, in order.
	Removed []int
	Added   []Task
	// Counts is what to add to the running totals.
	Counts map[Counter]box.Counts
	Events []*Event
	// Watch is the entries whose keys the box must watch for. It may then stop for those in Unwatch, which is sorted.
	Watch, Unwatch []int
}

// Changes returns the difference from the tasks that the ledger was made of.
func (l *Ledger) Changes() Changes {
	slices.Sort(l.unwatch)
	changes := Changes{
		Counts:  countChanges(&l.Header, &l.table),
		Events:  l.history.events,
		Watch:   slices.DeleteFunc(slices.Compact(slices.Clone(l.watch)), l.writeBacks().isDetached),
		Unwatch: l.unwatch,
	}
	changes.Removed, changes.Added = l.table.diff()
	return changes
}
