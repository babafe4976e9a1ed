package sweep

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/dispatch"
	"github.com/waybill/waybill/internal/host/instance"
	"github.com/waybill/waybill/internal/host/receive"
	"github.com/waybill/waybill/internal/host/worker"
)

// orphans suspends the work of ports that have left the app, where operators will see it.
type orphans struct {
	box Box
	log *slog.Logger
}

// endOfTime is later than anything waits for.
func endOfTime() time.Time { return clock.Now().AddDate(100, 0, 0) }

func errPortGone(port string) error { return errors.New("port " + port + " is no longer in the app") }

func isInDoubt(attempt box.Attempt) bool { return attempt.InDoubt }

// suspendPolls suspends a receive port's staged batches, and then the failed rows that it was to read again.
func (o orphans) suspendPolls(ctx context.Context, queue box.Queue) (progress, error) {
	attempts, err := o.box.Adopt(ctx, queue)
	if err != nil {
		return progress{}, err
	}
	i := slices.IndexFunc(attempts, isInDoubt)
	if i < 0 {
		abandoned, err := o.box.Abandon(ctx, queue.Port, endOfTime())
		return progress{worked: abandoned > 0}, err
	}
	batch, err := o.box.Batch(ctx, attempts[i].Segment)
	if err != nil {
		return progress{}, err
	}
	err = o.box.Publish(ctx, attempts[i], receive.RoutesInDoubt(batch, errPortGone(queue.Port)))
	if errors.Is(err, box.ErrBusy) {
		return progress{next: clock.Now().Add(time.Second)}, nil
	}
	return progress{worked: true}, err
}

// suspendJobs suspends what a queue has in doubt, and then what waits in it.
func (o orphans) suspendJobs(ctx context.Context, queue box.Queue) (progress, error) {
	attempts, err := o.box.Adopt(ctx, queue)
	if err != nil {
		return progress{}, err
	}
	if queue.Work == box.Correlating {
		expired, err := instance.Expire(ctx, o.box, o.log, queue.Port, endOfTime())
		if expired > 0 || err != nil {
			return progress{worked: true}, err
		}
	}
	if err := o.box.Ungather(ctx, queue); err != nil {
		return progress{}, err
	}
	gone := errPortGone(queue.Port)
	var finish box.Finish
	if i := slices.IndexFunc(attempts, isInDoubt); i >= 0 {
		finish.Attempt = attempts[i].ID
		finish.Results = dispatch.AllEnd(attempts[i].Jobs, box.Unknown, dispatch.InDoubt(gone))
	} else {
		due, err := o.box.Next(ctx, worker.WantAll(queue))
		if err != nil || len(due.Jobs) == 0 {
			return progress{next: due.Next}, err
		}
		finish.Results = dispatch.AllEnd(due.Jobs, box.Orphaned, gone.Error()+"; put it back and resume, or terminate")
	}
	suspended, err := o.box.Finish(ctx, finish)
	worker.LogSuspended(o.log, suspended)
	return progress{worked: true}, err
}
