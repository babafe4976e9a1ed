package table_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	allChanges = "SELECT id, name FROM copies ORDER BY id, name"
	stamp      = "'2027-01-01 10:00:00'"
)

func pollByWatermark(r *rig.Rig, keys string) {
	r.Config.Ports([]string{"orders: {table: {connection: source, name: orders, columns: [id, name], every: 20ms, " +
		keys + "}}"}, rig.ToCopies)
}

func TestEachChangeIsPublishedOnceWhateverItsWatermark(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 5)
		r.Source.Exec("UPDATE orders SET changed = " + stamp + " WHERE id < 5")
		pollByWatermark(r, "key: id, watermark: changed, batch: 2")
		r.Host.Drain()
		r.Target.Expect(allChanges, "1|n1 2|n2 3|n3 4|n4 5|n5")

		r.Source.Exec("UPDATE orders SET name = 'later', changed = '2027-01-02 10:00:00' WHERE id = 1",
			"UPDATE orders SET name = 'earlier', changed = '2026-01-01 10:00:00' WHERE id = 2",
			"INSERT INTO orders (id, name, changed) VALUES (0, 'tie', "+stamp+")",
			"ALTER TABLE orders ADD more int DEFAULT 1 NOT NULL")
		r.Config.Replace("orders: {table", "renamed: {table", "from: orders", "from: renamed")
		r.Host.Drain()
		r.Operator.PruneAll()
		r.Host.Drain()
		r.Target.Expect(allChanges, "0|tie 1|later 1|n1 2|earlier 2|n2 3|n3 4|n4 5|n5")
	})
}

func TestTwoChangesWithinOneTickAreTwo(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 2)
		r.Source.Exec("ALTER TABLE orders ADD day date", "UPDATE orders SET day = '2027-01-01'")
		pollByWatermark(r, "key: id, watermark: day")
		r.Host.Drain()
		r.Source.Exec("UPDATE orders SET name = 'again' WHERE id = 1", "UPDATE orders SET state = 7 WHERE id = 2")
		r.Host.Drain()
		r.Target.Expect(allChanges, "1|again 1|n1 2|n2")

		r.Config.Replace("columns: [id, name]", "columns: [id]")
		r.Host.Drain()
		r.Target.Expect("SELECT count(*) FROM copies", "3")
	})
}

func TestAReaderWithNoOtherRightSkipsNoLateCommit(t *testing.T) {
	t.Parallel()
	r := rig.On(t, testdb.Postgres, 0)
	role := fmt.Sprint("reader", rig.Chance().Uint32())
	r.Source.Exec("CREATE ROLE "+role+" LOGIN PASSWORD 'word'", "GRANT SELECT ON orders TO "+role,
		"ALTER TABLE orders ALTER changed SET DEFAULT now()")
	pollByWatermark(r, "key: id, watermark: changed")
	r.Config.Replace("every: 20ms", "every: 2s") // longer than the nearest sweep rests
	r.Config.Replace(r.Source.URL, strings.Replace(r.Source.URL, "postgres@", role+":word@", 1))
	late, err := r.Source.Pool.Begin()
	r.Check(err)
	r.Cleanup(func() { _ = late.Rollback() })
	_, err = late.Exec("INSERT INTO orders (id, name) VALUES (0, 'late')")
	r.Check(err)

	r.Orders.Add(1, 2500) // which puts it beyond the nearest sweep
	r.Host.Start()
	r.AwaitText(r.Target, "SELECT count(*) FROM copies", "2500")
	r.Check(late.Commit())
	r.AwaitText(r.Target, "SELECT count(*), count(DISTINCT id) FROM copies", "2501|2501")
}

func TestStartingNowPublishesOnlyWhatChangesLater(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 2100)
		r.Source.Exec("UPDATE orders SET retries = id WHERE id <> 7")
		pollByWatermark(r, "key: [state, id], watermark: retries, start: now")
		r.Host.Drain()
		r.Source.Exec("UPDATE orders SET retries = 3000 WHERE id = 2000",
			"INSERT INTO orders (id, name, retries) VALUES (0, 'late', 5)")
		r.Host.Drain()
		r.Target.Expect(allChanges, "0|late 2000|n2000")
	})
}

func pollOnSchedule(r *rig.Rig, portKeys, tableKeys, send string) {
	r.Config.Ports([]string{`orders: {schedule: "0 0 29 2 *", ` + portKeys +
		"table: {connection: source, name: orders, columns: [id, name], key: id, " + tableKeys + "}}"}, send)
}

func fireOrders(r *rig.Rig) {
	r.Operator.With(func(o operate.Operator) { r.Check(o.Fire(r.Context(), "orders")) })
}

func TestStartingNowDoesNotWaitForASchedule(t *testing.T) {
	r := rig.SQLite(t, 2100)
	pollOnSchedule(r, "", "watermark: changed, start: now", rig.ToCopies)
	r.Host.Drain()
	r.Source.Exec("UPDATE orders SET changed = " + stamp + " WHERE id = 2000")
	r.Host.Drain()
	r.Target.Expect(allChanges, "")
	fireOrders(r)
	r.Host.Drain()
	r.Target.Expect(allChanges, "2000|n2000")
}

func TestARunIsAnEmptyMessageOnlyIfNoSweepFindsAChange(t *testing.T) {
	r := rig.SQLite(t, 2100)
	pollOnSchedule(r, "debatch: false, ", "watermark: id, batch: 5000", "out: {from: orders, file: {dir: out}}")
	expectAfterRun := func(messages int64) {
		t.Helper()
		fireOrders(r)
		r.Host.Drain()
		r.Box.ExpectCounts("orders", box.Counts{Received: messages, Delivered: messages})
	}
	expectAfterRun(1)
	r.Source.Exec("INSERT INTO orders (id, name) VALUES (0, 'late')")
	expectAfterRun(2)
	expectAfterRun(3)
}

func TestRowsThatShareAKeyAreSuspendedOnce(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Source.Exec("UPDATE orders SET name = 'same' WHERE id < 3")
	pollByWatermark(r, "key: name, watermark: id")
	r.Host.Drain()
	r.Host.Drain()
	r.Box.ExpectCounts("orders", box.Counts{Received: 3, Delivered: 1, Suspended: 2})
}

func TestAFaultAtAnyStepOfAPollByWatermark(t *testing.T) {
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 3)
		pollByWatermark(r, "key: id, watermark: id, batch: 2")
		return r
	}
	expected := []string{"box.stage.committed", "box.publish.committed"}
	rig.EachFault(t, trial, expected, regexp.MustCompile(`^box\.(stage|publish)`), func(r *rig.Rig) {
		r.Target.Expect(allChanges, "1|n1 2|n2 3|n3")
	})
}

func TestAPortHasTrackingOrAWatermark(t *testing.T) {
	r := rig.SQLite(t, 0)
	for keys, want := range map[string]string{
		"key: id": "needs tracking or",
		"key: id, watermark: id, " + rig.NoReread: "remove one of them",
		"key: id, start: now, " + rig.NoReread:    "only with watermark",
	} {
		pollByWatermark(r, keys)
		if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	pollByWatermark(r, "key: id, watermark: chnged")
	r.Host.ExpectRefusal("changed")
}
