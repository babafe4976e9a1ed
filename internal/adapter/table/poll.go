package table

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A poller claims a table's rows, a batch at a time.
type poller struct {
	protocol receipted.Protocol
	settings *SourceSettings
	batches  batchMaker
	// retriedAt is when failed rows were last looked for.
	retriedAt time.Time
	refused   refusedRows
	sizer     sizer
}

// refusedRows are those whose claim the database refuses, as a trigger or an unchecked constraint can.
// They are passed over for a while, so that the rest flow.
type refusedRows struct {
	keys  []message.Key
	cause error // of the first
	since time.Time
}

const (
	mostRefused = 100
	refusedFor  = time.Minute
)

// poll halves a claim that is refused until the row at fault comes first, and then passes over that row.
// Nothing is published without a claim, so such a row stays ready, and its port says so whenever it is idle.
func (r *poller) poll(ctx context.Context, attempt adapter.PollAttempt) (adapter.Polled, error) {
	if time.Since(r.refused.since) > refusedFor {
		r.refused = refusedRows{since: time.Now()}
	}
	for limit := r.sizer.next(attempt.Room); ; {
		polled, err := r.pollAtMost(ctx, attempt, limit)
		refusal, isRefused := errors.AsType[claimError](err)
		tooMany, hasTooMany := errors.AsType[tooManyChildrenError](err)
		switch {
		case hasTooMany:
			limit = tooMany.fitting
		case err == nil && polled.Batch == nil && r.refused.cause != nil:
			return adapter.Polled{}, r.refused.cause
		case !isRefused || len(r.refused.keys) == mostRefused:
			return polled, err
		case limit > 1:
			limit /= 2
		default:
			if err := r.passOver(ctx, refusal); err != nil {
				return adapter.Polled{}, err
			}
		}
	}
}

func (r *poller) passOver(ctx context.Context, refusal claimError) error {
	return r.protocol.DB.Read(ctx, func(tx *database.Tx) error {
		rows, err := tx.Query(ctx, refusal.selectFirst, refusal.params...)
		if err != nil || len(rows) == 0 {
			return refusal.error
		}
		r.refused.keys = append(r.refused.keys, rows[0])
		if r.refused.cause == nil {
			r.refused.cause = fmt.Errorf("the row with key %s cannot be claimed, and is passed over until it can: %w",
				message.Key(rows[0]), refusal.error)
		}
		return nil
	})
}

func (r *poller) pollAtMost(ctx context.Context, attempt adapter.PollAttempt, limit int) (adapter.Polled, error) {
	var polled adapter.Polled
	t := receipted.Transaction{Attempt: attempt.ID, Step: "poll", Mode: database.Mode{Spare: attempt.Early}}
	prepared, err := r.protocol.Prepare(ctx, t, func(tx *database.Tx, prepared *adapter.Prepared) error {
		p, err := r.settings.plan(ctx, tx)
		if err != nil {
			return err
		}
		c := newClaimer(p, tx, attempt, r.batches, r.refused.keys)
		rows, err := c.run(ctx, r.statesToClaim(p, attempt.Early), limit)
		if c.sawAllRetries {
			r.retriedAt = time.Now()
		}
		r.sizer.isBusy = false
		if err == nil && len(rows) == 0 && len(r.refused.keys) == 0 && r.batches.wantsEmpty(attempt) {
			polled.Batch, prepared.Included = r.batches.empty(p), []int{0}
		}
		if err != nil || len(rows) == 0 {
			return err
		}
		polled.Batch = r.batches.batchOf(p, attempt.ID, c.returning, rows)
		childBytes, err := addChildren(ctx, tx, p, polled.Batch)
		if err != nil {
			return err
		}
		polled.Full, polled.Overlaps = len(rows) == limit && limit >= r.settings.Batch, claimsOverlap(p)
		if !r.batches.whole {
			r.sizer.noteRows(rows, c.bytes+childBytes)
			r.sizer.isBusy = polled.Full && polled.Overlaps && r.protocol.DB.HasReceipts
		}
		prepared.Included = []int{0}
		if !r.protocol.DB.HasReceipts && p.claim != nil {
			prepared.Note = noteOf(polled.Batch)
		}
		return nil
	})
	if err != nil {
		return adapter.Polled{}, err
	}
	if polled.Batch == nil {
		prepared.Abort()
		return polled, nil
	}
	polled.Work = prepared.Work
	return polled, nil
}

// statesToClaim puts failed rows first only once in a retry interval, since looking for them can mean reading every
// ready one.
func (r *poller) statesToClaim(p *plan, isEarly bool) []rowState {
	switch {
	case p.retries == nil:
	case time.Since(r.retriedAt) >= max(p.Retry.Interval, time.Second):
		return []rowState{dueForRetry, ready}
	case !isEarly:
		return []rowState{ready, dueForRetry}
	}
	return []rowState{ready}
}

var (
	operatorBeforeBracket = regexp.MustCompile(`(?i)\b(and|or|not|in)\s*\(`)
	subqueryOrCall        = regexp.MustCompile(`(?i)\b(select|table)\b|[\pL\pN_"]\s*\(`)
)

// claimsOverlap reports whether a claim takes the same rows whether or not the one before it is committed.
// A subquery, a function, a view or a policy may be asking which rows are working, and a new tracking row cannot be
// skipped as a locked one is.
func claimsOverlap(p *plan) bool {
	mayAsk := subqueryOrCall.MatchString(operatorBeforeBracket.ReplaceAllString(p.Where, ",(")) ||
		p.table.Rewritten || p.data.Rewritten
	return p.dialect.Facts().ClaimsExactly && !mayAsk && p.Tracking.Missing != "ready"
}
