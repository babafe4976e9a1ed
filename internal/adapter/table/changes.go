package table

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// A changeReader is the SQL of one poll by watermark. It first finds which rows have changed, and then reads those.
type changeReader struct {
	*plan
	tx        *database.Tx
	memory    adapter.Memory
	versioner versioner
	// columns are the fields, and then those of the versioner.
	columns []*database.Column

	changed []message.Key
	// before has the version that each of those had in the box, by RowVersion.Key.
	before map[string][]byte
	// most is how many rows it may take in all, and room how many more bytes of them.
	most, room int
}

func newChangeReader(
	ctx context.Context, p *plan, tx *database.Tx, memory adapter.Memory, whole bool,
) (*changeReader, error) {
	v, err := newVersioner(ctx, p, tx)
	r := &changeReader{plan: p, tx: tx, memory: memory, versioner: v, before: map[string][]byte{}, room: pollBytes}
	r.columns = slices.Clone(p.fields)
	for _, column := range v.columns {
		if !slices.Contains(r.columns, column) {
			r.columns = append(r.columns, column)
		}
	}
	if whole {
		r.room = math.MaxInt
	}
	return r, err
}

// A page is some rows in an order. Last is nil if there are none, and isLast says that no more follow.
type page struct {
	rows   []sighting
	last   position
	isLast bool
}

// A sighting is a row without its fields.
type sighting struct {
	message.RowVersion
	key, place []message.Value
	size       int
}

func placesIn(all, some []*database.Column) (places []int) {
	for _, column := range some {
		places = append(places, slices.Index(all, column))
	}
	return places
}

func pick(values []message.Value, places []int) []message.Value {
	picked := make([]message.Value, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

func (r *changeReader) scan(ctx context.Context, o order, after position, limit int) (p page, _ error) {
	columns, params := r.versioner.columns, r.tx.Params()
	// Qualified, so that ORDER BY cannot mean a result column of the same name.
	query := "SELECT " + database.ReadList(columns) + ", " + cmp.Or(database.SizeOf(r.fields), "0") +
		" FROM " + r.table.Quoted + " WHERE " + r.hasKey() + " AND " + r.where() + " AND " +
		o.of(r.table).clauses(after, params)
	ordered := placesIn(columns, o.columns)
	err := r.tx.Scan(ctx, r.dialect.Limit(query, limit), params.Values, func(values []message.Value) {
		values, size := values[:len(columns)], kit.Int(values[len(columns)])
		database.Retype(values, columns)
		p.rows = append(p.rows, sighting{
			RowVersion: r.versioner.of(values),
			key:        slices.Clone(values[:len(r.key)]),
			place:      pick(values, ordered),
			size:       size,
		})
	})
	p.isLast = len(p.rows) < limit
	if len(p.rows) > 0 {
		p.last = positionOf(p.rows[len(p.rows)-1].place)
	}
	if reflect.DeepEqual(p.last, after) {
		// The database has compared its own value as another, and would do so for ever.
		p.last, p.isLast = nil, true
	}
	return p, err
}

// gather notes the changes of a page. It cuts the page short where the poll is full.
func (r *changeReader) gather(ctx context.Context, o order, after position, limit int) (page, error) {
	p, err := r.scan(ctx, o, after, limit)
	if err != nil || len(p.rows) == 0 {
		return p, err
	}
	keys := make([][]byte, len(p.rows))
	for i, row := range p.rows {
		keys[i] = row.Key
	}
	published, err := r.memory.Versions(ctx, keys)
	if err != nil {
		return p, message.Unreachable.Mark(err)
	}
	for i, row := range p.rows {
		key := string(row.Key)
		if _, noted := r.before[key]; noted || !isChange(published[key], row.Version) {
			continue
		}
		if len(r.changed) == r.most || r.room <= 0 {
			return p.upTo(i), nil
		}
		r.before[key], r.changed, r.room = published[key], append(r.changed, row.key), r.room-row.size
	}
	return p, nil
}

func (p page) upTo(end int) page {
	if end == 0 {
		return page{}
	}
	return page{rows: p.rows[:end], last: positionOf(p.rows[end-1].place)}
}

// read returns the rows that were gathered as they are now, and their versions.
func (r *changeReader) read(ctx context.Context) (rows [][]message.Value, versions []message.RowVersion, _ error) {
	for where, params := range r.tx.KeyConditions(r.key, r.changed, r.where()) {
		query := "SELECT " + database.ReadList(r.columns) + " FROM " + r.table.Quoted + " WHERE " + where
		some, err := r.tx.Query(ctx, query, params...)
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, some...)
	}

	places := placesIn(r.columns, r.versioner.columns)
	keys, now := make([]string, len(rows)), make(map[string][]byte, len(rows))
	for i, row := range rows {
		database.Retype(row, r.columns)
		v := r.versioner.of(pick(row, places))
		keys[i] = string(v.Key)
		now[keys[i]] = merged(now[keys[i]], v.Version)
	}
	kept := rows[:0]
	for i, key := range keys {
		if before, gathered := r.before[key]; gathered && isChange(before, now[key]) {
			kept = append(kept, rows[i])
		}
	}
	for key, version := range now {
		if before, gathered := r.before[key]; gathered && isChange(before, version) {
			versions = append(versions, message.RowVersion{Key: []byte(key), Version: version})
		}
	}
	return kept, versions, nil
}

// merged gives rows that share a key one version, whatever their order, so that they are suspended only once.
func merged(version, other []byte) []byte {
	for i := range version {
		other[i] += version[i]
	}
	return other
}
