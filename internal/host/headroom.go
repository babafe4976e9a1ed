package host

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// headroom returns how much garbage may gather before the next collection, when so much is in use. Go would allow as
// much again. But a busy host mostly keeps little and allocates much, so the collector would run dozens of times a
// second; and the few batches that it has in hand should not count twice.
func headroom(live int64) int64 {
	const step = 16 << 20
	return max(min(live+step, 2*step), live-step)
}

// paceCollector has the process keep to that, unless GOGC is set.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		paceNextCollection(struct{}{})
	}
})

func paceNextCollection(struct{}) {
	const leastLive = 4 << 20 // for which Go collects no sooner, however little is in use
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), leastLive)
	debug.SetGCPercent(int(100 * headroom(live) / live))
	// An object with a pointer has a slot to itself, so its clean-up follows the very next collection.
	runtime.AddCleanup(new(*byte), paceNextCollection, struct{}{})
}
