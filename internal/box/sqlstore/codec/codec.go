// Package codec has the forms in which the box stores values: batches, lists of entries, times and history.
// Boxes outlive releases, so a form may be added to, but what an earlier release wrote must stay readable.
package codec

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/zstd"

	"github.com/waybill/waybill/internal/message"
)

// ErrDamaged is the error of stored bytes that cannot be read.
var ErrDamaged = errors.New("the box is damaged; restore it from a backup")

// DamagedBody is why a message whose body cannot be read is suspended.
const DamagedBody = "its copy in the box is damaged, and cannot be read; " +
	"terminate it, and have its source send it again"

// ErrDamagedBody is the error of reading such a body.
var ErrDamagedBody = message.Rejected.Mark(errors.New(DamagedBody))

// Neither can fail with these options.
var (
	compressor, _ = zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(256<<10),
		zstd.WithLowerEncoderMem(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(2))
)

// Compress appends the compressed data, with a checksum, to into.
func Compress(data, into []byte) []byte { return compressor.EncodeAll(data, into) }

// Expand undoes Compress, and fails if the checksum does.
func Expand(compressed, into []byte) ([]byte, error) { return decompressor.DecodeAll(compressed, into) }

func appendCount(data []byte, n int) []byte { return binary.AppendUvarint(data, uint64(n)) }

func appendText(data []byte, text string) []byte {
	return append(appendCount(data, len(text)), text...)
}

// A cursor reads counts and texts. Past the end it gives zeros, and is marked as broken.
type cursor struct {
	rest   string
	broken bool
}

func (c *cursor) count() int {
	n, size := binary.Uvarint([]byte(c.rest[:min(len(c.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		c.broken = true
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

// length is a count of things that take at least a byte each.
func (c *cursor) length() int {
	n := c.count()
	if n > len(c.rest) {
		c.broken = true
		return len(c.rest)
	}
	return n
}

func (c *cursor) text() string {
	n := c.length()
	text := c.rest[:n]
	c.rest = c.rest[n:]
	return text
}
