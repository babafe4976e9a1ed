package database

import (
	"context"
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// Find returns, for each key, what the row that has it holds in the wanted columns. That is nil if there is no such
// row, or if the key is nil. Two rows with one key are an error.
func (w TxWriter) Find(
	ctx context.Context, table *Table, columns []*Column, keys []message.Key, wanted []*Column,
) ([][]message.Value, error) {
	spelt, err := w.asStored(ctx, columns, keys)
	if err != nil {
		return nil, err
	}
	f := finder{tx: w.tx, table: table, key: columns, wanted: wanted}
	byKey, err := f.read(ctx, spelt)
	if err != nil {
		return nil, err
	}
	found := make([][]message.Value, len(keys))
	for i, key := range spelt {
		if key == nil {
			continue
		}
		rows := byKey[CanonicalKey(columns, key)]
		if rows == nil && len(byKey) > 0 {
			// Only the database knows what its collation takes for equal, such as another case.
			if rows, err = f.readAlone(ctx, key); err != nil {
				return nil, err
			}
		}
		if len(rows) > 1 {
			return nil, message.Rejected.Errorf("%d rows of %s have the key %s; choose a key that is unique",
				len(rows), table.Name, key)
		}
		if len(rows) == 1 {
			found[i] = rows[0]
		}
	}
	return found, nil
}

// asStored returns a copy of the keys in the database's own spelling.
func (w TxWriter) asStored(ctx context.Context, columns []*Column, keys []message.Key) ([]message.Key, error) {
	copies := make([]message.Key, len(keys))
	var rows [][]message.Value
	for i, key := range keys {
		if key != nil {
			copies[i] = slices.Clone(key)
			rows = append(rows, copies[i])
		}
	}
	return copies, w.Respell(ctx, columns, slices.Repeat([]Reading{{Round: true}}, len(columns)), rows)
}

// A finder reads some columns of the rows that have some keys.
type finder struct {
	tx          *Tx
	table       *Table
	key, wanted []*Column
}

// read returns the rows by the canonical form of the key that they have.
func (f finder) read(ctx context.Context, keys []message.Key) (map[string][][]message.Value, error) {
	var different []message.Key
	seen := map[string]bool{}
	for _, key := range keys {
		if key != nil && !seen[CanonicalKey(f.key, key)] {
			seen[CanonicalKey(f.key, key)] = true
			different = append(different, key)
		}
	}
	byKey := map[string][][]message.Value{}
	query := "SELECT " + ReadList(slices.Concat(f.key, f.wanted)) + " FROM " + f.table.Quoted + " WHERE "
	for where, params := range f.tx.KeyConditions(f.key, different, "1 = 1") {
		rows, err := f.tx.Query(ctx, query+where, params...)
		if err != nil {
			return nil, err
		}
		ofChunk := map[string][][]message.Value{} // a row may come again, for its key in another case
		for _, row := range rows {
			key, values := CanonicalKey(f.key, row), row[len(f.key):]
			Retype(values, f.wanted)
			ofChunk[key] = append(ofChunk[key], values)
		}
		maps.Copy(byKey, ofChunk)
	}
	return byKey, nil
}

func (f finder) readAlone(ctx context.Context, key message.Key) ([][]message.Value, error) {
	byKey, err := f.read(ctx, []message.Key{key})
	return slices.Concat(slices.Collect(maps.Values(byKey))...), err
}
