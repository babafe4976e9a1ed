package lookup

import (
	"sync"
	"time"
)

// A Tally counts the calls of one look-up in this process. Why one failed is in the error of its message or its port.
type Tally struct {
	Calls, Cached, Empty, Failed int64
	LastFailure                  *time.Time
}

type tallier struct {
	mu    sync.Mutex
	tally Tally
}

// An outcome is what became of one call.
type outcome struct{ wasCached, isEmpty, failed bool }

func (t *tallier) add(o outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.Calls++
	if o.wasCached {
		t.tally.Cached++
	}
	switch {
	case o.failed:
		t.tally.Failed++
		t.tally.LastFailure = new(time.Now())
	case o.isEmpty:
		t.tally.Empty++
	}
}

func (t *tallier) get() Tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally
}
