package ledgers

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// FailedKeys points from the key of a row that has failed to the latest message read for it, until a success is
// written back. By that, a row that is read again takes over from its failed message.
type FailedKeys struct {
	Tx    *sqltx.Tx
	Parts segments.Parts
}

// A Place is an entry of a segment.
type Place struct {
	Segment int64
	Entry   int
}

// Failures is where the latest messages of some failed keys are.
type Failures map[string]Place

// Of returns the place of a key's message, if the key has failed.
func (f Failures) Of(key message.Key) (Place, bool) {
	place, failed := f[indexable(key)]
	return place, failed
}

// indexable stands for a key in an index, whose entries PostgreSQL limits in length.
func indexable(key message.Key) string {
	const longest = 200
	text := key.Identity()
	if len(text) <= longest {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return text[:longest] + hex.EncodeToString(sum[:])
}

const (
	keysPerQuery = 250
	selectFailed = "SELECT key, segment, entry FROM failed_keys WHERE " + segments.SameOrigin
	firstFailed  = selectFailed + " LIMIT ?"
)

// ExpectAmong lets Among share an earlier round trip.
func (f FailedKeys) ExpectAmong(origin message.Origin) {
	f.Tx.Expect(firstFailed, segments.OriginArgs(origin, keysPerQuery))
}

// ExpectSuccesses does the same for the forgetting of keys, which follows when those segments are written back.
func (f FailedKeys) ExpectSuccesses(in []int64) { segments.ExpectDeletion(f.Tx, "failed_keys", in) }

// Among returns at least the failures of those of a table's keys.
func (f FailedKeys) Among(origin message.Origin, keys iter.Seq[message.Key]) (Failures, error) {
	// Most of the time there are few, or none, and reading them all is quicker than asking for each key.
	failures := Failures{}
	rows, err := f.readInto(failures, firstFailed, segments.OriginArgs(origin, keysPerQuery))
	if err != nil || rows < keysPerQuery {
		return failures, err
	}
	clear(failures)
	for some := range slices.Chunk(slices.Collect(keys), keysPerQuery) {
		args := segments.OriginArgs(origin)
		for i := range keysPerQuery { // always as many, so that one prepared statement serves
			args = append(args, indexable(some[min(i, len(some)-1)]))
		}
		if _, err := f.readInto(failures, selectFailed+" AND key IN "+sqltx.Marks(keysPerQuery), args); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

func (f FailedKeys) readInto(failures Failures, query string, args []any) (rows int, _ error) {
	type failure struct {
		key string
		Place
	}
	fields := func(row *failure) []any { return []any{&row.key, &row.Segment, &row.Entry} }
	found, err := sqltx.All(f.Tx, fields, query, args...)
	for _, row := range found {
		failures[row.key] = row.Place
	}
	return len(found), err
}

// watch points each entry's key at it, unless a later read of the key has failed too.
func (f FailedKeys) watch(segment int64, entries []int) error {
	const (
		sameKey       = segments.SameOrigin + " AND key = ?"
		deleteEarlier = "DELETE FROM failed_keys WHERE " + sameKey + " AND segment < ?"
		insert        = `INSERT INTO failed_keys (source_table, connection, location, key, segment, entry)
			SELECT ?, ?, ?, ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM failed_keys WHERE ` + sameKey + ")"
	)
	if len(entries) == 0 {
		return nil
	}
	batch, err := f.Parts.Batch(segment)
	if err != nil || batch.Origin.Table == "" {
		return err
	}
	for _, entry := range entries {
		if len(batch.Entries[entry].Key) == 0 {
			continue
		}
		key := segments.OriginArgs(batch.Origin, indexable(batch.Entries[entry].Key))
		if err := f.Tx.Send(deleteEarlier, append(key, segment)...); err != nil {
			return err
		}
		if err := f.Tx.Send(insert, slices.Concat(key, []any{segment, entry}, key)...); err != nil {
			return err
		}
	}
	return nil
}

// unwatch forgets the keys that point at those entries, which are sorted.
func (f FailedKeys) unwatch(segment int64, entries []int) error {
	if len(entries) == 0 {
		return nil
	}
	return segments.DeleteEntries(f.Tx, "failed_keys", segment, func(entry int) bool {
		_, found := slices.BinarySearch(entries, entry)
		return found
	})
}

// Trim forgets the keys that point at entries that are being pruned.
func (f FailedKeys) Trim(segment int64, gone map[int]bool) error {
	return segments.DeleteEntries(f.Tx, "failed_keys", segment, func(entry int) bool { return gone[entry] })
}
