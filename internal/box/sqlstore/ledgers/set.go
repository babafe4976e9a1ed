// Package ledgers loads the ledger of a segment, and saves what a step has changed in it. A ledger is stored in the
// table tasks. Its changes also go to events, counts, causes, suspensions and failed_keys, which therefore always
// agree with it.
package ledgers

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// A Set is the ledgers that one step has opened.
type Set struct {
	Tx         *sqltx.Tx
	Segments   segments.Table
	Tasks      Tasks
	Events     Events
	Counts     Counts
	Causes     Causes
	FailedKeys FailedKeys
	Cache      *Cache

	open []*Loaded
}

// Loaded is a ledger with the tasks that it was made of.
type Loaded struct {
	*ledger.Ledger
	Stored []ledger.Task
	from   snapshot
}

// Read returns a ledger that is only to be looked at, or box.ErrNotFound.
func (s *Set) Read(segment int64) (*Loaded, error) {
	found, err := s.readAll([]int64{segment})
	if len(found) == 0 {
		return nil, cmp.Or(err, box.ErrNotFound)
	}
	return found[0], nil
}

// Expect has those ledgers read along with the step's next query, so that opening them takes no round trip.
func (s *Set) Expect(segments ...int64) {
	s.Segments.ExpectHeaders(segments)
	s.Tasks.expect(slices.DeleteFunc(slices.Clone(segments), s.Cache.has))
}

// readAll leaves out the segments that are not there.
func (s *Set) readAll(segments []int64) ([]*Loaded, error) {
	s.Expect(segments...)
	headers, err := s.Segments.Headers(segments...)
	if err != nil {
		return nil, err
	}
	cached := map[int64]snapshot{}
	var uncached []int64
	for _, header := range headers {
		if stored, isCached := s.Cache.get(header.Segment, header.Revision); isCached {
			cached[header.Segment] = stored
		} else {
			uncached = append(uncached, header.Segment)
		}
	}
	snapshots, err := s.Tasks.of(uncached)
	if err != nil {
		return nil, err
	}
	maps.Copy(snapshots, cached)
	all := make([]*Loaded, len(headers))
	for i, header := range headers {
		stored := snapshots[header.Segment]
		stored.segment, stored.revision = header.Segment, header.Revision
		all[i] = &Loaded{Ledger: ledger.New(header.Header, stored.tasks, s.Tx.Now), Stored: stored.tasks, from: stored}
	}
	return all, nil
}

// OpenAll spares Open its round trips, for a step that knows which ledgers it will need. A segment may come many
// times, or not be there.
func (s *Set) OpenAll(count int, segmentAt func(i int) int64) error {
	known := map[int64]bool{}
	for _, loaded := range s.open {
		known[loaded.Segment] = true
	}
	var wanted []int64
	var last int64
	for i := range count {
		segment := segmentAt(i)
		if segment != last && !known[segment] {
			known[segment] = true
			wanted = append(wanted, segment)
		}
		last = segment
	}
	opened, err := s.readAll(wanted)
	s.open = append(s.open, opened...)
	return err
}

// Open returns a ledger whose changes are saved when the step ends, or box.ErrNotFound.
func (s *Set) Open(segment int64) (*ledger.Ledger, error) {
	for _, loaded := range slices.Backward(s.open) {
		if loaded.Segment == segment {
			return loaded.Ledger, nil
		}
	}
	loaded, err := s.Read(segment)
	if err != nil {
		return nil, err
	}
	s.open = append(s.open, loaded)
	return loaded.Ledger, nil
}

// Opened returns the ledgers that are open, in the order in which they were opened.
func (s *Set) Opened() []*Loaded { return s.open }

// Save writes what has changed in the open ledgers.
func (s *Set) Save() error {
	s.Cache.makeRoom(s.open, s.Tx.Now)
	totals := map[ledger.Counter]box.Counts{}
	for _, loaded := range s.open {
		changes := loaded.Changes()
		if err := s.save(loaded, changes); err != nil {
			return err
		}
		for counter, counts := range changes.Counts {
			sum := totals[counter]
			sum.Add(counts, 1)
			totals[counter] = sum
		}
	}
	return s.Counts.add(totals)
}

