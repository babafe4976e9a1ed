package table

import (
	"context"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

func (s *sender) simulation() adapter.Simulation {
	own := adapter.TableName{Connection: s.settings.Connection, Table: s.settings.Name}
	simulation := adapter.Simulation{
		Output:  adapter.TableRows,
		Tables:  append([]adapter.TableName{own}, s.settings.Children.TableNames(own.Connection)...),
		Columns: s.settings.Children.BodyFields().Names(),
		Send:    s.settings.simulateSend,
	}
	for _, column := range s.settings.Columns {
		simulation.Columns = append(simulation.Columns, column.Value.Fields().Names()...)
	}
	return simulation
}

// A simulatedWrite takes the rows of one message in place of the database.
type simulatedWrite struct {
	*SenderSettings
	described map[*database.Table]*adapter.Described
	sent      adapter.Sent
}

func (s *SenderSettings) simulateSend(
	_ context.Context, _ adapter.SendAttempt, msg *message.Message, tables adapter.Tables, _ adapter.Sample,
) (adapter.Sent, error) {
	w := simulatedWrite{SenderSettings: s, described: map[*database.Table]*adapter.Described{}}
	fields := s.fieldsIn(msg)
	tableOf := func(name string, columns []string) *database.Table {
		table := tables(s.Connection, name)
		if table == nil {
			table = &adapter.Described{Table: adapter.OpenTable(name, columns...)}
		}
		w.described[table.Table] = table
		return table.Table
	}
	top := tableOf(s.Name, slices.Concat(setting.Names(s.Columns), fields[nil], s.Key, s.Round, s.Children.Columns()))
	family, err := children.Assemble(top, s.Children, func(child *children.Settings) (*database.Table, error) {
		return tableOf(child.Name, append(child.ColumnNames(), fields[child]...)), nil
	})
	if err != nil {
		return w.sent, err
	}
	m, err := s.mapperOf(family)
	if err != nil {
		return w.sent, err
	}
	rows, err := m.rowsOf(msg)
	if err == nil {
		err = w.write(m.target, s.Name, rows)
	}
	return w.sent, err
}

func (w *simulatedWrite) write(t *target, name string, rows []mappedRow) error {
	write := w.sent.WriteTo(w.Connection, name)
	write.IsChild = name != w.Name
	stored := make([]children.Stored, len(rows))
	for n, row := range rows {
		if err := w.described[t.table.Table].Unfilled(row.columns); err != nil && len(t.key) == 0 {
			return row.blame("", err)
		}
		for i, column := range row.columns {
			if !column.Nullable && row.values[i].Kind == message.Null {
				return row.blame(column.Name, message.Rejected.Errorf("column %s cannot be NULL", column.Name))
			}
		}
		write.Rows = append(write.Rows, adapter.RowOf(database.Names(row.columns), row.values))
		stored[n] = t.table.Simulate(row.columns, row.values, len(write.Rows))
	}
	for i, child := range t.children {
		byParent, err := t.childRows(i, rows, stored)
		if err == nil {
			err = w.write(child, child.table.Settings.Name, slices.Concat(byParent...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// fieldsIn returns the fields that are matched by name, for each child and, under nil, for the port's own table.
// The mapper says what is wrong with the message.
func (s *SenderSettings) fieldsIn(msg *message.Message) map[*children.Settings][]string {
	fields := map[*children.Settings][]string{}
	var visit func(item *children.Item, of *children.Settings, matches bool, below children.List)
	visit = func(item *children.Item, of *children.Settings, matches bool, below children.List) {
		taken := below.TakenFromItem()
		if of == nil {
			taken = below.TakenFromRecord()
		}
		if row, _, err := item.Fields(); err == nil && matches {
			fields[of] = append(fields[of], slices.DeleteFunc(row.Shape.Names(), func(name string) bool {
				return taken.Has(name) && row.Get(name).Kind == message.Unreadable
			})...)
		}
		for i := range below {
			items, _ := item.Items(&below[i])
			for n := range items {
				visit(&items[n], &below[i], len(below[i].Columns) == 0, below[i].Children)
			}
		}
	}
	records, _ := s.recordReader().of(msg.Body)
	for _, record := range records {
		visit(children.OfRecord(asRecord(msg, record, msg.Notation)), nil, len(s.Columns) == 0, s.Children)
	}
	return fields
}
