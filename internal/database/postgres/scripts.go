package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// scripts implements database.Scripts. The server says after each statement whether a transaction is open.
type scripts struct {
	conn *conn
	// left says that the SQL since Mark has left the transaction, if only to begin another.
	left bool
}

var errRunsOutside = &pgconn.PgError{
	Code:    serializationFailure,
	Message: "the procedure commits by itself, so it is run again outside a transaction",
}

func (s *scripts) Mark(context.Context) error {
	s.left = false
	return nil
}

func (s *scripts) Run(
	ctx context.Context, script *database.Script, params []message.Value,
) (response database.Response, _ error) {
	params, err := s.conn.params.Check(ctx, script, params)
	if err != nil {
		return response, err
	}
	// A procedure may commit only outside a transaction block, so after one has tried, ours is ended first.
	if script.CommitsItself.Load() {
		if err := s.conn.do(ctx, "COMMIT; SET DateStyle = ISO; SET bytea_output = hex"); err != nil {
			return response, err
		}
	}
	for _, statement := range script.Statements {
		s.left = s.left || s.isOutside()
		err := addResult(&response, s.conn.send(ctx, statement.Render(placeholder), statement.Take(params)))
		if err != nil {
			return database.Response{}, learnFrom(err, script)
		}
	}
	return response, nil
}

// addResult adds a statement's result set, if it has one.
func addResult(response *database.Response, result *pgconn.ResultReader) error {
	set, err := readSet(result)
	if len(set.Columns) > 0 {
		response.Sets = append(response.Sets, set)
	}
	return err
}

// learnFrom returns the error of a script, unless that shows for the first time that it needs to commit.
func learnFrom(err error, script *database.Script) error {
	if triedToCommit(err) && !script.CommitsItself.Swap(true) {
		return errRunsOutside
	}
	return err
}

func triedToCommit(err error) bool {
	server, ok := errors.AsType[*pgconn.PgError](err)
	return ok && server.Code == invalidTermination
}

func (s *scripts) isOutside() bool { return s.conn.pg.TxStatus() == 'I' }

func (s *scripts) Ending(context.Context, error) (database.Ending, error) {
	switch {
	case s.conn.pg.IsClosed():
		return database.MayHaveCommitted, pgconn.ErrConnClosed
	case s.left || s.isOutside():
		return database.MayHaveCommitted, nil
	}
	return database.StillOurs, nil
}

func (s *scripts) Results(ctx context.Context, script *database.Script) (sets []database.ResultSet, _ error) {
	for _, statement := range script.Statements {
		s.conn.unnamed = ""
		described, err := s.conn.pg.Prepare(ctx, "", statement.Render(placeholder), nil)
		if err != nil {
			return nil, err
		}
		if columns := resultColumns(described.Fields); len(columns) > 0 {
			sets = append(sets, database.ResultSet{Columns: columns})
		}
	}
	return sets, nil
}

// placeholder leaves a parameter's type to the server, except in ":name IS NULL", where it could not tell.
func placeholder(slot database.Slot) string {
	if slot.NullTest {
		return Dialect.Param(slot.InStatement+1) + "::text"
	}
	return Dialect.Param(slot.InStatement + 1)
}
