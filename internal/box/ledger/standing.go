package ledger

import (
	"cmp"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

// State is where an entry stands in a queue. The words are stored.
type State string

// The states.
const (
	Ready      State = "ready"
	Gathered   State = "gathered" // ready, but waits to go with others
	Doubt      State = "doubt"    // held by an attempt, which may or may not have committed
	Awaiting   State = "awaiting" // failed, until its source offers the row again
	Suspended  State = "suspended"
	Done       State = "done"
	Terminated State = "terminated"
	Replaced   State = "replaced" // by a new read of its row
	Discarded  State = "discarded"
	Had        State = "had"      // the port got an earlier read of this key
	Diverted   State = "diverted" // failed, and published as an error message
	Unpacked   State = "unpacked" // a raw document whose parts are messages of their own, or that was withdrawn
	Routed     State = "routed"   // handed on to other queues
	Live       State = "live"     // an instance that runs or waits, or sends that are on their way
	Held       State = "held"     // an arrival that its instance has yet to take
	Stalled    State = "stalled"  // an instance's sends, of which some are suspended
	Parked     State = "parked"   // a failed send, until its instance's row is read again
)

// Status returns what users see of a state, or "" for one that is no delivery of its own.
func (s State) Status() box.Status {
	switch s {
	case Ready, Gathered, Doubt, Awaiting, Live, Held, Stalled, Parked:
		return box.Pending
	case Done:
		return box.Delivered
	case Diverted:
		return box.Replaced
	case Had, Routed, Unpacked:
		return ""
	}
	return box.Status(s)
}

func (s State) isOpen() bool { return s.Status().IsOpen() }

// canBeTried reports whether an attempt may take it up.
func (s State) canBeTried() bool { return s == Ready || s == Gathered }

// endState returns the state of an instance, or of its sends, that came to an end with this outcome.
func endState(outcome message.Outcome) State {
	if outcome >= message.OutcomeFailed {
		return Terminated
	}
	return Done
}

// A QueueKey names a queue within a segment. Each resend has a queue of its own, with a Copy above 0.
type QueueKey struct {
	box.Queue
	Copy int
}

func keyOf(port string, work box.Work) QueueKey {
	return QueueKey{Queue: box.Queue{Port: port, Work: work}}
}

func keyOfJob(job box.Job) QueueKey { return QueueKey{job.Queue, job.Copy} }

// decides reports whether the queue counts towards the outcome.
func (k *QueueKey) decides() bool {
	return k.Copy == 0 && k.Work != box.WritingBack && k.Work != box.Diverting
}

// A Standing is all that is known of an entry in a queue. The JSON names are stored.
type Standing struct {
	State State `json:"-"`
	// Due is when it is next tried or, if it is Awaiting, given up on. It is in Unix milliseconds.
	Due int64 `json:"-"`
	// Backup says that it has used up its attempts on the port's own adapter.
	Backup bool `json:"-"`

	// Outcome is what it came to or, for a write-back, what it is to write.
	Outcome message.Outcome `json:"outcome,omitempty"`

	// A write-back has the last outcome that was written, and the text that goes with the new one.
	Previous message.Outcome `json:"previous,omitempty"`
	Report   string          `json:"report,omitempty"`
	// Detached says that the row had moved on before any outcome was written.
	Detached bool `json:"detached,omitempty"`

	// Divert says that a failure for good becomes an error message.
	Divert bool `json:"divert,omitempty"`
	// Progress is how many parts of a raw document are published, under the settings with the Digest below.
	Progress int    `json:"progress,omitempty"`
	Failures int    `json:"failures,omitempty"`
	Error    string `json:"error,omitempty"`
	Attempt  string `json:"attempt,omitempty"`
	// Manual says that an operator resumed it, so its source is not asked to retry.
	Manual bool `json:"manual,omitempty"`
	// Forced says that it is to be done even if it overwrites what a later message has written.
	Forced bool `json:"forced,omitempty"`
	// Unknown says that a suspended write-back may have been written.
	Unknown bool `json:"unknown,omitempty"`
	// Edit, if above 0, is the edited copy that stands in for its body.
	Edit int `json:"edit,omitempty"`
	// Resend is the number by which targets tell a resend from the others.
	Resend int `json:"resend,omitempty"`
	// Place, in a port that is ordered or has keys, is the position of the message that it replaced.
	Place int64 `json:"place,omitempty"`

	// An entry that is Had has the message that the port got, a digest of its values, and whether its own differ.
	Holder string `json:"holder,omitempty"`
	Digest string `json:"digest,omitempty"`
	Stale  bool   `json:"stale,omitempty"`

	Membership
	Run
}

// Position returns the entry's place in the order of its queue.
func (s Standing) Position(segment int64, entry int) int64 {
	return cmp.Or(s.Place, Position(segment, entry))
}

// Run is the part of a Standing that only an orchestration's queues have.
type Run struct {
	// Leader, in a whole segment, is the first of the entries that go together, counted from 1.
	Leader int `json:"leader,omitempty"`
	// Saved says that the instance has a record, and Fresh that it has passed no saved point.
	Saved bool `json:"saved,omitempty"`
	Fresh bool `json:"fresh,omitempty"`
	Ended bool `json:"ended,omitempty"`
	// Completed says that it Ended at its last step.
	Completed bool `json:"completed,omitempty"`
	// Acted says that it has had an effect, which starting it again would repeat.
	Acted bool `json:"acted,omitempty"`

	// Sends counts them by outcome, those that are simply done aside. Open counts those that are pending or suspended.
	Sends [message.OutcomeRejected + 1]int32 `json:"sends,omitzero"`
	Open  int32                              `json:"open,omitempty"`
	// SendsParked says that the failed sends are parked until the source offers the row again.
	SendsParked bool `json:"patient,omitempty"`
}

func (r *Run) hasFailedSends() bool {
	return r.Sends[message.OutcomeFailed]+r.Sends[message.OutcomeRejected] > 0
}

// A Task is the entries that stand alike in one queue.
type Task struct {
	QueueKey
	Standing
	Entries []int
}
