package table_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	byStatus    = "tracking: {status: state}, "
	withLines   = "children: {Line: {name: items, join: {order_id: id}, columns: [n, sku]}}"
	toJSONFiles = "out: {from: orders, format: json, file: {dir: out}}"
)

// withItems gives order 1 two lines, order 2 one, and order 3 none.
func withItems(t *testing.T, newDB rig.NewDB) *rig.Rig {
	t.Helper()
	r := rig.On(t, newDB, 3)
	r.Source.Exec("CREATE TABLE items (order_id int, n int, sku varchar(10))",
		"INSERT INTO items VALUES (1, 10, 'b'), (2, 1, NULL), (1, 2, 'a'), (NULL, 1, 'x'), (9, 1, 'y')")
	return r
}

func expectOrdersWithLines(r *rig.Rig) {
	r.Helper()
	r.Files.ExpectInAnyOrder("out",
		`{"id":1,"name":"n1","Line":[{"n":2,"sku":"a"},{"n":10,"sku":"b"}]}`,
		`{"id":2,"name":"n2","Line":[{"n":1,"sku":null}]}`,
		`{"id":3,"name":"n3","Line":[]}`)
}

func TestAParentIsReadWithItsChildrenHoweverItIsTracked(t *testing.T) {
	for name, tracking := range map[string]string{
		"status":    "tracking: {status: state}",
		"separate":  "tracking: {status: st, table: marks, key: mark, missing: ready}",
		"watermark": "watermark: id",
	} {
		t.Run(name, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, product testdb.Product) {
				r := withItems(t, product.New)
				r.Source.Exec("CREATE TABLE marks (mark bigint PRIMARY KEY, st int)")
				r.Config.Ports([]string{"orders: {table: {connection: source, name: orders, key: id, batch: 2, " +
					"columns: [id, name], " + tracking + ", " + withLines + "}}"}, toJSONFiles)
				r.Host.Drain()
				expectOrdersWithLines(r)
			})
		})
	}
}

func TestChildrenHaveChildrenAndAreSharedByParentsThatJoinAlike(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := withItems(t, product.New)
		r.Source.Exec("INSERT INTO items VALUES (1, 3, 'a'), (1, 4, 'gone'), (2, 2, 'a'), (2, 3, '')",
			"CREATE TABLE parts (sku varchar(10), part varchar(10))",
			"INSERT INTO parts VALUES ('a', 'nut'), ('a', 'bolt'), ('', 'blank'), (NULL, 'none')")
		r.Config.Ports([]string{`orders: {table: {connection: source, name: orders, key: id, columns: [name],
			tracking: {status: state}, children: {
				Line: {name: items, join: {order_id: id}, columns: [n], order_by: n desc, where: "n <> 4 -- void",
					children: {Part: {name: parts, join: {sku: sku}, columns: [part]}}},
				Same: {name: orders, join: {id: id, name: name}, columns: [id]}}}}`},
			"out: {from: orders, file: {dir: out}}")
		r.Host.Drain()
		const ofA = "<Part><part>bolt</part></Part><Part><part>nut</part></Part>"
		r.Files.ExpectInAnyOrder("out",
			"<Row><name>n1</name><Line><n>10</n></Line><Line><n>3</n>"+ofA+"</Line><Line><n>2</n>"+ofA+"</Line>"+
				"<Same><id>1</id></Same></Row>",
			"<Row><name>n2</name><Line><n>3</n><Part><part>blank</part></Part></Line><Line><n>2</n>"+ofA+"</Line>"+
				"<Line><n>1</n></Line><Same><id>2</id></Same></Row>",
			"<Row><name>n3</name><Same><id>3</id></Same></Row>")
	})
}

