package selftest_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/builtin"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/sqlite"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/selftest"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Run(m)) }

func open(t *testing.T, url string, dialects ...database.Dialect) *database.DB {
	t.Helper()
	db, err := database.New("erp", database.Settings{URL: url, Receipts: true}, "", dialects)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func failures(report selftest.Report) []selftest.Result {
	return slices.DeleteFunc(report.Results, func(r selftest.Result) bool { return r.Verdict != selftest.Failed })
}

func expectTables(t *testing.T, db *database.DB, want string) {
	t.Helper()
	var names []string
	err := db.Read(t.Context(), func(tx *database.Tx) error {
		tables, err := tx.Catalog().Tables(t.Context())
		for _, table := range tables {
			if table.Visible && strings.HasPrefix(table.Name, "waybill_scratch") {
				names = append(names, table.Name)
			}
		}
		return err
	})
	if got := strings.Join(names, " "); err != nil || got != want {
		t.Errorf("the scratch tables are %q, want %q: %v", got, want, err)
	}
}

func TestEachProductPassesAndIsLeftAsItWas(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		server := product.New(t)
		killed, running := dialecttest.ScratchName(time.Unix(1e9, 0), "a"), dialecttest.ScratchName(time.Now(), "b")
		server.Exec("CREATE TABLE "+killed+" (n int)", "CREATE TABLE "+running+" (n int)")
		db := open(t, server.URL, builtin.Parts.Dialects...)
		report, err := selftest.Run(t.Context(), db, server.URL, "", func(selftest.Result) {})
		if err != nil || report.Count(selftest.Passed) < 20 || len(failures(report)) > 0 {
			t.Errorf("%v, with %+v", err, report)
		}
		server.Exec("DROP TABLE " + running)
		expectTables(t, db, "")
		server.Expect("SELECT state FROM waybill_receipts", "identity")
	})
}

// A broken dialect is SQLite with one fault.
type broken struct {
	database.Dialect
	session  func(*database.Session)
	classify func(error) error
}

func (b broken) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	session, err := b.Dialect.Connect(ctx, at)
	if err == nil && b.session != nil {
		b.session(session)
	}
	return session, err
}

func (b broken) Classify(err error) error {
	if b.classify != nil {
		return b.classify(b.Dialect.Classify(err))
	}
	return b.Dialect.Classify(err)
}

type committingRollback struct{ database.Conn }

func (c committingRollback) Rollback(ctx context.Context) error { return c.Commit(ctx) }

// cuttingWriter keeps only so many bytes of a value.
type cuttingWriter struct{ database.Writer }

func (w cuttingWriter) Insert(
	ctx context.Context, table *database.Table, columns []*database.Column, rows [][]message.Value,
) error {
	for _, row := range rows {
		if last := &row[len(row)-1]; last.Kind == message.Number {
			last.Text = last.Text[:min(len(last.Text), 15)]
		}
	}
	return w.Writer.Insert(ctx, table, columns, rows)
}

// greedyWriter gives a row twice.
type greedyWriter struct{ database.Writer }

func (w greedyWriter) Claim(ctx context.Context, claim database.Claim) ([][]message.Value, error) {
	rows, err := w.Writer.Claim(ctx, claim)
	if len(rows) > 2 {
		rows[0] = rows[1]
	}
	return rows, err
}

func TestABrokenDialectFails(t *testing.T) {
	t.Parallel()
	for property, dialect := range map[string]broken{
		"a rollback undoes all the work": {session: func(s *database.Session) { s.Conn = committingRollback{s.Conn} }},
		"every type is read and written unchanged": {
			session: func(s *database.Session) { s.Writer = cuttingWriter{s.Writer} },
		},
		"eight pollers claim each row once": {session: func(s *database.Session) { s.Writer = greedyWriter{s.Writer} }},
		"errors have their kinds":           {classify: func(err error) error { return errors.New(err.Error()) }},
	} {
		t.Run(property, func(t *testing.T) {
			t.Parallel()
			dialect.Dialect = sqlite.Dialect
			url := testdb.SQLite(t).URL
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			verdict := selftest.Skipped
			_, _ = selftest.Run(ctx, open(t, url, dialect), url, "", func(result selftest.Result) {
				if result.Property == property {
					verdict = result.Verdict
					stop()
				}
			})
			if verdict != selftest.Failed {
				t.Errorf("it was %s", verdict)
			}
		})
	}
}

// interruptingWriter ends the test in the midst of a transaction.
type interruptingWriter struct {
	database.Writer
	interrupt func()
}

func (w interruptingWriter) Claim(ctx context.Context, claim database.Claim) ([][]message.Value, error) {
	defer w.interrupt()
	return w.Writer.Claim(ctx, claim)
}

func TestAnInterruptedTestRemovesItsTables(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		url := product.New(t).URL
		sound := open(t, url, builtin.Parts.Dialects...)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		db := open(t, url, broken{
			Dialect: sound.Dialect,
			session: func(s *database.Session) { s.Writer = interruptingWriter{s.Writer, interrupt} },
		})
		report, err := selftest.Run(ctx, db, url, "", func(selftest.Result) {})
		if !errors.Is(err, context.Canceled) || len(failures(report)) > 0 {
			t.Errorf("%v, with %+v", err, report)
		}
		expectTables(t, sound, "")
	})
}

func TestALoginThatCannotCreateTablesIsToldSo(t *testing.T) {
	t.Parallel()
	server := testdb.Postgres(t).Exec("CREATE ROLE mere_reader LOGIN PASSWORD 'word'",
		"REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	url := strings.Replace(server.URL, "postgres@", "mere_reader:word@", 1)
	_, err := selftest.Run(t.Context(), open(t, url, builtin.Parts.Dialects...), url, "", func(selftest.Result) {})
	if err == nil || !strings.Contains(err.Error(), "may create tables") {
		t.Errorf("got %v", err)
	}
}
