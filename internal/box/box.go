// Package box is the interface of the message box. Each method is a whole business step: it is synced to disk
// when it returns, and takes effect wholly or not at all. After an error it may have done either, so the
// caller reads its attempts again and goes on from there, exactly as after a crash.
package box

import (
	"context"
	"errors"
	"time"
)

// A Box is the whole of it, for whoever opens one. Others take only the parts that they use.
// It is safe for use by many goroutines, and by other processes beside its hosts.
type Box interface {
	Intake
	Sources
	Checkpoints
	Queues
	Gathering
	Attempts
	Instances
	Plans
	Suspects
	Leases
	Reloads
	Ports
	Alerts
	Control
	Audit
	Messages
	Pruner

	// Tag is the box's own random name, which its copies share.
	Tag() string
	// Watch calls changed with each port whose work has changed, before the step that changed it returns.
	// Changes by other processes follow soon after.
	// For a change by an operator, among the hosts, or that is not known more exactly, the port is "".
	Watch(changed func(port string))
	Close() error
}

// A Pruner deletes what is no longer kept.
type Pruner interface {
	// Prune deletes messages that finished before that time, and returns how many whole segments went.
	Prune(ctx context.Context, before time.Time) (int, error)
}

// A Portable box is a file.
type Portable interface {
	// Backup writes a consistent copy to a new file.
	Backup(ctx context.Context, path string) error
	// MoveTo copies everything into an empty box, whose place it names from then on when it refuses to be used.
	// It may be run again after any error.
	MoveTo(ctx context.Context, target Box) error
}

// Errors that callers act on.
var (
	ErrChanged  = errors.New("the work was changed by someone else")
	ErrBusy     = errors.New("a row came back while its earlier message is still being delivered")
	ErrNotFound = errors.New("there is no such message; it may be older than keep, or belong to another app")
)

// A RefusedError says why an operator's request does not apply to a message.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }
