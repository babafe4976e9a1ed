package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// InsertReturning writes rows, and returns for each, in their order, what it has in the wanted columns once the table's
// triggers have run. That is nil for a row that the database passed over, unless the table is Strict.
// Without rows it only fails if the table's rows could not be found again.
func (w TxWriter) InsertReturning(ctx context.Context, in Insertion) (stored [][]message.Value, err error) {
	r := returner{w, in}
	key := in.Traits.Key(func(c *Column) bool { return !c.Nullable || c == in.Traits.Serial })
	if in.Traits.HasTriggers && key != nil && lacksAny(key, in.Wanted) {
		stored, err = r.insertAndReread(ctx, key)
	} else {
		stored, err = r.insert(ctx)
	}
	if err != nil {
		return nil, err
	}
	isGenerated := !slices.ContainsFunc(in.Wanted, func(c *Column) bool { return slices.Contains(in.Columns, c) })
	for _, row := range stored {
		switch {
		case row == nil && in.Table.Strict:
			return nil, ErrSkipped
		case row != nil && isGenerated && !slices.ContainsFunc(row, isSet):
			return nil, fmt.Errorf("the database gave the new row of %s no %s; fill that column, give it a default, "+
				"or look at the table's triggers", in.Table.Name, strings.Join(Names(in.Wanted), " or "))
		}
	}
	return stored, nil
}

func isSet(v message.Value) bool { return v.Kind != message.Null }

// A returner takes the quickest way that the dialect and the table leave for one insertion.
type returner struct {
	writer TxWriter
	Insertion
}

// insertAndReread sees what a trigger changes after the insert has returned its row.
func (r returner) insertAndReread(ctx context.Context, key []*Column) ([][]message.Value, error) {
	wanted := r.Wanted
	r.Wanted = key
	rows, err := r.insert(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]message.Key, len(rows))
	for i, row := range rows {
		keys[i] = row
	}
	r.Wanted = wanted
	return r.find(ctx, key, keys)
}

func (r returner) insert(ctx context.Context) ([][]message.Value, error) {
	type answer struct {
		stored [][]message.Value
		cannot bool
	}
	got, err := ask(ctx, r.writer.tx, func(s *Session) (answer, error) {
		stored, err := s.Writer.InsertReturning(ctx, r.Insertion)
		if errors.Is(err, ErrCannotReturn) {
			return answer{cannot: true}, nil
		}
		return answer{stored: stored}, err
	})
	if got.cannot {
		return r.insertPlainly(ctx)
	}
	for _, row := range got.stored {
		if row != nil {
			Retype(row, r.Wanted)
		}
	}
	return got.stored, err
}

// insertPlainly needs nothing of a dialect but plain statements.
func (r returner) insertPlainly(ctx context.Context) ([][]message.Value, error) {
	if key := r.Traits.Key(r.Gives); key != nil {
		return r.insertByKey(ctx, key)
	}
	canBeKnown := func(c *Column) bool { return r.Gives(c) || (c.Draw != "" && !slices.Contains(r.Columns, c)) }
	if key := r.Traits.Key(canBeKnown); key != nil {
		return r.insertByDrawnKey(ctx, key)
	}
	identity, err := r.writer.tx.Catalog().Identity(ctx, r.Table)
	switch {
	case err != nil:
		return nil, err
	case identity != nil:
		return r.insertOneByOne(ctx, identity)
	case lacksAny(r.Columns, r.Wanted):
		return nil, fmt.Errorf("the database cannot return the rows that it inserts into %s, and nothing finds them "+
			"again; fill the columns of one of its unique keys, or give it an identity column", r.Table.Name)
	}
	var given [][]message.Value
	for _, row := range r.ValuesOf(r.Wanted) {
		given = append(given, row)
	}
	return given, r.insertAll(ctx)
}

func (r returner) insertAll(ctx context.Context) error {
	if len(r.Rows) == 0 {
		return nil
	}
	return r.writer.Insert(ctx, r.Table, r.Columns, r.Rows)
}

// insertByKey takes a row whose key was there before for one that a trigger has passed over.
func (r returner) insertByKey(ctx context.Context, key []*Column) (_ [][]message.Value, err error) {
	keys := r.ValuesOf(key)
	var earlier [][]message.Value
	if r.Traits.HasTriggers {
		if earlier, err = r.writer.Find(ctx, r.Table, key, keys, key); err != nil {
			return nil, err
		}
	}
	for i, row := range earlier {
		if row != nil {
			keys[i] = nil
		}
	}
	if err := r.insertAll(ctx); err != nil {
		return nil, err
	}
	return r.find(ctx, key, keys)
}

// insertByDrawnKey has the database work out the key's defaults first, and gives them to the rows.
func (r returner) insertByDrawnKey(ctx context.Context, key []*Column) ([][]message.Value, error) {
	const perQuery = 500
	tx := r.writer.tx
	r.Rows = slices.Clone(r.Rows)
	for _, column := range key {
		if r.Gives(column) {
			continue
		}
		r.Columns = append(slices.Clip(r.Columns), column)
		for rows := range slices.Chunk(r.Rows, perQuery) {
			draws := strings.Join(slices.Repeat([]string{column.Draw}, len(rows)), ", ")
			drawn, err := tx.Query(ctx, tx.DB.Dialect.Facts().SelectValues(draws))
			for i := 0; i < len(rows) && err == nil; i++ {
				var value message.Value
				value, err = column.Fit(drawn[0][i], Reading{})
				rows[i] = append(slices.Clip(rows[i]), value)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return r.insertByKey(ctx, key)
}

func (r returner) insertOneByOne(ctx context.Context, identity *Column) ([][]message.Value, error) {
	keys := make([]message.Key, len(r.Rows))
	for i, row := range r.Rows {
		number, err := r.writer.InsertOne(ctx, r.Table, r.Columns, row, identity)
		if err != nil {
			return nil, err
		}
		if !isSet(number) {
			return nil, fmt.Errorf("a trigger hides the number that a new row of %s gets; "+
				"fill the columns of one of the table's unique keys", r.Table.Name)
		}
		keys[i] = message.Key{number}
	}
	return r.find(ctx, []*Column{identity}, keys)
}

// find reads the rows that have just been inserted. The key of one that was passed over is nil.
func (r returner) find(ctx context.Context, key []*Column, keys []message.Key) ([][]message.Value, error) {
	stored, err := r.writer.Find(ctx, r.Table, key, keys, r.Wanted)
	for i, row := range stored {
		if row == nil && keys[i] != nil {
			return nil, fmt.Errorf("table %s has no row with the key %s, which was just inserted; "+
				"look at its triggers", r.Table.Name, keys[i])
		}
	}
	return stored, err
}
