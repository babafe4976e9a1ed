package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A sourceSimulator polls the rows of a case.
type sourceSimulator struct {
	settings *SourceSettings
	batches  batchMaker
}

func (s sourceSimulator) simulation() adapter.Simulation {
	simulation := adapter.Simulation{
		Input:       adapter.TableRows,
		Tables:      []adapter.TableName{{Connection: s.settings.Connection, Table: s.settings.Name}},
		Columns:     s.settings.Columns,
		Children:    childNames(s.settings.Children),
		Poll:        s.simulatePoll,
		StatusAfter: s.settings.Tracking.values().statusAfter,
	}
	if s.settings.Tracking.Retries != "" {
		simulation.Rereads = s.settings.Retry.Count
	}
	return simulation
}

// simulatePoll is given the rows that a claim has found, so all are ready.
func (s sourceSimulator) simulatePoll(
	_ context.Context, attempt adapter.PollAttempt, found adapter.Sample,
) (*message.Batch, *adapter.Sample, error) {
	given := found.Sets[0]
	p, err := s.planAround(given.Columns, found.Complete)
	if err == nil && len(given.Rows) == 0 && s.batches.wantsEmpty(attempt) {
		return s.batches.empty(p), nil, nil
	}
	if err != nil || len(given.Rows) == 0 {
		return &message.Batch{}, nil, err
	}
	placeOf := func(column *database.Column) int { return slices.Index(given.Columns, column) }
	for _, key := range p.dataKey {
		if placeOf(key) < 0 || slices.ContainsFunc(given.Rows,
			func(row []message.Value) bool { return row[placeOf(key)].Kind == message.Null }) {
			return nil, nil, fmt.Errorf("each row needs its key, %s", key.Name)
		}
	}
	if marker := cmp.Or(p.status, p.claim); marker != nil && placeOf(marker) >= 0 {
		for _, row := range given.Rows {
			if value := row[placeOf(marker)]; value.Kind != message.Null && !meansReady(p, value) {
				return nil, nil, fmt.Errorf("a row whose %s is %s is not ready, and a case gives only the rows that "+
					"a poll finds", marker.Name, value.Brief())
			}
		}
	}
	byKey := make([]int, len(given.Rows))
	for n := range byKey {
		byKey[n] = n
	}
	slices.SortStableFunc(byKey, func(a, b int) (order int) {
		for i := 0; i < len(p.dataKey) && order == 0; i++ {
			order = message.Compare(given.Rows[a][placeOf(p.dataKey[i])], given.Rows[b][placeOf(p.dataKey[i])])
		}
		return order
	})
	taken, rest := byKey[:min(len(byKey), p.Batch)], byKey[min(len(byKey), p.Batch):]
	read := slices.Concat(p.fields, p.dataKey)
	rows := make([][]message.Value, len(taken))
	for n, from := range taken {
		rows[n] = make([]message.Value, len(read))
		for i, column := range read {
			if place := placeOf(column); place >= 0 {
				rows[n][i] = given.Rows[from][place]
			}
		}
	}
	batch := s.batches.batchOf(p, attempt.ID, slices.Concat(p.fields, p.key), rows)
	for _, child := range p.Children {
		batch.Entries[0].Row.Shape.AddChildren(&message.Shape{Root: child.Name, Partial: true})
		for n, from := range taken {
			batch.Entries[n].Row.AddChildren(simulatedChildren(child, found.ChildrenOf(from, child.Name)))
		}
	}
	if len(rest) == 0 {
		return batch, nil, nil
	}
	left := &adapter.Sample{Sets: []database.ResultSet{{Columns: given.Columns}}, Complete: found.Complete}
	for _, from := range rest {
		left.Sets[0].Rows = append(left.Sets[0].Rows, given.Rows[from])
		if found.Children != nil {
			left.Children = append(left.Children, found.Children[from])
		}
	}
	return batch, left, nil
}

func childNames(children ChildTables) adapter.ChildNames {
	names := adapter.ChildNames{}
	for _, child := range children {
		names[child.Name] = childNames(child.Value.Children)
	}
	return names
}

// simulatedChildren are as the case gives them, since it says what a poll finds.
func simulatedChildren(child setting.Named[ChildTable], given adapter.Sample) (rows []message.Row) {
	if len(given.Sets) == 0 {
		return nil
	}
	shape := database.ShapeOf(message.Shape{Root: child.Name, Partial: true}, given.Sets[0].Columns)
	for _, values := range given.Sets[0].Rows {
		rows = append(rows, message.Row{Shape: shape, Values: values})
	}
	for _, grandchild := range child.Value.Children {
		shape.AddChildren(&message.Shape{Root: grandchild.Name, Partial: true})
		for n := range rows {
			rows[n].AddChildren(simulatedChildren(grandchild, given.ChildrenOf(n, grandchild.Name)))
		}
	}
	return rows
}

func meansReady(p *plan, status message.Value) bool {
	return p.status != nil && slices.ContainsFunc(p.Tracking.values().Ready, func(ready *string) bool {
		return ready != nil && (strings.EqualFold(*ready, status.String()) || p.literals[*ready] == p.literal(status))
	})
}

// planAround takes the table to have those columns and, unless they are all, any other that the settings name.
func (s sourceSimulator) planAround(columns []*database.Column, complete bool) (*plan, error) {
	settings, tracking := s.settings, s.settings.Tracking
	var named []string
	if !complete {
		named = slices.Concat(settings.Key, settings.Columns, settings.Volatile, []string{settings.Watermark})
	}
	if tracking.Table == "" {
		named = append(named, tracking.columns()...)
	}
	data := adapter.OpenTable(settings.Name, named...)
	given := &database.Table{Columns: columns}
	data.Columns = slices.Concat(columns,
		slices.DeleteFunc(data.Columns, func(c *database.Column) bool { return given.Find(c.Name) != nil }))
	table := data
	if tracking.Table != "" {
		table = adapter.OpenTable(tracking.Table, append(tracking.columns(), settings.trackedKey()...)...)
	}
	return settings.planOf(s.batches.db.Dialect, data, table)
}

func (v *Values) statusAfter(outcome message.Outcome) message.Outcome {
	switch {
	case outcome == message.OutcomeWarning && v.Warning == nil && v.Done != nil:
		return message.OutcomeDone
	case outcome != message.Undecided && v.of(outcome) != nil:
		return outcome
	case v.Working == nil:
		return message.OutcomeDone
	}
	return message.Undecided
}
