package dispatch

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/gather"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A bundleMaker makes the outgoing messages of a port that gathers: a bundle of each batch or, for an adapter that
// writes rows, a message of each member.
type bundleMaker struct {
	memberMaker
	box   box.Gathering
	index *gather.Index
	// bundled and alone are the members that it has last given out.
	bundled map[*box.Bundle][]*gather.Member
	alone   map[gather.Slot]*gather.Member
}

// membersOf yields those that a job stands for, if it is one that was last given out. Jobs may have been joined.
func (k *bundleMaker) membersOf(job *box.Job) iter.Seq[*gather.Member] {
	if job.Bundle != nil {
		members := k.bundled[job.Bundle]
		delete(k.bundled, job.Bundle)
		return slices.Values(members)
	}
	return func(yield func(*gather.Member) bool) {
		for _, entry := range job.Entries {
			slot := gather.Slot{Segment: job.Segment, Entry: entry, Copy: job.Copy}
			m := k.alone[slot]
			delete(k.alone, slot)
			if m != nil && !yield(m) {
				return
			}
		}
	}
}

// read is the box's JobsOf.
func (k *bundleMaker) read(ctx context.Context, members []box.Member) (box.Due, int, error) {
	due, read, err := k.box.JobsOf(ctx, k.queue.want.Queue, members)
	worker.LogSuspended(k.queue.Pool.Log, due.Damaged)
	return due, read, err
}

// errMovedOn says that the box no longer has a member as the index does.
var errMovedOn = errors.New("a member has moved on")

// outgoing makes the jobs for the first of some batches. It makes none if the index is stale, or a member has failed:
// the batches are then others, and the next pass has them.
func (k *bundleMaker) outgoing(
	ctx context.Context, to *target, batches [][]*gather.Member,
) (made outgoing, isStale bool, err error) {
	k.bundled, k.alone = map[*box.Bundle][]*gather.Member{}, map[gather.Slot]*gather.Member{}
	bundler, going := k.bundlerOf(to), batches[:min(len(batches), to.Traits.BatchSize)]
	if bundler == nil {
		members := slices.Concat(batches...)
		for _, m := range members {
			m.Release()
		}
		going = [][]*gather.Member{members[:min(len(members), to.Traits.BatchSize)]}
	}
	if len(lackingFor(to, going)) > 0 { // the later batches are mostly in the same segments
		made, err = k.remake(ctx, to, lackingFor(to, batches))
	}
	if errors.Is(err, errMovedOn) {
		return made, true, nil
	}
	if err != nil || made.outage != nil || len(made.failures) > 0 {
		return made, false, err
	}
	for _, members := range going {
		if bundler == nil {
			made.ready = k.jobsOf(members)
		} else {
			k.addBundle(&made, bundler, members)
		}
	}
	return made, false, nil
}

// lackingFor returns the members that have no outgoing message for a target.
func lackingFor(to *target, batches [][]*gather.Member) (lacking []*gather.Member) {
	for _, members := range batches {
		for _, m := range members {
			if m.Outgoing == nil || m.Outgoing.ForBackup != to.isBackup {
				lacking = append(lacking, m)
			}
		}
	}
	return lacking
}

// remake gives members their outgoing messages, and reads each segment once for that. It returns those that fail.
func (k *bundleMaker) remake(ctx context.Context, to *target, members []*gather.Member) (made outgoing, _ error) {
	slices.SortFunc(members, func(a, b *gather.Member) int { return cmp.Compare(a.Segment, b.Segment) })
	for len(members) > 0 && made.outage == nil {
		stored := make([]box.Member, min(len(members), gatheredAtOnce))
		for i := range stored {
			stored[i] = members[i].Member
		}
		due, read, err := k.read(ctx, stored)
		if err == nil && len(due.Jobs) < read {
			err = errMovedOn
		}
		if err != nil {
			return made, err
		}
		known := make(map[gather.Slot]*gather.Member, read)
		for _, m := range members[:read] {
			known[m.Slot()] = m
		}
		p := k.prepare(ctx, to, due.Jobs, known)
		for i := range p.jobs {
			k.index.Keep(known[gather.SlotOf(&p.jobs[i])], p.members[i].Outgoing)
		}
		for i := range p.failures {
			slot := gather.SlotOf(&p.failures[i].Job)
			k.alone[slot] = known[slot]
		}
		made.failures, made.outage = append(made.failures, p.failures...), p.outage
		members = members[len(p.jobs)+len(p.failures):]
	}
	return made, nil
}

// jobOf returns a member's job. Its batch tells only what a result needs.
func (k *bundleMaker) jobOf(m *gather.Member) box.Job {
	job, out := m.Job(k.queue.want.Queue), m.Outgoing
	job.Message, job.Warning, job.Forced = out.Message, out.Warning, out.Forced
	job.Batch = &message.Batch{Errors: out.IsError}
	return job
}

func (k *bundleMaker) jobsOf(members []*gather.Member) []box.Job {
	jobs := make([]box.Job, len(members))
	for i, m := range members {
		jobs[i], k.alone[m.Slot()] = k.jobOf(m), m
	}
	return jobs
}

var errOtherFormat = message.Rejected.Errorf("its format is no longer that of the others in its batch; resume it")

// inOneFormat leaves out the members that a change of settings has given another format than the first.
func (k *bundleMaker) inOneFormat(made *outgoing, members []*gather.Member) (kept []*gather.Member) {
	for _, m := range members {
		if m.Outgoing.Piece.Format == members[0].Outgoing.Piece.Format {
			kept = append(kept, m)
			continue
		}
		made.failures, k.alone[m.Slot()] = append(made.failures, k.failureOf(k.jobOf(m), errOtherFormat)), m
	}
	return kept
}

func (k *bundleMaker) addBundle(made *outgoing, bundler *pipeline.Bundler, members []*gather.Member) {
	members = k.inOneFormat(made, members)
	bundle := &box.Bundle{ID: gather.BundleID(members), Members: make([]box.Member, len(members))}
	job := k.jobOf(members[0])
	job.Bundle, job.Warning, job.Resend = bundle, "", 0
	k.bundled[bundle] = members

	pieces := make([]*pipeline.Piece, len(members))
	for i, m := range members {
		bundle.Members[i], pieces[i] = m.Member, m.Outgoing.Piece
		bundle.Members[i].Warning = m.Outgoing.Warning
		job.Batch.Errors = job.Batch.Errors || m.Outgoing.IsError
	}
	var err error
	if job.Message, err = bundler.Join(bundle.ID, pieces); err != nil {
		made.failures = append(made.failures, k.failureOf(job, err))
		return
	}
	job.Message.Now = clock.Now() // one time for every member
	made.ready = append(made.ready, job)
}
