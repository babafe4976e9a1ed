package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/testkit/testdb"
)

// readChildrenContest polls orders of four lines into a file of JSON lines, beside five times as many flat rows.
func readChildrenContest(b *testing.B, program string) contest {
	db := testdb.DurablePostgres(b).NewDB(b)
	const columns = "(id int PRIMARY KEY, order_id int, code varchar(20), placed timestamp, amount numeric(12, 2), " +
		"status int NOT NULL DEFAULT 0)"
	fill := func(table string, rows, orders int) {
		db.Exec("DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+columns, fmt.Sprintf(
			`INSERT INTO %s SELECT n, 1 + n %% %d, 'C-' || hashint4(n), timestamp '2029-03-01' + n * interval '7 s',
				n %% 90001 / 100.0 FROM generate_series(1, %d) n`, table, orders, rows))
	}
	read := func(rows int, children string, wantRecords int) cost {
		fill("orders", rows, rows)
		db.Exec("CREATE INDEX ON orders (id) WHERE status = 0", "VACUUM ANALYZE", "CHECKPOINT")
		app := newApp(b, fmt.Sprintf(`
connections: {db: "%s"}
receive: {orders: {table: {connection: db, name: orders, key: id, tracking: {status: status}%s}}}
send: {out: {from: orders, format: json, file: {dir: out, name: all.jsonl, exists: append}}}
`, db.URL, children))
		spent := costOf(b, drainCommand(program, app))
		written, err := os.ReadFile(filepath.Join(app, "out", "all.jsonl"))
		check(b, err)
		if records := bytes.Count(written, []byte(`"code"`)); records != wantRecords {
			b.Fatalf("%d rows were written, of %d", records, wantRecords)
		}
		return spent
	}
	return contest{
		ours: func(orders int) cost {
			fill("lines", 4*orders, orders)
			db.Exec("CREATE INDEX ON lines (order_id)")
			return read(orders, ", children: {Line: {name: lines, join: {order_id: id}, order_by: id}}", 5*orders)
		},
		theirs: func(orders int) time.Duration { return read(5*orders, "", 5*orders).took },
	}
}
