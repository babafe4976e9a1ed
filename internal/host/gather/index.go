package gather

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
)

// keptBytes bounds the memory of the outgoing messages that an Index keeps. The others are made again.
const keptBytes = 16 << 20

// longAgo is when a batch is due that is to wait no more.
var longAgo = time.Unix(0, 0)

// An Index has one port's members, each in its batch. It is for one goroutine.
type Index struct {
	// MostMembers and MostBytes say when a batch is full.
	MostMembers, MostBytes int

	// open is the batches that take members, and closed those that are to go.
	open   map[batchKey]*Batch
	closed []*Batch
	// aside is those that have failed since the last Reset.
	aside []*Batch
	// earliest is no later than any open batch is due.
	earliest time.Time
	kept     int
	// last is the highest position that has been added.
	last       int64
	disordered bool
}

// Add puts a member in its batch.
func (x *Index) Add(m *Member) {
	x.disordered, x.last = x.disordered || m.Position < x.last, max(x.last, m.Position)
	if x.kept+weightOf(m) > keptBytes {
		m.Outgoing = nil
	}
	x.kept += weightOf(m)

	key := keyOf(m)
	batch := x.open[key]
	if batch != nil && !key.isSealed && batch.size+m.Size > x.MostBytes {
		x.close(batch)
		batch = nil
	}
	due := m.Due
	if due.IsZero() || key.hasWaited {
		due = longAgo
	}
	if batch == nil {
		batch = &Batch{key: key}
		if len(x.open) == 0 {
			x.open, x.earliest = map[batchKey]*Batch{}, due
		}
		x.open[key] = batch
	}
	batch.Members, batch.size = append(batch.Members, m), batch.size+m.Size
	batch.due, x.earliest = clock.Earliest(batch.due, due), clock.Earliest(x.earliest, due)
	isWholeAgain := m.Tried != nil && len(batch.Members) >= m.Tried.Size
	if !key.isSealed && (len(batch.Members) >= x.MostMembers || batch.size >= x.MostBytes || isWholeAgain) {
		x.close(batch)
	}
}

// weightOf is about how much memory a member's outgoing message takes.
func weightOf(m *Member) int {
	const perMessage = 800
	if m.Outgoing == nil {
		return 0
	}
	return perMessage + 2*m.Size
}

func inOrder(a, b *Member) int { return cmp.Or(cmp.Compare(a.Position, b.Position), a.Copy-b.Copy) }

func (x *Index) close(batch *Batch) {
	delete(x.open, batch.key)
	slices.SortFunc(batch.Members, inOrder)
	x.closed = append(x.closed, batch)
}

// Keep gives a member that is about to go its outgoing message, whatever room there is.
func (x *Index) Keep(m *Member, out *Outgoing) {
	x.kept -= weightOf(m)
	m.Outgoing = out
	x.kept += weightOf(m)
}

// Remove is for a member that the box no longer has as gathered.
func (x *Index) Remove(m *Member) {
	x.kept -= weightOf(m)
	m.Outgoing, m.isGone = nil, true
}

// Reset makes the batches afresh, of those members of the box that the index knows. It returns the others.
func (x *Index) Reset(stored []box.Member) (unknown []box.Member) {
	known := map[Slot]*Member{}
	for batch := range x.batches() {
		for _, m := range batch.Members {
			if !m.isGone {
				known[m.Slot()] = m
			}
		}
	}
	*x = Index{MostMembers: x.MostMembers, MostBytes: x.MostBytes}
	for i := range stored {
		m := known[slotOf(&stored[i])]
		if m == nil || m.Edit != stored[i].Edit || !slices.Equal(m.Entries, stored[i].Entries) {
			unknown = append(unknown, stored[i])
			continue
		}
		m.Member, m.isAside = stored[i], false
		x.Add(m)
	}
	return unknown
}

func (x *Index) batches() iter.Seq[*Batch] {
	return slices.Values(slices.AppendSeq(slices.Concat(x.closed, x.aside), maps.Values(x.open)))
}

