package database

import (
	"cmp"
	"context"
	"errors"

	"github.com/waybill/waybill/internal/message"
)

// TxScripts runs a user's SQL. That SQL has escaped if it may have ended the transaction, with an error or without.
type TxScripts struct{ tx *Tx }

// Run takes a value for each of the script's Params.
func (t TxScripts) Run(
	ctx context.Context, script *Script, params []message.Value,
) (response Response, escaped bool, err error) {
	run := func(s *Session) (Response, error) { return s.Scripts.Run(ctx, script, params) }
	return runScript(ctx, t.tx, script, run)
}

// A Ran is what Run returns.
type Ran struct {
	Response Response
	Escaped  bool
	Err      error
}

// RunSome makes the first of the runs, and as many more as can share its round trip. Only the last of those can have
// failed or escaped.
func (t TxScripts) RunSome(ctx context.Context, script *Script, runs []Run) (made []Ran) {
	if len(runs) > 1 && t.tx.guard.session.Pipeline != nil {
		responses, escaped, err := runUserSQL(ctx, t.tx, func(s *Session) ([]Response, error) {
			return s.Pipeline(ctx, script, runs)
		})
		for _, response := range responses {
			made = append(made, Ran{Response: response})
		}
		if err != nil { // a connection that is lost after the last answer counts against the last run
			return append(made[:min(len(made), len(runs)-1)], Ran{Escaped: escaped, Err: err})
		}
	}
	if len(made) > 0 {
		return made
	}
	response, escaped, err := t.Run(ctx, script, runs[0].Params)
	return []Ran{{response, escaped, err}}
}

// RunCounted is Run for a script with no parameters whose results are not wanted. It adds up the rows that its
// statements matched; where a script is one batch, those of the last statement.
func (t TxScripts) RunCounted(ctx context.Context, script *Script) (count int64, escaped bool, _ error) {
	for _, statement := range script.Statements {
		matched, escapedNow, err := runScript(ctx, t.tx, script, func(s *Session) (int64, error) {
			return s.Conn.Exec(ctx, statement.Render(nil))
		})
		escaped = escaped || escapedNow
		if err != nil {
			return 0, escaped, err
		}
		count += matched
	}
	return count, escaped, nil
}

// GiveUp comes before a rollback of SQL that has not failed. As after a failure, the SQL has escaped if some of its
// work cannot be undone.
func (t TxScripts) GiveUp(ctx context.Context) (escaped bool, _ error) {
	givenUp := Classified(errors.New("given up"))
	_, escaped, err := runUserSQL(ctx, t.tx, func(*Session) (struct{}, error) { return struct{}{}, givenUp })
	if IsRefusal(err) {
		err = nil
	}
	return escaped, err
}

// WasRolledBack says that SQL which escaped is known to have rolled back. Otherwise only a receipt can tell.
func (t TxScripts) WasRolledBack() bool { return t.tx.ending == RolledBack }

// Results describes what the script would return, as far as the product can tell.
func (t TxScripts) Results(ctx context.Context, script *Script) ([]ResultSet, error) {
	return ask(ctx, t.tx, func(s *Session) ([]ResultSet, error) { return s.Scripts.Results(ctx, script) })
}

// runScript spares a plain change the round trips of runUserSQL, unless it fails.
func runScript[T any](
	ctx context.Context, tx *Tx, script *Script, work func(*Session) (T, error),
) (result T, escaped bool, _ error) {
	if !tx.DB.Dialect.Facts().ChangesCannotCommit || !script.isOneChange() || script.CommitsItself.Load() {
		return runUserSQL(ctx, tx, work)
	}
	result, runErr := call(ctx, tx.guard, work)
	if runErr == nil {
		return result, false, nil
	}
	_ = tx.guard.do(ctx, func(s *Session) error { return s.Scripts.Mark(ctx) }) // or else Ending fails too
	escaped, err := endingOf(ctx, tx, runErr)
	return result, escaped, err
}

// runUserSQL is ask for work that runs a user's SQL. It also finds out what that did to the transaction.
func runUserSQL[T any](
	ctx context.Context, tx *Tx, work func(*Session) (T, error),
) (result T, escaped bool, _ error) {
	result, runErr := call(ctx, tx.guard, func(s *Session) (none T, _ error) {
		if err := s.Scripts.Mark(ctx); err != nil {
			return none, err
		}
		return work(s)
	})
	escaped, err := endingOf(ctx, tx, runErr)
	return result, escaped, err
}

// endingOf finds out what has become of the transaction since the mark, and explains the error of the SQL.
func endingOf(ctx context.Context, tx *Tx, runErr error) (escaped bool, _ error) {
	ending, err := call(ctx, tx.guard, func(s *Session) (Ending, error) { return s.Scripts.Ending(ctx, runErr) })
	if err != nil {
		tx.ending = MayHaveCommitted
		return true, message.Unreachable.Mark(tx.DB.explain(cmp.Or(runErr, err)))
	}
	tx.ending = ending
	// A rollback that comes with an error is no escape: that is how most procedures fail.
	escaped = ending == MayHaveCommitted || (ending == RolledBack && runErr == nil)
	return escaped, tx.DB.explain(runErr)
}
