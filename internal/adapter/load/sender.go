// Package load is the send adapter that puts a dataset into several tables: into all of them or none, and only
// after every value has been read back.
//
// Each database has one transaction. They are written and verified one after another, in a fixed order, and all
// stay open until the box has recorded the attempt. That record is the decision: once any database has committed,
// settling loads the others again from the stored message.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

type sender struct {
	settings *Settings
	port     string
	targets  []*target // as listed
	parts    []part    // in the order of their locations, so that two loads never wait for each other
	// waitsFor are the ports that load one of its tables.
	waitsFor []string
	// concealer keeps out of reports the variables that its columns use.
	concealer *strings.Replacer
}

// A target is one table of a load.
type target struct {
	*TargetSettings
	load *Settings
	port string
	db   *database.DB
	// expressions fill some of its columns.
	expressions []children.Fill
	// child is set if its rows belong to those of another, among whose children it is.
	child    *children.Settings
	children []*target
	// lastLevel is the finder that the last load needed, with which the next one starts.
	lastLevel int
}

func (t *target) name() string  { return t.Connection + "." + t.Table }
func (t *target) place() string { return t.db.Place(t.Table) }

// upserts is false of a child, whose old rows are deleted.
func (t *target) upserts() bool { return t.load.Mode == Upsert && t.child == nil }

// addChildren gives it a target for each of them.
func (t *target) addChildren() {
	for i := range t.Children {
		s := &t.Children[i]
		keys := &TargetSettings{
			At: s.At, Connection: t.Connection, Table: s.Name, Ignore: s.Ignore, Children: s.Children,
		}
		child := &target{TargetSettings: keys, load: t.load, port: t.port, db: t.db, expressions: s.Fills(), child: s}
		child.addChildren()
		t.children = append(t.children, child)
	}
}

// withDescendants returns the targets, each followed by those below it.
func withDescendants(targets ...*target) (all []*target) {
	for _, t := range targets {
		all = append(append(all, t), withDescendants(t.children...)...)
	}
	return all
}

func (t *target) advice() string {
	rights := map[Mode]string{
		Append:  " and insert into",
		Replace: ", insert into and delete from",
		Upsert:  ", insert into and update",
	}
	return fmt.Sprintf("Port %s needs the rights to select from%s %s.%s",
		t.port, rights[t.load.Mode], t.Table, t.Children.Advice(t.upserts()))
}

// NewSender implements adapter.SenderSettings.
func (s *Settings) NewSender(env adapter.Env) adapter.Sender {
	l := &sender{settings: s, port: env.Port, concealer: s.ConcealerOf("into")}
	var places []string
	for i := range s.Into {
		t := &target{TargetSettings: &s.Into[i], load: s, port: env.Port}
		t.db = env.Database(t.Connection, t.Of("connection"))
		if t.db == nil {
			continue
		}
		t.expressions = children.FillsOf(t.Columns)
		t.addChildren()
		for _, one := range withDescendants(t) {
			if slices.Contains(places, one.place()) {
				env.Problems.Add(one.Of("table"), "into lists this table twice; remove one of them")
			}
			places = append(places, one.place())
		}
		shared := slices.IndexFunc(l.parts, func(p part) bool { return p.db.Address.DSN == t.db.Address.DSN })
		if shared < 0 {
			shared = len(l.parts)
			l.parts = append(l.parts, part{db: t.db})
		}
		l.targets = append(l.targets, t)
		l.parts[shared].targets = append(l.parts[shared].targets, t)
	}
	slices.SortStableFunc(l.parts, func(a, b part) int {
		return strings.Compare(a.db.Address.Location, b.db.Address.Location)
	})
	if len(l.parts) > 1 { // another host may be between the halves of this port's last load
		l.waitFor(l.port)
	}
	needed := map[string]int{}
	for _, p := range l.parts {
		needed[p.db.Address.Location]++
		if needed[p.db.Address.Location] > p.db.MaxConnections() {
			env.Problems.Add(p.targets[0].Of("connection"),
				"the load keeps a connection open for each of its URLs of this database, "+
					"which is more than max_connections; raise that, or use one URL")
		}
		if len(l.parts) > 1 && !p.db.HasReceipts {
			env.Problems.Add(p.targets[0].Of("connection"), "connection %s has receipts: false, "+
				"and only receipts can keep a load into several databases whole; turn them on", p.db.Name)
		}
	}
	return l
}

func (s *sender) Traits() adapter.Traits {
	traits := adapter.Traits{
		Guarantee:  adapter.ExactlyOnce,
		Simulation: s.simulation,
		BatchSize:  1,
		Replies:    true,
		Finishes:   true,
		Load: &adapter.Load{
			Appends: s.appends(), Replaces: s.settings.Mode == Replace, CommitsInTurn: len(s.parts) > 1,
			WaitFor: s.waitFor,
		},
	}
	for _, t := range s.targets {
		for _, one := range withDescendants(t) {
			traits.Places = append(traits.Places, one.place())
		}
		traits.Families = append(traits.Families, t.Children.Under(t.Table)...)
		traits.Databases = append(traits.Databases, adapter.DatabaseUse{DB: t.db, Advice: t.advice})
		if !t.db.HasReceipts {
			traits.Guarantee = adapter.OnceOrInDoubt
		}
	}
	return traits
}

