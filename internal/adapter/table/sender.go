package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/adapter/kit/receipted"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// SenderSettings are the keys of a table send port.
type SenderSettings struct {
	setting.At
	Connection string                           `yaml:"connection" required:"true" doc:"The connection that the table is on."`
	Name       string                           `yaml:"name" required:"true" doc:"The table, as NAME or SCHEMA.NAME, in any letter case."`
	Mode       string                           `yaml:"mode" default:"insert" enum:"insert,upsert" doc:"With upsert, a row whose key is there already is updated."`
	Key        []string                         `yaml:"key" doc:"The column, or list of columns, by which upsert finds a row."`
	Columns    []setting.Named[expr.Expression] `yaml:"columns" doc:"An expression for each column to fill. Without it, fields match columns by name, ignoring case, spaces and underscores."`
	Ignore     []string                         `yaml:"ignore" doc:"Fields that are not written. Any other field with no column rejects its message."`
	Round      []string                         `yaml:"round" doc:"Columns whose values may be rounded or cut to fit. Any other value that would be is rejected."`
	Children   children.List                    `yaml:"children" doc:"Tables that get rows for parts of each record, in the same transaction. An upsert replaces those rows."`

	AllowSkipped bool `yaml:"allow_skipped" default:"false" doc:"A row counts as delivered although a trigger, a rule or a policy passed over it. By default its message fails."`
	message.Notation
}

// Validate implements setting.Validator.
func (s *SenderSettings) Validate(problems *setting.Problems) {
	if (s.Mode == "upsert") != (len(s.Key) > 0) {
		problems.Add(s.Of("mode"), "mode: upsert and key go together; add the one or remove the other")
	}
	for i, name := range s.Key {
		if hasName(s.Key[:i], name) {
			problems.Add(s.Of("key"), "key lists %s twice", name)
		}
	}
	checkIgnore(s.At, len(s.Columns), len(s.Ignore), problems)
	s.Children.CheckMode(s.Mode == "upsert", problems)
	for child := range s.Children.All() {
		checkIgnore(child.At, len(child.Columns), len(child.Ignore), problems)
		if child.Each != nil && len(child.Columns) > 0 && !child.ReadsItem() {
			problems.Add(child.Of("columns"), "columns writes only what it lists, and none of that reads item; "+
				"to match the item's fields by name, use join in its place, as in join: {order_id: id}")
		}
	}
	if s.AllowSkipped && s.Mode == "upsert" && len(s.Children) > 0 {
		problems.Add(s.Of("allow_skipped"), "an upsert that is passed over would still replace the row's children; "+
			"remove allow_skipped")
	}
}

func checkIgnore(at setting.At, columns, ignored int, problems *setting.Problems) {
	if columns > 0 && ignored > 0 {
		problems.Add(at.Of("ignore"),
			"ignore has no effect beside columns, which writes only what it lists; remove one of them")
	}
}

type sender struct {
	receipted.Protocol
	settings *SenderSettings
	port     string
}

// NewSender implements adapter.SenderSettings.
func (s *SenderSettings) NewSender(env adapter.Env) adapter.Sender {
	return &sender{Protocol: receipted.Protocol{DB: env.Database(s.Connection, s.Of("connection"))}, settings: s,
		port: env.Port}
}

func (s *sender) Traits() adapter.Traits {
	places := placesOf(s.DB, s.settings.Name)
	for _, child := range s.settings.Children.Names() {
		places = append(places, placesOf(s.DB, child)...)
	}
	return adapter.Traits{
		Places:     places,
		Families:   s.settings.Children.Under(s.settings.Name),
		Databases:  []adapter.DatabaseUse{{DB: s.DB, Advice: s.advice}},
		Guarantee:  s.Guarantee(),
		Simulation: s.simulation,
		BatchSize:  4000,
		WritesRows: true,
		Sifts:      true,
		Preview:    s.preview,
		Keys:       s.settings.keys(),
	}
}

func (s *sender) advice() string {
	upserts := len(s.settings.Key) > 0
	rights := "right to insert into"
	if upserts {
		rights = "rights to select from, insert into and update"
	} else if len(s.settings.Children) > 0 {
		rights = "rights to select from and insert into"
	}
	return fmt.Sprintf("Port %s needs the %s %s.%s",
		s.port, rights, s.settings.Name, s.settings.Children.Advice(upserts))
}

