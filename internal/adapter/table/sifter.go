package table

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
)

// siftFor is how long each of a sifter's two searches goes on. What it has not come to waits for a later attempt.
const siftFor = 5 * time.Second

// errCannotSift has the host halve the batch.
var errCannotSift = errors.New("the table's triggers may not work under a savepoint")

// A sifter writes, in one transaction, those messages of a batch that the database takes, and refuses the others.
type sifter struct {
	mapper   *mapper
	tx       *database.Tx
	prepared *adapter.Prepared
	ordered  bool
}

// candidates are messages that may yet be included: the place of each in the batch, and its rows.
type candidates struct {
	places []int
	rows   [][]mappedRow
}

func (c candidates) from(i int) candidates { return candidates{c.places[i:], c.rows[i:]} }

// write is given the rows of each message that is included so far. It tries runs of them under a savepoint: after a
// run that passes one of twice the length, and after one that fails one of half. So its work grows with the rows,
// whether few of them are bad or many.
func (s sifter) write(ctx context.Context, mapped [][]mappedRow) error {
	if s.tx.DB.Dialect.Facts().Savepoint.Confines {
		for _, t := range s.mapper.withDescendants() {
			traits, err := s.tx.Catalog().Traits(ctx, t.table.Table)
			if err != nil || traits.HasTriggers {
				return cmp.Or(err, errCannotSift)
			}
		}
	}
	rest, length, err := s.rehearse(ctx, candidates{s.prepared.Included, mapped})
	if err != nil {
		return err
	}
	s.prepared.Included = nil
	for began := time.Now(); len(rest.places) > 0 && time.Since(began) < siftFor; {
		length = min(length, len(rest.places))
		run := slices.Concat(rest.rows[:length]...)
		refusal, err := s.tx.Try(ctx, func() error { return s.mapper.write(ctx, s.tx, run) })
		if length == 1 && refusal != nil && err == nil {
			refusal, err = s.locate(ctx, run, refusal)
		}
		switch {
		case err != nil:
			return cmp.Or(refusal, err) // if a refusal has undone the whole transaction, the host halves the batch
		case refusal == nil:
			s.prepared.Included = append(s.prepared.Included, rest.places[:length]...)
			rest = rest.from(length)
			length *= 2
		case length > 1:
			length /= 2
		case s.ordered:
			s.prepared.Refused = map[int]error{rest.places[0]: refusal}
			return nil
		default:
			s.prepared.Refuse(rest.places[0], refusal)
			rest = rest.from(1)
		}
	}
	if s.ordered && len(rest.places) > 0 { // nothing is refused before its turn
		maps.DeleteFunc(s.prepared.Refused, func(place int, _ error) bool { return place > rest.places[0] })
	}
	return nil
}

// locate names the row of one message that was refused.
func (s sifter) locate(ctx context.Context, rows []mappedRow, refusal error) (located, err error) {
	undo := errors.New("it was only a trial")
	return locate(refusal, func(most int) (refusal, err error) {
		refusal, err = s.tx.Try(ctx, func() error { return cmp.Or(s.mapper.writeFirst(ctx, s.tx, rows, most), undo) })
		if errors.Is(refusal, undo) {
			return nil, err
		}
		return refusal, err
	})
}

// rehearse lets the database name bad messages, if it can. It returns those that are left, and how many of them are
// worth trying at once.
func (s sifter) rehearse(ctx context.Context, all candidates) (rest candidates, length int, _ error) {
	rehearsal := database.Rehearsal{Table: s.mapper.table.Table, KeyLength: len(s.mapper.key), Within: siftFor}
	if len(s.mapper.children) > 0 {
		return all, 1, nil
	}
	for _, rows := range all.rows {
		// An ordered port stops at its first bad message, and the rows of one message may depend on each other.
		if s.ordered || len(rows) != 1 || !slices.Equal(rows[0].columns, all.rows[0][0].columns) {
			return all, 1, nil
		}
		rehearsal.Columns = rows[0].columns
		rehearsal.Rows = append(rehearsal.Rows, rows[0].values)
	}
	rehearsed, err := s.tx.Writer().Rehearse(ctx, rehearsal)
	if rehearsed.Tried == 0 {
		return all, 1, err
	}
	for i, place := range all.places[:rehearsed.Tried] {
		if cause, refused := rehearsed.Refused[i]; refused {
			s.prepared.Refuse(place, cause)
		} else {
			rest.places, rest.rows = append(rest.places, place), append(rest.rows, all.rows[i])
		}
	}
	return rest, len(rest.places), nil
}
