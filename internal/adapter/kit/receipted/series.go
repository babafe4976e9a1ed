package receipted

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A series makes the runs of a job's script. Where the database allows, later runs go along with the one whose turn it
// is, and what came of them is kept for their calls.
type series struct {
	script *database.Script
	calls  []Call
	pace   *database.Pace

	// runs are those of all calls, and starts has the place of each call's first.
	runs   []database.Run
	starts []int
	ahead  []database.Ran
}

// newSeries takes whether each call has a savepoint.
func newSeries(job Job, isGuarded bool, pace *database.Pace) *series {
	s := &series{script: job.Script, calls: job.Calls, pace: pace}
	for _, call := range job.Calls {
		s.starts = append(s.starts, len(s.runs))
		for n, params := range call.Params {
			run := database.Run{Params: params, Guarded: isGuarded && n == 0, WantsResponse: job.Replies != nil}
			s.runs = append(s.runs, run)
		}
	}
	return s
}

// isAhead reports whether the next call has been begun already, after its savepoint.
func (s *series) isAhead() bool { return len(s.ahead) > 0 }

// sqlOf is for each call in turn.
func (s *series) sqlOf(i int) SQL {
	call := s.calls[i]
	return func(ctx context.Context, tx *database.Tx) (replies []message.Entry, escaped bool, _ error) {
		for n := range call.Params {
			ran := s.make(ctx, tx, s.starts[i]+n, escaped)
			escaped = escaped || ran.Escaped
			switch {
			case ran.Err != nil && len(call.Params) > 1:
				return nil, escaped, fmt.Errorf("row %d: %w", n+1, ran.Err)
			case ran.Err != nil:
				return nil, escaped, ran.Err
			case call.RepliesOf != nil:
				replies = append(replies, call.RepliesOf(ran.Response)...)
			}
		}
		return replies, escaped, nil
	}
}

// make returns what came of a run. Once the SQL has escaped, no other goes along, as the attempt ends with this call.
func (s *series) make(ctx context.Context, tx *database.Tx, place int, hasEscaped bool) database.Ran {
	if !s.isAhead() {
		const mostAtOnce = 1000
		count := min(s.pace.AtOnce(), mostAtOnce, len(s.runs)-place)
		if hasEscaped {
			count = 1
		}
		began := time.Now()
		s.ahead = tx.Scripts().RunSome(ctx, s.script, s.runs[place:place+count])
		s.pace.Note(len(s.ahead), time.Since(began))
	}
	ran := s.ahead[0]
	s.ahead = s.ahead[1:]
	return ran
}
