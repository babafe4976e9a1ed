package blobs

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// A conversion compresses or expands one chunk at a time, beside its caller.
type conversion struct {
	from, to []byte
	done     chan error // nil unless it has been started
}

func (c *conversion) start(convert func(from, to []byte) ([]byte, error)) {
	c.done = make(chan error, 1)
	go func() {
		var err error
		c.to, err = convert(c.from, c.to[:0])
		c.done <- err
	}()
}

func (c *conversion) isStarted() bool { return c.done != nil }

func (c *conversion) finish() ([]byte, error) {
	err := <-c.done
	c.done = nil
	return c.to, err
}

// A sync is the slow part of a commit, so one takes chunks until it has this many, or so many bytes once they are
// compressed. A slow source's come sooner, which shows Prune that the blob is still arriving.
const (
	chunksPerSync = 32
	bytesPerSync  = 2 << 20
	syncEvery     = time.Minute
)

// A writer stores one blob.
type writer struct {
	store  *Store
	blob   int64
	chunks int // that are committed
	size   int64

	// waiting is the chunks that are compressed and not yet committed, one after another, and ends where each does.
	waiting  []byte
	ends     []int
	syncedAt time.Time
}

// copy compresses a few chunks while it reads the next and writes those before.
func (w *writer) copy(ctx context.Context, source io.Reader) error {
	var ring [4]conversion
	w.syncedAt = time.Now()
	for n, left := 0, len(ring); left > 0; n++ {
		chunk := &ring[n%len(ring)]
		if chunk.isStarted() {
			compressed, _ := chunk.finish() // compressing cannot fail
			if err := w.add(ctx, compressed); err != nil {
				return err
			}
		}
		if w.size < int64(n)*chunkSize { // the source has ended
			left--
			continue
		}
		chunk.from = slices.Grow(chunk.from[:0], chunkSize)[:chunkSize]
		size, err := fill(source, chunk.from)
		if err != nil {
			return err
		}
		if w.size += int64(size); size > 0 {
			chunk.from = chunk.from[:size]
			chunk.start(func(from, to []byte) ([]byte, error) { return codec.Compress(from, to), nil })
		}
	}
	return w.commit(ctx)
}

// fill is not io.ReadFull, which cannot tell the end from a source's own io.ErrUnexpectedEOF, as of a cut connection.
func fill(source io.Reader, buffer []byte) (int, error) {
	size := 0
	for size < len(buffer) {
		n, err := source.Read(buffer[size:])
		size += n
		if err == io.EOF { // only the bare error is the end
			break
		}
		if err != nil {
			return size, err
		}
	}
	return size, nil
}

func (w *writer) add(ctx context.Context, chunk []byte) error {
	w.waiting = append(w.waiting, chunk...)
	w.ends = append(w.ends, len(w.waiting))
	if len(w.ends) < chunksPerSync && len(w.waiting) < bytesPerSync && time.Since(w.syncedAt) < syncEvery {
		return nil
	}
	return w.commit(ctx)
}

func (w *writer) commit(ctx context.Context) error {
	if len(w.ends) == 0 {
		return nil
	}
	err := w.store.Write(ctx, "store", func(tx *sqltx.Tx) error {
		if err := w.begin(tx); err != nil {
			return err
		}
		start := 0
		for i, end := range w.ends {
			const insert = "INSERT INTO blob_chunks (blob, n, data) VALUES (?, ?, ?)"
			if err := tx.Send(insert, w.blob, w.chunks+i, w.waiting[start:end]); err != nil {
				return err
			}
			start = end
		}
		return nil
	})
	if err != nil {
		return message.Unreachable.Mark(err)
	}
	w.chunks += len(w.ends)
	w.waiting, w.ends, w.syncedAt = w.waiting[:0], w.ends[:0], time.Now()
	return nil
}

// begin makes the blob, or notes that more of it has come.
func (w *writer) begin(tx *sqltx.Tx) error {
	if err := w.store.CheckRoom(len(w.waiting)); err != nil {
		return err
	}
	if w.chunks == 0 {
		return sqltx.Row(tx, "INSERT INTO blobs (touched) VALUES (?) RETURNING id", tx.NowMillis()).Scan(&w.blob)
	}
	return tx.Send("UPDATE blobs SET touched = ? WHERE id = ?", tx.NowMillis(), w.blob)
}

// A reader's errors are of the kind Unreachable, unless the document is damaged.
type reader struct {
	store  *Store
	blob   int64
	size   int64
	left   int64
	next   int
	chunks [2]conversion // the one that is being read, and the one after it
	unread []byte
	// whole is the chunk that unread is the rest of.
	whole []byte
}

func (r *reader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	if len(r.unread) == 0 {
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	r.left -= int64(n)
	return n, nil
}

// ReadAt is for one goroutine, and moves the place of Read.
func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset >= r.size {
		return 0, io.EOF
	}
	if chunk := int(offset / chunkSize); chunk != r.next-1 {
		if chunk != r.next {
			*r = reader{store: r.store, blob: r.blob, size: r.size, next: chunk}
		}
		r.left = r.size - int64(chunk)*chunkSize
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	r.unread, r.left = r.whole[min(int(offset%chunkSize), len(r.whole)):], r.size-offset
	n, err := io.ReadFull(r, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// advance reads ahead only from the second chunk on, as many readers want just the start.
func (r *reader) advance() error {
	if err := r.fetch(r.next); err != nil {
		return message.Unreachable.Mark(err)
	}
	if r.next > 0 && r.left > chunkSize {
		if err := r.fetch(r.next + 1); err != nil {
			return message.Unreachable.Mark(err)
		}
	}
	chunk, err := r.chunks[r.next%2].finish()
	if err != nil || len(chunk) == 0 {
		return codec.ErrDamagedBody
	}
	r.unread, r.whole = chunk, chunk
	r.next++
	return nil
}

func (r *reader) fetch(n int) error {
	chunk := &r.chunks[n%2]
	if chunk.isStarted() {
		return nil
	}
	err := r.store.Read(context.Background(), func(conn sqltx.Conn) error {
		row := sqltx.Row(conn, "SELECT data FROM blob_chunks WHERE blob = ? AND n = ?", r.blob, n)
		return row.ScanOr(box.ErrNotFound, &chunk.from)
	})
	if err == nil {
		chunk.start(codec.Expand)
	}
	return err
}
