package query

import (
	"context"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/message"
)

// A pendingFilter leaves out of one poll the rows that the box is still working on. That would lose a row which this
// poll has claimed anew. Then the whole poll waits, if it can still be rolled back, and else the row is published.
type pendingFilter struct {
	attempt  adapter.PollAttempt
	volatile []string
	// writesBack says that the port has done. mayClaim says that its poll is more than a plain SELECT.
	writesBack, mayClaim bool
	// before finds the keys that were pending before the poll's SQL ran.
	before func(message.Key) (adapter.Earlier, bool)
}

// newPendingFilter comes before the poll's SQL. It returns nil for a port that has no key.
func (s *source) newPendingFilter(ctx context.Context, attempt adapter.PollAttempt) (*pendingFilter, error) {
	if len(s.settings.Key) == 0 {
		return nil, nil
	}
	before, err := attempt.Pending(ctx)
	return &pendingFilter{
		attempt: attempt, volatile: s.settings.Volatile, before: before,
		writesBack: s.done.script != nil, mayClaim: s.mayClaim,
	}, err
}

// A pendingRow is a polled row whose key was pending.
type pendingRow struct {
	entry   message.Entry
	earlier adapter.Earlier
	// isAnew says that the poll may have claimed it for a new message.
	isAnew bool
}

// apply reports whether it has held anything back.
func (f *pendingFilter) apply(ctx context.Context, batch *message.Batch, committed bool) (held bool, _ error) {
	rows := map[int]*pendingRow{} // by their places
	for i, entry := range batch.Entries {
		if earlier, found := f.before(entry.Key); found && len(entry.Key) > 0 {
			rows[i] = &pendingRow{entry: entry, earlier: earlier}
			rows[i].isAnew = f.isAnew(rows[i], earlier)
		}
	}
	if f.mayClaim && len(rows) > 0 {
		if err := f.lookAgain(ctx, rows, batch.Origin, committed); err != nil {
			return false, err
		}
	}

	var fresh []message.Entry
	for i, entry := range batch.Entries {
		switch row := rows[i]; {
		case row != nil && row.isAnew && !committed:
			batch.Entries = nil
			return true, nil
		case row != nil && !row.isAnew:
			held = true
		default:
			fresh = append(fresh, entry)
		}
	}
	if held && !committed && !slices.ContainsFunc(fresh, func(e message.Entry) bool { return len(e.Key) > 0 }) {
		fresh = nil // only the keyless companions of pending rows are left
	}
	batch.Entries = fresh
	return held, nil
}

// isAnew is true of a row whose failure is being written back or, with nothing written back, of one that has changed.
func (f *pendingFilter) isAnew(row *pendingRow, state adapter.Earlier) bool {
	return state.Failing || ((!f.writesBack || state.WriteBackSuspended) && f.hasChanged(row))
}

func (f *pendingFilter) hasChanged(row *pendingRow) bool {
	return row.earlier.Digest(f.volatile) != row.entry.Digest(f.volatile)
}

// lookAgain finds the rows whose messages have failed or ended while the poll's SQL ran. The SQL may have read such a
// row before its write-back, or claimed it afterwards, and only another poll can tell which.
func (f *pendingFilter) lookAgain(
	ctx context.Context, rows map[int]*pendingRow, origin message.Origin, committed bool,
) error {
	now, err := f.attempt.Pending(ctx)
	if err != nil {
		return message.Unreachable.Mark(err)
	}
	var ended []*pendingRow
	var keys []message.Key
	for _, row := range rows {
		if state, isPending := now(row.entry.Key); isPending {
			row.isAnew = row.isAnew || f.isAnew(row, state)
		} else {
			ended, keys = append(ended, row), append(keys, row.entry.Key)
		}
	}
	var failed map[string]bool
	if committed && len(ended) > 0 { // no other poll will come to it, and one that was just delivered is not repeated
		failed, err = f.attempt.Known.FailedKeys(ctx, origin, keys)
	}
	for _, row := range ended {
		row.isAnew = row.isAnew || !committed || failed[row.entry.Key.Identity()] || f.hasChanged(row)
	}
	return message.Unreachable.Mark(err)
}
