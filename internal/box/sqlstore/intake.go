package sqlstore

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/message"
)

// intakeSteps implements box.Intake.
type intakeSteps struct{ db *database }

func (in intakeSteps) StoreDocument(ctx context.Context, source io.Reader) (*message.Document, error) {
	return in.db.blobs.Put(ctx, source)
}

func (in intakeSteps) Stage(ctx context.Context, attempt box.Attempt, batch *message.Batch) (int64, error) {
	if n := len(batch.Entries); n == 0 || n > ledger.MaxEntries {
		return 0, fmt.Errorf("a poll must bring from 1 to %d rows, not %d", ledger.MaxEntries, n)
	}
	packed := segments.Pack(batch)
	err := in.db.write(ctx, "stage", func(s *step) (err error) {
		if attempt.Queue.Work != box.Delivering { // a reply cannot be asked for again
			if err := in.db.checkRoom(packed.Size()); err != nil {
				return err
			}
		}
		attempt.Segment, err = s.writer.AddStaged(packed)
		if err != nil {
			return err
		}
		if err := s.fingerprints.Add(attempt.Segment, batch); err != nil {
			return err
		}
		if attempt.Queue.Work != box.Receiving {
			return s.attempts.SetReplies(attempt.ID, attempt.Segment)
		}
		attempt.InDoubt = true
		return s.attempts.Put(attempt)
	})
	if err != nil {
		return 0, err
	}
	in.db.batches.Put(attempt.Segment, batch)
	return attempt.Segment, nil
}

func (in intakeSteps) Publish(ctx context.Context, attempt box.Attempt, routes []box.Route) error {
	return in.db.write(ctx, "publish", func(s *step) error {
		s.publisher.expect(attempt.Segment)
		if spent, _, err := s.attempts.Spend(attempt.ID); !spent {
			return err
		}
		if attempt.Advance != nil {
			if err := advance(s.tx, attempt.Queue.Port, *attempt.Advance); err != nil {
				return err
			}
		}
		return s.publisher.publishStaged(attempt.Segment, routes)
	})
}

func (in intakeSteps) Drop(ctx context.Context, attempt box.Attempt) error {
	return in.db.write(ctx, "drop", func(s *step) error {
		if spent, _, err := s.attempts.Spend(attempt.ID); !spent {
			return err
		}
		return s.segments.Delete(attempt.Segment)
	})
}

func (in intakeSteps) Reroute(ctx context.Context, jobs []box.Job, routes []box.Route) error {
	return in.db.write(ctx, "reroute", func(s *step) error { return s.publisher.reroute(jobs, routes) })
}

func (in intakeSteps) Abandon(ctx context.Context, port string, due time.Time) (int, error) {
	return writeFor(ctx, in.db, "abandon", func(s *step) (int, error) {
		overdue, err := s.tasks.NotOfferedAgain(port, due)
		if err != nil {
			return 0, err
		}
		abandoned := 0
		for _, segment := range overdue {
			l, err := s.ledgers.Open(segment)
			if err != nil {
				return 0, err
			}
			abandoned += l.Jobs().Abandon(due)
		}
		return abandoned, nil
	})
}
