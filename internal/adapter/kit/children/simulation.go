package children

import (
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// Simulate returns what the database might store of the nth row, from 1, that a message gives the table. A column that
// the row does not fill gets that number, or else a value of another kind that it can hold.
func (t *Table) Simulate(columns []*database.Column, row []message.Value, n int) Stored {
	stored := make(Stored, len(t.wanted))
	standIns := []message.Value{
		message.OfInt(int64(n)), message.OfText(fmt.Sprintf("00000000-0000-0000-0000-%012d", n)),
		message.OfText("2000-01-01"), message.OfText("00:00:00"), message.OfBool(false),
	}
	for i, column := range t.wanted {
		if at := slices.Index(columns, column); at >= 0 {
			stored[i] = row[at]
			continue
		}
		for _, standIn := range standIns {
			if fitted, err := column.Fit(standIn, database.Reading{}); err == nil {
				stored[i] = fitted
				break
			}
		}
	}
	return stored
}

// TableNames returns the tables at any depth, as Simulation.Tables has them.
func (l List) TableNames(connection string) (tables []adapter.TableName) {
	for _, name := range l.Names() {
		tables = append(tables, adapter.TableName{Connection: connection, Table: name})
	}
	return tables
}

// Columns returns the names that a parent's table must have for its children's sake.
func (l List) Columns() []string {
	fields, _ := l.ParentFields()
	return fields.Names()
}

// ColumnNames returns the names that a child's table must have, whatever its items are.
func (s *Settings) ColumnNames() []string {
	return slices.Concat(setting.Names(s.Join), setting.Names(s.Columns), s.Round, s.Children.Columns())
}
