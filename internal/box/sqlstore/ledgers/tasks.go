package ledgers

import (
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// Tasks has a row for the entries of a segment that stand alike in one queue.
// Each condition on a task's state is spelt as in its partial index, or SQLite would not use that.
type Tasks struct{ Tx *sqltx.Tx }

// A Task is one of those rows.
type Task struct {
	ID, Segment int64
	ledger.Task
}

// TaskColumns are those of a Task, with its entries last.
const TaskColumns = "id, segment, port, work, copy, state, due, backup, detail, entries"

// FieldsWith returns where TaskColumns go, given where the entries are to.
func (t *Task) FieldsWith(entries any) []any {
	return []any{
		&t.ID, &t.Segment, &t.Port, &t.Work, &t.Copy, &t.State, &t.Due, &t.Backup, codec.JSON(&t.Standing), entries,
	}
}

func taskFields(task *Task) []any { return task.FieldsWith((*codec.Entries)(&task.Entries)) }

const selectTasks = "SELECT " + TaskColumns + " FROM tasks WHERE "

func (t Tasks) where(condition string, args ...any) ([]Task, error) {
	return sqltx.All(t.Tx, taskFields, selectTasks+condition, args...)
}

const tasksOfSegment = selectTasks + "segment = ? ORDER BY work, port, copy"

func (t Tasks) expect(segments []int64) { t.Tx.Expect(tasksOfSegment, sqltx.EachAlone(segments)...) }

// of returns the tasks of those segments that have any.
func (t Tasks) of(segments []int64) (map[int64]snapshot, error) {
	rows, err := sqltx.AllFor(t.Tx, taskFields, tasksOfSegment, sqltx.EachAlone(segments))
	bySegment := make(map[int64]snapshot, len(segments))
	for _, row := range rows {
		stored := bySegment[row.Segment]
		stored.tasks, stored.ids = append(stored.tasks, row.Task), append(stored.ids, row.ID)
		bySegment[row.Segment] = stored
	}
	return bySegment, err
}

// newest fills in the ids of the tasks that were inserted last, and reports whether they are all that segment's.
func (t Tasks) newest(segment int64, ids []int64) (known bool, _ error) {
	const query = "SELECT id FROM (SELECT id, segment FROM tasks ORDER BY id DESC LIMIT ?) t WHERE segment = ?"
	found, err := sqltx.Column[int64](t.Tx, query, len(ids), segment)
	slices.Sort(found)
	return copy(ids, found) == len(ids), err
}

func (t Tasks) insert(in ledger.Header, task ledger.Task) error {
	t.Tx.NoteChange(task.Port)
	t.Tx.NoteChange(in.Port)
	return t.Tx.Send(`INSERT INTO tasks
		(segment, source, port, work, copy, state, open, due, backup, detail, entries, size, position)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		in.Segment, in.Port, task.Port, task.Work, task.Copy, task.State, IsOpen(task), task.Due, task.Backup,
		codec.JSON(&task.Standing), codec.Entries(task.Entries), len(task.Entries),
		task.Position(in.Segment, task.Entries[0]))
}

func (t Tasks) delete(id int64) error { return t.Tx.Send("DELETE FROM tasks WHERE id = ?", id) }

// WriteBacks returns those of a segment, whatever their state.
func (t Tasks) WriteBacks(segment int64) ([]Task, error) {
	return t.where("segment = ? AND work = 'report'", segment)
}

// Pending returns the entries of a receive port that are being delivered or written back, or whose write-back is
// suspended.
func (t Tasks) Pending(port string) ([]box.PendingEntries, error) {
	tasks, err := t.where(`copy = 0
		AND (state IN ('ready', 'gathered', 'doubt', 'live', 'held') OR (state = 'suspended' AND work = 'report'))
		AND segment IN (SELECT id FROM segments WHERE finished IS NULL AND port = ?)`, port)
	if err != nil {
		return nil, err
	}
	pending := make([]box.PendingEntries, len(tasks))
	for i, task := range tasks {
		suspended := task.State == ledger.Suspended
		pending[i] = box.PendingEntries{
			Segment:    task.Segment,
			Entries:    task.Entries,
			Failing:    task.Work == box.WritingBack && !task.Outcome.Succeeded() && !suspended,
			Unreported: suspended,
		}
	}
	return pending, nil
}

// Backlog returns what the messages that a port has published are waiting for.
func (t Tasks) Backlog(port string) (backlog box.Backlog, err error) {
	const (
		ready   = "SELECT port, sum(size) FROM tasks WHERE state = 'ready' AND source = ? AND due <= ? GROUP BY port"
		reoffer = "SELECT min(due) FROM tasks WHERE state = 'awaiting' AND source = ? AND due > 0"
	)
	backlog.Ready, err = sqltx.Map[string, int](t.Tx, ready, port, t.Tx.NowMillis())
	if err != nil {
		return backlog, err
	}
	err = sqltx.Row(t.Tx, reoffer, port).Scan(codec.Time(&backlog.Reoffer))
	return backlog, err
}

// NotOfferedAgain returns some segments with failed rows that the port should have read again by that time.
func (t Tasks) NotOfferedAgain(port string, due time.Time) ([]int64, error) {
	return sqltx.Column[int64](t.Tx, `SELECT DISTINCT segment FROM tasks
		WHERE state = 'awaiting' AND source = ? AND due > 0 AND due <= ? LIMIT 100`, port, due.UnixMilli())
}

// OldestPending returns, for each port that has published or is to get a pending message, when the first came.
func (t Tasks) OldestPending() (map[string]time.Time, error) {
	// The subquery has the columns of tasks_pending, or SQLite would take an index that has all suspended work too.
	const first = ` AS name, min(segment) AS first
		FROM (SELECT DISTINCT segment, port, source FROM tasks WHERE open AND state <> 'suspended') t GROUP BY 1`
	const query = "SELECT name, min(received) FROM (SELECT port" + first + " UNION ALL SELECT source" + first +
		") p JOIN segments ON id = first GROUP BY name"
	millis, err := sqltx.Map[string, int64](t.Tx, query)
	oldest := make(map[string]time.Time, len(millis))
	for port, at := range millis {
		oldest[port] = time.UnixMilli(at).UTC()
	}
	return oldest, err
}