// CloseDue ends the wait of the batches that are due by that time.
func (x *Index) CloseDue(by time.Time) {
	if len(x.open) == 0 || x.earliest.After(by) {
		return
	}
	before := len(x.closed)
	x.earliest = time.Time{}
	for _, batch := range x.open {
		if !batch.due.After(by) {
			x.close(batch)
		} else {
			x.earliest = clock.Earliest(x.earliest, batch.due)
		}
	}
	slices.SortFunc(x.closed[before:], byPosition)
}

// NextDue returns when CloseDue may next close a batch, or zero.
func (x *Index) NextDue() time.Time {
	if len(x.open) == 0 {
		return time.Time{}
	}
	return x.earliest
}

// NextDueBefore is NextDue for the batches that start before a position.
func (x *Index) NextDueBefore(obstacle int64) (next time.Time) {
	for _, batch := range x.open {
		if batch.position() < obstacle {
			next = clock.Earliest(next, batch.due)
		}
	}
	return next
}

// Closed returns the batches that are to go. They are valid until the index changes.
func (x *Index) Closed() []*Batch {
	x.closed = slices.DeleteFunc(x.closed, func(b *Batch) bool {
		if b.Members[0].isGone && !b.dropGone() {
			return true
		}
		if b.Members[0].isAside {
			x.aside = append(x.aside, b)
		}
		return b.Members[0].isAside
	})
	return x.closed
}

// SetAside is for a member whose bundle was not delivered. Only the box knows whether it is to be tried again, and
// when, so its batch does not go until the next Reset.
func (x *Index) SetAside(m *Member) { m.isAside = true }

// NeedsReset reports whether some batches have been set aside and, unless the port is ordered, no others are left to
// go. For an ordered port it is also true once a member has been added after one that it stands before.
func (x *Index) NeedsReset(want box.Want) bool {
	closed := x.Closed()
	if want.Ordered {
		return len(x.aside) > 0 || x.disordered
	}
	return len(x.aside) > 0 && len(Pick(closed, want)) == 0
}

// ClosedBefore is Closed for an ordered port, whose members may not pass unfinished work at that position.
// Nor may they pass a batch that has been tried.
func (x *Index) ClosedBefore(obstacle int64) (free []*Batch) {
	closed := x.Closed()
	var firstTried *Batch
	for batch := range x.batches() {
		if batch.wasTried() && (firstTried == nil || batch.position() < firstTried.position()) {
			firstTried = batch
		}
	}
	if firstTried != nil && firstTried.position() < obstacle {
		if slices.Contains(closed, firstTried) {
			closed = []*Batch{firstTried}
		} else {
			obstacle = firstTried.position()
		}
	}
	for _, batch := range closed {
		end := slices.IndexFunc(batch.Members, func(m *Member) bool { return m.Position > obstacle })
		switch {
		case batch.position() >= obstacle:
		case end < 0 || batch.key.isSealed:
			free = append(free, batch)
		default:
			free = append(free, &Batch{Members: slices.Clone(batch.Members[:end]), key: batch.key, size: batch.size})
		}
	}
	slices.SortFunc(free, byPosition)
	return free
}

// Pick returns the first of some batches that go the same way, and fit in memory together.
func Pick(batches []*Batch, want box.Want) (picked [][]*Member) {
	const mostBytes, mostMembers = 32 << 20, 50_000
	size, members := 0, 0
	for _, batch := range batches {
		isWanted := (want.Backup || !batch.key.isForBackup) && (!want.Fresh || !batch.key.isSealed)
		isUsable := isWanted && (len(picked) == 0 || batch.key.isForBackup == picked[0][0].Backup)
		if !isUsable && !want.Ordered {
			continue
		}
		size, members = size+batch.size, members+len(batch.Members)
		if !isUsable || (len(picked) > 0 && (size > mostBytes || members > mostMembers)) {
			break
		}
		batch.dropGone()
		picked = append(picked, batch.Members)
	}
	return picked
}
