package load

import (
	"context"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A feed gives a pass its batches, and shows how far it has come.
type feed struct {
	pass *pass
	pull func() (batch, error, bool)
	// failure is why the dataset could not be read to its end.
	failure error
	rows    int64
	// pace is of the batches that one statement takes.
	pace database.Pace
}

// next also decides when the pass has met too many problems to write any more.
func (f *feed) next() (_ batch, more bool) {
	b, err, more := f.pull()
	if err != nil {
		f.failure = err
	}
	if err != nil || !more {
		return batch{}, false
	}
	p := f.pass
	p.dry = p.dry || b.problems >= mostListed || p.locator.refused >= mostRefused
	doing := "loading"
	if p.dry {
		doing = "checking"
	}
	f.rows += int64(len(b.rows))
	p.data.showProgress(doing, p.Target, f.rows)
	return b, true
}

// stream appends a batch and some of those that follow.
func (f *feed) stream(ctx context.Context, first batch) error {
	const mostAtOnce = 64
	p, began, taken := f.pass, time.Now(), 1
	err := p.run.tx.Writer().Stream(ctx, p.table, p.columns, first.rows, func() [][]message.Value {
		if taken == min(f.pace.AtOnce(), mostAtOnce) {
			return nil
		}
		taken++
		if b, _ := f.next(); !p.dry {
			return b.rows
		}
		return nil
	})
	f.pace.Note(taken, time.Since(began))
	return err
}
