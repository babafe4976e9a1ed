package receipted

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/message"
)

// A Runner runs a user's SQL once for each message.
//
// That SQL may commit by itself, so unlike Waybill's own it runs only after the box holds the attempt, and the
// transaction is marked first. The mark becomes the receipt at the very end. So a receipt proves that all was
// done, no row that nothing was, and a bare mark that the SQL committed a part.
type Runner struct {
	Protocol
	// Step names the work for fault tests; Where goes into each message's history.
	Step, Where string
	// wellBehaved and escapes are what the SQL has been seen to do.
	// Until it is the first, it gets one message at a time.
	wellBehaved, escapes atomic.Bool
	// wary says that calls have failed of late, so the next attempt goes on after a failure, and finds them all.
	wary atomic.Bool
	// proven, if above 0, is how many calls passed in an attempt that others spoilt. The next makes just those.
	proven atomic.Int64
	pace   database.Pace
}

// A Call is one message's SQL. It has either Params or Run, or neither if there is nothing to do.
type Call struct {
	Place int // in the batch
	// Params are those of each run of the job's Script.
	Params [][]message.Value
	// RepliesOf, if set, makes replies of what such a run returns.
	RepliesOf func(database.Response) []message.Entry
	Run       SQL
}

// SQL is given the transaction, and returns what database.Tx.Run does.
type SQL func(ctx context.Context, tx *database.Tx) (replies []message.Entry, escaped bool, err error)

// A Job is the calls of one attempt.
type Job struct {
	Attempt   string
	LockWait  time.Duration
	Isolation string
	Script    *database.Script // or nil
	Calls     []Call
	// Passes, if set, reports whether later calls may be made before one that has failed with that error is made again.
	Passes func(error) bool
	// Replies, if set, is an empty batch for what the calls return.
	Replies *message.Batch
	// Reply is given the Replies before the commit.
	Reply func(context.Context, *message.Batch) error
}

var (
	errRolledBack = message.InDoubt.Errorf(
		"the SQL rolled its transaction back without an error, and may have gone on outside it")
	errEndedUnknown = message.InDoubt.Errorf(
		"the SQL of a later message ended their transaction, and there are no receipts to say how")
)

// Prepare fills in prepared, which holds the caller's refusals. Nothing is run until its Commit.
func (r *Runner) Prepare(ctx context.Context, job Job, prepared *adapter.Prepared) (*adapter.Prepared, error) {
	receipts, n, err := r.open(ctx, r.Where)
	if err != nil || len(job.Calls) == 0 {
		return prepared, err
	}
	mode := database.Mode{UserSQL: true, Isolation: job.Isolation, LockWait: job.LockWait}
	if r.escapes.Load() || !r.wellBehaved.Load() {
		job.Calls, mode.LockWait = job.Calls[:1], 0
	}
	proven := int(r.proven.Swap(0))
	if proven > 0 {
		job.Calls = job.Calls[:min(proven, len(job.Calls))]
	}
	tx, err := r.DB.Begin(ctx, mode)
	if err == nil && receipts != nil {
		err = receipts.Begin(ctx, tx, job.Attempt)
	}
	if err != nil {
		return nil, err
	}
	for _, call := range job.Calls {
		prepared.Included = append(prepared.Included, call.Place)
	}
	run := &run{Runner: r, Job: job, receipts: receipts, tx: tx, refused: map[int]error{}}
	run.isWary = r.wary.Load() && proven == 0 && len(job.Calls) > 1 && job.Passes != nil &&
		!r.DB.Dialect.Facts().Savepoint.Confines
	prepared.Work = adapter.Work{Note: n.bytes(), Commit: run.all, Undo: tx.Rollback}
	return prepared, nil
}

type run struct {
	*Runner
	Job
	receipts *database.Receipts
	tx       *database.Tx
	// isWary says that each call has a savepoint. Refused has the errors of those that were undone by it.
	isWary  bool
	refused map[int]error
}

