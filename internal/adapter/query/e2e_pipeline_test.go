package query_test

import (
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
	"github.com/waybill/waybill/internal/testkit/testproxy"
)

func TestMessagesShareRoundTripsAndKeepTheirOwnOutcomes(t *testing.T) {
	t.Parallel()
	const rows = 1000
	r := rig.New(t, testdb.SQLite(t), testdb.Postgres(t), rows)
	r.Source.Exec("UPDATE orders SET name = 'far too long' WHERE id = 650") // which Waybill refuses, not the server
	r.Target.Exec("CREATE TABLE picky (id int CHECK (id NOT IN (300, 301, 777)), name varchar(5))",
		"CREATE TABLE seen (id int)", "CREATE TABLE answers (id int, earlier int)")
	r.Config.PollOrders(rig.NoReread,
		`copy: {from: orders, query: {connection: target, debatch: true, sql: "INSERT INTO seen VALUES (:id);
			INSERT INTO picky VALUES (:id, :name) RETURNING id, (SELECT count(*) FROM picky) AS earlier"}}`,
		"answers: {from: copy, table: {connection: target, name: answers}}")
	proxy := testproxy.Behind(t, r.Target.URL)
	r.Config.Replace(r.Target.URL, proxy.URL)
	r.Host.Drain()

	r.Box.ExpectSuspended("connection target", "300@copy", "301@copy", "650@copy", "777@copy")
	for _, table := range []string{"seen", "picky", "answers"} {
		r.Target.Expect("SELECT count(*), count(DISTINCT id) FROM "+table, "996|996")
	}
	r.Target.Expect("SELECT count(*) FROM answers a WHERE earlier = (SELECT count(*) FROM seen WHERE id < a.id)",
		"996")
	if writes := proxy.Writes(); writes > rows/2 {
		t.Errorf("%d messages took %d round trips", rows, writes)
	}
}

func TestTheRowsOfAMessageShareRoundTripsUnlessTheirSQLCommits(t *testing.T) {
	for sql, want := range map[string]struct{ cause, stored string }{
		"INSERT INTO picky VALUES (:id)":                  {"row 4: ", ""},
		"INSERT INTO picky VALUES (:id); COMMIT":          {"in doubt", "1 2 3"},
		"INSERT INTO picky VALUES (:id); /**/ END; BEGIN": {"in doubt", "1 2 3"},
	} {
		t.Run(sql, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, testdb.SQLite(t), testdb.Postgres(t), 0)
			r.Target.Exec("CREATE TABLE picky (id int CHECK (id <> 4))")
			r.Config.Ports(rig.Inbox("", ""), "copy: {from: in, query: {connection: target, sql: '"+sql+"'}}")
			r.Files.Write("in/a.csv", "id\n1\n2\n3\n4\n5\n")
			r.Host.Drain()
			r.Box.ExpectSuspended(want.cause, "a.csv@copy")
			r.Target.Expect("SELECT id FROM picky ORDER BY id", want.stored)
		})
	}
}
