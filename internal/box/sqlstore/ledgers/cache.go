package ledgers

import (
	"slices"
	"sync"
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
}

const (
	// manyTasks is how many a ledger must have for a copy to be worth the statements that it costs.
	manyTasks   = 16
	cacheWeight = 8 << 20
)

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

func (c *Cache) put(s snapshot) {
	const perTask, perEntry = 320, 8
	weight := 0
	for i := range s.tasks {
		task := &s.tasks[i]
		weight += perTask + perEntry*len(task.Entries) + len(task.Error) + len(task.Report)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.index(s.segment); i >= 0 {
		c.remove(i)
	}
	for len(c.copies) > 0 && c.weight+weight > cacheWeight {
		c.remove(0)
	}
	c.copies = append(c.copies, weighed{s, weight})
	c.weight += weight
}

func (c *Cache) index(segment int64) int {
	return slices.IndexFunc(c.copies, func(s weighed) bool { return s.segment == segment })
}

func (c *Cache) remove(i int) {
	c.weight -= c.copies[i].weight
	c.copies = slices.Delete(c.copies, i, i+1)
}
