package instances

import (
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// Records has a record of each instance between its first save and its end.
// Whatever changes an instance from outside raises its version, so that a host's save of an earlier one is refused.
type Records struct {
	tx     *sqltx.Tx
	groups recordGroups
}

// A record is what a save writes of an instance.
type record struct {
	ref box.Ref
	recordState
	key    string
	memory packedMemory
}

// A recordState is what the members of a group have in common.
type recordState struct {
	version int64
	// due is 0 if only an arrival, a send or an operator can wake it.
	due             int64
	halted, resumed bool
	edit            int
	plan            string
	whereabouts     box.Whereabouts
}

// replace deletes the former instances' records, and stores others.
func (r Records) replace(former []box.Ref, records []record) error {
	if err := r.change("DELETE FROM instances WHERE "+amongRefs, former); err != nil {
		return err
	}
	return r.groups.insert(records)
}

// change runs a statement that ends in amongRefs.
func (r Records) change(statement string, refs []box.Ref, args ...any) error {
	if err := r.groups.isolate(refs...); err != nil {
		return err
	}
	return sendAmong(r.tx, statement, refs, args...)
}

// update sets some columns of one instance.
func (r Records) update(ref box.Ref, assignments string, args ...any) error {
	return r.change("UPDATE instances SET "+assignments+" WHERE "+amongRefs, []box.Ref{ref}, args...)
}

func (r Records) versions(refs []box.Ref) (map[box.Ref]int64, error) {
	query := "SELECT " + refColumns + ", entries, version FROM instances WHERE " + amongRefs
	expectAmong(r.tx, query, refs)
	if err := r.groups.isolate(refs...); err != nil {
		return nil, err
	}
	type versioned struct {
		recordGroup
		version int64
	}
	fields := func(row *versioned) []any { return append(groupFields(&row.recordGroup), &row.version) }
	rows, err := readAmong(r.tx, fields, query, refs)
	versions := make(map[box.Ref]int64, len(refs))
	for _, row := range rows {
		for _, entry := range membersOf(row.ref.Entry, row.entries) {
			versions[withEntry(row.ref, entry)] = row.version
		}
	}
	return versions, err
}

// wake makes instances due, but for those that are suspended.
func (r Records) wake(refs ...box.Ref) error {
	for _, ref := range refs {
		r.tx.NoteChange(ref.Orchestration)
	}
	now := r.tx.NowMillis()
	update := "UPDATE instances SET due = ? WHERE NOT halted AND (due = 0 OR due > ?) AND " + amongRefs
	return r.change(update, refs, now, now)
}

// WakeAll makes the instances that follow a plan due, but for those that are suspended.
func (r Records) WakeAll(plan box.Plan) error {
	r.tx.NoteChange(plan.Orchestration)
	return r.tx.Send("UPDATE instances SET due = ? WHERE plan = ? AND NOT halted", r.tx.NowMillis(), plan.Digest)
}

// resume lets a suspended instance run again, with an edit of its message if that is above 0.
func (r Records) resume(ref box.Ref, edit int) error {
	const assignments = `version = version + 1, due = ?, halted = false, resumed = true, whereabouts = '{}',
		edit = CASE WHEN ? > 0 THEN ? ELSE edit END`
	return r.update(ref, assignments, r.tx.NowMillis(), edit, edit)
}

// Halt keeps an instance from running until it is resumed.
func (r Records) Halt(ref box.Ref) error {
	return r.update(ref, "version = version + 1, due = 0, halted = true")
}

// outdate refuses the save of whoever has read an instance already.
func (r Records) outdate(ref box.Ref) error { return r.update(ref, "version = version + 1") }

// move gives an instance's record to another message.
func (r Records) move(from, to box.Ref) error {
	return r.update(from, "segment = ?, entry = ?, version = version + 1, edit = 0", to.Segment, to.Entry)
}

// HasAny reports whether a segment's messages have a saved instance.
func (r Records) HasAny(segment int64) (bool, error) {
	return sqltx.Exists(r.tx, "SELECT entry FROM instances WHERE segment = ? LIMIT 1", segment)
}

// Details returns the saved instances of the message that has those entries.
func (r Records) Details(segment int64, entries []int) ([]box.InstanceDetail, error) {
	const query = `SELECT entry, entries, port, whereabouts, due,
		coalesce(orchestration, ''), coalesce(digest, ''), coalesce(steps, '')
		FROM instances LEFT JOIN plans ON digest = plan
		WHERE segment = ? AND entry BETWEEN ? AND ? AND (size > 1 OR entry >= ?) ORDER BY port`
	type detailed struct {
		recordGroup
		box.InstanceDetail
		due time.Time
	}
	fields := func(d *detailed) []any {
		return []any{
			&d.ref.Entry, &d.entries, &d.Orchestration, codec.JSON(&d.Whereabouts), codec.Time(&d.due),
			&d.Plan.Orchestration, &d.Plan.Digest, &d.Plan.Text,
		}
	}
	first, last := entries[0], entries[len(entries)-1]
	rows, err := sqltx.All(r.tx, fields, query, segment, first-groupSpan+1, last, first)
	var details []box.InstanceDetail
	for _, row := range rows {
		if row.due.After(r.tx.Now) {
			row.Due = &row.due
		}
		for _, entry := range membersOf(row.ref.Entry, row.entries) {
			if first <= entry && entry <= last {
				details = append(details, row.InstanceDetail)
			}
		}
	}
	return details, err
}
