package table

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

type source struct {
	receipted.Protocol
	settings *SourceSettings
	batches  batchMaker
	poller   *poller
}

// NewSource implements adapter.SourceSettings.
func (s *SourceSettings) NewSource(env adapter.Env) adapter.Source {
	protocol := receipted.Protocol{DB: env.Database(s.Connection, s.Of("connection"))}
	batches := batchMaker{db: protocol.DB, port: env.Port, whole: env.Whole}
	if s.Watermark != "" {
		return &watermarkSource{db: protocol.DB, settings: s, batches: batches, sizer: newSizer(s)}
	}
	return &source{
		Protocol: protocol,
		settings: s,
		batches:  batches,
		poller: &poller{
			protocol: protocol, settings: s, batches: batches, retriedAt: time.Now(), sizer: newSizer(s),
		},
	}
}

func (s *source) Traits() adapter.Traits {
	tracking := s.settings.Tracking
	advice := func() string { return adviceFor(s.batches.port, s.settings, s.DB.Dialect) }
	return adapter.Traits{
		Places:     placesOf(s.DB, s.settings.Name),
		Databases:  []adapter.DatabaseUse{{DB: s.DB, Advice: advice}},
		Families:   s.settings.families(),
		Guarantee:  s.guarantee(),
		Shapes:     s.batches.shapesBy(s.settings),
		Simulation: sourceSimulator{s.settings, s.batches}.simulation,
		Pace:       adapter.Pace{Empty: s.settings.Every},
		Selective:  s.settings.Where != "" || (tracking.Table != "" && tracking.Missing != "ready"),
		CountReady: s.countReady,
		Strays:     strayFinder{s.settings, s.batches}.count,
		WriteBack:  s.writeBack,
	}
}

// guarantee can do without receipts if the rows themselves show whose claim they have.
func (s *source) guarantee() adapter.Guarantee {
	if tracking := s.settings.Tracking; tracking.Claim != "" && tracking.Missing != "ready" {
		return adapter.ExactlyOnce
	}
	return s.Guarantee()
}

// placesOf returns none if the port names a connection that is not there.
func placesOf(db *database.DB, table string) []string {
	if db == nil {
		return nil
	}
	return []string{db.Place(table)}
}

func (s *source) Poll(ctx context.Context, attempt adapter.PollAttempt) (adapter.Polled, error) {
	return s.poller.poll(ctx, attempt)
}

func (s *source) Check(ctx context.Context) (findings adapter.Findings, err error) {
	err = s.settings.read(ctx, s.DB, func(tx *database.Tx, p *plan) error {
		findings, err = checker{p, tx}.findings(ctx)
		return err
	})
	return findings, err
}

func (s *source) countReady(ctx context.Context) (ready int64, err error) {
	err = s.settings.read(ctx, s.DB, func(tx *database.Tx, p *plan) error {
		ready, err = p.count(ctx, tx, p.isReady()+" AND "+p.hasKey()+" AND "+p.userCondition())
		if err == nil && p.Tracking.Missing == "ready" {
			var untracked int64
			untracked, err = count(ctx, tx, p.untracked())
			ready += untracked
		}
		return err
	})
	return ready, err
}

// writeBack first assumes that every row is still as it was claimed, and asks which are only if that proves wrong.
func (s *source) writeBack(
	ctx context.Context, attempt adapter.WriteBackAttempt, writeBacks []adapter.WriteBack,
) (prepared *adapter.Prepared, err error) {
	var readAgain []bool
	t := receipted.Transaction{Attempt: attempt.ID, Step: "writeback", Mode: database.Mode{LockWait: attempt.LockWait}}
	for _, ask := range []bool{false, true, true, true} {
		prepared, err = s.Prepare(ctx, t, func(tx *database.Tx, prepared *adapter.Prepared) error {
			for i, again := range readAgain {
				if again {
					prepared.Refuse(i, adapter.ErrSuperseded)
				}
			}
			p, err := s.settings.plan(ctx, tx)
			if err != nil {
				return message.Unreachable.Mark(err) // the poll is paused for the same reason
			}
			err = updater{p, tx, writeBacks, prepared}.updateAll(ctx, ask)
			if err != nil || s.settings.Tracking.Claim != "" {
				return err
			}
			// Without a claim, only the box can tell two reads apart. It is asked once the rows are locked.
			readAgain, err = attempt.ReadAgain(ctx)
			if err == nil && slices.ContainsFunc(prepared.Included, func(i int) bool { return readAgain[i] }) {
				return errFewerRows
			}
			return err
		})
		if !errors.Is(err, errFewerRows) {
			break
		}
	}
	if err == nil && !s.DB.HasReceipts {
		prepared.Note = claimNote{Repeatable: true}.bytes()
	}
	return prepared, err
}
