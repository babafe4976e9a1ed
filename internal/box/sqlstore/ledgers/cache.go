package ledgers

import (
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/box/ledger"
)

// A Cache has the tasks of the large ledgers that a process has used last. Without it, each subscriber's step would
// read the tasks of all the others.
//
// A copy is good only for the revision that it was made at. So it needs no care when a step is rolled back, or when
// another process changes the ledger.
type Cache struct {
	mu     sync.Mutex
	copies []weighed // the oldest first
	weight int
	// room is what the largest of the recent steps has needed, and roomUntil when that no longer counts.
	room      int
	roomUntil time.Time
}

const (
	// manyTasks is how many a ledger must have for a copy to be worth the statements that it costs.
	manyTasks   = 16
	leastRoom   = 8 << 20
	keepRoomFor = 10 * time.Second
)

// makeRoom is for the ledgers of one step, which has them all in memory anyway. The next step is likely to need them
// again, and would find none if they had pushed each other out.
func (c *Cache) makeRoom(ledgers []*Loaded, now time.Time) {
	needed := 0
	for _, loaded := range ledgers {
		if len(loaded.Stored) >= manyTasks {
			needed += weightOf(loaded.Stored)
		}
	}
	needed *= 2 // for what it adds, and for steps that have only some of their ledgers in common
	c.mu.Lock()
	defer c.mu.Unlock()
	if needed >= c.room || now.After(c.roomUntil) {
		c.room, c.roomUntil = needed, now.Add(keepRoomFor)
	}
	c.trimFor(0)
}

type weighed struct {
	snapshot
	weight int
}

func (c *Cache) get(segment, revision int64) (snapshot, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.index(segment)
	if i < 0 || c.copies[i].revision != revision {
		return snapshot{}, false
	}
	return c.copies[i].snapshot, true
}

// has reports whether there is a copy, which may be out of date.
func (c *Cache) has(segment int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.index(segment) >= 0
}

func weightOf(tasks []ledger.Task) (weight int) {
	const perTask, perEntry = 320, 8
	for i := range tasks {
		task := &tasks[i]
		weight += perTask + perEntry*len(task.Entries) + len(task.Error) + len(task.Report)
	}
	return weight
}

func (c *Cache) put(s snapshot) {
	weight := weightOf(s.tasks)
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.index(s.segment); i >= 0 {
		c.remove(i)
	}
	c.trimFor(weight)
	c.copies = append(c.copies, weighed{s, weight})
	c.weight += weight
}

func (c *Cache) trimFor(weight int) {
	for len(c.copies) > 0 && c.weight+weight > max(leastRoom, c.room) {
		c.remove(0)
	}
}

func (c *Cache) index(segment int64) int {
	return slices.IndexFunc(c.copies, func(s weighed) bool { return s.segment == segment })
}

func (c *Cache) remove(i int) {
	c.weight -= c.copies[i].weight
	c.copies = slices.Delete(c.copies, i, i+1)
}