func (s *Set) save(loaded *Loaded, changes ledger.Changes) error {
	if err := s.FailedKeys.watch(loaded.Segment, changes.Watch); err != nil {
		return err
	}
	if err := s.FailedKeys.unwatch(loaded.Segment, changes.Unwatch); err != nil {
		return err
	}
	current, err := s.saveTasks(loaded, changes.Removed, changes.Added)
	if err != nil {
		return err
	}
	removed := make([]ledger.Task, len(changes.Removed))
	for n, i := range changes.Removed {
		removed[n] = loaded.Stored[i]
	}
	if slices.ContainsFunc(removed, isSuspended) || slices.ContainsFunc(changes.Added, isSuspended) {
		if err := s.Causes.update(loaded.Header, loaded.Stored, current); err != nil {
			return err
		}
	}
	// A batch need not stay in memory if it is finished, or if its instances have started and may wait for days.
	onlyWaits := slices.ContainsFunc(removed, startsInstances) && !slices.ContainsFunc(current, isUnderWay)
	if onlyWaits || !slices.ContainsFunc(current, IsOpen) {
		s.Segments.Cache.Drop(loaded.Segment)
	}
	if err := s.markSegment(loaded, current); err != nil {
		return err
	}
	return s.Events.add(loaded.Segment, changes.Events)
}

// saveTasks returns the tasks that the segment has afterwards.
func (s *Set) saveTasks(loaded *Loaded, removed []int, added []ledger.Task) ([]ledger.Task, error) {
	if len(removed)+len(added) == 0 {
		return loaded.Stored, nil
	}
	slices.SortStableFunc(added, func(a, b ledger.Task) int { return compareQueues(&a.QueueKey, &b.QueueKey) })
	for _, task := range added {
		if err := s.Tasks.insert(loaded.Header, task); err != nil {
			return nil, err
		}
	}
	for _, i := range removed {
		if err := s.Tasks.delete(loaded.from.ids[i]); err != nil {
			return nil, err
		}
	}
	ids := make([]int64, len(added))
	var revision int64
	if len(loaded.Stored)-len(removed)+len(added) >= manyTasks {
		known, err := s.Tasks.newest(loaded.Segment, ids)
		if err != nil {
			return nil, err
		}
		if known {
			revision = 1 + rand.Int64N(math.MaxInt64)
		}
	}
	saved := loaded.from.after(removed, added, ids)
	if revision == loaded.from.revision {
		return saved.tasks, nil
	}
	if saved.revision = revision; revision != 0 {
		s.Cache.put(saved)
	}
	return saved.tasks, s.Segments.SetRevision(loaded.Segment, revision)
}

// markSegment records that a segment's last work has ended, or that it has work again.
func (s *Set) markSegment(loaded *Loaded, current []ledger.Task) error {
	wasOpen := len(loaded.Stored) == 0 || slices.ContainsFunc(loaded.Stored, IsOpen)
	isOpen := slices.ContainsFunc(current, IsOpen)
	switch {
	case isOpen == wasOpen:
		return nil
	case isOpen:
		return s.Segments.MarkOpen(loaded.Segment)
	}
	return s.Segments.MarkFinished(loaded.Segment)
}

// IsOpen reports whether there is still something to do for a task.
func IsOpen(task ledger.Task) bool { return task.State.Status().IsOpen() }

func isSuspended(task ledger.Task) bool { return task.State == ledger.Suspended }

func isUnderWay(task ledger.Task) bool {
	return task.State == ledger.Ready || task.State == ledger.Doubt
}

func startsInstances(task ledger.Task) bool {
	return task.Work == box.Orchestrating && task.State == ledger.Ready
}

// EntriesOf finds a message in its ledger, or returns box.ErrNotFound. A staged segment has no tasks, so none of its
// messages is found.
func EntriesOf(id message.ID, l *ledger.Ledger, edits segments.Edits) ([]int, error) {
	entries := l.EntriesOf(id)
	if id.Tag != l.Tag || entries == nil || len(l.Tasks()) == 0 {
		return nil, box.ErrNotFound
	}
	if id.Edit == 0 {
		return entries, nil
	}
	exists, err := edits.Exists(id)
	if !exists {
		return nil, cmp.Or(err, box.ErrNotFound)
	}
	return entries, nil
}