func (r *run) all(ctx context.Context) ([]adapter.Result, error) {
	scripted := newSeries(r.Job, r.isWary, &r.pace)
	for i, call := range r.Calls {
		sql := call.Run
		if len(call.Params) > 0 {
			sql = scripted.sqlOf(i)
		}
		if sql == nil {
			continue
		}
		savepoint := r.DB.Dialect.Facts().Savepoint
		if r.isWary && !scripted.isAhead() {
			if _, err := r.tx.Exec(ctx, savepoint.Set); err != nil {
				return r.cutShort(ctx, i, false, message.Unreachable.Mark(err))
			}
		}
		replies, escaped, err := sql(ctx, r.tx)
		failpoint.Reached(r.Step + ".ran")
		if r.isWary && !escaped && database.IsRefusal(err) && r.Passes(err) {
			if _, undoErr := r.tx.Exec(ctx, savepoint.Undo); undoErr == nil {
				r.refused[i] = err
				continue
			}
		}
		if err == nil && r.Replies != nil {
			r.Replies.Entries = append(r.Replies.Entries, replies...)
		}
		if err != nil || escaped {
			return r.cutShort(ctx, i, escaped, err)
		}
	}
	r.wellBehaved.Store(true)
	if len(r.refused) > 0 {
		return r.giveUp(ctx)
	}
	if r.isWary {
		r.wary.Store(false)
	}
	return r.results(len(r.Calls), nil), r.seal(ctx, r.tx)
}

// giveUp ends an attempt in which some calls were refused. It cannot commit, since a receipt speaks for every call.
func (r *run) giveUp(ctx context.Context) ([]adapter.Result, error) {
	if escaped, err := r.tx.Scripts().GiveUp(ctx); escaped {
		return r.cutShort(ctx, len(r.Calls)-1, true, err)
	}
	r.tx.Rollback()
	r.proven.Store(int64(len(r.Calls) - len(r.refused)))
	return r.results(0, nil), nil
}

// results says that the calls before the nth were done, gives that one the error, and leaves the rest for later.
// Those that were refused keep their errors.
func (r *run) results(n int, err error) []adapter.Result {
	results := slices.Repeat([]adapter.Result{{Err: adapter.ErrNotCommitted}}, len(r.Calls))
	for i := range n {
		results[i] = adapter.Result{Where: r.Where}
	}
	if err != nil {
		results[n].Err = err
	}
	for i, refusal := range r.refused {
		results[i] = adapter.Result{Err: refusal}
	}
	return results
}

func (r *run) stageReplies(ctx context.Context) error {
	if r.Replies == nil || len(r.Replies.Entries) == 0 {
		return nil
	}
	return r.Reply(ctx, r.Replies)
}

func (r *run) seal(ctx context.Context, tx *database.Tx) error {
	err := r.stageReplies(ctx)
	if err == nil && r.receipts != nil {
		err = r.receipts.Seal(ctx, tx, r.Attempt, r.Attempt)
		failpoint.Reached(r.Step + ".receipted")
	}
	if err != nil {
		tx.Rollback()
		return err
	}
	return commit(ctx, tx, r.Step)
}

// cutShort ends the attempt at a call that failed or ended the transaction, and finds out what that left behind.
func (r *run) cutShort(ctx context.Context, at int, escaped bool, cause error) ([]adapter.Result, error) {
	if escaped && message.FailureOf(cause) == message.Unreachable {
		return nil, cause // the connection is gone, so only a tombstone can tell
	}
	if escaped {
		r.escapes.Store(true)
	}
	if cause != nil {
		r.tx.Rollback()
	} else if err := r.tx.Commit(ctx); err != nil { // of whatever the SQL began afterwards
		return nil, err
	}
	committed := escaped && !r.tx.Scripts().WasRolledBack()
	if r.receipts != nil {
		var err error
		if committed, err = r.receipts.IsMarked(ctx, r.Attempt); err != nil {
			return nil, err
		}
	}
	if !committed {
		results := r.results(0, nil)
		results[at].Err = cause
		if cause == nil {
			results[at].Err = errRolledBack
		}
		if database.IsRefusal(cause) {
			r.wary.Store(true)
		}
		return results, nil
	}
	r.escapes.Store(true)
	results := r.results(at+1, nil)
	if cause != nil {
		results = r.results(at, message.InDoubt.Errorf("the SQL committed by itself, and then failed: %v", cause))
	}
	for i := 0; i < at && r.receipts == nil; i++ {
		results[i].Err = cmp.Or(r.refused[i], errEndedUnknown)
	}
	if err := r.stageReplies(ctx); err != nil {
		return nil, err
	}
	if r.receipts != nil && cause == nil && at == len(r.Calls)-1 && len(r.refused) == 0 {
		// All is done whether or not this works. It only spares an operator after a crash in the next instant.
		_ = r.DB.Write(ctx, func(tx *database.Tx) error { return r.receipts.Seal(ctx, tx, r.Attempt, r.Attempt) })
	}
	return results, nil
}
