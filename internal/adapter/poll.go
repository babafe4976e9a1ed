package adapter

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// A Source brings batches.
type Source interface {
	Participant
	// Poll reads what is ready, and acknowledges none of it: that is for its Commit, once the box has the batch.
	Poll(ctx context.Context, attempt PollAttempt) (Polled, error)
}

// A PollAttempt is one poll, and what it may ask of the host.
type PollAttempt struct {
	ID string // a UUID, never used again
	// Early says that the poll before this one is not committed yet. If this one finds nothing, another follows.
	Early bool
	// Room is how many more messages the port's backlog takes. A poll of the size that its settings name may exceed it.
	Room int
	// Due, in the first poll of a scheduled run, is the time that the run is for. A source that makes one message of a
	// poll then makes one even of no rows.
	Due time.Time
	// Preparing says that no run is due, and that a source whose Traits.Prepares is set is to bring no batch.
	// It is asked again until it gives no Idle.Next.
	Preparing bool

	Store StoreFunc
	// Seen finds the kept entry of this port that has that fingerprint, by which a redelivery is recognised.
	Seen func(ctx context.Context, fingerprint string) (Earlier, bool, error)
	// Pending finds the keys that the box is still working on. Call it before reading the source:
	// a key that finishes meanwhile may have been read as it was before its write-back.
	Pending func(ctx context.Context) (func(message.Key) (Earlier, bool), error)
	// Memory is for a source that cannot mark what it has published.
	Memory Memory
	// Known says which rows are this box's.
	Known Known
	// Recent, for a source that has a Pace.Export, returns the port's last batch if that came within Pace.Empty.
	Recent func(ctx context.Context) (*message.Batch, error)
	// Warn tells the operator of something that the source leaves where it is.
	Warn func(text string)
	// IDOf names the entry at a place in the batch. Call it in Commit.
	IDOf func(place int) message.ID
}

// Polled is what a poll found. The zero value says that nothing is ready.
type Polled struct {
	// Batch is nil if nothing is ready. The poll has then written nothing, and only Idle and Reached count.
	Batch *message.Batch
	// Work acknowledges the batch. Its Commit may return no results. One that is an error withdraws the raw document at
	// its place, or suspends it if the error is of the kind InDoubt.
	Work
	// Doubt is why nobody can tell whether the batch's rows are claimed.
	Doubt error
	// Full says that more is ready, and Overlaps that the poll for that may begin before this one is committed.
	Full, Overlaps bool
	// Reached, if set, is what Memory is to have from now on. That takes effect together with the batch, if any.
	Reached *Reached
	// Again, if the poll has no effect before its Commit, leaves what it brought for the next poll.
	Again func()

	Idle Idle
}

// MakeEmpty makes a batch the one message of a poll that has found no rows, which has no key and gets no outcome.
func MakeEmpty(batch *message.Batch, body *message.Document) {
	batch.Whole, batch.Wrapper, batch.Entries = false, nil, []message.Entry{{Body: body}}
	batch.Origin = message.Origin{Name: batch.Origin.Name, Connection: batch.Origin.Connection}
}

// Memory is what the box keeps for one source, through renames of its port.
type Memory interface {
	// Cursor returns the last that was Reached, or "".
	Cursor(ctx context.Context) (string, error)
	// Versions returns the last that were Reached of those keys, by key.
	Versions(ctx context.Context, keys [][]byte) (map[string][]byte, error)
}

// Reached is how far a poll has come. Every later version must be able to read it.
type Reached struct {
	Cursor   string
	Versions []message.RowVersion
}

// Idle says more of a poll that brought nothing.
type Idle struct {
	// Held says that there may be more once pending messages have finished.
	Held bool
	// Repeat says that it found only the rows of the Recent batch.
	Repeat bool
	// Next is when something that is arriving may be ready.
	Next time.Time
}

// Earlier is the message that had a key or a fingerprint before.
type Earlier struct {
	ID message.ID // of a fingerprint's
	message.Entry
	// Failing says that its failure is being written back.
	Failing bool
	// WriteBackSuspended says that its outcome could not be written back.
	WriteBackSuspended bool
}

// Known says which rows a box is working on.
type Known interface {
	KnowsClaim(ctx context.Context, claim string) (bool, error)
	FailedKeys(ctx context.Context, origin message.Origin, keys []message.Key) (map[string]bool, error)
	OpenKeys(ctx context.Context, origin message.Origin) (map[string]bool, error)
}
