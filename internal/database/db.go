package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/fence"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are one entry under connections.
type Settings struct {
	setting.At
	URL      string `yaml:"url" short:"true" required:"true" secret:"value" standin:"$scheme://user@unset.invalid/$name" doc:"PRODUCT://USER:PASSWORD@HOST/DATABASE for a server, or PRODUCT:FILE for a file, as in postgres://db/erp and sqlite:erp.db. The URL alone may stand for the whole entry."`
	Receipts bool   `yaml:"receipts" default:"true" doc:"With false, Waybill needs no table of its own there, and work that a crash leaves in doubt is suspended for an operator."`

	MaxConnections int `yaml:"max_connections" default:"10" min:"1" max:"200" doc:"The most connections that a host has to this database, for all its ports. Names for one database share the lowest that is set."`
}

// A DB is a named connection. It connects when first used, and again after any break.
type DB struct {
	Name    string
	Dialect Dialect
	Address Address
	// HasReceipts is false if the user has turned them off.
	HasReceipts bool

	pool       *pool
	tableNames tableNames
	receipts   *receiptsOpener
	spent      *spentReceipts
}

// New checks the settings without connecting.
func New(name string, settings Settings, dir string, dialects []Dialect) (*DB, error) {
	text := strings.TrimSpace(settings.URL)
	dialect, err := dialectOf(text, dialects)
	if err != nil {
		return nil, err
	}
	db := &DB{Name: name, Dialect: dialect, HasReceipts: settings.Receipts, pool: newPool(settings)}
	db.receipts = newReceiptsOpener(db)
	db.spent = newSpentReceipts()
	db.Address, err = dialect.Locate(text, dir)
	return db, err
}

func dialectOf(url string, dialects []Dialect) (Dialect, error) {
	scheme, _, _ := strings.Cut(url, ":")
	var known []string
	for _, dialect := range dialects {
		schemes := dialect.Facts().Schemes
		if slices.Contains(schemes, strings.ToLower(scheme)) {
			return dialect, nil
		}
		known = append(known, schemes[0])
	}
	return nil, fmt.Errorf("the URL does not start with a kind of database that Waybill knows%s",
		setting.Suggest(scheme, known))
}

// Close ends the idle connections.
func (db *DB) Close() { db.pool.closeIdle() }

// MaxConnections is how many transactions the database may have at once, besides look-ups.
func (db *DB) MaxConnections() int { return db.pool.permits.limit - db.pool.permits.keptForLookUps }

// KeepOneForLookUps keeps a connection from all other work, which could else hold them all while it waits for look-ups.
// It reports whether that leaves any. Call it before the database is used.
func (db *DB) KeepOneForLookUps() bool {
	db.pool.permits.keptForLookUps = 1
	return db.MaxConnections() > 0
}

// Place names a table alike for any two ports that use it.
func (db *DB) Place(table string) string {
	if db == nil { // its connection is unknown, which is reported already
		return ""
	}
	return db.Address.Location + " " + strings.ToLower(SplitName(table).String())
}

// Receipts returns the receipts table, and creates it if need be. Call it outside any transaction.
func (db *DB) Receipts(ctx context.Context) (Receipts, error) { return db.receipts.get(ctx) }

// Begin waits for a free connection and starts a transaction, which cannot outlast ctx.
// The caller ends it with Commit or Rollback.
func (db *DB) Begin(ctx context.Context, mode Mode) (*Tx, error) {
	mode.Holder, mode.BesideLookUps = fence.Holder(ctx), db.pool.permits.keptForLookUps > 0
	permit, err := db.pool.permits.acquire(ctx, mode, db.Name)
	if err != nil {
		return nil, message.Unreachable.Errorf("connection %s: %v", db.Name, err)
	}
	use := use{db.Address.DSN, mode.UserSQL}
	g, err := db.beginOn(ctx, db.pool.take(use), mode)
	if err != nil {
		db.pool.put(nil, use, permit)
		return nil, message.Unreachable.Mark(db.explain(err))
	}
	// A column's check may use the session directly, and must end with ctx too.
	detach := context.AfterFunc(ctx, g.cut)
	return &Tx{DB: db, ctx: ctx, guard: g, detach: detach, permit: permit, use: use}, nil
}

// beginOn connects afresh if there is no idle connection, or if that fails: the server or a firewall may have dropped
// it long ago, which says nothing about the server now.
func (db *DB) beginOn(ctx context.Context, idle *guard, mode Mode) (*guard, error) {
	if idle != nil {
		err := db.begin(ctx, idle, mode)
		if err == nil || ctx.Err() != nil {
			return idle, err
		}
		if errors.Is(err, errNoAnswer) {
			db.pool.closeIdle() // or each would be waited for, one after another
		}
	}
	fresh, err := connect(ctx, db.Dialect, db.Address)
	if err != nil {
		return nil, err
	}
	return fresh, db.begin(ctx, fresh, mode)
}

// begin closes the connection if it fails. Only a file's writers have anything to wait for here.
func (db *DB) begin(ctx context.Context, g *guard, mode Mode) error {
	if db.Address.File == "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, ConnectTimeout)
		defer cancel()
	}
	err := g.do(ctx, func(s *Session) error { return s.Conn.Begin(ctx, mode) })
	if err != nil {
		g.close()
	}
	return err
}

// Read runs work in a transaction that changes nothing.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	tx, err := db.Begin(ctx, Mode{ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return work(tx)
}

// Write runs work in a transaction with no receipt, so work must be safe to repeat.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	tx, err := db.Begin(ctx, Mode{})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// Do runs one statement, in a transaction of its own.
func (db *DB) Do(ctx context.Context, statement string) error {
	return db.Write(ctx, func(tx *Tx) error {
		_, err := tx.Exec(ctx, statement)
		return err
	})
}

// Samples returns what the suite in dialecttest needs to know of the server.
func (db *DB) Samples(ctx context.Context) (set sample.Set, err error) {
	err = db.Read(ctx, func(tx *Tx) error {
		set, err = ask(ctx, tx, func(s *Session) (sample.Set, error) { return s.Samples(ctx) })
		return err
	})
	return set, err
}

// Evict ends the transactions of a host that has lost its lease. Those in a file are out of anybody's reach.
// It connects beside the pool, all of whose connections may be waiting for that host's locks.
func (db *DB) Evict(ctx context.Context, holder string) error {
	if db.Address.File != "" {
		return nil
	}
	g, err := connect(ctx, db.Dialect, db.Address)
	if err != nil {
		return db.explain(err)
	}
	defer g.close()
	if g.session.Evict == nil {
		return nil
	}
	return db.explain(g.do(ctx, func(s *Session) error { return s.Evict(ctx, holder) }))
}

// explain is the one way out for a driver's error. It keeps only the kind and the text, less the password.
func (db *DB) explain(err error) error {
	if err == nil {
		return nil
	}
	err = Classify(db.Dialect, err)
	text := strings.Join(strings.Fields(err.Error()), " ")
	explained := fmt.Errorf("connection %s: %s", db.Name, withoutPassword(text, db.Address.Password))
	if message.IsBlocked(err) {
		return message.Blocked(explained)
	}
	return message.FailureOf(err).Mark(explained)
}

func withoutPassword(text, password string) string {
	// Masking a password of a letter or two would garble the text, and give the password away by where it did.
	if len(password) <= 3 {
		return text
	}
	const mask = "***"
	masker := strings.NewReplacer(password, mask, url.QueryEscape(password), mask, url.PathEscape(password), mask)
	return masker.Replace(text)
}
