// Package sweep does the work that no port's worker does. It routes resumed messages and those that instances publish,
// and suspends the work of ports that have left the app.
package sweep

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/route"
)

// Box is what sweeping needs of the box.
type Box interface {
	box.Queues
	box.Gathering
	box.Attempts
	box.Intake
	box.Sources
	box.Instances
}

type sweeper struct {
	app      *app.App
	box      Box
	pool     *worker.Pool
	worker   *worker.Worker
	rerouter rerouter
	orphans  orphans
}

// progress is what a look at one queue came to.
type progress struct {
	// worked says that there may be more to do.
	worked bool
	// Otherwise next is when to look again, and stuck is since when work could not be done. Either may be zero.
	next, stuck time.Time
}

// Add adds the one worker that sweeps.
func Add(a *app.App, b Box, pool *worker.Pool, router *route.Router) *worker.Worker {
	s := &sweeper{
		app: a, box: b, pool: pool,
		rerouter: rerouter{app: a, box: b, router: router, log: pool.Log, outages: map[box.Queue]worker.Outage{}},
		orphans:  orphans{box: b, log: pool.Log},
	}
	s.worker = pool.Add(worker.Task{Pass: s.pass})
	return s.worker
}

func (s *sweeper) pass(ctx context.Context) (*worker.Idle, error) {
	queues, err := s.box.Queues(ctx)
	if err != nil {
		return nil, err
	}
	s.worker.MustRecover = false
	idle, worked := &worker.Idle{}, false
	for _, queue := range queues {
		p, err := s.sweep(ctx, queue)
		if err != nil {
			return nil, err
		}
		worked = worked || p.worked
		idle.Until = clock.Earliest(idle.Until, p.next)
		idle.Stuck = clock.Earliest(idle.Stuck, p.stuck)
	}
	if worked {
		return nil, nil
	}
	return idle, nil
}

func (s *sweeper) sweep(ctx context.Context, queue box.Queue) (progress, error) {
	switch {
	case s.hasWorker(queue):
		return progress{}, nil
	case queue.Work == box.Routing:
		return s.rerouter.reroute(ctx, queue)
	case queue.Work == box.Receiving:
		return s.orphans.suspendPolls(ctx, queue)
	}
	return s.orphans.suspendJobs(ctx, queue)
}

// hasWorker allows for an orchestration that has left the app: its worker finishes its instances, and starts none.
func (s *sweeper) hasWorker(queue box.Queue) bool {
	switch queue.Work {
	case box.Orchestrating:
		return s.app.Orchestrations.Named(queue.Port) != nil
	case box.Correlating:
		queue.Work = box.Orchestrating
	}
	return s.pool.Of(queue) != nil
}
