package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A mapper turns messages into rows of the port's table, and of its children's.
type mapper struct {
	*target
	records recordReader
}

func (s *SenderSettings) mapper(ctx context.Context, tx *database.Tx) (*mapper, error) {
	table, err := tx.Catalog().DescribeAt(ctx, s.Name, s.Of("name"))
	if err != nil {
		return nil, err
	}
	if err := table.Durable(); err != nil {
		return nil, s.Of("name").Errorf("%v", err)
	}
	table.Strict = !s.AllowSkipped
	tables, err := children.Describe(ctx, tx, table, s.Children)
	if err != nil {
		return nil, err
	}
	m, err := s.mapperOf(tables)
	if err == nil && len(m.key) > 0 {
		err = tables.PrepareUpsert(m.key, m.updated())
	}
	if err == nil && !m.matches {
		if refusal := tables.CheckUpdated(m.updated()); refusal != nil {
			err = s.Of("columns").Errorf("%v", refusal)
		}
	}
	return m, err
}

// updated returns the columns that the settings have an upsert write, besides its key.
func (m *mapper) updated() []*database.Column {
	if m.matches {
		return nil
	}
	return m.listed.columns[len(m.key):]
}

func (s *SenderSettings) mapperOf(tables *children.Table) (*mapper, error) {
	find := &columnFinder{table: tables.Table}
	top := &target{
		table:   tables,
		key:     find.all(s.Key, s.Of("key")),
		rounded: find.all(s.Round, s.Of("round")),
		matches: len(s.Columns) == 0,
		ignore:  s.Ignore,
		taken:   s.Children.TakenFromRecord(),
		byNames: map[string]*layout{},
	}
	top.list(children.FillsOf(s.Columns), find)
	if !top.matches && len(find.problems) == 0 {
		top.putKeyFirst(top.listed)
		if top.listed.err != nil {
			find.problems.Add(s.Of("key"), "%v", top.listed.err)
		}
	}
	top.children = childTargets(tables, &find.problems)
	return &mapper{top, s.recordReader()}, find.problems.Err()
}

func childTargets(parent *children.Table, problems *setting.Problems) (targets []*target) {
	for _, table := range parent.Children {
		s, find := table.Settings, &columnFinder{table: table.Table}
		t := &target{
			table:   table,
			rounded: find.all(s.Round, s.Of("round")),
			matches: len(s.Columns) == 0,
			ignore:  s.Ignore,
			taken:   s.Children.TakenFromItem(),
			byNames: map[string]*layout{},
		}
		t.list(s.Fills(), find)
		*problems = append(*problems, find.problems...)
		t.children = childTargets(table, problems)
		targets = append(targets, t)
	}
	return targets
}

// mapAll includes each message that fits and refuses the others.
func (m *mapper) mapAll(
	messages []*message.Message, ordered bool, prepared *adapter.Prepared,
) (mapped [][]mappedRow, _ error) {
	mapped = make([][]mappedRow, 0, len(messages))
	prepared.Included = make([]int, 0, len(messages))
	for i, msg := range messages {
		rows, err := m.rowsOf(msg)
		if message.FailureOf(err) == message.Rejected {
			prepared.Refuse(i, err)
			if ordered {
				break
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		mapped = append(mapped, rows)
		prepared.Included = append(prepared.Included, i)
	}
	return mapped, nil
}

// rowsOf returns a row for each of the message's records. If it has several, body in an expression is the record.
func (m *mapper) rowsOf(msg *message.Message) ([]mappedRow, error) {
	records, err := m.records.of(msg.Body)
	if err != nil {
		return nil, err
	}
	rows, notation := make([]mappedRow, len(records)), m.records.Over(msg.Notation)
	for n, record := range records {
		number := 0
		if len(records) > 1 {
			number = n + 1
		}
		switch {
		case len(m.children) > 0:
			rows[n], err = m.familyOf(children.OfRecord(asRecord(msg, record, notation)), recordID{msg, number})
		case m.matches:
			rows[n], err = m.matchedRow(record.(message.Row), &notation, nil)
		default:
			rows[n], err = m.listedRow(asRecord(msg, record, notation))
		}
		if err != nil {
			return nil, inRecord(number, err)
		}
	}
	return rows, nil
}

// asRecord returns the message as the expressions of one of its records see it.
func asRecord(msg *message.Message, record message.Body, notation message.Notation) *message.Message {
	scope := *msg
	scope.Body, scope.Notation = record, notation
	return &scope
}

// inRecord says which of a message's records an error is about. The number is 0 if there is only one.
func inRecord(number int, err error) error {
	if number == 0 {
		return err
	}
	return fmt.Errorf("row %d: %w", number, err)
}

// A recordReader finds the records of a port's messages.
type recordReader struct {
	*SenderSettings
	// reads are the fields by which a record is known.
	reads []string
}

func (s *SenderSettings) recordReader() recordReader {
	var fields lang.Fields
	for _, column := range s.Columns {
		fields = fields.With(column.Value.Fields()...)
	}
	return recordReader{s, fields.With(s.Children.BodyFields()...).Needed()}
}

// of gives rows for fields to be matched by name, and for expressions bodies with all their parts.
func (r recordReader) of(body message.Body) ([]message.Body, error) {
	if _, isRow := body.(message.Row); isRow {
		return []message.Body{body}, nil
	}
	if len(r.Columns) == 0 && len(r.Children) == 0 {
		rows, err := format.Records(body)
		return codec.BodiesOf(rows), err
	}
	names := r.reads
	if len(r.Columns) == 0 {
		names = r.matchedNames(body)
	}
	records, _, err := format.RecordsWith(body, names)
	return records, err
}

// matchedNames are those by which a record is known whose fields match columns by name. A root with only one kind of
// element is a list of records, unless those are what the children are made of.
func (r recordReader) matchedNames(body message.Body) []string {
	if document, ok := body.(*message.Document); !ok || document.Format != message.XML {
		return nil
	}
	for row, err := range format.Rows(body) {
		if err != nil || slices.Contains(r.reads, row.Shape.Root) {
			break // reading the record says what is wrong with it
		}
		return row.Shape.Names()
	}
	return r.reads
}
