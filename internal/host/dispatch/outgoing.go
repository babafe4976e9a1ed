package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// One pass maps no more than this.
const (
	mostMappingTime = 5 * time.Second
	mostMappedBytes = 32 << 20
)

// outgoing is what a send port's map has made of some jobs. Those that are in neither list wait for the next pass.
type outgoing struct {
	// ready is the jobs that can be sent, each with the message that the adapter is to get.
	ready    []box.Job
	failures []box.Result
	// outage is why the map cannot run just now, or nil.
	outage error
}

// A mapper makes a send port's outgoing messages.
type mapper struct {
	queue *queue
	port  *app.SendPort
}

// outgoing leaves some jobs rather than fill memory, or keep the port from seeing that it is to stop.
func (p mapper) outgoing(ctx context.Context, jobs []box.Job) outgoing {
	for _, job := range jobs {
		p.queue.App.Notate(job.Message)
		if p.queue.want.Loads { // for all its targets, and for its map if that runs again after a crash
			job.Message.Now = clock.Now()
		}
	}
	if p.port.Mapper == nil && !slices.ContainsFunc(jobs, isPartOfWhole) {
		return outgoing{ready: jobs}
	}
	made := outgoing{ready: jobs[:0]}
	began, size := time.Now(), 0
	for _, job := range jobs {
		m, err := p.mapped(ctx, &job)
		switch {
		case message.FailureOf(err) == message.Unreachable:
			made.outage = err
			return made
		case err != nil:
			made.failures = append(made.failures, resultOf(job, adapter.Result{Err: err}, p.queue.diverts))
			if p.queue.want.Ordered {
				return made
			}
		default:
			job.Message = m
			made.ready = append(made.ready, job)
			size += mapping.SizeOf(m.Body)
		}
		if size > mostMappedBytes || time.Since(began) > mostMappingTime {
			break
		}
	}
	return made
}

// mapped returns a copy of a job's message, as the adapter is to get it.
func (p mapper) mapped(ctx context.Context, job *box.Job) (*message.Message, error) {
	m, err := p.arrived(ctx, job)
	if err != nil || p.port.Mapper == nil {
		return m, err
	}
	return m, p.port.Mapper.Remake(ctx, m)
}

// arrived returns a copy of a job's message, as the port's map is to get it.
func (p mapper) arrived(ctx context.Context, job *box.Job) (*message.Message, error) {
	m := *job.Message
	m.Warn = route.WarnInto(&job.Warning)
	if arrivalMap := p.queue.Router.MapOf(job.Batch); arrivalMap != nil && isPartOfWhole(*job) {
		if err := arrivalMap.Remake(ctx, &m); err != nil {
			return nil, err
		}
	}
	return &m, nil
}

// isPartOfWhole reports whether a job is some of the rows of a whole message, which the box has no mapped form of.
func isPartOfWhole(job box.Job) bool {
	return job.Batch.Whole && len(job.Entries) < len(job.Batch.Entries) && !job.Mapped && job.Edit == 0
}
