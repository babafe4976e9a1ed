package lookup_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	byCode  = `connection: target, sql: "SELECT label, rate FROM codes WHERE code = :code"`
	labelOf = `lookup.code({code: body.name})?.label ?? "none"`
	allRows = "SELECT id, name FROM copies ORDER BY id"
)

func createCodes(db *testdb.DB) {
	db.Exec("CREATE TABLE codes (code varchar(20), label varchar(20), rate decimal(9, 2))",
		"INSERT INTO codes VALUES ('n1', 'one', 0.25), ('n2', 'two', 1), ('n2', 'again', 2)")
}

func copyWith(name string) string {
	return fmt.Sprintf("copy: {from: orders, table: {connection: target, name: copies, "+
		"columns: {id: body.id, name: %q}}}", name)
}

func define(r *rig.Rig, keys string) {
	r.Config.Write(r.Config.Text() + "\nlookups: {code: {" + keys + "}}\n")
}

func TestOneRowOrNilAndSeveralAreAnError(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 4)
		createCodes(r.Target)
		r.Source.Exec("UPDATE orders SET name = ''' OR ''''=''' WHERE id = 4")
		r.Config.PollOrders(rig.NoReread, copyWith(labelOf))
		define(r, byCode)
		r.Host.Drain()
		r.Target.Expect(allRows, "1|one 3|none 4|none")
		r.Box.ExpectSuspended(`found 2 rows for "n2"`, "2@copy")
	})
}

func TestWhatACallGives(t *testing.T) {
	for expression, want := range map[string]string{
		"string(len(lookup.code({code: body.name})))":                              "1|1 2|2 3|0",
		"string(sum(map(lookup.code({CODE: body.name, more: 1}), .Rate)) * 4 > 0)": "1|true 2|true 3|false",
		"string(len(lookup.code({code: nil})))":                                    "1|0 2|0 3|0",
	} {
		r := rig.On(t, testdb.Postgres, 3)
		createCodes(r.Target)
		r.Config.PollOrders(rig.NoReread, copyWith(expression))
		define(r, byCode+", many: true")
		r.Host.Drain()
		r.Target.Expect(allRows, want)
	}
}

func TestASlipRejectsTheMessage(t *testing.T) {
	for expression, want := range map[string]string{
		"lookup.code({cod: body.name}).label":  "no value for :code",
		"lookup.code(body.name).label":         "by name",
		"lookup.code({code: body.name}).lable": `did you mean "label"`,
	} {
		r := rig.On(t, testdb.Postgres, 1)
		createCodes(r.Target)
		r.Config.PollOrders(rig.NoReread, copyWith(expression))
		define(r, byCode)
		r.Host.Drain()
		r.Box.ExpectSuspended(want, "1@copy")
	}
}

func TestALookUpChangesNothing(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 1)
		createCodes(r.Target)
		r.Config.PollOrders(rig.NoReread, copyWith("lookup.code().label"))
		define(r, `connection: target, sql: "DELETE FROM codes; SELECT 'x' AS label"`)
		r.Host.TryDrain(100 * time.Millisecond)
		r.Target.Expect("SELECT count(*) FROM codes", "3")
	})
}

func TestAnAnswerIsUsedAgainOnlyWithCache(t *testing.T) {
	for keys, want := range map[string]string{"": "1|one 2|uno", ", cache: 1h": "1|one 2|one"} {
		r := rig.On(t, testdb.Postgres, 1)
		createCodes(r.Target)
		r.Config.PollOrders(rig.NoReread, copyWith(`lookup.code({code: "n1"}).label`))
		define(r, byCode+keys)
		stop := r.Host.Start()
		r.Orders.AwaitDone(1)
		r.Target.Exec("UPDATE codes SET label = 'uno'")
		r.Orders.Add(2, 2)
		r.Orders.AwaitDone(2)
		stop()
		r.Target.Expect(allRows, want)
	}
}

func TestADatabaseThatIsAwayPausesTheCaller(t *testing.T) {
	const call = `lookup.code({code: 'n1'}).label`
	const toCopies = "table: {connection: target, name: copies}"
	for name, c := range map[string]struct{ send, orchestration, pauses string }{
		"columns": {send: copyWith(call), pauses: "copy"},
		"filter":  {send: `copy: {from: orders, filter: "` + call + ` == 'one'", ` + toCopies + "}", pauses: "orders"},
		"map": {
			send:   `copy: {from: orders, map: {fields: {name: "` + call + `"}}, ` + toCopies + "}",
			pauses: "copy",
		},
		"template": {
			send:   `copy: {from: orders, file: {dir: out, name: "{{ ` + call + ` }}{{ id }}"}}`,
			pauses: "copy",
		},
		"step": {
			send:          "copy: {" + toCopies + "}",
			orchestration: `flow: {from: orders, steps: [{set: {label: "` + call + `"}}, {send: copy}]}`,
			pauses:        "flow",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.SQLite(t, 20)
			r.Box.KeepOpen = true
			server := testdb.OwnPostgres(t)
			codes := server.NewDB(t)
			createCodes(codes)
			r.Config.PollOrders(rig.NoReread, c.send)
			if c.orchestration != "" {
				r.Config.AddOrchestrations(c.orchestration)
			}
			r.Config.Replace("connections:", fmt.Sprintf("connections:\n  codes: %q", codes.URL))
			define(r, strings.Replace(byCode, "target", "codes", 1))
			r.Check(server.Crash())
			r.Host.Start()
			r.Box.AwaitState(c.pauses, box.Paused)
			r.Check(server.Start())
			r.Orders.AwaitDone(20)
		})
	}
}

