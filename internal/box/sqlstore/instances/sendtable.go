package instances

import (
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// A sendTable ties each message that an instance has sent to that instance, until the message has succeeded and the
// instance does not wait for it.
type sendTable struct {
	tx     *sqltx.Tx
	groups sendGroups
}

// A place is an entry of a segment, whichever of its edited copies is meant.
type place struct {
	segment int64
	entry   int
}

type sendRow struct {
	sender box.Ref
	sent   place
	sendState
}

// A sendState is what the members of a group have in common.
type sendState struct {
	// ticket is above 0 while the instance waits for it.
	ticket     int
	wantsReply bool
	// reply is the segment that has its reply, or 0.
	reply int64
	state ledger.SendState
}

const (
	isSend    = "sent = ? AND sent_entry = ?"
	isAwaited = "ticket > 0"
)

// awaitedBy returns the sends that the instances wait for.
func (t sendTable) awaitedBy(senders ...box.Ref) ([]sendRow, error) {
	return t.groups.sentBy(senders, isAwaited)
}

func (t sendTable) expectAwaitedBy(senders []box.Ref) {
	t.groups.expectSentBy(distinct(senders), isAwaited)
}

// answersFor returns those of them that have an outcome.
func (t sendTable) answersFor(senders []box.Ref) ([]sendRow, error) {
	return t.groups.sentBy(senders, isAwaited+" AND outcome <> 0")
}

func (t sendTable) failedOf(sender box.Ref) ([]sendRow, error) {
	sends, err := t.groups.sentBy([]box.Ref{sender}, "outcome <> 0")
	return slices.DeleteFunc(sends, func(s sendRow) bool { return !s.state.HasFailed() }), err
}

// ofMessage returns the sends of a message's instances, in one orchestration or, for "", in all.
func (t sendTable) ofMessage(segment int64, entries []int, orchestration string) ([]sendRow, error) {
	first, last := entries[0], entries[len(entries)-1]
	sends, err := t.groups.inRange("segment", "entry", segment, first, last)
	return slices.DeleteFunc(sends, func(s sendRow) bool {
		isOther := orchestration != "" && s.sender.Orchestration != orchestration
		return isOther || s.sender.Entry < first || s.sender.Entry > last
	}), err
}

// between returns the sends that are a range of a segment's entries.
func (t sendTable) between(segment int64, first, last int) ([]sendRow, error) {
	sends, err := t.groups.inRange("sent", "sent_entry", segment, first, last)
	return slices.DeleteFunc(sends, func(s sendRow) bool { return s.sent.entry < first || s.sent.entry > last }), err
}

// noteReply says which segment has a request's reply, and returns the instance that waits for that, or none.
func (t sendTable) noteReply(request place, reply int64) ([]box.Ref, error) {
	const update = "UPDATE sends SET reply = ? WHERE " + isSend +
		" AND ticket > 0 AND wants_reply AND outcome = 0 RETURNING " + refColumns
	return sqltx.All(t.tx, refFields, update, reply, request.segment, request.entry)
}

// amongSent is for refs that name sent messages, each with the orchestration of its sender.
var amongSent = among("sent", "sent_entry")

func (s *sendRow) sentRef() box.Ref {
	return box.Ref{Orchestration: s.sender.Orchestration, Segment: s.sent.segment, Entry: s.sent.entry}
}

// change runs a statement that ends in amongSent.
func (t sendTable) change(statement string, refs []box.Ref, args ...any) error {
	if err := t.groups.isolateSent(refs); err != nil {
		return err
	}
	return sendAmong(t.tx, statement, refs, args...)
}

// move gives an instance's sends to another.
func (t sendTable) move(from, to box.Ref) error {
	if err := t.groups.dissolveOf(from); err != nil {
		return err
	}
	return t.tx.Send("UPDATE sends SET segment = ?, entry = ? WHERE "+isRef, argsThenRef(from, to.Segment, to.Entry)...)
}

func (t sendTable) update(sends []sendRow) error {
	type values struct {
		state ledger.SendState
		reply int64
	}
	alike := map[values][]box.Ref{}
	for _, s := range sends {
		alike[values{s.state, s.reply}] = append(alike[values{s.state, s.reply}], s.sentRef())
	}
	update := "UPDATE sends SET outcome = ?, open = ?, error = ?, reply = ? WHERE " + amongSent
	for v, some := range alike {
		err := t.change(update, some, v.state.Outcome, v.state.Open, v.state.Error, v.reply)
		if err != nil {
			return err
		}
	}
	return nil
}

// stopAwaiting keeps the rows of the messages that have not succeeded.
func (t sendTable) stopAwaiting(sends []sendRow) error {
	var done, kept []box.Ref
	for _, s := range sends {
		if s.state.Outcome.Succeeded() {
			done = append(done, s.sentRef())
		} else {
			kept = append(kept, s.sentRef())
		}
	}
	if err := t.delete(done); err != nil {
		return err
	}
	return t.change("UPDATE sends SET ticket = 0, reply = 0 WHERE "+amongSent, kept)
}

func (t sendTable) delete(sent []box.Ref) error {
	return t.change("DELETE FROM sends WHERE "+amongSent, sent)
}
