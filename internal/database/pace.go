package database

import (
	"sync/atomic"
	"time"
)

// A Pace says how many pieces of work to send at once, so that they take about a second: they give no sign of life
// until the last has ended, and a server may limit a statement's time. The zero one starts with one piece.
type Pace struct{ count atomic.Int64 }

// AtOnce is at least 1.
func (p *Pace) AtOnce() int { return int(max(1, p.count.Load())) }

// Note says how long so many pieces took. The pace grows by steps, since a few quick ones say little of the rest.
func (p *Pace) Note(count int, took time.Duration) {
	const growth = 4
	each := max(1, took/time.Duration(count))
	p.count.Store(int64(min(1+int(time.Second/each), max(growth*count, p.AtOnce()))))
}