func (s *sender) appends() bool       { return s.settings.Mode == Append }
func (s *sender) waitFor(port string) { s.waitsFor = append(s.waitsFor, port) }

func (s *sender) Open(ctx context.Context) error {
	for _, p := range s.parts {
		if p.db.HasReceipts {
			if _, err := p.db.Receipts(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sender) Check(ctx context.Context) (findings adapter.Findings, _ error) {
	var outage error
	var faults []error
	var columns []string
	for _, p := range s.parts {
		var layouts []*layout
		for _, t := range p.targets {
			err := p.db.Read(ctx, func(tx *database.Tx) error {
				top, err := t.describe(ctx, tx)
				if err != nil {
					return err
				}
				for _, l := range top.withDescendants() {
					layouts = append(layouts, l)
					columns = append(columns, database.Names(l.table.Columns)...)
					warnings, err := l.check(ctx, tx)
					findings.Warnings = append(findings.Warnings, warnings...)
					if err != nil {
						return err
					}
				}
				return nil
			})
			if database.IsRefusal(err) {
				faults = append(faults, err)
			} else {
				outage = cmp.Or(outage, err)
			}
		}
		for _, l := range layouts {
			if warning := l.slowness(l.isExposed(layouts)); warning != "" {
				findings.Warnings = append(findings.Warnings, warning)
			}
		}
	}
	for _, name := range s.settings.Round {
		if outage == nil && faults == nil && !message.HasName(columns, name) {
			faults = append(faults, s.settings.Of("round").Errorf("no table of this load has a column %q%s", name,
				setting.Suggest(name, columns)))
		}
	}
	return findings, cmp.Or(errors.Join(faults...), outage)
}

// check makes sure of the right to read the table back, and warns of the columns that any file would fill.
func (l *layout) check(ctx context.Context, tx *database.Tx) (warnings []string, _ error) {
	if _, err := tx.Query(ctx, "SELECT 1 FROM "+l.table.Quoted+" WHERE 1 = 0"); err != nil {
		return nil, err
	}
	filled := slices.Clone(l.key)
	for _, f := range l.fills {
		filled = append(filled, f.column)
	}
	warnings, err := tx.Catalog().WriteWarnings(ctx, l.table, filled)
	if err != nil {
		return nil, err
	}
	more, err := l.family.Check(ctx, tx, l.table.Columns, l.upserts())
	return append(warnings, more...), err
}

// slowness says if a load will take time in proportion to the table, and what would prevent that.
func (l *layout) slowness(exposed bool) string {
	for i, column := range l.table.Columns { // as a file will probably fill them
		if !column.Generated && !column.Identity && l.fillOf(column) == nil {
			l.fills = append(l.fills, fill{column: column, field: i})
		}
	}
	ways, cause := l.finders(0, exposed, false), "each load"
	switch {
	case l.upserts() && !l.traits.Finds(l.key...):
		return fmt.Sprintf("no index of %s starts with its key, so each load reads the whole table many times; "+
			"add one on %s", l.name(), strings.Join(database.Names(l.key), ", "))
	case len(ways) == 2 && ways[0].guard == byChanges && ways[0].method != byKey:
		cause = "if a trigger writes to it, each load"
	case ways[0].method != byDifference:
		return ""
	}
	fix := "add a column such as dataset varchar(36) with an index, and name it in dataset_id_column"
	if id := cmp.Or(l.datasetID, l.rowID); id != nil {
		fix = "add an index on its column " + id.Name
	} else if l.child != nil {
		fix = "give it an identity column with an index"
	}
	return fmt.Sprintf("nothing tells the new rows of %s from the old, so %s reads the whole table twice; %s",
		l.name(), cause, fix)
}

// awaitOtherLoads keeps a load from getting between the two halves of another, which would leave their
// tables in one order in one database and in the other order in the next.
func (s *sender) awaitOtherLoads(ctx context.Context, attempt adapter.SendAttempt) error {
	const step, steps = 20 * time.Millisecond, 100
	for _, port := range s.waitsFor {
		for n := 0; ; n++ {
			unsettled, err := attempt.Unsettled(ctx, port)
			if err != nil || (unsettled && n == steps) {
				return cmp.Or(err,
					message.Unreachable.Errorf(
						"port %s has to finish a load into one of these tables first; see `waybill status`", port))
			}
			if !unsettled {
				break
			}
			time.Sleep(step)
		}
	}
	return nil
}