func (s *sender) Check(ctx context.Context) (findings adapter.Findings, err error) {
	err = s.DB.Read(ctx, func(tx *database.Tx) error {
		m, err := s.settings.mapper(ctx, tx)
		if err != nil {
			return err
		}
		findings.Warnings = slices.Clone(m.table.Warnings)
		for _, t := range m.withDescendants() {
			warnings, err := tx.Catalog().WriteWarnings(ctx, t.table.Table, slices.Concat(t.key, t.listed.columns))
			if err != nil {
				return err
			}
			more, err := t.table.Check(ctx, tx, t.mayFill(), len(t.key) > 0)
			findings.Warnings = slices.Concat(findings.Warnings, warnings, more)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return findings, err
}

func (s *sender) preview(ctx context.Context, fields []string) (warnings []string) {
	for _, column := range s.settings.Columns {
		warnings = append(warnings, column.Value.Fields().Warnings(fields)...)
	}
	shape := adapter.RowOf(fields, nil).Shape
	_ = s.DB.Read(ctx, func(tx *database.Tx) error { // Check reports what goes wrong here
		m, err := s.settings.mapper(ctx, tx)
		if err != nil || !m.matches {
			return err
		}
		l := m.layoutOf(shape)
		if l.err != nil {
			warnings = append(warnings, "every message will be rejected: "+l.err.Error())
			return nil
		}
		more, err := tx.Catalog().WriteWarnings(ctx, m.table.Table, l.columns[len(m.key):]) // Check told of the key
		warnings = append(warnings, more...)
		return err
	})
	return warnings
}

func (s *sender) Send(
	ctx context.Context, attempt adapter.SendAttempt, messages []*message.Message,
) (*adapter.Prepared, error) {
	where := "to " + s.settings.Name + " on " + s.DB.Name
	var m *mapper
	var mapped [][]mappedRow // of each included message
	var unprotected adapter.Prepared
	t := receipted.Transaction{
		Attempt: attempt.ID, Step: "insert", Where: where, Mode: database.Mode{LockWait: attempt.LockWait},
	}
	prepared, err := s.Prepare(ctx, t,
		func(tx *database.Tx, prepared *adapter.Prepared) (err error) {
			if m, err = s.settings.mapper(ctx, tx); err != nil {
				return err
			}
			if m.table.NoTransactions {
				mapped, err = m.mapAll(messages[:min(len(messages), unprotectedBatch)], attempt.Ordered, &unprotected)
				return err
			}
			if mapped, err = m.mapAll(messages, attempt.Ordered, prepared); err != nil {
				return err
			}
			if attempt.Sift && len(mapped) > 0 {
				return sifter{m, tx, prepared, attempt.Ordered}.write(ctx, mapped)
			}
			return m.write(ctx, tx, slices.Concat(mapped...))
		})
	if database.IsRefusal(err) && len(mapped) == 1 {
		err = s.locate(ctx, t.Mode, mapped[0], err)
	}
	if err != nil || !m.table.NoTransactions {
		return prepared, err
	}
	prepared.Abort()
	unprotected.Note = receipted.Unreceipted("table " + m.table.Name + " has no transactions")
	unprotected.Commit = func(ctx context.Context) ([]adapter.Result, error) {
		return s.writeEach(ctx, m, mapped, where), nil
	}
	return &unprotected, nil
}

// locate names the row of one message that was refused. It takes a transaction for each trial, since the first error
// may have ended one, and some triggers do not work under a savepoint.
func (s *sender) locate(ctx context.Context, mode database.Mode, rows []mappedRow, refusal error) error {
	located, err := locate(refusal, func(most int) (refusal, _ error) {
		tx, err := s.DB.Begin(ctx, mode)
		if err != nil {
			return nil, err
		}
		defer tx.Rollback()
		m, err := s.settings.mapper(ctx, tx)
		if err != nil {
			return nil, err
		}
		again, err := m.rowsOf(rows[0].record.message)
		if err != nil {
			return nil, err
		}
		if err = m.writeFirst(ctx, tx, again, most); database.IsRefusal(err) {
			return err, nil
		}
		return nil, err
	})
	if err != nil {
		return refusal
	}
	return located
}

// unprotectedBatch is how many messages a crash can leave in doubt at a table without transactions.
const unprotectedBatch = 100

// writeEach is for such a table, where each write takes effect at once: it starts only when the box holds the
// attempt, and goes row by row, so that an error says what was written.
func (s *sender) writeEach(ctx context.Context, m *mapper, mapped [][]mappedRow, where string) []adapter.Result {
	results := slices.Repeat([]adapter.Result{{Err: adapter.ErrNotCommitted}}, len(mapped))
	tx, err := s.DB.Begin(ctx, database.Mode{})
	if err != nil {
		results[0].Err = err
		return results
	}
	for i := 0; i < len(mapped) && err == nil; i++ {
		for n := 0; n < len(mapped[i]) && err == nil; n++ {
			err = m.write(ctx, tx, mapped[i][n:n+1])
			if err != nil && (n > 0 || message.FailureOf(err) == message.Unreachable) {
				err = message.InDoubt.Errorf("table %s has no transactions, and writing to it was cut short: %v",
					m.table.Name, err)
			}
			failpoint.Reached("insert.unprotected")
		}
		results[i] = adapter.Result{Where: where, Err: err}
	}
	_ = tx.Commit(ctx) // of what triggers did elsewhere; the rows themselves are written already
	return results
}
