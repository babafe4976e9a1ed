package table

import (
	"errors"
	"time"

	"github.com/waybill/waybill/internal/database"
)

// refusedWrite is the database's refusal of one statement of a port that has children.
type refusedWrite struct {
	cause error
	rows  []mappedRow
	// before is how many rows had been written.
	before int
}

func (r *refusedWrite) Error() string { return r.cause.Error() }
func (r *refusedWrite) Unwrap() error { return r.cause }

// A trial writes the first rows of one message, and undoes them.
type trial func(most int) (refusal, err error)

// locate names the row that a refusal of one message is about. That is the last of the fewest rows that are refused.
func locate(refusal error, try trial) (located, _ error) {
	refused, ok := errors.AsType[*refusedWrite](refusal)
	if !ok {
		return refusal, nil
	}
	passed := 0 // of the refused statement's rows
	for began := time.Now(); len(refused.rows)-passed > 1; {
		if time.Since(began) > siftFor {
			return refusal, nil
		}
		half := (passed + len(refused.rows)) / 2
		again, err := try(refused.before + half)
		fewer, isOfRows := errors.AsType[*refusedWrite](again)
		switch {
		case err != nil:
			return refusal, err
		case again == nil:
			passed = half
		case !isOfRows || fewer.before != refused.before: // the tables have changed meanwhile
			return refusal, nil
		default:
			refused = fewer
		}
	}
	row, column := refused.rows[len(refused.rows)-1], ""
	if i := database.ColumnNamedIn(refused.Error(), row.columns); i >= 0 {
		column = row.columns[i].Name
	}
	return inRecord(row.record.number, row.blame(column, refused.cause)), nil
}
