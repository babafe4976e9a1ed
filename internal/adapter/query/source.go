// Package query runs users' own SQL and stored procedures, unchanged, to poll and to send.
package query

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/setting"
)

type source struct {
	receipted.Protocol
	settings        *SourceSettings
	port            string
	available, poll *database.Script
	results         resultReader
	done            *doneRunner
	taking          taking
	mayClaim        bool // its poll is more than a plain SELECT
	lostNothing     bool // since the start or the last error
}

// parse returns nil for SQL that is absent or has been reported.
func parse(env adapter.Env, db *database.DB, at setting.At, key, sql string, takesParams bool) *database.Script {
	if db == nil || sql == "" {
		return nil
	}
	script, err := db.Dialect.Facts().Lexicon.Parse(sql)
	switch {
	case err != nil:
		env.Problems.Add(at.Of(key), "%s: %v", key, err)
	case !takesParams && len(script.Params) > 0:
		env.Problems.Add(at.Of(key), "%s runs before there is a row, so it has no value for :%s", key, script.Params[0])
	case key == "done":
		for _, name := range script.Params {
			lower := strings.ToLower(name)
			if strings.HasPrefix(lower, "waybill_") && lower != "waybill_status" && lower != "waybill_error" {
				env.Problems.Add(at.Of(key),
					"done has no :%s; Waybill gives it :waybill_status and :waybill_error", name)
			}
		}
	}
	return script
}

// NewSource implements adapter.SourceSettings.
func (s *SourceSettings) NewSource(env adapter.Env) adapter.Source {
	db := env.Database(s.Connection, s.Of("connection"))
	protocol := receipted.Protocol{DB: db}
	made := &source{
		Protocol:  protocol,
		settings:  s,
		port:      env.Port,
		available: parse(env, db, s.At, "available", s.Available, false),
		poll:      parse(env, db, s.At, "poll", s.Poll, false),
		results:   resultReader{settings: s, db: db, port: env.Port, whole: env.Whole},
		done: &doneRunner{
			runner:        receipted.Runner{Protocol: protocol, Step: "query.done"},
			script:        parse(env, db, s.At, "done", s.Done, true),
			missingIsNull: s.XML != nil,
		},
	}
	made.taking = s.taking(made.poll, made.done.script)
	made.mayClaim = made.poll != nil && takingOf(made.poll) != leaves
	return made
}

func (s *source) Traits() adapter.Traits {
	return adapter.Traits{
		Address:    addressOf(s.DB, s.settings.Poll),
		Databases:  rightsOfSQL(s.DB, s.port),
		Families:   s.settings.families(),
		Guarantee:  s.Guarantee(),
		Shapes:     s.shapes,
		Simulation: s.simulation,
		Pace:       s.pace(),
		Exclusive:  s.settings.Exclusive,
		CountReady: s.countReady,
		WriteBack:  s.done.writeBack,
	}
}

// addressOf returns none if the port names a connection that is not there.
func addressOf(db *database.DB, sql string) string {
	if db == nil {
		return ""
	}
	return db.Address.Location + " " + sql
}

func rightsOfSQL(db *database.DB, port string) []adapter.DatabaseUse {
	advice := func() string { return "Port " + port + " needs the rights that its SQL needs." }
	return []adapter.DatabaseUse{{DB: db, Advice: advice}}
}

// Check only connects: the SQL cannot be tried without running it.
func (s *source) Check(ctx context.Context) (adapter.Findings, error) {
	return adapter.Findings{}, s.DB.Read(ctx, func(*database.Tx) error { return nil })
}

