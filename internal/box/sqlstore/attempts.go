package sqlstore

import (
	"context"
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/box"
)

// attemptSteps implements box.Attempts.
type attemptSteps struct{ db *database }

func (a attemptSteps) Intend(ctx context.Context, attempt box.Attempt) error {
	attempt.InDoubt = false
	attempt.Jobs = nil
	return a.db.write(ctx, "intend", func(s *step) error { return s.attempts.Put(attempt) })
}

func (a attemptSteps) Hold(ctx context.Context, attempt box.Attempt) error {
	attempt.InDoubt = true
	joined := joinAlike(attempt.Jobs)
	return a.db.write(ctx, "hold."+string(attempt.Queue.Work), func(s *step) error {
		segmentAt := func(i int) int64 { return joined[i].Segment }
		if err := s.ledgers.OpenAll(len(joined), segmentAt); err != nil {
			return err
		}
		for _, job := range joined {
			l, err := s.ledgers.Open(job.Segment)
			if errors.Is(err, box.ErrNotFound) {
				return box.ErrChanged
			}
			if err != nil {
				return err
			}
			if err := l.Jobs().Hold(job, attempt.ID); err != nil {
				return err
			}
		}
		if a.db.shared != nil { // one host writes back in order
			if err := s.sharedKeys.Check(attempt.Jobs); err != nil {
				return err
			}
		}
		if err := s.targetKeys.Note(attempt.Rivals); err != nil {
			return err
		}
		return s.attempts.Put(attempt)
	})
}

// joinAlike gives neighbours that are alike as one job, to which the ledger applies its rules once.
func joinAlike(jobs []box.Job) (joined []box.Job) {
	for i := range jobs {
		if jobs[i].Bundle != nil {
			joined = slices.AppendSeq(joined, jobs[i].Parts(true))
		} else if len(joined) == 0 || !joined[len(joined)-1].Join(&jobs[i]) {
			joined = append(joined, jobs[i])
		}
	}
	return joined
}

func (a attemptSteps) Finish(ctx context.Context, finish box.Finish) ([]box.Result, error) {
	work, segments := finish.Results[0].Job.Queue.Work, segmentsOf(finish.Results)
	return writeFor(ctx, a.db, "finish."+string(work), func(s *step) ([]box.Result, error) {
		s.ledgers.Expect(segments...)
		if work == box.WritingBack {
			s.failedKeys.ExpectSuccesses(segments)
		}
		if finish.Attempt == "" {
			return recordResults(s, finish, segments)
		}
		spent, replies, err := s.attempts.Spend(finish.Attempt)
		switch {
		case !spent:
			return nil, err
		case replies == 0:
		case len(finish.Replies) == 0:
			err = s.segments.Delete(replies)
		default:
			err = s.publisher.publishStaged(replies, finish.Replies)
		}
		if err != nil {
			return nil, err
		}
		return recordResults(s, finish, segments)
	})
}

func segmentsOf(results []box.Result) (segments []int64) {
	for i := range results {
		segments = results[i].Job.AppendSegments(segments)
	}
	return slices.Compact(segments)
}

// recordResults returns those that have suspended their message.
func recordResults(s *step, finish box.Finish, segments []int64) ([]box.Result, error) {
	if err := s.ledgers.OpenAll(len(segments), func(i int) int64 { return segments[i] }); err != nil {
		return nil, err
	}
	var suspended []box.Result
	for result := range finish.ResultsOfParts() {
		l, err := s.ledgers.Open(result.Job.Segment)
		if errors.Is(err, box.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if l.Jobs().Finish(result, finish) {
			result.ID = l.ID(result.Job.Entries[0])
			suspended = append(suspended, result)
		}
		if finish.Loads && result.Job.Copy == 0 && (result.Verdict == box.Succeeded || result.Partial) {
			if err := s.loads.NoteLoaded(result.Job); err != nil {
				return nil, err
			}
		}
		if result.Partial {
			if err := s.loads.NotePartial(result.Job); err != nil {
				return nil, err
			}
		}
	}
	if finish.Keyed {
		return suspended, s.targetKeys.Record(finish)
	}
	return suspended, nil
}

func (a attemptSteps) Attempts(ctx context.Context, queue box.Queue) ([]box.Attempt, error) {
	return read(ctx, a.db, func(s *step) ([]box.Attempt, error) { return s.attempts.All(queue) })
}

// Adopt is a write in a shared box, so that it comes after any commit whose answer was lost.
func (a attemptSteps) Adopt(ctx context.Context, queue box.Queue) ([]box.Attempt, error) {
	if a.db.shared == nil {
		return a.Attempts(ctx, queue)
	}
	return writeFor(ctx, a.db, "adopt", func(s *step) ([]box.Attempt, error) { return s.attempts.Adopt(queue) })
}

func (a attemptSteps) Forget(ctx context.Context, attempts []string) error {
	return a.db.write(ctx, "forget", func(s *step) error {
		for _, id := range attempts {
			if err := s.attempts.Forget(id); err != nil {
				return err
			}
		}
		return nil
	})
}
