package box

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// Queues is the work that waits to be done.
type Queues interface {
	// Next returns work that is due. It takes nothing: Hold does. What it finds damaged it suspends.
	Next(ctx context.Context, want Want) (Due, error)
	// Sequence sets Behind, Contested and Outdated in some jobs of one queue, which have their Keys and are in order.
	Sequence(ctx context.Context, jobs []Job) error
	// Unreserve lets other hosts have the work that Next or DueInstances has reserved.
	Unreserve(ctx context.Context, queue Queue)
	// Queues returns each queue that has pending work or an attempt in doubt.
	Queues(ctx context.Context) ([]Queue, error)
	// Backlog returns what the messages of a receive port or an orchestration are waiting for.
	Backlog(ctx context.Context, port string) (Backlog, error)
}

// Work is a kind of thing to do. The words are stored.
type Work string

// The kinds of work.
const (
	Receiving   Work = "receive" // attempts only
	Routing     Work = "route"   // only for a message that could not be routed on arrival
	Decoding    Work = "decode"  // making messages of a raw document
	Diverting   Work = "divert"  // publishing a failure as an error message
	Delivering  Work = "deliver"
	WritingBack Work = "report" // writing an outcome back to the source

	Orchestrating Work = "run"       // an instance of an orchestration
	Sending       Work = "send"      // what that instance has sent; no queue has jobs of it
	Correlating   Work = "correlate" // finding the instance that a message is for
)

// A Queue is one port's work of one kind.
type Queue struct {
	Port string
	Work Work
}

// A Job is one message in one queue.
type Job struct {
	Queue   Queue
	Segment int64
	Entries []int // one, unless its batch is whole
	Copy    int   // above 0 for a resend
	Resend  int   // the number by which targets know that resend
	Edit    int
	Backup  bool // it has used up its attempts on the port's own adapter

	// Of a write-back: what to write, the last that was written, and the text that goes with it.
	Outcome, Previous message.Outcome
	Error             string
	// Worst is the outcome to write instead, if one of an entry with the same shared key is worse.
	Worst message.Outcome

	// Of decoding: how many parts are published already, and under which settings.
	Progress int
	Digest   string

	// Warning, of a delivery, is what its scripts have warned of. It is held with the attempt.
	Warning string
	// Mapped says that the Message has the body that its receive port's map made.
	Mapped bool
	// Outdated says that it has that Risk now, and Forced that an operator has resumed it all the same.
	Outdated, Forced bool

	// Position is its place in the order of its queue.
	Position int64
	// Keys are those of the rows that it writes to, if its port keeps messages that share one in order.
	Keys []message.TargetKey
	// SharesKey says that another job of its batch has one of them, and Contested that the box has stored one.
	// Behind says that an earlier message with one will be tried again.
	SharesKey, Contested, Behind bool

	// Bundle is set in a job that stands for several members, and in the Parts of that.
	Bundle *Bundle

	// Next fills these; Message for all but write-backs.
	Batch   *message.Batch
	Message *message.Message
}

// Join adds the entries of another job of its queue, if the box would record the same of both, and reports whether
// it did.
func (j *Job) Join(other *Job) bool {
	isAlike := j.Segment == other.Segment && j.Copy == other.Copy && j.Edit == other.Edit &&
		j.Outcome == other.Outcome && j.Progress == other.Progress && j.Warning == other.Warning &&
		j.Bundle == nil && other.Bundle == nil
	if !isAlike {
		return false
	}
	if len(j.Entries) == cap(j.Entries) { // append would grow them by only a quarter
		j.Entries = slices.Grow(j.Entries, len(j.Entries))
	}
	j.Entries = append(j.Entries, other.Entries...)
	return true
}

// Want asks for work.
type Want struct {
	Queue Queue
	Limit int
	// Primary and Backup say which of the port's adapters there is a use for.
	Primary, Backup bool
	// Ordered returns nothing that stands behind unfinished work, except, with PassSuspended, behind suspended work.
	Ordered, PassSuspended bool
	// Fresh leaves out work that has been postponed or has failed. It is not for an ordered queue.
	Fresh bool
	// Reserve passes over what other hosts have reserved, and keeps them from the rest until the next call or
	// Unreserve.
	Reserve bool
	// Loads says that the port's messages are datasets, which may be Outdated.
	Loads bool
}

// Due is the work that can be done now, in the order of its publication.
type Due struct {
	Jobs []Job
	// Weights is about how many bytes each batch that was read for them takes in memory.
	Weights map[*message.Batch]int
	// With no jobs: when a retry is next due, or the message that holds up an ordered port.
	Next      time.Time
	BlockedBy *message.ID
	// Damaged is the jobs that were suspended instead.
	Damaged []Result
}

// A Backlog is what a receive port's messages are waiting for.
type Backlog struct {
	// Ready counts the entries that are due, by the port that has to act.
	Ready map[string]int
	// Reoffer is when the source should next offer a failed row again.
	Reoffer time.Time
}
