package sqlstore

import (
	"github.com/waybill/waybill/internal/box/sqlstore/blobs"
	"github.com/waybill/waybill/internal/box/sqlstore/instances"
	"github.com/waybill/waybill/internal/box/sqlstore/keyindex"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/portrecords"
	"github.com/waybill/waybill/internal/box/sqlstore/queues"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/clock"
)

// A step is one transaction, with a small type for each concern that works on it. Those know nothing of the step:
// newStep gives each what it depends on.
type step struct {
	tx *sqltx.Tx
	// lease is the one that the step works under, or "" unless this process is a host of a shared box.
	lease string

	box         boxRow
	hosts       hostTable
	portRecords *portrecords.Table

	blobs        blobs.Uses
	index        keyindex.Index
	segments     segments.Table
	writer       segments.Writer
	parts        segments.Parts
	edits        segments.Edits
	mapped       *segments.Mapped
	messages     segments.Messages
	fingerprints segments.Fingerprints

	ledgers    *ledgers.Set
	tasks      ledgers.Tasks
	events     ledgers.Events
	counts     ledgers.Counts
	causes     ledgers.Causes
	failedKeys ledgers.FailedKeys

	instances *instances.Set

	picker     queues.Picker
	members    queues.Members
	sharedKeys queues.SharedKeys
	attempts   queues.Attempts
	loads      queues.Loads
	targetKeys queues.TargetKeys
	suspects   queues.Suspects

	publisher publisher
}

func newStep(db *database, conn sqltx.Conn) *step {
	tx := &sqltx.Tx{Conn: conn, Now: clock.Now()}
	shared := db.shared != nil
	s := &step{tx: tx, lease: db.sharedLease()}

	s.box = boxRow{conn: tx, place: db.place}
	s.hosts = hostTable{tx: tx, clock: db.engine.Clock(), shared: shared}
	s.portRecords = &portrecords.Table{Tx: tx}

	s.blobs = blobs.Uses{Tx: tx}
	s.index = keyindex.Index{Tx: tx, Cache: &db.filters}
	s.segments = segments.Table{Tx: tx, Cache: &db.batches}
	s.parts = segments.Parts{Tx: tx, Segments: s.segments, Blobs: db.blobs, Cache: &db.batches}
	s.writer = segments.Writer{Tx: tx, Parts: s.parts, Blobs: s.blobs, Index: s.index, Tagger: db.tagger}
	s.edits = segments.Edits{Tx: tx, Parts: s.parts}
	s.mapped = &segments.Mapped{Tx: tx, Parts: s.parts}
	s.messages = segments.Messages{Parts: s.parts, Edits: s.edits, Mapped: s.mapped}
	s.fingerprints = segments.Fingerprints{Tx: tx, Shared: shared}

	s.tasks = ledgers.Tasks{Tx: tx}
	s.events = ledgers.Events{Tx: tx}
	s.counts = ledgers.Counts{Tx: tx}
	s.causes = ledgers.Causes{Tx: tx}
	s.failedKeys = ledgers.FailedKeys{Tx: tx, Parts: s.parts}
	s.ledgers = &ledgers.Set{
		Tx: tx, Segments: s.segments, Tasks: s.tasks, Events: s.events, Counts: s.counts, Causes: s.causes,
		FailedKeys: s.failedKeys, Cache: &db.ledgers,
	}

	s.instances = instances.New(instances.Needs{
		Tx: tx, Segments: s.segments, Writer: s.writer, Parts: s.parts, Messages: s.messages, Blobs: db.blobs,
		Ledgers: s.ledgers,
	})

	s.sharedKeys = queues.SharedKeys{Tasks: s.tasks}
	s.picker = queues.Picker{
		Tx: tx, Segments: s.segments, Parts: s.parts, Messages: s.messages, SharedKeys: s.sharedKeys, Shared: shared,
	}
	s.members = queues.Members{Tx: tx, Segments: s.segments, Parts: s.parts, Messages: s.messages, Ledgers: s.ledgers}
	s.attempts = queues.Attempts{Tx: tx, Lease: s.lease}
	s.loads = queues.Loads{Tx: tx, Parts: s.parts, Ledgers: s.ledgers, Ports: s.portRecords}
	s.targetKeys = queues.TargetKeys{Tx: tx, Ledgers: s.ledgers}
	s.suspects = queues.Suspects{Tx: tx, Ledgers: s.ledgers, Instances: s.instances.Records}

	s.publisher = publisher{
		segments: s.segments, writer: s.writer, parts: s.parts, mapped: s.mapped, fingerprints: s.fingerprints,
		ledgers: s.ledgers, failedKeys: s.failedKeys, sends: s.instances.Sends,
	}
	return s
}

// finish ends a step that writes: it carries changes from one ledger to the next, and then saves them all.
func (s *step) finish() error {
	if err := s.instances.FollowUps.Run(); err != nil {
		return err
	}
	return s.ledgers.Save()
}
