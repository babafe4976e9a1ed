package wcfsql

import (
	"context"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// rawSQLIn is the only way by which a message's text becomes SQL. It returns "" for a Query that is blank or absent.
func rawSQLIn(query *xml.Node, options Options) (string, error) {
	text, err := textOf(query)
	sql := strings.TrimSpace(text.Text)
	switch {
	case err != nil || sql == "":
		return "", err
	case !options.RawSQL:
		return "", message.Rejected.Errorf("its Query is SQL, which this port does not take from messages; " +
			"set raw_sql: true if all who can send them may run any SQL")
	case strings.Contains(strings.ToLower(sql), receiptsTable):
		return "", errReceipts
	}
	return sql, nil
}

func (w *work) scriptOf(sql string) (*database.Script, error) {
	script, err := w.tx.DB.Dialect.Facts().Lexicon.Parse(sql)
	switch {
	case err != nil:
		return nil, message.Rejected.Errorf("in Query: %w", err)
	case len(script.Params) > 0:
		return nil, message.Rejected.Errorf("its Query has the parameter :%s, for which a request has no value",
			script.Params[0])
	case script.Isolation != "":
		return nil, message.Rejected.Errorf(
			"its Query sets the isolation level, but the transaction has already begun; remove that statement")
	}
	return script, nil
}

func (w *work) runRaw(ctx context.Context, sql string) ([]database.ResultSet, error) {
	script, err := w.scriptOf(sql)
	if err != nil {
		return nil, err
	}
	response, escaped, err := w.tx.Scripts().Run(ctx, script, nil)
	w.ranUserSQL(escaped)
	if script.CommitsItself.Load() { // the next attempt would have a new script, and learn the same
		return nil, message.Rejected.Errorf("its Query calls a procedure that commits, " +
			"which cannot be done inside the request's transaction; call it from a port with sql")
	}
	return response.Sets, err
}

// generic is ExecuteReader, ExecuteScalar or ExecuteNonQuery.
type generic struct{ name, sql string }

func parseGeneric(element *xml.Node, options Options) (operation, error) {
	op := generic{name: element.Name().Local}
	if op.name != "ExecuteReader" && op.name != "ExecuteScalar" && op.name != "ExecuteNonQuery" {
		return nil, message.Rejected.Errorf(
			"it is no generic operation; use ExecuteReader, ExecuteScalar or ExecuteNonQuery")
	}
	found, err := parts(element, "Query")
	if err != nil {
		return nil, err
	}
	if op.sql, err = rawSQLIn(found["Query"], options); err == nil && op.sql == "" {
		err = message.Rejected.Errorf("it has no Query to run")
	}
	return op, err
}

func (op generic) run(ctx context.Context, w *work, response xml.Builder) error {
	if op.name == "ExecuteNonQuery" {
		return op.count(ctx, w, response)
	}
	sets, err := w.runRaw(ctx, op.sql)
	switch {
	case err != nil || response.Node == nil:
		return err
	case op.name == "ExecuteScalar":
		return setFirstCell(appendResult(response), sets)
	}
	return appendDataSets(appendResult(response), sets)
}

func (op generic) count(ctx context.Context, w *work, response xml.Builder) error {
	script, err := w.scriptOf(op.sql)
	if err != nil {
		return err
	}
	count, escaped, err := w.tx.Scripts().RunCounted(ctx, script)
	w.ranUserSQL(escaped)
	answerWithCount(response, count)
	return err
}
