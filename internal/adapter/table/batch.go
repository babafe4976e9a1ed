package table

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/message"
)

// A batchMaker makes a port's messages of the rows that it has claimed.
type batchMaker struct {
	db    *database.DB
	port  string
	whole bool
}

func (m batchMaker) origin(p *plan) message.Origin {
	if p.watermark != nil { // its keys are only labels: each change is a message for everyone, whatever came before
		return message.Origin{Name: p.data.String(), Connection: m.db.Name}
	}
	v, volatile := p.Tracking.values(), p.Volatile
	if p.data == p.table { // otherwise a field that shares a tracking column's name is the row's own data
		volatile = append(p.Tracking.columns(), volatile...)
	}
	return message.Origin{
		Name: p.data.String(), Table: scopeOf(p), Connection: m.db.Name, Location: m.db.Address.Location,
		WantsOutcome: p.status != nil &&
			(cmp.Or(v.Working, v.Warning, v.Failed, v.Rejected) != nil || p.errorText != nil),
		ReofferAfter: p.Retry.Interval, Volatile: volatile, Reopens: v.Working != nil,
	}
}

// scopeOf is the same for two ports only if they take the same rows by the same key.
func scopeOf(p *plan) string {
	return strings.ToLower(p.table.String() + " " + database.List(p.key) + " " + p.isReady())
}

func (m batchMaker) shape(p *plan) *message.Shape {
	shape := &message.Shape{Root: cmp.Or(p.Root, "Row"), Namespace: p.Namespace}
	if m.whole {
		shape.Root, shape.ListRoot = "Row", cmp.Or(p.Root, "Rows")
	}
	for _, column := range p.fields {
		shape.Fields = append(shape.Fields, message.Field{
			Name: column.Name,
			Kind: column.Family.Kind(),
			Type: column.Type,
		})
	}
	return shape
}

// shapesBy returns a source's Traits.Shapes.
func (m batchMaker) shapesBy(settings *SourceSettings) func(context.Context) ([]*message.Shape, error) {
	return func(ctx context.Context) (shapes []*message.Shape, err error) {
		err = settings.read(ctx, m.db, func(tx *database.Tx, p *plan) error {
			shapes = append(shapes, m.shape(p))
			_, err := planChildren(ctx, tx, p.Children, p.data, shapes[0])
			return err
		})
		return shapes, err
	}
}

func (m batchMaker) batchOf(p *plan, claim string, columns []*database.Column, rows [][]message.Value) *message.Batch {
	batch := &message.Batch{
		Port: m.port, Whole: m.whole, Origin: m.origin(p), Props: map[string]string{"table": p.data.Name},
		Entries: make([]message.Entry, len(rows)),
	}
	if p.claim != nil {
		batch.Origin.Claim = claim
		batch.Props["claim"] = claim
	}
	shape, retries := m.shape(p), slices.Index(columns, p.retries)
	keys := make(message.Key, 0, len(rows)*len(p.key))
	for i, row := range rows {
		fault := database.Fault(row, columns)
		for _, column := range p.key {
			keys = append(keys, row[slices.Index(columns, column)])
		}
		entry := message.Entry{
			Fault: fault,
			Row:   message.Row{Shape: shape, Values: row[:len(p.fields)]},
			Key:   slices.Clip(keys[len(keys)-len(p.key):]),
		}
		if retries >= 0 {
			whole, _, _ := strings.Cut(cmp.Or(row[retries].Text, "0"), ".")
			failures, _ := strconv.Atoi(whole)
			entry.Reoffered = failures < p.Retry.Count
		}
		batch.Entries[i] = entry
	}
	sortByKey(batch.Entries)
	for _, entry := range batch.Entries {
		database.KeyOf(entry.Key, p.key)
	}
	return batch
}

func (m batchMaker) wantsEmpty(attempt adapter.PollAttempt) bool {
	return m.whole && !attempt.Due.IsZero()
}

func (m batchMaker) empty(p *plan) *message.Batch {
	batch := &message.Batch{Port: m.port, Origin: m.origin(p), Props: map[string]string{"table": p.data.Name}}
	adapter.MakeEmpty(batch, format.NoRows(m.shape(p)))
	return batch
}

// sortByKey also suspends rows that share a key, since one's outcome would be written to all.
func sortByKey(entries []message.Entry) {
	byKey := func(a, b message.Entry) int { return slices.CompareFunc(a.Key, b.Key, message.Compare) }
	ascending := true
	for i := 1; i < len(entries) && ascending; i++ {
		ascending = byKey(entries[i-1], entries[i]) < 0
	}
	if ascending {
		return
	}
	slices.SortStableFunc(entries, byKey)
	for i := 1; i < len(entries); i++ {
		if slices.Equal(entries[i-1].Key, entries[i].Key) {
			fault := "more than one row has the key " + entries[i].Key.String() +
				"; choose a key that is unique, or resume it to send it as it is"
			entries[i-1].Fault, entries[i].Fault = fault, fault
		}
	}
}
