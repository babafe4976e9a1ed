package load

import (
	"iter"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/database"
)

// ahead runs a sequence in a goroutine of its own, so that the next batch is made while the database takes the last.
// While none comes, it gives an empty one now and then, for which the caller must ping the transaction.
func (l *layout) ahead(batches iter.Seq2[batch, error]) iter.Seq2[batch, error] {
	if l.asks() {
		return batches
	}
	return func(yield func(batch, error) bool) {
		made, enough := make(chan batch, batchesInHand-2), make(chan struct{})
		var failure error
		go func() {
			defer close(made)
			for b, err := range batches {
				failure = err
				if err != nil {
					return
				}
				select {
				case made <- b:
				case <-enough:
					return
				}
			}
		}()
		defer func() {
			close(enough)
			for range made { // until the goroutine has let go of what it shares with the caller
			}
		}()
		for tick := time.Tick(database.PingEvery); ; {
			var b batch
			more := true
			select {
			case <-tick:
			case b, more = <-made:
			}
			if !more && failure != nil {
				yield(batch{}, failure)
			}
			if !more || !yield(b, nil) {
				return
			}
		}
	}
}

// asks reports whether fitting a value uses the transaction.
func (l *layout) asks() bool {
	return slices.ContainsFunc(l.columns, func(c *database.Column) bool { return c.Asks }) ||
		slices.ContainsFunc(l.children, (*layout).asks)
}
