package dispatch

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/gather"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A memberMaker makes of each job what a port that gathers needs of it: its group, its size and its outgoing message.
type memberMaker struct {
	mapper
	detacher message.Detacher
}

func (k *memberMaker) bundlerOf(to *target) *pipeline.Bundler {
	if to.isBackup {
		return k.port.BackupBundler
	}
	return k.port.Bundler
}

// A preparation is what has become of the first of some jobs.
type preparation struct {
	// jobs can be sent, and members has what each would be sent as.
	jobs     []box.Job
	members  []*gather.Member
	failures []box.Result
	// outage is why it got no further, or nil.
	outage error
}

// prepare maps some jobs, and tries whether they can be written. It stops at the limits of mapper.outgoing.
// Known has the members that they are already, whose groups stay as they are.
func (k *memberMaker) prepare(
	ctx context.Context, to *target, jobs []box.Job, known map[gather.Slot]*gather.Member,
) (p preparation) {
	p.jobs = jobs[:0]
	began, size := time.Now(), 0
	for i := range jobs {
		job := &jobs[i]
		m, err := k.memberOf(ctx, to, job, known[gather.SlotOf(job)])
		if message.FailureOf(err) == message.Unreachable {
			p.outage = err
			break
		}
		if err != nil {
			p.failures = append(p.failures, k.failureOf(*job, err))
		} else {
			p.jobs, p.members, size = append(p.jobs, *job), append(p.members, m), size+m.Size
		}
		if size > mostMappedBytes || time.Since(began) > mostMappingTime {
			break
		}
	}
	if bundler := k.bundlerOf(to); bundler != nil {
		return k.withoutRefused(bundler, p)
	}
	return p
}

func (k *memberMaker) failureOf(job box.Job, cause error) box.Result {
	return resultOf(job, adapter.Result{Err: cause}, k.queue.diverts)
}

func (k *memberMaker) withoutRefused(bundler *pipeline.Bundler, p preparation) preparation {
	pieces := make([]*pipeline.Piece, len(p.members))
	for i, m := range p.members {
		pieces[i] = m.Outgoing.Piece
	}
	refusals, outage := bundler.Refusals(pieces)
	if outage != nil {
		return preparation{outage: outage}
	}
	kept := 0
	for i := range p.jobs {
		if cause := refusals[i]; cause != nil {
			p.failures = append(p.failures, k.failureOf(p.jobs[i], cause))
			continue
		}
		p.jobs[kept], p.members[kept] = p.jobs[i], p.members[i]
		kept++
	}
	p.jobs, p.members = p.jobs[:kept], p.members[:kept]
	return p
}

func (k *memberMaker) memberOf(
	ctx context.Context, to *target, job *box.Job, known *gather.Member,
) (*gather.Member, error) {
	if job.Outdated {
		return nil, message.Rejected.Mark(box.ErrOutdated)
	}
	k.queue.App.Notate(job.Message)
	m, err := k.arrived(ctx, job)
	if err != nil {
		return nil, err
	}
	by, err := k.groupOf(m, known)
	if err == nil && k.port.Mapper != nil {
		err = k.port.Mapper.Remake(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	m = k.detacher.Detach(m)
	m.Warn = nil
	out := &gather.Outgoing{
		ID: m.ID, Warning: job.Warning, ForBackup: to.isBackup, IsError: job.Batch.Errors, Forced: job.Forced,
	}
	member := &gather.Member{Outgoing: out, Group: gather.Group{By: by.Text}}
	bundler := k.bundlerOf(to)
	if bundler == nil {
		out.Message, member.Size = m, mapping.SizeOf(m.Body)
		return member, nil
	}
	if out.Piece, err = bundler.Piece(m, by); err != nil {
		return nil, err
	}
	member.Size = out.Piece.Size
	if bundler.Format() == "" {
		member.Group.Format = out.Piece.Format
	}
	return member, nil
}

// groupOf refuses nil, which a slip in a name gives for every message.
func (k *memberMaker) groupOf(m *message.Message, known *gather.Member) (message.Value, error) {
	by := k.port.Batch.By
	switch {
	case by == nil:
		return message.Value{}, nil
	case known != nil:
		return message.OfText(known.Group.By), nil
	}
	value, err := by.Value(m)
	if err == nil && value.Kind == message.Null {
		err = message.Rejected.Errorf(`%s is nil; give it a default, as in body.depot ?? "none"`, by)
	}
	if err != nil {
		return value, fmt.Errorf("batch.by: %w", err)
	}
	return message.OfText(strings.Clone(value.String())), nil
}
