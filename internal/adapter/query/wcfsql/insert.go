package wcfsql

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

const arraysNamespace = "http://schemas.microsoft.com/2003/10/Serialization/Arrays"

type insertion struct {
	table database.TableName
	rows  []*xml.Node
}

func (op insertion) run(ctx context.Context, w *work, response xml.Builder) error {
	t, err := w.tableToWrite(ctx, op.table)
	if err != nil {
		return err
	}
	in := &inserter{tx: w.tx, table: t}
	if response.Node != nil {
		in.wanted = t.identity
	}
	for i, row := range op.rows {
		values, err := readRecord(t.Table, row, false)
		if err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
		values.dropNullIdentity(t.identity)
		if err := in.add(ctx, values); err != nil {
			return err
		}
	}
	if err := in.flush(ctx); err != nil || response.Node == nil {
		return err
	}
	result := appendResult(response)
	if t.identity == nil {
		setNil(result)
	}
	for _, number := range in.numbers {
		if number.Kind != message.Null {
			result.AppendElement(xml.Name{Space: arraysNamespace, Local: "long"}).AppendText(number.Text)
		}
	}
	return nil
}

// An inserter writes rows in order, and together where neighbours have the same columns and need no number back.
type inserter struct {
	tx      *database.Tx
	table   *table
	wanted  *database.Column // the identity, if its values are to be collected
	numbers []message.Value  // one for each row

	columns []*database.Column
	waiting [][]message.Value
	written int
}

func (in *inserter) add(ctx context.Context, values record) error {
	columns := values.columnsIn(in.table.Table)
	number, numbered := values[in.wanted]
	alone := len(columns) == 0 || (in.wanted != nil && !numbered)
	if alone || !slices.Equal(columns, in.columns) {
		if err := in.flush(ctx); err != nil {
			return err
		}
	}
	if alone {
		var err error
		number, err = in.tx.Writer().InsertOne(ctx, in.table.Table, columns, values.valuesOf(columns), in.wanted)
		if err != nil {
			return in.locate(1, err)
		}
		in.written++
	} else {
		in.columns = columns
		in.waiting = append(in.waiting, values.valuesOf(columns))
	}
	if in.wanted != nil {
		in.numbers = append(in.numbers, number)
	}
	return nil
}

func (in *inserter) flush(ctx context.Context) error {
	if len(in.waiting) == 0 {
		return nil
	}
	if err := in.tx.Writer().Insert(ctx, in.table.Table, in.columns, in.waiting); err != nil {
		return in.locate(len(in.waiting), err)
	}
	in.written, in.waiting = in.written+len(in.waiting), nil
	return nil
}

func (in *inserter) locate(rows int, err error) error {
	if rows == 1 {
		return fmt.Errorf("row %d: %w", in.written+1, err)
	}
	return fmt.Errorf("rows %d to %d: %w", in.written+1, in.written+rows, err)
}
