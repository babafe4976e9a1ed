package segments

import (
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// Fingerprints is what ports recognise a repeat by: the hash of a file, or a request's idempotency key.
type Fingerprints struct {
	Tx *sqltx.Tx
	// Shared says that other hosts may be staging batches too.
	Shared bool
}

const insertFingerprint = "INSERT INTO fingerprints (port, fingerprint, segment, entry) VALUES (?, ?, ?, ?)"

// Add records those of a new segment. It returns box.ErrChanged for a repeat that its source took for new, because
// another host was staging the first just then.
func (f Fingerprints) Add(segment int64, batch *message.Batch) error {
	added := false
	for i, entry := range batch.Entries {
		if entry.Fingerprint == "" {
			continue
		}
		added = true
		if err := f.Tx.Send(insertFingerprint, batch.Port, entry.Fingerprint, segment, i); err != nil {
			return err
		}
	}
	if !added || !f.Shared {
		return nil
	}
	const query = `SELECT entry FROM fingerprints f WHERE segment = ? AND EXISTS (SELECT 1 FROM fingerprints e
		WHERE e.port = f.port AND e.fingerprint = f.fingerprint AND e.segment < f.segment)`
	repeats, err := sqltx.Column[int](f.Tx, query, segment)
	if slices.ContainsFunc(repeats, func(i int) bool { return batch.Entries[i].Fault == "" }) {
		return box.ErrChanged
	}
	return err
}

// AddFor gives a kept message one more fingerprint.
func (f Fingerprints) AddFor(id message.ID, port, fingerprint string) error {
	return f.Tx.Send(insertFingerprint+" ON CONFLICT DO NOTHING", port, fingerprint, id.Segment, id.Ordinal)
}

// First returns the segment and the ordinal of the port's first entry with a fingerprint, or box.ErrNotFound.
func (f Fingerprints) First(port, fingerprint string) (id message.ID, err error) {
	const query = "SELECT segment, entry FROM fingerprints WHERE port = ? AND fingerprint = ? ORDER BY segment LIMIT 1"
	err = sqltx.Row(f.Tx, query, port, fingerprint).ScanOr(box.ErrNotFound, &id.Segment, &id.Ordinal)
	return id, err
}

// Delete forgets those of one entry.
func (f Fingerprints) Delete(segment int64, entry int) error {
	return f.Tx.Send("DELETE FROM fingerprints WHERE segment = ? AND entry = ?", segment, entry)
}

// Trim forgets those of entries that are being pruned.
func (f Fingerprints) Trim(segment int64, gone map[int]bool) error {
	return DeleteEntries(f.Tx, "fingerprints", segment, func(entry int) bool { return gone[entry] })
}

// DeleteEntries deletes some of a segment's rows from a table that has few, and the columns segment and entry.
func DeleteEntries(conn sqltx.Conn, table string, segment int64, goes func(entry int) bool) error {
	entries, err := sqltx.Column[int](conn, entriesIn(table), segment)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !goes(entry) {
			continue
		}
		if err := conn.Send("DELETE FROM "+table+" WHERE segment = ? AND entry = ?", segment, entry); err != nil {
			return err
		}
	}
	return nil
}

// ExpectDeletion lets DeleteEntries share an earlier round trip.
func ExpectDeletion(conn sqltx.Conn, table string, segments []int64) {
	conn.Expect(entriesIn(table), sqltx.EachAlone(segments)...)
}

func entriesIn(table string) string { return "SELECT entry FROM " + table + " WHERE segment = ?" }
