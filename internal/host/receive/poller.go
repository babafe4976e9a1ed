package receive

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
)

// A poller makes a source's polls, and may have the next one under way before the last is committed.
type poller struct {
	Env
	port   *app.ReceivePort
	worker *worker.Worker
	source *link.Link
	recent func(context.Context) (*message.Batch, error)

	pending pendingKeys
	ahead   *poll // or nil
}

// A poll is one attempt of a source, as far as that can still be undone.
type poll struct {
	source  *link.Link
	attempt box.Attempt
	began   time.Time
	effects int64           // the pool's, when it began
	ctx     context.Context // bounds the poll up to its commit
	cancel  context.CancelFunc

	// These are set once done is closed.
	done chan struct{}
	adapter.Polled
	err error
}

// end undoes the poll unless it is committed.
func (p *poll) end() {
	<-p.done
	if p.Batch != nil {
		p.source.Abort(&p.Work)
	}
	p.cancel()
}

// next returns a poll that is done. It believes one that began early only if that brought rows: the one before it may
// have been in its way.
func (pr *poller) next(ctx context.Context, run *run, room int) *poll {
	if p := pr.ahead; p != nil {
		<-p.done
		if p.Batch != nil {
			pr.ahead = nil
			return p
		}
		pr.dropAhead()
	}
	p := pr.begin(ctx, false, run, room)
	<-p.done
	return p
}

func (pr *poller) beginAhead(ctx context.Context, room int) {
	pr.ahead = pr.begin(ctx, true, nil, room)
}

func (pr *poller) dropAhead() {
	if pr.ahead != nil {
		pr.ahead.end()
		pr.ahead = nil
	}
}

// begin takes the run that the poll is for, or nil.
func (pr *poller) begin(ctx context.Context, early bool, run *run, room int) *poll {
	p := &poll{
		source:  pr.source,
		attempt: box.Attempt{ID: uuid.NewString(), Queue: pr.worker.Queue},
		began:   clock.Now(),
		effects: pr.Pool.Effects(),
		ctx:     ctx,
		cancel:  func() {},
		done:    make(chan struct{}),
	}
	if !pr.source.Traits.Documents { // a file takes as long as it is large; a site has its own time-outs
		p.ctx, p.cancel = context.WithTimeout(ctx, link.AttemptFor)
	}
	attempt := adapter.PollAttempt{
		ID:     p.attempt.ID,
		Early:  early,
		Room:   room,
		Store:  link.Store(pr.Box, pr.worker),
		Seen:   pr.seen,
		Known:  pr.Box,
		Memory: memory{pr.Box, pr.port.Name},
		Recent: pr.recent,
		Warn:   func(text string) { pr.worker.Log.Warn(text) },
		IDOf: func(place int) message.ID {
			return message.ID{Tag: p.Batch.Tag, Segment: p.attempt.Segment, Ordinal: place}
		},
		Pending: func(ctx context.Context) (func(message.Key) (adapter.Earlier, bool), error) {
			return pr.pending.snapshot(ctx, pr.Box, pr.port.Name)
		},
	}
	if run != nil {
		attempt.Due, attempt.Preparing = run.due, run.prepares
	}
	go func() {
		defer close(p.done)
		ask := func() (adapter.Polled, error) { return pr.port.Source.Poll(p.ctx, attempt) }
		p.Polled, p.err = link.Call(p.ctx, pr.source, ask, undoLatePoll)
	}()
	return p
}

func undoLatePoll(late adapter.Polled, _ error) {
	if late.Batch != nil {
		late.Abort()
	}
}

func (pr *poller) seen(ctx context.Context, fingerprint string) (adapter.Earlier, bool, error) {
	id, entry, err := pr.Box.Seen(ctx, pr.port.Name, fingerprint)
	if errors.Is(err, box.ErrNotFound) {
		return adapter.Earlier{}, false, nil
	}
	return adapter.Earlier{ID: id, Entry: entry}, err == nil, message.Unreachable.Mark(err)
}