func TestTheDatabaseDecidesWhichChildrenMatch(t *testing.T) {
	t.Parallel()
	r := rig.On(t, testdb.MariaDB, 0)
	r.Source.Exec("CREATE TABLE heads (code varchar(9), day date, st int DEFAULT 0, PRIMARY KEY (code, day))",
		"CREATE TABLE items (code char(12), day datetime, n int, due date)",
		"INSERT INTO heads (code, day) VALUES ('Café', '2027-01-01'), ('zero', '2027-01-01')",
		"INSERT INTO items VALUES ('CAFE ', '2027-01-01 00:00', 1, NULL), ('café', '2027-01-01 00:01', 2, NULL)",
		"SET STATEMENT sql_mode = '' FOR INSERT INTO items VALUES ('zero', '2027-01-01', 1, '0000-00-00')")
	r.Config.Ports([]string{"orders: {table: {connection: source, name: heads, key: [code, day], " +
		"tracking: {status: st}, children: {Line: {name: items, join: {code: code, day: day}, columns: [n, due]}}}}"},
		toJSONFiles)
	r.Host.Drain()
	r.Files.Expect("out", `{"code":"Café","day":"2027-01-01","Line":[{"n":1,"due":null}]}`)
	r.Box.ExpectSuspended("Line[1]: column due", "zero,2027-01-01@orders")
}

func TestChildrenAreColumnsToExpressionsAndAreNeverDroppedUnseen(t *testing.T) {
	t.Parallel()
	r := withItems(t, testdb.SQLite)
	r.Config.PollOrders(byStatus+withLines,
		`out: {from: orders, format: json, filter: "len(body.line) > 1", file: {dir: out},
			map: {fields: {total: "sum(body.Line, .N)", last: "body.Line[-1].SKU"}}}`,
		`typo: {from: orders, filter: "body.id == 2", map: {fields: {x: "body.Line[0].skew"}}, file: {dir: typo}}`,
		`flat: {from: orders, filter: "body.id == 3", format: csv, file: {dir: flat}}`)
	r.Host.Drain()
	r.Files.Expect("out", `{"total":12,"last":"b"}`)
	r.Files.Expect("typo")
	r.Files.Expect("flat")
	r.Box.ExpectSuspended("column", "2@typo", "3@flat")
	r.Logs.Expect(`there is no column \"skew\"`, "Line cannot be a column of CSV")
}

func TestAnInstanceKeepsItsChildrenWhileItWaits(t *testing.T) {
	t.Parallel()
	r := withItems(t, testdb.SQLite)
	r.Config.PollOrders(byStatus+withLines, "out: {format: json, file: {dir: out}}")
	r.Config.AddOrchestrations(`flow: {from: orders, as: order, steps: [
		{for: {each: order.body.Line, as: line, steps: [{delay: 1ms}, ` +
		`{send: {to: out, message: line, wait: true}}]}}]}`)
	r.Host.DrainWithin(time.Second)
	r.Files.ExpectInAnyOrder("out", `{"n":2,"sku":"a"}`, `{"n":10,"sku":"b"}`, `{"n":1,"sku":null}`)
}

func TestSeveralHostsReadEachParentOnceWithItsChildren(t *testing.T) {
	t.Parallel()
	for _, tracking := range []string{byStatus, "watermark: id, "} {
		t.Run(tracking, func(t *testing.T) {
			const orders = 300
			r := rig.Postgres(t, 0)
			r.Source.Exec("CREATE TABLE items AS SELECT id AS order_id, n, 'n' || id AS sku " +
				"FROM generate_series(1, 300) id, generate_series(1, 2) n")
			r.Config.PollOrders(tracking+"batch: 7, "+withLines, `copy: {from: orders, table: {connection: target,
				name: copies, columns: {id: body.id, name: "body.Line[1].sku"}}}`)
			r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
			stopFirst := r.Host.Start()
			r.Box.AwaitHosts(box.Working)
			r.Host.Start()
			r.Box.AwaitHosts(box.Working, box.Working)
			r.Orders.Add(1, orders)
			r.AwaitText(r.Target, "SELECT count(*) > 0 FROM copies", "true")
			stopFirst()
			r.AwaitText(r.Target, "SELECT count(DISTINCT id) FROM copies WHERE name = 'n' || id", "300")
			r.Target.Expect("SELECT count(*) FROM copies", "300")
		})
	}
}

