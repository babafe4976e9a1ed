package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

func (s *sender) simulation() adapter.Simulation {
	simulation := adapter.Simulation{Output: adapter.TableRows, Send: s.simulateSend}
	for _, t := range s.settings.Into {
		simulation.Tables = append(simulation.Tables, adapter.TableName{Connection: t.Connection, Table: t.Table})
		simulation.Tables = append(simulation.Tables, t.Children.TableNames(t.Connection)...)
	}
	return simulation
}

// simulateSend gives reports that count each value that fits as checked.
func (s *sender) simulateSend(
	ctx context.Context, attempt adapter.SendAttempt, m *message.Message, tables adapter.Tables, answer adapter.Sample,
) (sent adapter.Sent, _ error) {
	data, unreadable := openDataset(ctx, s.settings, m, func(adapter.Progress) {})
	a := account{Dataset: m.ID, File: m.Props["file"]}
	for _, t := range s.targets {
		r, err := &result{Target: t.name()}, unreadable
		write := sent.WriteTo(t.Connection, t.Table)
		write.IDColumns = []string{s.settings.RowIDColumn, s.settings.DatasetIDColumn}
		for _, child := range t.Children.Names() {
			sent.WriteTo(t.Connection, child).IsChild = true
		}
		if err == nil {
			err = (&simulatedLoad{tables: tables, data: data, sent: &sent, result: r}).load(ctx, t)
		}
		if err == nil && r.found.count == 0 && len(a.Results) == 0 {
			err = answer.Err
			r.failed = message.FailureOf(err) == message.Failed && err != nil
		}
		if _, misconfigured := errors.AsType[setting.Problems](err); database.IsRefusal(err) && !misconfigured {
			r.found.add(Problem{Reason: err.Error()})
		} else if err != nil {
			return sent, err
		}
		a.Results = append(a.Results, r)
	}
	for _, r := range a.Results {
		r.Rows, r.stored = data.count.Load(), !a.hasProblems()
	}
	results, err := s.conclude(ctx, attempt, a)
	if err != nil {
		return sent, err
	}
	return sent, results[0].Err
}

// A simulatedLoad takes one target's rows in place of the database.
type simulatedLoad struct {
	tables adapter.Tables
	data   *dataset
	sent   *adapter.Sent
	*result
}

func (s *simulatedLoad) load(ctx context.Context, t *target) error {
	described := map[*children.Settings]*adapter.Described{}
	for _, one := range withDescendants(t) {
		if described[one.child] = s.tables(one.Connection, one.Table); described[one.child] == nil {
			described[one.child] = &adapter.Described{Table: one.tableFor(s.data)}
		}
	}
	family, err := children.Assemble(described[nil].Table, t.Children,
		func(child *children.Settings) (*database.Table, error) { return described[child].Table, nil })
	if err != nil {
		return err
	}
	top, err := t.layoutOf(family)
	if err != nil || s.data.isEmpty() {
		return err
	}
	for _, l := range top.withDescendants() {
		if l.match(s.data, &s.found); s.found.count > 0 {
			return nil
		}
		hasRows := l.child == nil || len(s.data.itemsOf(l.child).fields) > 0
		if err := described[l.child].Unfilled(l.columns); err != nil && len(l.key) == 0 && hasRows {
			return err
		}
	}
	keys := upserted{}
	for b, err := range newFitter(top, s.data, &s.found).batches(ctx) {
		stored := make([]children.Stored, len(b.rows))
		for i, values := range b.rows {
			if len(top.key) == 0 || keys.isNew(top, slices.Clone(values), b.at[i], &s.found) {
				stored[i] = s.store(top, values)
			}
		}
		if err := cmp.Or(err, s.storeChildren(top, b.broods, stored)); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulatedLoad) store(l *layout, values []message.Value) children.Stored {
	write := s.sent.WriteTo(l.Connection, l.Table)
	write.Rows = append(write.Rows, adapter.RowOf(database.Names(l.columns), values))
	s.Checked += int64(len(values))
	return l.family.Simulate(l.columns, values, len(write.Rows))
}

func (s *simulatedLoad) storeChildren(l *layout, broods []brood, parents []children.Stored) error {
	for i, brood := range broods {
		child := l.children[i]
		ready, places, err := (&fitter{layout: child, found: &s.found}).complete(brood, l.family, parents)
		stored := make([]children.Stored, len(brood.rows))
		for n, place := range places {
			stored[place] = s.store(child, ready.rows[n])
		}
		if err := cmp.Or(err, s.storeChildren(child, brood.broods, stored)); err != nil {
			return err
		}
	}
	return nil
}

// upserted has the first record of each key.
type upserted map[string]keyedRecord

type keyedRecord struct {
	values []message.Value
	at     Position
}

// isNew notes a record that has an earlier one's key and other values, as reading back would.
func (u upserted) isNew(l *layout, values []message.Value, at Position, found *findings) bool {
	key := message.Key(values[:len(l.key)]).Identity()
	first, repeated := u[key]
	switch {
	case !repeated:
		u[key] = keyedRecord{values, at}
	case len(l.children) > 0:
		found.add(l.repeated(at, values, first.at))
	case message.Key(first.values).Identity() != message.Key(values).Identity():
		found.add(l.overwritten(first.at, values, at))
	}
	return !repeated
}

// tableFor makes up a table with a column for each of the settings' and the dataset's names.
func (t *target) tableFor(data *dataset) *database.Table {
	names := slices.Concat(setting.Names(t.Columns), t.load.Key, []string{t.load.RowIDColumn, t.load.DatasetIDColumn},
		t.Children.Columns())
	if t.child != nil {
		names = t.child.ColumnNames()
	}
	read, _ := t.fieldsRead(data, &findings{}) // match notes what is wrong
	for _, f := range data.fieldsFor(t).fields {
		isRead := slices.Contains(read, f.name) || t.taken().Has(f.name)
		if !message.HasName(names, f.name) && (!f.hasParts || !isRead) {
			names = append(names, f.name)
		}
	}
	return adapter.OpenTable(t.Table, names...)
}
