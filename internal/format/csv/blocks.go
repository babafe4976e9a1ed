package csv

import (
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// blocks gives out the memory of many records from one allocation. Each block is twice the last, up to a limit, so
// that a small file takes little.
type blocks struct {
	texts     strings.Builder
	unused    []message.Value
	lastCount int
}

const (
	mostBlockBytes  = 32 << 10
	mostBlockValues = 1024
)

func (b *blocks) text(record []byte) string {
	if len(record) > b.texts.Cap()-b.texts.Len() {
		size := max(min(2*b.texts.Cap(), mostBlockBytes), len(record))
		b.texts.Reset()
		b.texts.Grow(size)
	}
	start := b.texts.Len()
	b.texts.Write(record)
	return b.texts.String()[start:]
}

// values returns an empty slice with room for that many.
func (b *blocks) values(count int) (values []message.Value) {
	if len(b.unused) < count {
		b.lastCount = max(min(2*b.lastCount, mostBlockValues), count)
		b.unused = make([]message.Value, b.lastCount)
	}
	values, b.unused = b.unused[:0:count], b.unused[count:]
	return values
}
