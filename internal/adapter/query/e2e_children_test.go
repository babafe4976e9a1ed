package query_test

import (
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	selectOrders = "SELECT id, name FROM orders WHERE state = 0 ORDER BY id; "
	selectLines  = "SELECT order_id, sku FROM items ORDER BY sku DESC; "
	takeOrders   = "UPDATE orders SET state = 2 WHERE state = 0; "
)

func pollWithChildren(t *testing.T, newDB rig.NewDB, poll, children string) *rig.Rig {
	t.Helper()
	r := rig.On(t, newDB, 2)
	r.Source.Exec("CREATE TABLE items (order_id decimal(9, 2), sku varchar(10))",
		"INSERT INTO items VALUES (1, 'a'), (1, 'b')")
	r.Config.Ports([]string{`orders: {query: {connection: source, key: id, poll: "` + poll + `",
		available: "SELECT count(*) FROM orders WHERE state = 0", children: {` + children + `}}}`},
		`out: {from: orders, format: json, file: {dir: out},
			map: {fields: {id: body.id, skus: "map(body.Line, .sku)", parts: "map(body.Line, len(.Part ?? []))"}}}`)
	return r
}

func TestResultSetsBecomeTheChildrenOfAnother(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := pollWithChildren(t, product.New, selectLines+selectOrders+"SELECT 'b' AS sku, 'nut' AS part; "+takeOrders,
			"Line: {result_set: 0, join: {order_id: id}, children: {Part: {result_set: 2, join: {SKU: sku}}}}")
		r.Host.Drain()
		r.Files.ExpectInAnyOrder("out", `{"id":1,"skus":["b","a"],"parts":[1,0]}`, `{"id":2,"skus":[],"parts":[]}`)
	})
}

func TestAPollWhoseChildrenDoNotFitIsUndone(t *testing.T) {
	t.Parallel()
	for children, want := range map[string]string{
		"Line: {result_set: 1, join: {sku: name}}":    `a row of result set 1 has sku \"b\"`,
		"Line: {result_set: 2, join: {order_id: id}}": "the last is 1",
		"Line: {result_set: 1, join: {orderid: no}}":  "result set 0 has no column no",
	} {
		r := pollWithChildren(t, testdb.SQLite, selectOrders+selectLines+takeOrders, children)
		stop := r.Host.Start()
		r.Logs.Await(want)
		stop()
		r.Source.Expect("SELECT count(*) FROM orders WHERE state = 0", "2")
		r.Files.Expect("out")
	}
}

func TestRowsThatDoNotFitAreKeptIfTheirPollHasCommitted(t *testing.T) {
	t.Parallel()
	r := pollWithChildren(t, testdb.Postgres, selectOrders+selectLines+takeOrders+"COMMIT",
		"Line: {result_set: 1, join: {sku: name}}")
	r.Host.Drain()
	r.Files.Expect("out")
	if suspended := r.Box.Suspended(); len(suspended) != 4 {
		t.Errorf("two orders and two lines were taken, and %d messages are suspended", len(suspended))
	}
}
