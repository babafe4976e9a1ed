package segments

import (
	"bytes"
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/box/sqlstore/blobs"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

const chunkSize = 1 << 20

// Parts is the bytes of segments, in the table chunks.
type Parts struct {
	Tx       *sqltx.Tx
	Segments Table
	Blobs    *blobs.Store
	Cache    *Cache
}

// Batch returns a segment's batch, which must not be changed. For one that is damaged it returns a stand-in, which
// IsLost recognises.
func (p Parts) Batch(segment int64) (*message.Batch, error) {
	if batch := p.Cache.get(segment, 0); batch != nil {
		return batch, nil
	}
	batch, err := p.read(segment, 0)
	damaged := errors.Is(err, codec.ErrDamaged)
	if err != nil && !damaged {
		return nil, err
	}
	header, err := p.Segments.Header(segment)
	if err != nil {
		return nil, err
	}
	if damaged {
		return lostBatch(header), nil
	}
	batch.Tag = header.Tag
	p.Cache.Put(segment, batch)
	return batch, nil
}

// InMemory is Batch for one that need not be read. It returns nil for any other.
func (p Parts) InMemory(segment int64) *message.Batch { return p.Cache.get(segment, 0) }

// cached is read for a part that is needed again and again.
func (p Parts) cached(segment int64, part int) (*message.Batch, error) {
	if batch := p.Cache.get(segment, part); batch != nil {
		return batch, nil
	}
	batch, err := p.read(segment, part)
	if err != nil {
		return nil, err
	}
	p.Cache.put(segment, part, batch)
	return batch, nil
}

// read returns a part with the names that its ports have today.
func (p Parts) read(segment int64, part int) (*message.Batch, error) {
	batch, err := p.Stored(segment, part)
	if err != nil {
		return nil, err
	}
	return batch, p.updateNames(segment, part, batch)
}

// Stored returns a part with the names that its ports had when it was stored.
func (p Parts) Stored(segment int64, part int) (*message.Batch, error) {
	const query = "SELECT data FROM chunks WHERE segment = ? AND part = ? ORDER BY n"
	chunks, err := sqltx.Column[[]byte](p.Tx, query, segment, part)
	if err != nil {
		return nil, err
	}
	return p.Blobs.Decode(segment, bytes.Join(chunks, nil))
}

// updateNames applies the renames of ports since a segment was stored. Those do not rewrite batches.
func (p Parts) updateNames(segment int64, part int, batch *message.Batch) error {
	const query = "SELECT names FROM renames WHERE last_segment >= ? ORDER BY number"
	fields := func(r *message.Renames) []any { return []any{codec.JSON(r)} }
	changes, err := sqltx.All(p.Tx, fields, query, segment)
	if err != nil || len(changes) == 0 {
		return err
	}
	if part == 0 {
		for _, renames := range changes {
			renames.Batch(batch)
		}
		return nil
	}
	// Another part may be older or newer than each change, but only a receive port's own map gives it a provenance.
	var port string
	if err := sqltx.Row(p.Tx, "SELECT port FROM segments WHERE id = ?", segment).Scan(&port); err != nil {
		return err
	}
	for i, entry := range batch.Entries {
		if entry.Provenance.Port != "" {
			batch.Entries[i].Provenance.Port = port
		}
	}
	return nil
}

func (p Parts) put(segment int64, part int, data []byte) error {
	const insert = "INSERT INTO chunks (segment, part, n, data) VALUES (?, ?, ?, ?)"
	n := 0
	for chunk := range slices.Chunk(data, chunkSize) {
		if err := p.Tx.Send(insert, segment, part, n, chunk); err != nil {
			return err
		}
		n++
	}
	return nil
}

// Replace stores a part again, without the entries that have been pruned.
func (p Parts) Replace(segment int64, part int, batch *message.Batch) error {
	p.Cache.Drop(segment)
	if err := p.delete(segment, part); err != nil {
		return err
	}
	return p.put(segment, part, codec.EncodeBatch(batch))
}

func (p Parts) delete(segment int64, part int) error {
	return p.Tx.Send("DELETE FROM chunks WHERE segment = ? AND part = ?", segment, part)
}

// IsPruned reports whether an entry is only the place of one that has been pruned.
func IsPruned(entry message.Entry) bool { return entry.Row.Shape == nil && entry.Body == nil }

// SharedKey returns the part of an entry's key that names the one row to which several entries are written back.
func SharedKey(batch *message.Batch, entry int) string {
	key := batch.Entries[entry].Key
	return key[:min(len(key), batch.Origin.SharedKey)].Identity()
}
