package host

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const ballastBytes = 16 << 20

// paceCollector sets how much garbage may gather between collections, where Go would allow as much as is in use.
//
// A busy host mostly keeps little and allocates much, so the collector would run dozens of times a second. A ballast
// adds a fixed amount, and as it is never written to, it takes no memory itself. But the few large batches that a host
// may have in hand should not count twice, so past a point the amount stays level, unless GOGC is set.
var paceCollector = sync.OnceFunc(func() { paceNextCollection(new([ballastBytes]byte)) })

func paceNextCollection(ballast *[ballastBytes]byte) {
	const level = 2 * ballastBytes
	if os.Getenv("GOGC") == "" {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		live := max(int64(sample[0].Value.Uint64()), level)
		debug.SetGCPercent(int(100 * max(level, live-level) / live))
	}
	// An object with a pointer has a slot to itself, so its clean-up follows the next collection.
	runtime.AddCleanup(new(*byte), paceNextCollection, ballast)
}
