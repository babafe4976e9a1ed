package table_test

import (
	"fmt"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestScatteredBadRowsAreFoundInOneTransaction(t *testing.T) {
	const rows = 70 // so few that no server runs out of the time for one search
	for _, mode := range []string{"insert", "upsert, key: id"} {
		t.Run(mode, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, product testdb.Product) {
				r := rig.On(t, product.New, rows)
				r.Target.Exec("CREATE TABLE picky (id int PRIMARY KEY CHECK (id % 7 <> 0), name varchar(20))")
				r.Config.PollOrders(rig.NoReread,
					"copy: {from: orders, table: {connection: target, name: picky, mode: "+mode+"}}")
				steps, _ := r.Child.Run(rig.Fault{})
				commits := 0
				for _, step := range steps {
					if step.Name == "insert.committed" {
						commits++
					}
				}
				if commits != 1 {
					t.Errorf("the good rows took %d commits", commits)
				}
				r.Target.Expect("SELECT count(*) FROM picky", fmt.Sprint(rows-rows/7))
				r.Source.Expect("SELECT count(*) FROM orders WHERE state = 2 AND id % 7 <> 0", fmt.Sprint(rows-rows/7))
				r.Source.Expect("SELECT count(*) FROM orders WHERE state = 5 AND id % 7 = 0", fmt.Sprint(rows/7))
			})
		})
	}
}

func TestAnOrderedPortStopsAtItsFirstBadRow(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 9)
		r.Source.Exec("UPDATE orders SET name = 'too long' WHERE id = 8")
		r.Target.Exec("CREATE TABLE picky (id int CHECK (id NOT IN (4, 6)), name varchar(2))")
		r.Config.PollOrders(rig.NoReread,
			"copy: {from: orders, ordered: true, table: {connection: target, name: picky}}")
		r.Host.Drain()
		r.Orders.ExpectStates("2 2 2 5 1 1 1 1 1")
		r.Target.Expect("SELECT id FROM picky ORDER BY id", "1 2 3")
	})
}

func TestBadRowsAreFoundWhateverRefusesThem(t *testing.T) {
	for name, c := range map[string]struct {
		newDB        rig.NewDB
		setUp, cause string
	}{
		"a deferred key, beside a trigger that needs one": {testdb.Postgres, `
			CREATE TABLE known AS SELECT id FROM (VALUES (1), (3), (5)) ids (id);
			ALTER TABLE known ADD PRIMARY KEY (id);
			ALTER TABLE copies ADD PRIMARY KEY (id), ADD FOREIGN KEY (id) REFERENCES known INITIALLY DEFERRED;
			CREATE TABLE audit (id int REFERENCES copies INITIALLY DEFERRED);
			CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
				AS 'BEGIN INSERT INTO audit VALUES (new.id); RETURN new; END';
			CREATE TRIGGER audit BEFORE INSERT ON copies FOR EACH ROW EXECUTE FUNCTION audit()`, "foreign key"},
		"an error of the trigger's own": {testdb.Postgres, `
			CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE 'ZZ123'; END $$;
			CREATE TRIGGER odd BEFORE INSERT ON copies FOR EACH ROW WHEN (new.id % 2 = 0) EXECUTE FUNCTION odd()`,
			"ZZ123"},
		"a trigger that ends the transaction": {testdb.SQLite, `CREATE TRIGGER odd BEFORE INSERT ON copies
			WHEN new.id % 2 = 0 BEGIN SELECT RAISE(ROLLBACK, 'even'); END`, "even"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, testdb.SQLite(t), c.newDB(t), 5)
			r.Target.Exec(c.setUp)
			r.Config.PollOrders(rig.NoReread,
				"copy: {from: orders, retry: {count: 0}, table: {connection: target, name: copies}}")
			r.Host.Drain()
			r.Box.ExpectSuspended(c.cause, "2@copy", "4@copy")
			r.Target.Expect("SELECT id FROM copies ORDER BY id", "1 3 5")
		})
	}
}

// A receipt speaks for all that its attempt holds, so it must hold none of the bad rows.
func TestACrashAfterGoodRowsAreCommittedDeliversNoBadOne(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 5)
		r.Target.Exec("CREATE TABLE picky (id int CHECK (id % 2 = 1), name varchar(20))")
		r.Config.PollOrders(rig.NoReread, "copy: {from: orders, table: {connection: target, name: picky}}")
		r.Child.CrashAt("insert.committed")
		r.Host.Drain()
		r.Orders.ExpectStates("2 5 2 5 2")
		r.Target.Expect("SELECT id FROM picky ORDER BY id", "1 3 5")
	})
}
