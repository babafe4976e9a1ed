package box

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// Attempts records each try at work outside the box, so that one whose outcome is not known can be settled.
type Attempts interface {
	// Intend records an attempt that holds no work yet, so that what it leaves behind is cleaned up after a crash.
	Intend(ctx context.Context, attempt Attempt) error
	// Hold puts the attempt's jobs in doubt, just before its commit. It returns ErrChanged if one is no longer ready.
	Hold(ctx context.Context, attempt Attempt) error
	// Finish records results, and spends their attempt. It returns the results that suspended their message.
	Finish(ctx context.Context, finish Finish) ([]Result, error)
	// Attempts returns the queue's attempts that are not yet forgotten, oldest first.
	Attempts(ctx context.Context, queue Queue) ([]Attempt, error)
	// Adopt returns those of them that are this host's to settle: its own, and now those of hosts that have gone.
	Adopt(ctx context.Context, queue Queue) ([]Attempt, error)
	// Forget deletes spent attempts, once their receipts and temporary files are gone.
	Forget(ctx context.Context, attempts []string) error
}

// An Attempt is one try at a unit of work outside the box.
type Attempt struct {
	ID     string
	Queue  Queue
	Backup bool   // made by the port's backup adapter
	Note   []byte // the adapter's own, for settling and cleaning up
	// InDoubt is true from Stage or Hold until the attempt is settled. Otherwise it is spent.
	InDoubt bool
	Segment int64  // of a poll, or of staged replies
	Tag     string // of that segment's ids
	Jobs    []Job
	// Advance, if a poll has one, is made when its batch is published.
	Advance *Advance
	// Rivals, for Hold, are jobs that share a key with another message. The box keeps their Keys.
	Rivals []Job
}

// Verdict is what became of a job.
type Verdict uint8

// The verdicts.
const (
	Untried Verdict = iota // nothing happened, and no attempt is spent
	Succeeded
	Progressed // of decoding: some more parts are published
	Superseded // of a write-back: the row has changed since it was claimed
	Failed
	Rejected
	Unknown   // nobody can tell
	Orphaned  // its port is no longer in the app
	Postponed // as Untried, but it lets others pass for a while
)

// A Result is a job's verdict, with the error or with where it went. For Progressed, the job says how far.
type Result struct {
	// Job may be several that are joined, if they Succeeded and the Finish is not Keyed or of Loads.
	Job Job
	// ID is its message's, in the results that Finish returns.
	ID      message.ID
	Verdict Verdict
	Detail  string
	// Divert makes an error message of a failure for good, instead of suspending it.
	Divert bool
	// Partial says that it failed, though some of the port's targets have it.
	Partial bool
	// Empty says that a raw document had no parts, so that it is counted itself, as discarded.
	Empty bool
	// Until is when a job that is Postponed is next due.
	Until time.Time
}

// Finish is what one attempt, or none, came to.
type Finish struct {
	Attempt   string // empty for jobs that failed before an attempt held them
	Results   []Result
	ViaBackup bool
	Retry     Retry
	HasBackup bool
	// Loads says that the results are those of a load.
	Loads bool
	// Keyed says that their port has keys, and Replaces that a delivery outdates earlier messages with the same.
	Keyed, Replaces bool
	// Replies routes the attempt's staged batch. With none, that is dropped.
	Replies []Route
}
