package queues

import (
	"cmp"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// Attempts has the work outside the box that is in doubt, or whose receipt or temporary files have yet to be removed.
// Each belongs to a lease, and no other host can settle or forget it while that lasts.
type Attempts struct {
	Tx *sqltx.Tx
	// Lease is this host's, or "" in a box that takes one host.
	Lease string
}

// A jobRun is some of an attempt's jobs that differ only in their entry or, if Whole, one job with several.
type jobRun struct {
	Segment int64  `json:"segment"`
	Copy    int    `json:"copy,omitempty"`
	Resend  int    `json:"resend,omitempty"`
	Whole   bool   `json:"whole,omitempty"`
	Entries []byte `json:"entries"`
	Warning string `json:"warning,omitempty"`
	// These are set if it is one job that stands for a bundle.
	Bundle  message.ID `json:"bundle,omitzero"`
	Members []jobRun   `json:"members,omitempty"`
}

func encodeJobs(jobs []box.Job) []jobRun {
	runs := []jobRun{}
	for len(jobs) > 0 {
		first := &jobs[0]
		entries := codec.Entries(slices.Clone(first.Entries))
		jobs = jobs[1:]
		for len(jobs) > 0 && differOnlyInEntry(first, &jobs[0]) {
			entries = append(entries, jobs[0].Entries[0])
			jobs = jobs[1:]
		}
		runs = append(runs, jobRun{
			Segment: first.Segment,
			Copy:    first.Copy,
			Resend:  first.Resend,
			Whole:   len(first.Entries) > 1,
			Entries: entries.Encode(),
			Warning: first.Warning,
		})
		if first.Bundle != nil {
			run := &runs[len(runs)-1]
			run.Bundle, run.Members = first.Bundle.ID, encodeMembers(first.Bundle.Members)
		}
	}
	return runs
}

// encodeMembers takes a few at a time, since jobs are large.
func encodeMembers(members []box.Member) (runs []jobRun) {
	const atOnce = 1000
	jobs := make([]box.Job, 0, min(atOnce, len(members)))
	for some := range slices.Chunk(members, atOnce) {
		jobs = jobs[:0]
		for i := range some {
			jobs = append(jobs, some[i].Job(box.Queue{}))
		}
		runs = append(runs, encodeJobs(jobs)...)
	}
	return runs
}

func decodeBundle(run jobRun) (*box.Bundle, error) {
	bundle := &box.Bundle{ID: run.Bundle}
	for some := range slices.Chunk(run.Members, 1) {
		jobs, err := decodeJobs(box.Queue{}, some)
		if err != nil {
			return nil, err
		}
		for i := range jobs {
			bundle.Members = append(bundle.Members, jobs[i].Member())
		}
	}
	return bundle, nil
}

func differOnlyInEntry(a, b *box.Job) bool {
	return len(a.Entries) == 1 && len(b.Entries) == 1 && a.Bundle == nil && b.Bundle == nil &&
		a.Segment == b.Segment && a.Copy == b.Copy && a.Resend == b.Resend && a.Warning == b.Warning
}

func decodeJobs(queue box.Queue, runs []jobRun) ([]box.Job, error) {
	var jobs []box.Job
	for _, run := range runs {
		entries, err := codec.DecodeEntries(run.Entries)
		if err != nil {
			return nil, err
		}
		job := box.Job{
			Queue:   queue,
			Segment: run.Segment,
			Copy:    run.Copy,
			Resend:  cmp.Or(run.Resend, run.Copy),
			Warning: run.Warning,
		}
		if run.Members != nil {
			if job.Bundle, err = decodeBundle(run); err != nil {
				return nil, err
			}
		}
		jobs = appendJobs(jobs, job, entries, run.Whole)
	}
	return jobs, nil
}

// Put records an attempt, or how far it has come.
func (a Attempts) Put(attempt box.Attempt) error {
	const upsert = `INSERT INTO attempts
		(id, port, work, backup, in_doubt, segment, jobs, note, started, host, advance)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
		SET in_doubt = excluded.in_doubt, segment = excluded.segment, jobs = excluded.jobs, note = excluded.note`
	runs := encodeJobs(attempt.Jobs)
	return a.Tx.Send(upsert, attempt.ID, attempt.Queue.Port, attempt.Queue.Work, attempt.Backup, attempt.InDoubt,
		attempt.Segment, codec.JSON(&runs), attempt.Note, a.Tx.NowMillis(), a.Lease, codec.JSON(&attempt.Advance))
}

// Spend reports whether the attempt was this host's and still in doubt, so that settling it twice has one effect.
// It also returns the segment that the attempt has staged, or 0.
func (a Attempts) Spend(id string) (spent bool, staged int64, _ error) {
	const update = `UPDATE attempts SET in_doubt = false, jobs = '[]', advance = 'null'
		WHERE id = ? AND in_doubt AND host = ? RETURNING segment`
	segments, err := sqltx.Column[int64](a.Tx, update, id, a.Lease)
	if len(segments) == 0 {
		return false, 0, err
	}
	return true, segments[0], nil
}

// SetReplies says which segment has an attempt's replies. It returns box.ErrChanged if the attempt is not held.
func (a Attempts) SetReplies(id string, segment int64) error {
	const update = "UPDATE attempts SET segment = ? WHERE id = ? AND in_doubt AND host = ?"
	held, err := a.Tx.Exec(update, segment, id, a.Lease)
	if err == nil && held == 0 {
		return box.ErrChanged
	}
	return err
}

// Forget deletes an attempt that is spent.
func (a Attempts) Forget(id string) error {
	return a.Tx.Send("DELETE FROM attempts WHERE id = ? AND NOT in_doubt AND host = ?", id, a.Lease)
}

// All returns a queue's attempts, the oldest first.
func (a Attempts) All(queue box.Queue) ([]box.Attempt, error) { return a.read(queue, "") }

// Adopt takes a queue's attempts whose leases have ended, and returns all that are this host's.
func (a Attempts) Adopt(queue box.Queue) ([]box.Attempt, error) {
	const update = `UPDATE attempts SET host = ?
		WHERE port = ? AND work = ? AND host NOT IN (SELECT id FROM hosts WHERE state <> 'lost')`
	if err := a.Tx.Send(update, a.Lease, queue.Port, queue.Work); err != nil {
		return nil, err
	}
	return a.read(queue, a.Lease)
}

// Disown lets any host adopt this one's attempts in a queue.
func (a Attempts) Disown(queue box.Queue) error {
	const update = "UPDATE attempts SET host = '' WHERE port = ? AND work = ? AND host = ?"
	return a.Tx.Send(update, queue.Port, queue.Work, a.Lease)
}

// read returns those of one lease, or of all for "".
func (a Attempts) read(queue box.Queue, lease string) ([]box.Attempt, error) {
	const query = `SELECT id, backup, in_doubt, segment,
		coalesce((SELECT tag FROM segments s WHERE s.id = segment), ''), jobs, note, advance
		FROM attempts WHERE port = ? AND work = ? AND ? IN ('', host) ORDER BY started`
	type storedAttempt struct {
		box.Attempt
		runs []jobRun
	}
	fields := func(s *storedAttempt) []any {
		return []any{
			&s.ID, &s.Backup, &s.InDoubt, &s.Segment, &s.Tag, codec.JSON(&s.runs), &s.Note, codec.JSON(&s.Advance),
		}
	}
	rows, err := sqltx.All(a.Tx, fields, query, queue.Port, queue.Work, lease)
	if err != nil {
		return nil, err
	}
	attempts := make([]box.Attempt, len(rows))
	for i, row := range rows {
		row.Queue = queue
		row.Jobs, err = decodeJobs(queue, row.runs)
		if err != nil {
			return nil, err
		}
		attempts[i] = row.Attempt
	}
	return attempts, nil
}
