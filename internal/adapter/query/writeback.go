package query

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// statuses are the values of :waybill_status.
var statuses = map[message.Outcome]int64{
	message.OutcomeDone:     2,
	message.OutcomeWarning:  3,
	message.OutcomeFailed:   4,
	message.OutcomeRejected: 5,
}

// A doneRunner writes outcomes back by the port's done.
type doneRunner struct {
	runner receipted.Runner
	script *database.Script // nil if the port has none
	// missingIsNull is for rows that are XML, which leaves a NULL out.
	missingIsNull bool
}

func (d *doneRunner) writeBack(
	ctx context.Context, attempt adapter.WriteBackAttempt, writeBacks []adapter.WriteBack,
) (*adapter.Prepared, error) {
	prepared := &adapter.Prepared{}
	job := receipted.Job{Attempt: attempt.ID, LockWait: attempt.LockWait, Script: d.script}
	for i, w := range writeBacks[:min(len(writeBacks), batchSize)] {
		params, err := d.paramsOf(w)
		if err != nil {
			prepared.Refuse(i, err)
			continue
		}
		if params != nil {
			job.Isolation = d.script.Isolation
		}
		job.Calls = append(job.Calls, receipted.Call{Place: i, Params: params})
	}
	return d.runner.Prepare(ctx, job, prepared)
}

// check finds what would refuse the write-back before it reached the database.
func (d *doneRunner) check(w adapter.WriteBack) error {
	_, err := d.paramsOf(w)
	return err
}

// paramsOf returns those of one run, or nil if there is nothing to run for the write-back.
func (d *doneRunner) paramsOf(w adapter.WriteBack) ([][]message.Value, error) {
	if d.script == nil || len(w.Key) == 0 {
		return nil, nil
	}
	own := map[string]message.Value{"waybill_status": message.OfInt(statuses[w.Outcome]), "waybill_error": {}}
	if w.Text != "" {
		own["waybill_error"] = message.OfText(w.Text)
	}
	params, err := bind(d.script, w.Row, own, d.missingIsNull)
	if err != nil {
		return nil, fmt.Errorf("done: %w", err)
	}
	return [][]message.Value{params}, nil
}
