package sqlstore

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
)

// gatheringSteps implements box.Gathering.
type gatheringSteps struct{ db *database }

func (g gatheringSteps) Gather(ctx context.Context, jobs []box.Job, wait time.Duration) ([]box.Member, error) {
	return writeFor(ctx, g.db, "gather", func(s *step) ([]box.Member, error) { return s.members.Gather(jobs, wait) })
}

func (g gatheringSteps) Gathered(ctx context.Context, queue box.Queue) ([]box.Member, error) {
	return read(ctx, g.db, func(s *step) ([]box.Member, error) { return s.members.All(queue) })
}

func (g gatheringSteps) JobsOf(ctx context.Context, queue box.Queue, members []box.Member) (box.Due, int, error) {
	var count int
	look := func(s *step) (due box.Due, err error) {
		due, count, err = s.members.Jobs(queue, members)
		return due, err
	}
	due, damaged, err := pastDamage(ctx, g.db, func() (box.Due, error) { return read(ctx, g.db, look) })
	due.Damaged = damaged
	return due, count, err
}

func (g gatheringSteps) FirstUngathered(ctx context.Context, want box.Want) (*box.Obstacle, error) {
	return read(ctx, g.db, func(s *step) (*box.Obstacle, error) { return s.members.FirstUngathered(want) })
}

func (g gatheringSteps) EndWait(ctx context.Context, queue box.Queue) (int, error) {
	return writeFor(ctx, g.db, "end-wait", func(s *step) (count int, err error) {
		s.tx.NoteGeneralChange()
		err = s.members.Change(queue, func(members ledger.Gathering) { count += members.EndWait(queue) })
		return count, err
	})
}

// Ungather looks before it writes, since most ports have never gathered.
func (g gatheringSteps) Ungather(ctx context.Context, queue box.Queue) error {
	segments, err := read(ctx, g.db, func(s *step) ([]int64, error) { return s.members.SegmentsOf(queue) })
	if len(segments) == 0 {
		return err
	}
	return g.db.write(ctx, "ungather", func(s *step) error {
		return s.members.Change(queue, func(members ledger.Gathering) { members.Ungather(queue) })
	})
}
