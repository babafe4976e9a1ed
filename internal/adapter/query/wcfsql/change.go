package wcfsql

import (
	"context"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

type update struct {
	table database.TableName
	pairs []*xml.Node
}

type deletion struct {
	table database.TableName
	rows  []*xml.Node
}

func (op update) run(ctx context.Context, w *work, response xml.Builder) error {
	return w.changeEach(ctx, op.table, op.pairs, response, (*table).updateStatement)
}

func (op deletion) run(ctx context.Context, w *work, response xml.Builder) error {
	return w.changeEach(ctx, op.table, op.rows, response, (*table).deleteStatement)
}

// A statementMaker returns "" for a row that asks for nothing.
type statementMaker func(t *table, row *xml.Node, params *database.Params) (string, error)

func (w *work) changeEach(
	ctx context.Context, name database.TableName, rows []*xml.Node, response xml.Builder, statementOf statementMaker,
) error {
	t, err := w.tableToWrite(ctx, name)
	if err != nil {
		return err
	}
	var count int64
	for i, row := range rows {
		var matched int64
		params := w.tx.Params()
		statement, err := statementOf(t, row, params)
		if err == nil && statement != "" {
			matched, err = w.tx.Exec(ctx, statement, params.Values...)
			if err == nil && matched == 0 && w.mustMatch {
				err = message.Failed.Errorf(
					"it matches no row of %s; that row was changed or deleted, or is yet to come", t.Name)
			}
		}
		count += matched
		if err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	answerWithCount(response, count)
	return nil
}

func (t *table) deleteStatement(row *xml.Node, params *database.Params) (string, error) {
	values, err := readRecord(t.Table, row, true)
	if err != nil || len(values) == 0 {
		return "", err
	}
	where, err := t.where(values, "it", params)
	return "DELETE FROM " + t.Quoted + where, err
}

func (t *table) updateStatement(pair *xml.Node, params *database.Params) (string, error) {
	halves, err := parts(pair, "After", "Before")
	if err != nil {
		return "", err
	}
	after, err := readRecord(t.Table, halves["After"], false)
	if err != nil {
		return "", fmt.Errorf("in After: %w", err)
	}
	before, err := readRecord(t.Table, halves["Before"], true)
	if err != nil {
		return "", fmt.Errorf("in Before: %w", err)
	}
	after.dropNullIdentity(t.identity)
	if number, given := after[t.identity]; given && number != before[t.identity] {
		return "", message.Rejected.Errorf("the identity column %s cannot be changed; "+
			"leave it out of After, or give it the same value in Before", t.identity.Name)
	}
	delete(after, t.identity)
	if len(after) == 0 {
		return "", nil
	}
	var assignments []string
	for _, column := range after.columnsIn(t.Table) {
		assignments = append(assignments, column.Quoted+" = "+params.AddFor(column, after[column]))
	}
	where, err := t.where(before, "Before", params)
	return "UPDATE " + t.Quoted + " SET " + strings.Join(assignments, ", ") + where, err
}

// where never returns an empty condition. Like WCF-SQL, it passes over columns whose type cannot be compared.
func (t *table) where(values record, subject string, params *database.Params) (string, error) {
	var terms []string
	for _, column := range values.columnsIn(t.Table) {
		v := values[column]
		switch {
		case column.Incomparable:
		case v.Kind == message.Null:
			terms = append(terms, column.Quoted+" IS NULL")
		default:
			terms = append(terms, column.Equals(v, params))
		}
	}
	if len(terms) == 0 {
		return "", message.Rejected.Errorf("%s has no value that can be compared, so it would match every row of %s; "+
			"give it the row's key", subject, t.Name)
	}
	return " WHERE " + strings.Join(terms, " AND "), nil
}
