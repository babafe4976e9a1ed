package xlsx

import (
	"io"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// sharedStrings are the texts that cells refer to by number. They stand side by side in blocks, since there may be
// millions.
type sharedStrings struct {
	blocks []string
	spans  []span
}

type span struct{ block, start, end int32 }

const blockBytes = 64 << 10

// inMemory has the strings that some reading is using, by the digest of their part. A workbook is read several times,
// also at once, and they are most of the memory that it takes.
var inMemory sync.Map

// A sharedSlot is filled by the first reading that needs it.
type sharedSlot struct {
	mu      sync.Mutex
	strings *sharedStrings
}

// loadSharedStrings returns a slot that is filled. It stays in memory only as long as somebody holds it.
func loadSharedStrings(a *archive, part string) (*sharedSlot, error) {
	content, err := a.open(part, maxSharedBytes)
	if err != nil {
		return nil, err
	}
	digest, err := a.digest(part)
	if err != nil {
		return nil, err
	}
	slot := slotOf(digest)
	slot.mu.Lock()
	defer slot.mu.Unlock()
	if slot.strings == nil {
		slot.strings, err = readSharedStrings(content)
	}
	return slot, damaged(part, err)
}

func slotOf(digest string) *sharedSlot {
	slot := new(sharedSlot)
	own := weak.Make(slot)
	if known, found := inMemory.LoadOrStore(digest, own); found {
		if other := known.(weak.Pointer[sharedSlot]).Value(); other != nil {
			return other
		}
		inMemory.Store(digest, own)
	}
	runtime.AddCleanup(slot, func(digest string) { inMemory.CompareAndDelete(digest, own) }, digest)
	return slot
}

func readSharedStrings(content io.Reader) (*sharedStrings, error) {
	shared, tokens := new(sharedStrings), newTokenReader(content)
	var block strings.Builder
	var text []byte
	for {
		element, err := tokens.nextElement()
		if isEnd(err) {
			shared.blocks = append(shared.blocks, block.String())
			return shared, nil
		}
		if err == nil && element.Name.Local != "si" {
			continue
		}
		if err == nil {
			text, err = tokens.appendRichText(text[:0])
		}
		if err != nil {
			return nil, err
		}
		if block.Len()+len(text) > block.Cap() {
			shared.blocks = append(shared.blocks, block.String())
			block.Reset()
			block.Grow(max(blockBytes, len(text)))
		}
		start := block.Len()
		block.Write(text)
		shared.spans = append(shared.spans, span{int32(len(shared.blocks)), int32(start), int32(block.Len())})
	}
}

func (s *sharedStrings) get(number int) (text string, found bool) {
	if s == nil || number < 0 || number >= len(s.spans) {
		return "", false
	}
	at := s.spans[number]
	return s.blocks[at.block][at.start:at.end], true
}
