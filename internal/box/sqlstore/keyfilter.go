package sqlstore

import (
	"hash/fnv"
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// A keyFilter is a Bloom filter of keys and properties' values: three bytes for each, and wrong about once in 100,000.
type keyFilter []byte

const filterProbes = 12

type keyHash uint64

func hashOf(text string) keyHash {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text))
	return keyHash(hash.Sum64())
}

// next returns the following probe's hash, and its bit in a filter.
func (h keyHash) next(f keyFilter) (keyHash, uint64) {
	h = (h ^ h>>29) * 0x9E3779B97F4A7C15
	return h, uint64(h>>32) * uint64(8*len(f)) >> 32
}

// hashesOf covers all that a batch can be searched by.
func hashesOf(batch *message.Batch) []keyHash {
	hashes := make([]keyHash, 0, len(batch.Entries))
	for _, value := range batch.Props {
		hashes = append(hashes, hashOf(value))
	}
	var previous message.Entry
	for i, entry := range batch.Entries {
		if i == 0 || !slices.Equal(entry.Key, previous.Key) {
			hashes = append(hashes, hashOf(entry.Key.String()))
		}
		for name, value := range entry.Props {
			if value != previous.Props[name] {
				hashes = append(hashes, hashOf(value))
			}
		}
		previous = entry
	}
	return hashes
}

func newKeyFilter(hashes []keyHash) keyFilter {
	filter := make(keyFilter, max(16, 3*len(hashes)))
	for _, hash := range hashes {
		for range filterProbes {
			var bit uint64
			hash, bit = hash.next(filter)
			filter[bit/8] |= 1 << (bit % 8)
		}
	}
	return filter
}

func (f keyFilter) has(hash keyHash) bool {
	for range filterProbes {
		var bit uint64
		if hash, bit = hash.next(f); f[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}
