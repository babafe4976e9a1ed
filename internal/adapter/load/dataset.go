package load

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

// A dataset is a message or a port's batch, as records. It is read afresh each time, so none is held in memory.
type dataset struct {
	*message.Message
	settings *Settings
	sources  []*source
	fieldSet
	// items has the fields of each child's items.
	items map[*children.Settings]*fieldSet
	// count is how many records there are, once they have all been read.
	count atomic.Int64
	// open says that its records are of XML or JSON, which may leave a field out.
	open     bool
	first    Position
	size     int64
	rowIDs   uuid.UUID
	progress func(adapter.Progress)
}

// A fieldSet has every name that any of some records has, with the first record that has it.
type fieldSet struct {
	fields []field
	places map[string]int
}

type record struct {
	codec.Record
	at Position
	// item is set if it is a child's, and notation if its text is not read as the dataset's is.
	item     *children.Item
	notation *message.Notation
}

type field struct {
	name     string
	hasParts bool
	at       Position
}

var idSpace = uuid.MustParse("6f0f2f0c-5b1e-4f56-9d55-0c3c2b6b7a41")

// derivedID is the same for the same parts, on any host and after any crash.
func derivedID(parts ...string) uuid.UUID {
	return uuid.NewSHA1(idSpace, fmt.Appendf(nil, "%q", parts))
}

// openDataset finds the fields. In XML and JSON that takes a pass of its own, as any record may bring another.
func openDataset(
	ctx context.Context, settings *Settings, m *message.Message, progress func(adapter.Progress),
) (*dataset, error) {
	m = new(*m)
	m.Notation = settings.Over(m.Notation)
	d := &dataset{
		Message:  m,
		settings: settings,
		items:    map[*children.Settings]*fieldSet{},
		rowIDs:   derivedID(m.ID.String(), fmt.Sprint(m.Resend)),
		progress: progress,
	}
	d.sources = sourcesOf(m, settings)
	for _, s := range d.sources {
		d.size += s.size()
	}
	if err := d.findFields(ctx); err != nil {
		return d, err
	}
	if d.isEmpty() && !settings.AllowEmpty {
		return d, errNoRecords
	}
	return d, nil
}

var errNoRecords = message.Rejected.Errorf(
	"it has no records; check records if that is set, or set allow_empty: true to accept it")

var rootPath, _ = format.CompileXPath("/*")

func (d *dataset) findFields(ctx context.Context) error {
	d.fieldSet, d.first, d.open = fieldSet{places: map[string]int{}}, Position{}, false
	clear(d.items)
	var families []children.List
	var read []string
	for _, t := range d.settings.Into {
		if len(t.Children) > 0 {
			families, read = append(families, t.Children), append(read, t.Children.BodyFields().Names()...)
		}
	}
	var last *message.Shape
	var misread *source
	for record, err := range d.records(ctx) {
		if err != nil {
			return err
		}
		s := record.at.source
		if s.mayBeOneRecord() && slices.Contains(read, record.Row.Shape.Root) { // an order's line, and not an order
			s.path, misread = rootPath, s
		}
		if s == misread {
			continue
		}
		d.first = cmp.Or(d.first, record.at)
		isWithinLimit := record.Row.Shape == last || d.addFields(record)
		last, d.open = record.Row.Shape, d.open || record.Row.Shape.Open
		for _, list := range families {
			isWithinLimit = isWithinLimit && d.addItemFields(list, children.OfRecord(scopeOf(record)), record.at)
		}
		if !isWithinLimit {
			return message.Rejected.Errorf("line %d: the records have more than %d different fields, "+
				"which is the limit", record.Line, mostFields)
		}
		if len(d.sources) == 1 && s.isTable() && families == nil {
			break
		}
		if record.at.Record%batchRows == 0 {
			d.showProgress("reading", "", int64(record.at.Record))
		}
	}
	if misread != nil {
		return d.findFields(ctx)
	}
	return nil
}

func (d *dataset) isEmpty() bool { return d.first.Record == 0 }

const mostFields = 16_384

func (s *fieldSet) addFields(record record) bool {
	for i, f := range record.Row.Shape.Fields {
		if _, known := s.places[f.Name]; !known {
			s.places[f.Name] = len(s.fields)
			s.fields = append(s.fields,
				field{f.Name, record.Row.Values[i].Kind == message.Unreadable, record.at})
		}
	}
	return len(s.fields) <= mostFields
}

func (s *fieldSet) has(name string) bool {
	_, known := s.places[name]
	return known
}

func (s *fieldSet) names() []string {
	names := make([]string, len(s.fields))
	for i, f := range s.fields {
		names[i] = f.name
	}
	return names
}

// find returns the name of the field that an expression's body.NAME means, or "" if there is none.
func (d *dataset) find(read lang.Field) (string, error) {
	if _, found := d.places[read.Name]; found {
		return read.Name, nil
	}
	if d.open {
		return "", nil
	}
	i, err := read.Find(d.names())
	if i < 0 {
		return "", err
	}
	return d.fields[i].name, nil
}

// unread returns the field that is named like a column, if it is not among those that are read.
func (d *dataset) unread(column string, read []string) string {
	if i, _ := message.FindName(d.names(), column); i >= 0 && !message.HasName(read, column) {
		return d.fields[i].name
	}
	return ""
}

func (d *dataset) records(ctx context.Context) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		var read int64
		for _, s := range d.sources {
			before := read
			for next, err := range format.Dataset(d.settings.Totals.apply(s.Body), s.path) {
				read++
				if err == nil && read%batchRows == 0 {
					err = message.Unreachable.Mark(ctx.Err())
				}
				at := Position{Line: next.Line, Record: int(read), Member: s.member, source: s}
				if !yield(record{Record: next, at: at, notation: s.ownNotation}, s.blame(err)) || err != nil {
					return
				}
			}
			if read == before && s.member != "" && !d.settings.AllowEmpty { // the others' records would hide it
				yield(record{}, s.blame(errNoRecords))
				return
			}
		}
		d.count.Store(read)
	}
}

func (d *dataset) rowID(ordinal int) message.Value {
	return message.OfText(uuid.NewSHA1(d.rowIDs, binary.BigEndian.AppendUint64(nil, uint64(ordinal))).String())
}

func (d *dataset) showProgress(doing, target string, rows int64) {
	d.progress(adapter.Progress{Message: d.ID, Doing: doing, Target: target, Rows: rows, Expected: d.count.Load()})
}
