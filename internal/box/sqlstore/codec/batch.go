package codec

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/waybill/waybill/internal/message"
)

// A stored batch is compressed with zstd, whose checksums guard it:
//
//	batch  = text(JSON of batchHead) count entry...
//	entry  = flags [text(fault)] [text(fingerprint)] [text(JSON of props)] [text(JSON of provenance)]
//	         [text(JSON of parent)] values(key) [row] [count row...] [text(JSON of document) size text(data)]
//	row    = shape values (count row...)...
//	values = count (kind text)...
//	text   = count byte...
//
// The flags say which of the parts in brackets are there. An empty JSON means the same as for the entry before.
// A row's values are followed by a list for each field of its shape that holds children.
const (
	flagReoffered = 1 << iota
	flagFault
	flagProps
	flagRow
	flagRows
	flagDocument
	flagFingerprint
	flagProvenance
	flagParent
)

type batchHead struct {
	Batch  *message.Batch   `json:"batch"`
	Shapes []*message.Shape `json:"shapes"`
	// HasParents is false in a batch that was stored before entries had them.
	HasParents bool `json:"has_parents"`
}

// repeated is what an entry need not store again if the one before it had the same, as the parts of a file mostly do.
type repeated struct {
	props      map[string]string
	provenance message.Provenance
	parent     *message.Parent
	document   message.Document
}

// Weigh estimates a batch's size in memory.
func Weigh(batch *message.Batch) (weight int) {
	for i := range batch.Entries {
		weight += batch.Entries[i].Size() + message.Overhead(batch.Entries, i)
	}
	return weight
}

// EncodeBatch returns a batch as it is stored.
func EncodeBatch(batch *message.Batch) []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	const overheadPerEntry = 32
	size := 0
	for i := range batch.Entries {
		size += batch.Entries[i].Size() + overheadPerEntry
	}
	head, data := writeBatch(batch, slices.Grow((*buffer)[:0], size))
	if cap(data) <= mostBufferBytes {
		*buffer = data
	}
	room := len(data) / 4
	if len(data) > largeEntry*len(batch.Entries) { // such as images, which would outgrow that again and again
		room = len(data) + largeEntry/4
	}
	return Compress(data, head.compress(make([]byte, 0, room)))
}

const (
	mostBufferBytes = 4 << 20
	largeEntry      = 16 << 10
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// writeBatch appends the entries to data. The head lists the shapes that they have, so it is made with them.
func writeBatch(batch *message.Batch, data []byte) (batchHead, []byte) {
	w := batchWriter{
		head:   batchHead{Batch: batch, HasParents: true},
		places: map[*message.Shape]int{},
		data:   appendCount(data, len(batch.Entries)),
	}
	for i := range batch.Entries {
		w.entry(&batch.Entries[i])
	}
	return w.head, w.data
}

func (h batchHead) compress(into []byte) []byte { return Compress(appendJSON(nil, h), into) }

// BatchOf is EncodeBatch for entries that belong to no port.
func BatchOf(entries ...message.Entry) []byte { return EncodeBatch(&message.Batch{Entries: entries}) }

// DecodeBatch returns ErrDamaged for what EncodeBatch cannot have written.
func DecodeBatch(compressed []byte) (*message.Batch, error) {
	head, entries, err := readHead(compressed)
	if err != nil {
		return nil, err
	}
	return readBatch(head, entries)
}

func readHead(compressed []byte) (head batchHead, entries cursor, _ error) {
	data, err := Expand(compressed, nil)
	if err != nil {
		return head, entries, ErrDamaged
	}
	entries = cursor{rest: unsafe.String(unsafe.SliceData(data), len(data))} // nothing else has those bytes
	head = readJSON(&entries, batchHead{})
	if head.Batch == nil || entries.broken {
		return head, entries, ErrDamaged
	}
	return head, entries, nil
}

func readBatch(head batchHead, entries cursor) (*message.Batch, error) {
	r := batchReader{cursor: entries, shapes: head.Shapes}
	batch := *head.Batch
	batch.Entries = make([]message.Entry, r.length())
	for i := range batch.Entries {
		batch.Entries[i] = r.entry()
	}
	if r.broken {
		return nil, ErrDamaged
	}
	if !head.HasParents {
		recoverParents(&batch)
	}
	return &batch, nil
}
