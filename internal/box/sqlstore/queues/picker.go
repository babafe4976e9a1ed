// Package queues gives out the work that is due, and keeps what is known of the tries at it, in the tables attempts,
// suspects, target_keys, latest_loads and partial_deliveries.
package queues

import (
	"database/sql"
	"math"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/reserve"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

const (
	// A first look at a few tasks is enough unless they are small.
	tasksAtFirst = 6
	tasksPerLook = 256
	// weightPerLook bounds the batches that one look holds in memory. It always takes one.
	weightPerLook = 8 << 20
)

// A Picker makes jobs of the first tasks of a queue.
type Picker struct {
	Tx         *sqltx.Tx
	Segments   segments.Table
	Parts      segments.Parts
	Messages   segments.Messages
	SharedKeys SharedKeys
	// Shared says that other hosts may be staging batches too.
	Shared bool
}

// A waitingTask leaves its entries packed, since most that a look reads are not taken.
type waitingTask struct {
	ledgers.Task
	position int64
	size     int
	packed   []byte
}

// readyFor returns the condition for a queue's tasks that are ready, whenever they are due.
func readyFor(want box.Want) (string, []any) {
	const where = "state = 'ready' AND port = ? AND work = ? AND backup IN (?, ?)"
	return where, []any{want.Queue.Port, want.Queue.Work, want.Backup, !want.Primary}
}

// Candidates returns the segments with the first work that is due by that time.
func Candidates(want box.Want, by time.Time) reserve.Candidates {
	ready, args := readyFor(want)
	return reserve.Candidates{
		Query: "SELECT segment, sum(size) FROM (SELECT segment, size, position FROM tasks WHERE " + ready +
			" AND due <= ? ORDER BY position LIMIT ?) first GROUP BY segment ORDER BY min(position)",
		Args: append(args, by.UnixMilli(), 4*tasksPerLook),
	}
}

// Active returns each queue that has pending work or an attempt in doubt.
func (p Picker) Active() ([]box.Queue, error) {
	fields := func(q *box.Queue) []any { return []any{&q.Port, &q.Work} }
	return sqltx.All(p.Tx, fields, `SELECT port, work FROM tasks WHERE state = 'ready'
		UNION SELECT port, work FROM tasks WHERE state = 'gathered'
		UNION SELECT source, 'receive' FROM tasks WHERE state = 'awaiting'
		UNION SELECT port, work FROM tasks WHERE open AND state = 'held'
		UNION SELECT port, work FROM attempts WHERE in_doubt`)
}

// Next returns the work of a share that is due. It returns a segments.DamageError for work that cannot be read.
func (p Picker) Next(want box.Want, share reserve.Share) (box.Due, error) {
	due, more, err := p.look(want, share, tasksAtFirst)
	if more && err == nil {
		due, _, err = p.look(want, share, tasksPerLook)
	}
	return due, err
}

// look reads up to most tasks, and reports whether reading more could have given more jobs.
func (p Picker) look(want box.Want, share reserve.Share, most int) (due box.Due, more bool, err error) {
	tasks, err := p.firstTasks(want, share, most)
	if err != nil {
		return due, false, err
	}
	due, more, err = p.take(want, tasks, len(tasks) == most)
	switch {
	case err != nil || len(due.Jobs) > 0:
		return due, more, err
	case !want.Ordered:
		due.Next, err = p.nextDue(want)
	case len(tasks) > 0:
		due, err = p.blockedBy(tasks[0])
	}
	return due, false, err
}

func (p Picker) firstTasks(want box.Want, share reserve.Share, most int) ([]waitingTask, error) {
	where, args := p.condition(want, share)
	query := "SELECT " + ledgers.TaskColumns + ", position, size FROM tasks WHERE " + where +
		" ORDER BY position LIMIT ?"
	fields := func(t *waitingTask) []any { return append(t.FieldsWith(&t.packed), &t.position, &t.size) }
	return sqltx.All(p.Tx, fields, query, append(args, most)...)
}

func (p Picker) condition(want box.Want, share reserve.Share) (string, []any) {
	if want.Ordered { // any unfinished task holds up those behind it, so all are read
		return "open AND port = ? AND NOT (? AND state = 'suspended')", []any{want.Queue.Port, want.PassSuspended}
	}
	where, args := readyFor(want)
	if want.Queue.Work == box.Decoding && p.Shared && !want.Reserve {
		// A request that another host has accepted, and has yet to publish, comes before those accepted since.
		where += ` AND NOT EXISTS
			(SELECT 1 FROM segments s WHERE staged AND s.port = tasks.port AND s.id < tasks.segment)`
	} else {
		inShare, shareArgs := share.Condition()
		where += inShare
		args = append(args, shareArgs...)
	}
	if want.Fresh {
		where += " AND due = 0"
	}
	return where + " AND due <= ?", append(args, p.Tx.NowMillis())
}

// nextDue returns when to look again at a queue that has given no job, or zero if it is empty.
func (p Picker) nextDue(want box.Want) (time.Time, error) {
	ready, args := readyFor(want)
	var next sql.NullInt64
	if err := sqltx.Row(p.Tx, "SELECT min(due) FROM tasks WHERE "+ready, args...).Scan(&next); err != nil {
		return time.Time{}, err
	}
	switch {
	case !next.Valid:
		return time.Time{}, nil
	case next.Int64 <= p.Tx.NowMillis(): // it is due, and is not ours
		return p.Tx.Now.Add(reserve.LookAgainIn), nil
	}
	return time.UnixMilli(next.Int64).UTC(), nil
}

// blockedBy says what holds up an ordered port, given its first task.
func (p Picker) blockedBy(first waitingTask) (box.Due, error) {
	entries, err := codec.DecodeEntries(first.packed)
	if err != nil {
		return box.Due{}, err
	}
	id, err := p.Segments.ID(first.Segment, entries[0])
	if err != nil {
		return box.Due{}, err
	}
	due := box.Due{BlockedBy: &id}
	if first.State == ledger.Ready && first.Due > p.Tx.NowMillis() {
		due.Next = time.UnixMilli(first.Due)
	}
	return due, nil
}

func (p Picker) canTake(want box.Want, task waitingTask) bool {
	hasAdapter := want.Primary
	if task.Backup {
		hasAdapter = want.Backup
	}
	return hasAdapter && task.State == ledger.Ready && task.Work == want.Queue.Work && task.Due <= p.Tx.NowMillis()
}

// take makes jobs of the first tasks. Tasks of one segment interleave, so an ordered port gets only what stands before
// the first task that is not taken. If others may follow the tasks, the last is only there to be that one.
func (p Picker) take(want box.Want, tasks []waitingTask, othersFollow bool) (due box.Due, more bool, err error) {
	list := jobList{parts: p.Parts, batches: map[int64]*message.Batch{}, weights: map[*message.Batch]int{}}
	list.makeRoom(tasks, want.Limit)
	barrier := int64(math.MaxInt64)
	for i, task := range tasks {
		hasRoom := len(list.jobs) < want.Limit && list.weight <= weightPerLook
		isLastRead := othersFollow && i == len(tasks)-1
		if isLastRead || !hasRoom || !p.canTake(want, task) {
			if want.Ordered {
				barrier = task.position
			}
			more = isLastRead && hasRoom
			break
		}
		if err := list.add(task); err != nil {
			return due, false, err
		}
	}
	jobs := list.inOrderUpTo(barrier)
	due = box.Due{Jobs: jobs[:min(len(jobs), want.Limit)], Weights: list.weights}
	if want.Queue.Work == box.WritingBack {
		return due, more, p.SharedKeys.Apply(due.Jobs)
	}
	return due, more, p.Messages.Attach(due.Jobs)
}