func TestPortsThatHoldEveryOtherConnectionStillGetTheirLookUps(t *testing.T) {
	t.Parallel()
	r := rig.On(t, testdb.Postgres, 1)
	createCodes(r.Target)
	var ports []string
	for i := range 8 {
		ports = append(ports, fmt.Sprint("p", i, copyWith(labelOf)))
	}
	r.Config.PollOrders(rig.NoReread, ports...)
	r.Config.Replace("'"+r.Target.URL+"'", fmt.Sprintf("{url: %q, max_connections: 2}", r.Target.URL))
	define(r, byCode)
	r.Host.Drain()
	r.Target.Expect("SELECT count(*) FROM copies", "8")
	if r.Logs.Has("no connection is free") {
		t.Error("a look-up waited for its own caller's connection")
	}
}

func TestSlipsAreFoundBeforeARun(t *testing.T) {
	t.Parallel()
	r := rig.On(t, testdb.Postgres, 0)
	for _, c := range []struct{ expression, keys, want string }{
		{labelOf, "", "the app has no look-ups"},
		{"lookup.cod().label", byCode, `did you mean "code"`},
		{labelOf, "connection: targt, sql: SELECT 1", `did you mean "target"`},
	} {
		r.Config.PollOrders(rig.NoReread, copyWith(c.expression))
		if c.keys != "" {
			define(r, c.keys)
		}
		if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}

	r.Config.PollOrders(rig.NoReread, copyWith(labelOf))
	define(r, byCode)
	checks := operate.Connect(t.Context(), r.Config.App())
	if last := checks[len(checks)-1]; last.Port != "lookup.code" || !strings.Contains(last.Error, "codes") {
		t.Errorf("got %+v", last)
	}
}

func TestAFaultAtAnyStepOfADeliveryThatLooksUp(t *testing.T) {
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 1)
		createCodes(r.Target)
		r.Target.Exec("CREATE TABLE bodies (body text)")
		r.Config.PollOrders(rig.NoReread, copyWith(labelOf), `keep: {from: orders, format: json,
			map: {fields: {label: '`+labelOf+`'}},
			query: {connection: target, sql: "INSERT INTO bodies VALUES (:waybill_body)"}}`)
		define(r, byCode)
		return r
	}
	rig.EachFault(t, trial, []string{"box.finish.deliver.committed"}, regexp.MustCompile(`deliver`), func(r *rig.Rig) {
		r.Target.Expect(allRows, "1|one")
		r.Target.Expect("SELECT body FROM bodies", `{"label":"one"}`)
	})
}

func TestSeveralHostsLookUp(t *testing.T) {
	const orders = 600
	r := rig.Postgres(t, 0)
	r.Target.Exec("CREATE TABLE bodies (body jsonb)")
	r.Config.PollOrders(rig.NoReread+", batch: 50", `keep: {from: orders, format: json,
		map: {fields: {id: body.id, twice: "lookup.code(body).twice"}},
		query: {connection: target, sql: "INSERT INTO bodies VALUES (:waybill_body)"}}`)
	define(r, `connection: target, sql: "SELECT 2 * :id AS twice", cache: 1m`)
	r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
	r.Host.Start()
	r.Elsewhere().Host.Start()
	r.Box.AwaitHosts(box.Working, box.Working)
	r.Orders.Add(1, orders)
	r.Orders.AwaitDone(orders)
	r.Target.Expect(`SELECT count(*), count(DISTINCT body) FROM bodies
		WHERE (body->'twice')::int = 2 * (body->'id')::int`, "600|600")
}

// The rows are more than SQLite's cache holds.
func TestALargeLoadDoesNotLockItsOwnLookUpsOut(t *testing.T) {
	const rows = 4000
	r := rig.SQLite(t, 0)
	r.Target.Exec("PRAGMA journal_mode = DELETE", "CREATE TABLE notes (name text, note text, label text)")
	createCodes(r.Target)
	r.Files.Write("in/a.csv", "name,note\n"+strings.Repeat("n1,"+strings.Repeat("x", 3000)+"\n", rows))
	r.Config.Ports(rig.Inbox("", ""),
		`store: {from: in, load: {into: [{connection: target, table: notes, columns: {label: '`+labelOf+`'}}]}}`)
	define(r, byCode)
	r.Host.Drain()
	r.Target.Expect("SELECT label, count(*) FROM notes GROUP BY 1", "one|4000")
}
