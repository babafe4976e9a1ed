// Package gather decides which of the deliveries that a send port has gathered go together, and when.
//
// The box knows only that a delivery is gathered, when it is due, and which bundle it has been tried in. Its group and
// its size come from its body. An Index remembers those, so that a member is read once as it arrives and once as it
// goes, however long it waits. All that an Index knows can be had again from the box.
package gather

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A Member is a gathered delivery, with what its body says.
type Member struct {
	box.Member
	Group Group
	// Size is about how many bytes it adds to a bundle.
	Size int
	// Outgoing is nil unless the Index has had room for it, or it is about to go.
	Outgoing *Outgoing

	isGone, isAside bool
	// isReleased says that some of its batch have been sent one by one, so that it is to follow them.
	isReleased bool
}

// A Group is what members must agree on to go together.
type Group struct {
	By     string
	Format message.Format
}

// Outgoing is a member as one of its port's adapters is to get it: as a piece of a bundle, or else as a message.
type Outgoing struct {
	Piece   *pipeline.Piece
	Message *message.Message
	// ID is its message's, and Warning what its scripts have warned of.
	ID      message.ID
	Warning string
	// ForBackup says which adapter it is for.
	ForBackup bool
	// IsError says that it is an error message. Forced is as in its job.
	IsError, Forced bool
}

// A Slot is a delivery's place in its queue. For a message of many entries it has the first.
type Slot struct {
	Segment     int64
	Entry, Copy int
}

// Slot returns the member's.
func (m *Member) Slot() Slot { return slotOf(&m.Member) }

// SlotOf returns a job's.
func SlotOf(job *box.Job) Slot { return Slot{job.Segment, job.Entries[0], job.Copy} }

func slotOf(m *box.Member) Slot { return Slot{m.Segment, m.Entries[0], m.Copy} }

// Release has the member wait no more, whatever becomes of the rest of its batch.
func (m *Member) Release() { m.isReleased = true }

// A Batch is members that are to go together.
type Batch struct {
	Members []*Member
	key     batchKey
	size    int
	due     time.Time
}

// A batchKey keeps members that have been tried together apart from all others.
type batchKey struct {
	Group
	isForBackup bool
	tried       message.ID
	isSealed    bool
	// hasWaited keeps those that wait no more from taking others with them.
	hasWaited bool
}

func keyOf(m *Member) batchKey {
	key := batchKey{Group: m.Group, isForBackup: m.Backup, hasWaited: m.Due.IsZero() || m.isReleased}
	if m.Tried != nil {
		key.tried, key.isSealed = m.Tried.ID, m.Tried.Sealed
	}
	if key.isSealed { // whatever the settings say today
		key.Group, key.hasWaited = Group{}, false
	}
	return key
}

func (b *Batch) position() int64 { return b.Members[0].Position }

func (b *Batch) wasTried() bool { return b.key.tried != message.ID{} }

func byPosition(a, b *Batch) int { return cmp.Compare(a.position(), b.position()) }

// dropGone reports whether the batch has members left.
func (b *Batch) dropGone() bool {
	b.Members = slices.DeleteFunc(b.Members, func(m *Member) bool { return m.isGone })
	return len(b.Members) > 0
}

// BundleID returns the id under which some members are sent, which have their outgoing messages.
//
// A retry has the id that it had. Otherwise the id is made of the members' own, so the same members have the same one
// however they have come together, and no others have it.
func BundleID(members []*Member) message.ID {
	if tried := members[0].Tried; tried != nil && tried.Sealed {
		return tried.ID
	}
	hash := sha256.New()
	var text []byte
	for _, m := range members {
		text = binary.AppendVarint(append(text[:0], m.Outgoing.ID.Tag...), m.Segment)
		for _, n := range []int{m.Entries[0], len(m.Entries), m.Resend, m.Edit} {
			text = binary.AppendVarint(text, int64(n))
		}
		hash.Write(text)
	}
	id := members[0].Outgoing.ID
	id.Bundle = max(1, binary.BigEndian.Uint32(hash.Sum(nil)))
	return id
}
