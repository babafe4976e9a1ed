package queues

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// Members is the deliveries that wait to go together. Its methods do what those of box.Gathering promise.
type Members struct {
	Tx       *sqltx.Tx
	Segments segments.Table
	Parts    segments.Parts
	Messages segments.Messages
	Ledgers  *ledgers.Set
}

const isGathered = "state = 'gathered' AND port = ? AND work = ?"

// Gather has jobs wait for others.
func (m Members) Gather(jobs []box.Job, wait time.Duration) ([]box.Member, error) {
	if err := m.Ledgers.OpenAll(len(jobs), func(i int) int64 { return jobs[i].Segment }); err != nil {
		return nil, err
	}
	received, err := m.received(jobs)
	if err != nil {
		return nil, err
	}
	members := make([]box.Member, len(jobs))
	for i := range jobs {
		job := &jobs[i]
		l, err := m.Ledgers.Open(job.Segment)
		if errors.Is(err, box.ErrNotFound) {
			return nil, box.ErrChanged
		}
		if err != nil {
			return nil, err
		}
		standing, err := l.Gathering().Gather(job, received[job.Segment], wait)
		if err != nil {
			return nil, err
		}
		key := ledger.QueueKey{Queue: job.Queue, Copy: job.Copy}
		if members[i], err = ledger.MemberOf(key, &standing, job.Segment, job.Entries); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// received returns when the jobs' segments were.
func (m Members) received(jobs []box.Job) (map[int64]time.Time, error) {
	ids := make([]int64, len(jobs))
	for i := range jobs {
		ids[i] = jobs[i].Segment
	}
	type arrival struct {
		segment int64
		at      time.Time
	}
	fields := func(a *arrival) []any { return []any{&a.segment, codec.Time(&a.at)} }
	arrivals, err := sqltx.AllIn(m.Tx, fields, "SELECT id, received FROM segments WHERE id IN", slices.Compact(ids))
	times := make(map[int64]time.Time, len(arrivals))
	for _, a := range arrivals {
		times[a.segment] = a.at
	}
	return times, err
}

// All returns a queue's members.
func (m Members) All(queue box.Queue) (members []box.Member, _ error) {
	const query = "SELECT " + ledgers.TaskColumns + ", (SELECT whole FROM segments s WHERE s.id = segment) " +
		"FROM tasks WHERE " + isGathered
	type gatheredTask struct {
		ledgers.Task
		whole bool
	}
	fields := func(t *gatheredTask) []any { return append(t.FieldsWith((*codec.Entries)(&t.Entries)), &t.whole) }
	for task, err := range sqltx.Each(m.Tx, fields, query, queue.Port, queue.Work) {
		if err != nil {
			return nil, err
		}
		perMember := 1
		if task.whole {
			perMember = len(task.Entries)
		}
		for entries := range slices.Chunk(task.Entries, perMember) {
			member, err := ledger.MemberOf(task.QueueKey, &task.Standing, task.Segment, entries)
			if err != nil {
				return nil, err
			}
			members = append(members, member)
		}
	}
	slices.SortFunc(members, func(a, b box.Member) int {
		return cmp.Or(cmp.Compare(a.Position, b.Position), a.Copy-b.Copy)
	})
	return members, nil
}

// Jobs reads the first members, until their batches take as much memory as those of a Picker's look.
// It returns a segments.DamageError for work that cannot be read.
func (m Members) Jobs(queue box.Queue, members []box.Member) (due box.Due, read int, _ error) {
	list := jobList{parts: m.Parts, batches: map[int64]*message.Batch{}, weights: map[*message.Batch]int{}}
	var loaded *ledgers.Loaded
	for ; read < len(members); read++ {
		job := members[read].Job(queue)
		var err error
		if loaded == nil || loaded.Segment != job.Segment {
			if list.weight > weightPerLook {
				break
			}
			if loaded, err = m.Ledgers.Read(job.Segment); errors.Is(err, box.ErrNotFound) {
				continue
			} else if err != nil {
				return due, 0, err
			}
		}
		if !loaded.Jobs().IsReady(job) {
			continue
		}
		job.Forced = loaded.Jobs().IsForced(job)
		if job.Batch, err = list.batch(job.Segment); err != nil {
			return due, 0, err
		}
		if segments.IsLost(job.Batch) {
			return due, 0, m.damageIn(loaded, queue)
		}
		due.Jobs = append(due.Jobs, job)
	}
	due.Weights = list.weights
	return due, read, m.Messages.Attach(due.Jobs)
}

// damageIn returns the error for the members in a segment whose batch cannot be read.
func (Members) damageIn(loaded *ledgers.Loaded, queue box.Queue) error {
	damage := &segments.DamageError{Cause: segments.DamagedBatch, OfBatch: true}
	for _, task := range loaded.Stored {
		if task.Queue != queue || (task.State != ledger.Gathered && task.State != ledger.Ready) {
			continue
		}
		for _, entry := range task.Entries {
			suspect := box.Suspect{Queue: queue, Segment: loaded.Segment, Entry: entry, Copy: task.Copy}
			damage.Work = append(damage.Work, suspect)
		}
	}
	return damage
}

// FirstUngathered returns the first unfinished work at a port that is no member, or nil.
func (m Members) FirstUngathered(want box.Want) (*box.Obstacle, error) {
	const query = "SELECT " + ledgers.TaskColumns + `, position FROM tasks
		WHERE open AND port = ? AND state <> 'gathered' AND NOT (? AND state = 'suspended') ORDER BY position LIMIT 1`
	fields := func(t *waitingTask) []any { return append(t.FieldsWith((*codec.Entries)(&t.Entries)), &t.position) }
	tasks, err := sqltx.All(m.Tx, fields, query, want.Queue.Port, want.PassSuspended)
	if len(tasks) == 0 {
		return nil, err
	}
	first := tasks[0]
	if first.State != ledger.Suspended {
		return &box.Obstacle{Position: first.position}, nil
	}
	id, err := m.Segments.ID(first.Segment, first.Entries[0])
	return &box.Obstacle{Position: first.position, Suspended: &id}, err
}

// SegmentsOf returns those in which a queue has members.
func (m Members) SegmentsOf(queue box.Queue) ([]int64, error) {
	return sqltx.Column[int64](m.Tx, "SELECT DISTINCT segment FROM tasks WHERE "+isGathered, queue.Port, queue.Work)
}

// Change applies a rule to the ledger of each segment in which a queue has members.
func (m Members) Change(queue box.Queue, rule func(ledger.Gathering)) error {
	ids, err := m.SegmentsOf(queue)
	if err != nil {
		return err
	}
	if err := m.Ledgers.OpenAll(len(ids), func(i int) int64 { return ids[i] }); err != nil {
		return err
	}
	for _, loaded := range m.Ledgers.Opened() {
		rule(loaded.Gathering())
	}
	return nil
}

// ByPort returns what each port has gathered, if it has anything.
func (m Members) ByPort() (map[string]box.Gathered, error) {
	const query = `SELECT t.port, sum(CASE WHEN whole THEN 1 ELSE t.size END), min(due)
		FROM tasks t JOIN segments s ON s.id = segment WHERE state = 'gathered' GROUP BY t.port`
	type portRow struct {
		port       string
		count, due int64
	}
	rows, err := sqltx.All(m.Tx, func(r *portRow) []any { return []any{&r.port, &r.count, &r.due} }, query)
	byPort := make(map[string]box.Gathered, len(rows))
	for _, row := range rows {
		byPort[row.port] = box.Gathered{Count: row.count, Due: time.UnixMilli(max(row.due, m.Tx.NowMillis())).UTC()}
	}
	return byPort, err
}
