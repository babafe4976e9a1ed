package instances

import (
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// A Saver records how far instances have come, with all that they consumed, sent and wait for.
type Saver struct {
	tx        *sqltx.Tx
	plans     Plans
	records   Records
	memories  Memories
	sends     Sends
	matcher   matcher
	leftOvers *leftOvers
	writer    segments.Writer
	ledgers   *ledgers.Set
}

// Stale returns the instances that have changed since they were read.
func (s Saver) Stale(p *Packed) (map[box.Ref]bool, error) {
	var segments []int64
	for _, save := range p.saves {
		segments = append(segments, save.From.Segment)
	}
	segments = slices.Compact(segments)
	recorded := refsOf(p.saves, (*packedSave).hadRecord)
	s.ledgers.Expect(segments...)
	s.sends.table.expectAwaitedBy(recorded) // for Save

	versions, err := s.records.versions(recorded)
	if err != nil {
		return nil, err
	}
	if err := s.ledgers.OpenAll(len(segments), func(i int) int64 { return segments[i] }); err != nil {
		return nil, err
	}
	stale := map[box.Ref]bool{}
	for _, save := range p.saves {
		current := versions[save.From.Ref] == save.From.Version
		if !save.hadRecord() {
			current, err = s.isYetToStart(save.From)
			if err != nil {
				return nil, err
			}
		}
		if !current {
			stale[save.From.Ref] = true
		}
	}
	return stale, nil
}

// isYetToStart reports whether the job that a new instance was made of is still ready.
func (s Saver) isYetToStart(instance *box.Instance) (bool, error) {
	l, err := s.ledgers.Open(instance.Segment)
	if errors.Is(err, box.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	queue := box.Queue{Port: instance.Orchestration, Work: box.Orchestrating}
	return l.Jobs().IsReady(box.Job{Queue: queue, Entries: instance.Entries, Edit: instance.Edit}), nil
}

// Save stores saves of which none is stale. It counts the arrivals that it suspends because their instance has ended.
func (s Saver) Save(plans []box.Plan, p *Packed) (leftOver int, _ error) {
	for _, plan := range plans {
		if err := s.plans.Add(plan); err != nil {
			return 0, err
		}
	}
	if err := s.sends.reviewAwaited(p.saves); err != nil {
		return 0, err
	}
	for _, out := range p.outboxes {
		if err := s.publish(out); err != nil {
			return 0, err
		}
	}
	for _, save := range p.saves {
		l, err := s.ledgers.Open(save.From.Segment)
		if err != nil {
			return 0, err
		}
		l.Instances().Save(save.Save, codec.EncodeLines(save.History, save.sent))
		l.Instances().CountSends(save.From.Ref, save.sendChanges)
	}
	if err := s.putRecords(p.saves); err != nil {
		return 0, err
	}
	if err := s.matcher.match(p.saves); err != nil {
		return 0, err
	}
	return s.leftOvers.settle()
}

// publish stores what instances have sent as a new segment.
func (s Saver) publish(out *outbox) (err error) {
	out.segment, err = s.writer.AddPublished(out.packed)
	if err != nil {
		return err
	}
	l, err := s.ledgers.Open(out.segment)
	if err != nil {
		return err
	}
	var started []record
	sent := make([]sendRow, 0, len(out.sends))
	for entry, send := range out.sends {
		send.by.sent = append(send.by.sent, l.ID(entry))
		l.Sends().NoteSender(entry, send.by.From.ID)
		if send.Start == nil {
			sent = append(sent, addSend(l, entry, send))
			continue
		}
		instance, err := s.start(l, entry, send)
		if err != nil {
			return err
		}
		started = append(started, instance)
	}
	if err := s.records.replace(nil, started); err != nil {
		return err
	}
	return s.sends.table.groups.insert(sent)
}

func addSend(l *ledger.Ledger, entry int, send outgoing) sendRow {
	l.Sends().Add(entry, send.To)
	send.by.sendChanges = append(send.by.sendChanges, ledger.SendChange{To: ledger.NewSend})
	row := sendRow{sender: send.by.From.Ref, sent: place{l.Segment, entry}}
	row.state, row.wantsReply = ledger.NewSend, send.Reply
	if slices.Contains(send.by.Awaited, send.Ticket) {
		row.ticket = send.Ticket
	}
	return row
}

// start returns the record of an instance that another starts.
func (s Saver) start(l *ledger.Ledger, entry int, send outgoing) (record, error) {
	l.Instances().Begin(send.To, entry)
	started := record{
		ref:         box.Ref{Orchestration: send.To, Segment: l.Segment, Entry: entry},
		recordState: recordState{version: 1, due: s.tx.NowMillis(), plan: send.Start.Plan},
		key:         send.by.From.Key,
		memory:      *send.memory,
	}
	return started, s.memories.putParts(started.ref, *send.memory, nil)
}

func (s Saver) putRecords(saves []*packedSave) error {
	records := make([]record, 0, len(saves))
	for _, save := range saves {
		if save.Halt.IsEnd() {
			continue
		}
		if err := s.memories.putParts(save.From.Ref, save.memory, save.From.Parts); err != nil {
			return err
		}
		records = append(records, s.recordOf(save))
	}
	if err := s.records.replace(refsOf(saves, (*packedSave).hadRecord), records); err != nil {
		return err
	}
	ended := refsOf(saves, func(save *packedSave) bool { return save.hadRecord() && save.Halt.IsEnd() })
	return s.memories.deleteParts(ended...)
}

func (s Saver) recordOf(save *packedSave) record {
	r := record{ref: save.From.Ref, key: save.From.Key, memory: save.memory}
	r.recordState = recordState{
		version:     save.From.Version + 1,
		halted:      save.Halt != box.Waits,
		plan:        save.Plan,
		whereabouts: save.Whereabouts,
	}
	switch {
	case r.halted:
	case save.answered:
		r.due = s.tx.NowMillis()
	case !save.Due.IsZero():
		r.due = save.Due.UnixMilli()
	}
	if save.State == nil { // it will start again from its message
		r.edit = save.From.Edit
	}
	return r
}
