// Package segments keeps batches and the messages in them, in the tables segments, chunks, edits and fingerprints.
//
// A segment is one stored batch: a poll, a file, some replies, or what instances sent in one step. Its bytes are
// parts, each cut into chunks. Part 0 is the batch, each part above 0 is an operator's edited copy of one message,
// and the parts below 0 have the bodies that a receive port's map made.
package segments

import (
	"cmp"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// A Table has a row for each segment.
type Table struct {
	Tx    *sqltx.Tx
	Cache *Cache
}

// Header returns what no rule changes of a segment, or box.ErrNotFound.
func (t Table) Header(segment int64) (ledger.Header, error) {
	found, err := t.Headers(segment)
	if len(found) == 0 {
		return ledger.Header{}, cmp.Or(err, box.ErrNotFound)
	}
	return found[0].Header, nil
}

// A RevisedHeader also has the number that was drawn for the segment's tasks as they are now, or 0 if none was.
type RevisedHeader struct {
	ledger.Header
	Revision int64

	reofferMillis int64
}

const selectHeader = `SELECT id, tag, port, size, whole, wants_outcome, reoffer_after, reoffered, sent, reopens, pruned,
	revision FROM segments WHERE id = ?`

// ExpectHeaders lets Headers share an earlier round trip.
func (t Table) ExpectHeaders(segments []int64) {
	t.Tx.Expect(selectHeader, sqltx.EachAlone(segments)...)
}

// Headers leaves out the segments that are not there.
func (t Table) Headers(segments ...int64) ([]RevisedHeader, error) {
	fields := func(h *RevisedHeader) []any {
		return []any{
			&h.Segment, &h.Tag, &h.Port, &h.Size, &h.Whole, &h.WantsOutcome, &h.reofferMillis,
			(*codec.Entries)(&h.Reoffered), &h.Sent, &h.Reopens, (*codec.Entries)(&h.Pruned), &h.Revision,
		}
	}
	headers, err := sqltx.AllFor(t.Tx, fields, selectHeader, sqltx.EachAlone(segments))
	for i := range headers {
		headers[i].ReofferAfter = time.Duration(headers[i].reofferMillis) * time.Millisecond
	}
	return headers, err
}

// SetRevision is for whoever has changed the segment's tasks.
func (t Table) SetRevision(segment, revision int64) error {
	return t.Tx.Send("UPDATE segments SET revision = ? WHERE id = ?", revision, segment)
}

// ClearRevisions is for whoever has changed tasks without opening their ledgers.
func (t Table) ClearRevisions() error {
	return t.Tx.Send("UPDATE segments SET revision = 0 WHERE revision <> 0")
}

// ID returns the id of the message that an entry belongs to.
func (t Table) ID(segment int64, entry int) (message.ID, error) {
	header, err := t.Header(segment)
	return header.ID(entry), err
}

// Received returns when a segment was stored.
func (t Table) Received(segment int64) (at time.Time, err error) {
	err = sqltx.Row(t.Tx, "SELECT received FROM segments WHERE id = ?", segment).Scan(codec.Time(&at))
	return at, err
}

// LastReceived returns when the port's newest segment was stored, or zero.
func (t Table) LastReceived(port string) (at time.Time, err error) {
	const query = "SELECT received FROM segments WHERE port = ? ORDER BY id DESC LIMIT 1"
	err = sqltx.Row(t.Tx, query, port).ScanOr(nil, codec.Time(&at))
	return at, err
}

// LastPublished returns the port's newest segment that is not staged, or 0.
func (t Table) LastPublished(port string) (segment int64, err error) {
	const query = "SELECT id FROM segments WHERE port = ? AND NOT staged ORDER BY id DESC LIMIT 1"
	err = sqltx.Row(t.Tx, query, port).ScanOr(nil, &segment)
	return segment, err
}

// HasClaim reports whether a readable segment was claimed under that id.
func (t Table) HasClaim(claim string) (bool, error) {
	return sqltx.Exists(t.Tx, "SELECT id FROM segments WHERE claim = ? AND claim <> '' AND NOT damaged LIMIT 1", claim)
}

// SameOrigin is a condition for rows that came from one table, under either name of its database.
const SameOrigin = "source_table = ? AND (connection = ? OR location = ?)"

// OriginArgs returns the arguments of SameOrigin, followed by more.
func OriginArgs(origin message.Origin, more ...any) []any {
	return append([]any{origin.Table, origin.Connection, origin.Location}, more...)
}

// OpenSince returns a table's staged and unfinished segments after that one, in order.
func (t Table) OpenSince(origin message.Origin, segment int64) ([]int64, error) {
	const query = "SELECT id FROM segments WHERE id > ? AND finished IS NULL AND " + SameOrigin + " ORDER BY id"
	return sqltx.Column[int64](t.Tx, query, append([]any{segment}, OriginArgs(origin)...)...)
}

// OpenUndamaged returns a table's staged and unfinished segments, but for those that a host has found damaged.
func (t Table) OpenUndamaged(origin message.Origin) ([]int64, error) {
	const query = "SELECT id FROM segments WHERE finished IS NULL AND NOT damaged AND " + SameOrigin
	return sqltx.Column[int64](t.Tx, query, OriginArgs(origin)...)
}

// MarkPublished ends a segment's being staged.
func (t Table) MarkPublished(segment int64) error {
	return t.Tx.Send("UPDATE segments SET staged = false WHERE id = ?", segment)
}

// MarkFinished starts the time for which a segment is kept.
func (t Table) MarkFinished(segment int64) error {
	t.Cache.Drop(segment)
	return t.Tx.Send("UPDATE segments SET finished = ? WHERE id = ?", t.Tx.NowMillis(), segment)
}

// MarkOpen says that a finished segment has work again, as after a resend.
func (t Table) MarkOpen(segment int64) error {
	return t.Tx.Send("UPDATE segments SET finished = NULL WHERE id = ?", segment)
}

// MarkDamaged says that a segment's batch cannot be read.
func (t Table) MarkDamaged(segment int64) error {
	return t.Tx.Send("UPDATE segments SET damaged = true WHERE id = ?", segment)
}

// Delete deletes a segment, and by cascade all that belongs to it.
func (t Table) Delete(segment int64) error {
	t.Cache.Drop(segment)
	return t.Tx.Send("DELETE FROM segments WHERE id = ?", segment)
}
