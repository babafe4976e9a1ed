package table

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A keyReader finds the keys that an upsert's message writes to. It needs no table, and reads no other column, so it
// also serves for a message that is rejected.
type keyReader struct {
	recordReader
}

// keys returns nil for a port that only inserts.
func (s *SenderSettings) keys() *adapter.Keys {
	if len(s.Key) == 0 {
		return nil
	}
	return &adapter.Keys{Of: keyReader{s.recordReader()}.keysOf, Replaces: true}
}

func (r keyReader) keysOf(m *message.Message) (keys []message.TargetKey) {
	records, _ := r.of(m.Body) // sending it reports that
	scope := *m
	scope.Notation, scope.Warn = r.Over(m.Notation), nil
	values := make([]message.Value, len(r.Key))
	for _, scope.Body = range records {
		isWhole := true
		for i, name := range r.Key {
			values[i] = r.valueOf(name, &scope)
			isWhole = isWhole && values[i].Kind != message.Null
		}
		if isWhole {
			keys = append(keys, message.TargetKeyOf(values))
		}
	}
	return keys
}

// valueOf returns NULL for a column that the record cannot fill.
func (r keyReader) valueOf(column string, record *message.Message) message.Value {
	if len(r.Columns) == 0 {
		row, isRow := record.Body.(message.Row)
		if !isRow { // it has its children too
			row, _, _ = children.OfRecord(record).Fields()
		}
		if row.Shape == nil {
			return message.Value{}
		}
		if i, err := row.Shape.Find(column); err == nil && i >= 0 {
			return row.Values[i]
		}
		return message.Value{}
	}
	fills := func(listed setting.Named[expr.Expression]) bool { return message.SameName(listed.Name, column) }
	if i := slices.IndexFunc(r.Columns, fills); i >= 0 {
		if value, _, err := r.Columns[i].Value.Column(record); err == nil {
			return value
		}
	}
	return message.Value{}
}
