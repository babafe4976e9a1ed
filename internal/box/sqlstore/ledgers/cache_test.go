package ledgers

import (
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box/ledger"
)

func TestTheLedgersOfALargeStepAreAllKeptForAWhile(t *testing.T) {
	const segments = 20
	tasks, now := make([]ledger.Task, 4000), time.Now()
	var step []*Loaded
	for range segments {
		step = append(step, &Loaded{Stored: tasks})
	}
	var c Cache
	c.makeRoom(step, now)
	for segment := range int64(segments) {
		c.put(snapshot{segment: segment, revision: 1, tasks: tasks})
	}
	if c.makeRoom(nil, now); len(c.copies) != segments {
		t.Errorf("%d are kept after another's small step", len(c.copies))
	}
	if c.makeRoom(nil, now.Add(2*keepRoomFor)); c.weight > leastRoom {
		t.Errorf("%d bytes are still kept long after", c.weight)
	}
}
