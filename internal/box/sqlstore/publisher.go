package sqlstore

import (
	"iter"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/instances"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/message"
)

// A publisher gives the messages of a segment to their subscribers.
type publisher struct {
	segments     segments.Table
	writer       segments.Writer
	parts        segments.Parts
	mapped       *segments.Mapped
	fingerprints segments.Fingerprints
	ledgers      *ledgers.Set
	failedKeys   ledgers.FailedKeys
	sends        instances.Sends
}

// expect lets publishStaged share the round trip of the step's next query.
func (p publisher) expect(segment int64) {
	p.ledgers.Expect(segment)
	if batch := p.parts.InMemory(segment); batch != nil && batch.Origin.Table != "" {
		p.failedKeys.ExpectAmong(batch.Origin)
	}
}

// publishStaged publishes a poll, or an attempt's replies.
func (p publisher) publishStaged(segment int64, routes []box.Route) error {
	l, err := p.ledgers.Open(segment)
	if err != nil {
		return err
	}
	batch, err := p.parts.Batch(segment)
	if err != nil {
		return err
	}
	l.Routing().NoteReceived(batch)
	if err := p.replaceFailed(l, batch, routes); err != nil {
		return err
	}
	if err := p.segments.MarkPublished(segment); err != nil {
		return err
	}
	if err := p.sends.TakeReplies(l, batch); err != nil {
		return err
	}
	var bodies segments.MappedBodies
	for _, route := range routes {
		l.Routing().Publish(route)
		bodies = bodies.With(l.ID(route.Entries[0]), route)
		if !route.Withdrawn {
			continue
		}
		if err := p.fingerprints.Delete(segment, route.Entries[0]); err != nil {
			return err
		}
	}
	return p.mapped.Put(segment, bodies)
}

// replaceFailed lets each entry of a new segment take over from the failed message of its key.
func (p publisher) replaceFailed(l *ledger.Ledger, batch *message.Batch, routes []box.Route) error {
	if batch.Origin.Table == "" {
		return nil
	}
	failures, err := p.failedKeys.Among(batch.Origin, keysOf(batch))
	if err != nil || len(failures) == 0 {
		return err
	}
	subscribers := make([][]box.Subscriber, len(batch.Entries))
	for _, route := range routes {
		for _, entry := range route.Entries {
			subscribers[entry] = route.To
		}
	}
	volatile := batch.Origin.Volatile
	for i, entry := range batch.Entries {
		failed, found := failures.Of(entry.Key)
		if !found {
			continue
		}
		former, err := p.ledgers.Open(failed.Segment)
		if err != nil {
			return err
		}
		formerBatch, err := p.parts.Batch(failed.Segment)
		if err != nil {
			return err
		}
		formerDigest := formerBatch.Entries[failed.Entry].Digest(volatile)
		reread := ledger.Reread{ID: l.ID(i), Port: l.Port, To: subscribers[i], Digest: entry.Digest(volatile)}
		handover, err := former.Rereads().Replace(failed.Entry, reread, formerDigest)
		if err != nil {
			return err
		}
		l.Rereads().TakeOver(i, handover, reread.Digest)
	}
	return nil
}

func keysOf(batch *message.Batch) iter.Seq[message.Key] {
	return func(yield func(message.Key) bool) {
		for _, entry := range batch.Entries {
			if !yield(entry.Key) {
				return
			}
		}
	}
}

// publishOne stores a batch of one message that the box itself has made, and returns that message's id.
func (p publisher) publishOne(packed segments.Packed, to box.Subscriber) (message.ID, error) {
	segment, err := p.writer.AddPublished(packed)
	if err != nil {
		return message.ID{}, err
	}
	l, err := p.ledgers.Open(segment)
	if err != nil {
		return message.ID{}, err
	}
	l.Routing().NoteReceived(packed.Batch)
	l.Routing().Publish(box.Route{Entries: []int{0}, To: []box.Subscriber{to}})
	return l.ID(0), nil
}

// reroute publishes those of the jobs that are still ready, each by its route.
func (p publisher) reroute(jobs []box.Job, routes []box.Route) error {
	bodies := map[int64]segments.MappedBodies{}
	for i, job := range jobs {
		l, err := p.ledgers.Open(job.Segment)
		if err != nil {
			return err
		}
		if l.Jobs().IsReady(job) {
			l.Routing().Reroute(job, routes[i])
			bodies[job.Segment] = bodies[job.Segment].With(job.Message.ID, routes[i])
		}
	}
	for segment, some := range bodies {
		if err := p.mapped.Put(segment, some); err != nil {
			return err
		}
	}
	return nil
}
