// Package receive brings messages into the box. Each receive port has one worker, and a batch passes one way:
//
//	poll     the source reads what is ready, and acknowledges nothing
//	stage    the box stores the batch, which nobody sees yet
//	commit   the source acknowledges it: a claim is committed, or a file renamed
//	route    its messages are mapped, and their subscribers found
//	publish  the box gives it to them
//
// After a crash a staged batch is settled with its source, and then dropped or else routed and published.
package receive

import (
	"context"
	"errors"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/room"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// Box is what receiving needs of the box.
type Box interface {
	box.Intake
	box.Sources
	box.Checkpoints
	box.Queues
	box.Attempts
	box.Alerts
}

// Env is what a receive port's worker works with.
type Env struct {
	Box    Box
	Pool   *worker.Pool
	Router *route.Router
	Calls  *link.Calls
	Room   *room.Room
	// Began is when the host did. A reload leaves that as it is.
	Began time.Time
}

// A receiver decides whether to poll, and takes what a poll brings from step to step.
type receiver struct {
	Env
	port   *app.ReceivePort
	worker *worker.Worker
	source *link.Link
	// lastWeight is how much memory the last poll took that found something.
	lastWeight int

	pacer     *pacer
	exports   *exports
	timetable *timetable // or nil
	memory    memory
	poller    *poller
	intake    *intake
	listener  *listener
}

// Add adds the worker of a receive port. Identity is what the port is known by through any rename.
func Add(env Env, port *app.ReceivePort, identity string) {
	r := &receiver{Env: env, port: port, memory: memory{env.Box, port.Name}}
	r.worker = env.Pool.Add(worker.Task{
		Queue:         box.Queue{Port: port.Name, Work: box.Receiving},
		Pass:          r.pass,
		MakesAttempts: true,
		IsBusy:        func() bool { return r.intake.committed != nil },
		BeforeIdle:    func() { r.poller.dropAhead() },
		OnBoxError:    func(err error) { r.listener.update(err) },
		OnEffect:      func() { r.pacer.onEffect() },
		OnStop:        r.stop,
	})
	r.source = link.New(env.Calls, r.worker, port.Source, false, r.worker.Log)
	traits := r.source.Traits
	r.pacer = &pacer{pool: env.Pool, worker: r.worker, pace: traits.Pace, backlog: port.Backlog}
	r.exports = newExports(env.Box, port.Name, identity, traits.Pace)
	if port.Schedule != nil {
		r.exports.pace = adapter.Pace{} // each run is an export of its own
		r.timetable = &timetable{
			box: env.Box, port: port.Name, schedule: port.Schedule, log: r.worker.Log,
			isOnePoll: !traits.Pace.PollsAgainAtOnce(), mustPrepare: traits.Prepares, availableSince: env.Began,
		}
	}
	r.poller = &poller{Env: env, port: port, worker: r.worker, source: r.source, recent: r.exports.recent}
	r.intake = &intake{Env: env, port: port, worker: r.worker, source: r.source}
	r.listener = &listener{Env: env, ability: traits.Listener, worker: r.worker, source: r.source}
}

func (r *receiver) pass(ctx context.Context) (*worker.Idle, error) {
	idle, err := r.receive(ctx)
	if r.worker.MustRecover {
		r.poller.dropAhead() // or it could overtake the poll that is in doubt
	}
	r.listener.update(err)
	return idle, err
}

func (r *receiver) stop(ctx context.Context) {
	r.listener.stop()
	r.poller.dropAhead()
	r.source.Evidence.RemoveAtStop(ctx, r.Box)
}

func (r *receiver) receive(ctx context.Context) (*worker.Idle, error) {
	if r.worker.MustRecover {
		if idle, err := r.intake.recover(ctx); idle != nil || err != nil {
			return idle, err
		}
	}
	if err := r.source.Evidence.RemoveIfDue(ctx, r.Box); err != nil {
		return nil, err
	}
	if state, opens := r.worker.Hindrance(r.port.Enabled, r.port.Window); state != "" {
		r.listener.stop()
		if r.timetable != nil {
			r.timetable.hinder(opens)
		}
		r.worker.SetState(state, nil)
		return &worker.Idle{Until: clock.Earliest(opens, r.source.Evidence.Due)}, nil
	}
	if r.Pool.IsFlushing() {
		return &worker.Idle{Stuck: r.source.Since}, nil
	}
	if !r.listener.start() {
		return paused(r.worker, r.source), nil
	}

	backlog, err := r.Box.Backlog(ctx, r.port.Name)
	if err != nil {
		return nil, err
	}
	run, idle, err := r.untilPoll(ctx, backlog)
	if err != nil {
		return nil, err
	}
	if idle != nil {
		idle.Until = clock.Earliest(idle.Until, r.source.Evidence.Due)
		return idle, nil
	}
	if !r.source.Open(ctx) {
		return paused(r.worker, r.source), nil
	}
	return nil, r.poll(ctx, run, backlog)
}

// untilPoll returns no Idle if it is time to poll and then, for a port with a schedule, the run that the poll is for.
func (r *receiver) untilPoll(ctx context.Context, backlog box.Backlog) (run *run, idle *worker.Idle, err error) {
	if r.timetable != nil {
		run, idle, err = r.timetable.current(ctx)
	} else {
		idle, err = r.exports.untilNext(ctx, r.Pool.Drain)
	}
	if err != nil {
		return nil, nil, err
	}
	if idle != nil {
		r.worker.SetState(box.Running, nil)
		return nil, idle, nil
	}
	if run != nil && run.isNew() {
		r.pacer.restart()
	}
	if idle := r.pacer.throttle(backlog); idle != nil {
		return nil, idle, nil
	}
	return run, r.pacer.untilNext(backlog), nil
}

func (r *receiver) poll(ctx context.Context, run *run, backlog box.Backlog) error {
	defer r.Room.Ask(r.lastWeight, r.Pool.Stopping()).GiveBack()
	if r.Pool.IsFlushing() {
		return nil
	}
	mostRows := r.pacer.room(backlog)
	p := r.poller.next(ctx, run, mostRows)
	defer p.end()
	r.worker.Surge.Set(p.Full)
	if p.err != nil {
		r.source.Pause(p.err)
		return nil
	}
	r.pacer.held.Store(p.Idle.Held)
	if p.Batch == nil {
		return r.foundNothing(run, p, backlog)
	}
	r.lastWeight = weightToStage(p.Batch)
	// The source works on the next batch while this one waits for three syncs.
	if p.Full && p.Overlaps && r.pacer.hasRoomAfter(p.Batch, backlog) {
		r.poller.beginAhead(ctx, mostRows-len(p.Batch.Entries))
	}

	var err error
	if p.attempt.Advance, err = r.memory.advanceOf(ctx, run, p.Reached); err != nil {
		return err
	}
	committed, err := r.intake.stageAndCommit(p)
	if !committed {
		return err
	}
	r.pacer.foundSome(p)
	published, err := r.intake.publish(ctx, p.attempt, p.Batch, r.intake.committed.Settlement)
	r.worker.MustRecover = !published
	if published {
		r.source.Worked()
		r.worker.SetState(box.Running, nil)
	}
	if errors.Is(err, box.ErrBusy) {
		return nil // recovery waits for it
	}
	return err
}

func (r *receiver) foundNothing(run *run, p *poll, backlog box.Backlog) error {
	r.source.Worked()
	r.exports.repeated = p.Idle.Repeat
	r.pacer.foundNothing(p)
	if run != nil {
		if err := r.timetable.foundNothing(p.ctx, run, p.Idle, p.effects == r.Pool.Effects()); err != nil {
			return err
		}
	}
	advance, err := r.memory.advanceOf(p.ctx, run, p.Reached)
	if advance != nil && err == nil {
		err = r.Box.Advance(p.ctx, r.port.Name, *advance)
	}
	if err != nil {
		return err
	}
	return r.abandonOverdue(p.ctx, backlog, p.began.Add(-reofferGrace))
}

// weightToStage counts a batch three times: as it is, encoded and compressed.
func weightToStage(batch *message.Batch) (bytes int) {
	for i := range batch.Entries {
		bytes += 3 * batch.Entries[i].Size()
	}
	return bytes
}

// abandonOverdue suspends the failed messages whose rows the source should have offered again by that time.
func (r *receiver) abandonOverdue(ctx context.Context, backlog box.Backlog, by time.Time) error {
	if backlog.Reoffer.IsZero() || backlog.Reoffer.After(by) {
		return nil
	}
	abandoned, err := r.Box.Abandon(ctx, r.port.Name, by)
	if abandoned > 0 {
		r.worker.Log.Warn("suspended failed messages whose rows the source did not offer again", "count", abandoned)
	}
	return err
}

// paused is how a worker waits for a source that has just failed.
func paused(w *worker.Worker, source *link.Link) *worker.Idle {
	if source.IsDown() {
		w.SetState(box.Paused, source.Cause)
	}
	return &worker.Idle{Until: source.Next, Due: source.RaceDue(), Stuck: source.Since}
}