func (s *source) countReady(ctx context.Context) (int64, error) {
	if s.available == nil {
		return 0, adapter.ErrCannotCount
	}
	tx, err := s.DB.Begin(ctx, database.Mode{UserSQL: true, Isolation: s.available.Isolation})
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	response, _, err := tx.Scripts().Run(ctx, s.available, nil)
	switch {
	case err != nil:
		return 0, fmt.Errorf("available: %w", err)
	case len(response.Sets) == 0:
		return 0, errors.New("available returns no result; end it with a SELECT of a count")
	case len(response.Sets[0].Rows) == 0 || response.Sets[0].Rows[0][0].Kind == message.Null:
		return 0, nil
	}
	cell := response.Sets[0].Rows[0][0]
	count, err := reading.Number(cell, message.Notation{})
	if err != nil {
		return 0, fmt.Errorf("available returns %s, which is not a number; have it select a count", cell.Brief())
	}
	if n, err := count.Int64(); err == nil {
		return n, nil
	}
	return int64(count.Sign()), nil
}

// isWorthPolling does not let available hide a poll that was lost, whose rows are no longer available.
func (s *source) isWorthPolling(ctx context.Context, attempt adapter.PollAttempt) (bool, error) {
	if s.available == nil {
		return true, nil
	}
	if !s.lostNothing {
		lost, err := s.HasLostPoll(ctx, s.mark(attempt))
		s.lostNothing = !lost && err == nil
		if !s.lostNothing {
			return lost, err
		}
	}
	ready, err := s.countReady(ctx)
	return ready > 0, err
}

func (s *source) Poll(ctx context.Context, attempt adapter.PollAttempt) (adapter.Polled, error) {
	if worthwhile, err := s.isWorthPolling(ctx, attempt); !worthwhile {
		return adapter.Polled{}, err
	}
	pending, err := s.newPendingFilter(ctx, attempt)
	if err != nil {
		return adapter.Polled{}, err
	}
	batch := s.results.newBatch()
	held := false
	repeat := false
	polled, err := s.Protocol.Poll(ctx, attempt.ID, receipted.Poll{
		Script: s.poll, Mark: s.mark(attempt),
		Keep: func(response database.Response, committed bool) (_ bool, err error) {
			err = s.results.fill(batch, response, attempt)
			if _, isMisfit := errors.AsType[misfitError](err); isMisfit && committed {
				s.results.fillWithMisfits(batch, response, err)
				return len(batch.Entries) > 0, nil
			}
			if err == nil && pending != nil {
				held, err = pending.apply(ctx, batch, committed)
			}
			if err == nil && !committed {
				repeat, err = s.isRepeat(ctx, attempt, batch.Entries)
			}
			return len(batch.Entries) > 0 && !repeat, err
		},
		Lost: func() {
			batch.Whole, batch.Origin.WantsOutcome = false, false
			batch.Entries = []message.Entry{{Row: message.Row{Shape: &message.Shape{Root: "Lost"}}, Fault: lostPoll}}
		},
	})
	if err != nil {
		s.lostNothing = false
		return adapter.Polled{}, fmt.Errorf("poll: %w", err)
	}
	if polled.Commit != nil {
		polled.Batch = batch
	}
	polled.Idle = adapter.Idle{Held: held, Repeat: repeat}
	return polled, nil
}

const lostPoll = "in doubt: a poll's SQL committed by itself, and its rows never reached the box. " +
	"Look in the source for rows that are marked as taken but were not delivered, make them ready again, " +
	"and terminate this"

// mark is the same for every poll of an exclusive port, on every host.
func (s *source) mark(attempt adapter.PollAttempt) string {
	if !s.settings.Exclusive {
		return attempt.ID
	}
	return uuid.NewSHA1(uuid.Nil, []byte(s.port+"\x00"+s.settings.Poll)).String()
}

func (s *source) shapes(ctx context.Context) ([]*message.Shape, error) {
	if s.settings.XML != nil {
		return nil, errors.New(
			"its XML is written by its SQL, so only that can say what it is like; FOR XML has the option XMLSCHEMA")
	}
	return describe(ctx, s.DB, s.poll, s.results.shapeOf, s.settings.Children...)
}