func TestSeveralHostsWriteEachDocumentOnceAndWhole(t *testing.T) {
	r := rig.Postgres(t, 0)
	r.Source.Exec("CREATE TABLE items AS SELECT id AS order_id, n, 'n' || id AS sku " +
		"FROM generate_series(1, 300) id, generate_series(1, 2) n")
	r.Target.Exec("CREATE TABLE heads (number serial PRIMARY KEY, name text)",
		"CREATE TABLE parts (head int REFERENCES heads, sku text)")
	r.Config.PollOrders(byStatus+"batch: 7, "+withLines, `copy: {from: orders, table: {connection: target, name: heads,
		columns: {name: body.name},
		children: [{name: parts, each: body.Line, columns: {head: parent.number, sku: item.sku}}]}}`)
	r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
	stopFirst := r.Host.Start()
	r.Box.AwaitHosts(box.Working)
	r.Host.Start()
	r.Box.AwaitHosts(box.Working, box.Working)
	r.Orders.Add(1, 300)
	r.AwaitText(r.Target, "SELECT count(*) > 0 FROM heads", "true")
	stopFirst()
	r.Orders.AwaitDone(300)
	r.Target.Expect("SELECT count(*), count(DISTINCT name) FROM heads", "300|300")
	r.Target.Expect("SELECT count(*), count(name) FROM parts LEFT JOIN heads ON head = number AND sku = name",
		"600|600")
}

func TestAPollOfTooManyChildrenIsMadeAgainWithFewerParents(t *testing.T) {
	for _, tracking := range []string{"tracking: {status: state}", "watermark: id"} {
		t.Run(tracking, func(t *testing.T) {
			t.Parallel()
			const orders = 20
			r := rig.On(t, testdb.SQLite, orders)
			r.Source.Exec("CREATE TABLE items AS SELECT id AS order_id, 1 AS n, " +
				"hex(zeroblob(500000)) AS sku FROM orders")
			r.Config.Ports([]string{"orders: {table: {connection: source, name: orders, key: id, " +
				"columns: [id, name], " + tracking + ", " + withLines + "}}"},
				`out: {from: orders, format: json, map: {fields: {size: "len(body.Line[0].sku)"}}, file: {dir: out}}`)
			r.Host.Drain()
			r.Files.Expect("out", strings.Fields(strings.Repeat(`{"size":1000000} `, orders))...)
			polls := map[int64]int{}
			for _, listing := range r.Box.List(box.Query{}) {
				if polls[listing.ID.Segment]++; polls[listing.ID.Segment] > orders/2 {
					t.Fatalf("one poll took over %d rows with 1 MB of children each", orders/2)
				}
			}
		})
	}
}

func TestWrongChildrenAreNamedAtTheStart(t *testing.T) {
	t.Parallel()
	for children, want := range map[string]string{
		"Line: {name: itemz, join: {order_id: id}}":                  `did you mean "items"`,
		"Line: {name: items, join: {id: order_id}}":                  "order_id",
		"Line: {name: items, join: {order_id: id}, order_by: m asc}": `"m"`,
		"Line: {name: items, join: {order_id: id}, where: m = 1}":    "the children in items cannot be read",
		"name: {name: items, join: {order_id: id}}":                  "give the children another name",
	} {
		r := withItems(t, testdb.SQLite)
		r.Config.PollOrders(byStatus+"children: {"+children+"}", toJSONFiles)
		r.Host.ExpectRefusal(want)
	}
}

func TestAFaultAtAnyStepPublishesEachParentOnceWithItsChildren(t *testing.T) {
	rig.EachFault(t, func(t *testing.T) *rig.Rig {
		r := withItems(t, testdb.SQLite)
		r.Config.PollOrders(byStatus+withLines, toJSONFiles)
		return r
	}, []string{"poll.committed"}, regexp.MustCompile(`^poll\.`), expectOrdersWithLines)
}

func TestChildrenAreMatchedAsSQLitesForeignKeysMatchThem(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Source.Exec("CREATE TABLE kits (code text COLLATE NOCASE PRIMARY KEY, n int)",
		"CREATE TABLE bags (code text COLLATE NOCASE PRIMARY KEY, kit text REFERENCES kits)",
		"CREATE TABLE parts (bag text REFERENCES bags)",
		"INSERT INTO kits VALUES ('K', 1)", "INSERT INTO bags VALUES ('B', 'k')", "INSERT INTO parts VALUES ('b')")
	r.Config.Ports([]string{"orders: {table: {connection: source, name: kits, key: code, watermark: n, children: " +
		"{Bag: {name: bags, join: {kit: code}, children: {Part: {name: parts, join: {bag: code}}}}}}}"}, toJSONFiles)
	r.Host.Drain()
	r.Files.ExpectInAnyOrder("out", `{"code":"K","n":1,"Bag":[{"code":"B","kit":"k","Part":[{"bag":"b"}]}]}`)
}
