package xlsx

import (
	"strings"
)

// sharedStrings are the texts that cells refer to by number. They stand side by side in blocks, since there may be
// millions.
type sharedStrings struct {
	blocks []string
	spans  []span
}

type span struct{ block, start, end int32 }

const blockBytes = 64 << 10

func readSharedStrings(a *archive, part string) (shared sharedStrings, _ error) {
	content, err := a.open(part, maxSharedBytes)
	if err != nil {
		return shared, err
	}
	tokens := newTokenReader(content)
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
			return shared, damaged(part, err)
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
	if number < 0 || number >= len(s.spans) {
		return "", false
	}
	at := s.spans[number]
	return s.blocks[at.block][at.start:at.end], true
}
