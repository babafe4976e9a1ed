package odbc

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit/sqlconn"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

// block starts a compound statement.
var block = regexp.MustCompile(`(?i)^\s*(\w+\s*:\s*)?BEGIN\s+\S`)

// scripts implements database.Scripts.
type scripts struct{ conn *Conn }

const mark = "waybill_ours"

func (s scripts) Mark(ctx context.Context) error {
	savepoint := s.conn.product.savepoint
	if savepoint.Drop == "" {
		return database.Classified(errors.New("this product cannot show through ODBC whether SQL has ended its " +
			"transaction, which a query port has to know; use a table port"))
	}
	_, err := s.conn.Exec(ctx, fmt.Sprintf(savepoint.Set, mark))
	return err
}

// Ending cannot tell the server's own rollback from a commit that came before it, so a receipt has to.
func (s scripts) Ending(ctx context.Context, runErr error) (database.Ending, error) {
	useMark := s.conn.product.savepoint.Drop
	switch {
	case useMark == "": // nothing was run
		return database.StillOurs, nil
	case runErr != nil:
		useMark = s.conn.product.savepoint.Undo
	}
	_, err := s.conn.Exec(ctx, fmt.Sprintf(useMark, mark))
	if err != nil && database.IsRefusal(s.conn.dialect.Classify(err)) {
		return database.MayHaveCommitted, nil
	}
	return database.StillOurs, err
}

func (s scripts) Run(
	ctx context.Context, script *database.Script, values []message.Value,
) (response database.Response, _ error) {
	values, err := s.conn.params.Check(ctx, script, values)
	if err != nil {
		return response, err
	}
	for _, statement := range script.Statements {
		params := &database.Params{Dialect: s.conn.dialect}
		text := statement.Render(func(slot database.Slot) string {
			return placeholder(slot, values[slot.InScript], params)
		})
		request := cli.SQL(text, paramsOf([][]message.Value{params.Values}))
		if _, err := s.conn.do(ctx, request, sqlconn.Collect(&response.Sets)); err != nil {
			return database.Response{}, err
		}
	}
	return response, nil
}

// placeholder binds nothing before IS NULL, where a parameter would have no type.
func placeholder(slot database.Slot, v message.Value, params *database.Params) string {
	switch {
	case !slot.NullTest:
		return params.Add(v)
	case v.Kind == message.Null:
		return "CAST(NULL AS INTEGER)"
	}
	return "1"
}

var selects = regexp.MustCompile(`(?i)^[\s(]*(SELECT|WITH|VALUES)\b`)

// Results knows only of queries, since some drivers describe a statement by running it.
func (s scripts) Results(_ context.Context, script *database.Script) (sets []database.ResultSet, _ error) {
	for _, statement := range script.Statements {
		if !selects.MatchString(statement.Code) {
			return nil, nil
		}
		params := &database.Params{Dialect: s.conn.dialect}
		described, err := s.conn.driver.Describe(statement.Render(func(slot database.Slot) string {
			return placeholder(slot, message.Value{}, params)
		}))
		if err != nil {
			return nil, err
		}
		columns, err := s.conn.columnsOf(described)
		if err != nil {
			return nil, err
		}
		sets = append(sets, database.ResultSet{Columns: columns})
	}
	return sets, nil
}
