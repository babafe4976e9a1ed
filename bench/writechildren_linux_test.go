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

// A saleWriter is one way to write 50,000 sales of four items, and the same way to write 250,000 flat rows.
type saleWriter struct {
	name string
	// receive has further keys of the receive port. The others are each the send port's adapter.
	receive, family, flat string
}

const (
	itemColumns  = "n: item.n, sku: item.sku, qty: item.qty, price: item.price"
	matchedItems = "children: {name: items, each: body.Line, join: {sale_id: id}}"
)

var saleWriters = []saleWriter{
	{
		name:    "table-columns",
		receive: "debatch: true, ",
		family: "table: {connection: db, name: sales, " +
			"columns: {po: body.po, customer: body.customer, total: body.total}, " +
			"children: {name: items, each: body.Line, columns: {sale_id: parent.id, " + itemColumns + "}}}",
		flat: "table: {connection: db, name: items, " +
			"columns: {sale_id: body.sale_id, n: body.n, sku: body.sku, qty: body.qty, price: body.price}}",
	},
	{
		name:    "table-by-name",
		receive: "debatch: true, ",
		family:  "table: {connection: db, name: sales, " + matchedItems + "}",
		flat:    "table: {connection: db, name: items}",
	},
	{
		name:   "load",
		family: "load: {into: {connection: db, table: sales, " + matchedItems + "}}",
		flat:   "load: {into: {connection: db, table: items}}",
	},
}

// BenchmarkWriteChildren writes sales with their items from one XML file, and as many rows that are all items. Both go
// to the same table of items, so both pay for its foreign key.
func BenchmarkWriteChildren(b *testing.B) {
	program, sales := buildWaybill(b), shrunk(50_000)
	family, flat := salesFiles(sales)
	for _, product := range testdb.Products {
		for _, writer := range saleWriters {
			b.Run(product.Name+"/"+writer.name, func(b *testing.B) {
				write := func(adapter string, file []byte, wantSales, wantItems int) time.Duration {
					db := newSalesDB(b, product)
					dir := newApp(b, fmt.Sprintf("connections: {db: %q}\n"+
						"receive: {in: {%sfile: {dir: in, settle: 0s, archive: false}}}\n"+
						"send: {store: {from: in, %s}}\n",
						db.URL, writer.receive, adapter))
					check(b, os.WriteFile(filepath.Join(dir, "in", "sales.xml"), file, 0o644))
					took := drain(b, program, dir).took
					s, i := count(b, db.Pool, "sales")-1, count(b, db.Pool, "items")
					if s != wantSales || i != wantItems {
						b.Fatalf("it wrote %d sales and %d items", s, i)
					}
					return took
				}
				for b.Loop() {
					together := write(writer.family, family, sales, 4*sales)
					alone := write(writer.flat, flat, 0, 5*sales)
					b.ReportMetric(together.Seconds()/alone.Seconds(), "children/flat")
					b.ReportMetric(float64(5*sales)/together.Seconds(), "rows/s")
				}
			})
		}
	}
}

// newSalesDB has one sale, for the flat rows to refer to.
func newSalesDB(b *testing.B, product testdb.Product) *testdb.DB {
	db := product.New(b)
	return db.Exec("CREATE TABLE sales (id "+db.Identity()+", po varchar(12), customer int, total decimal(10, 2))",
		"CREATE TABLE items (sale_id int NOT NULL, n int NOT NULL, sku varchar(12), qty int, price decimal(10, 2), "+
			"PRIMARY KEY (sale_id, n), FOREIGN KEY (sale_id) REFERENCES sales (id))",
		"INSERT INTO sales (po) VALUES ('first')")
}

func salesFiles(sales int) (family, flat []byte) {
	const item = "<n>%d</n><sku>SKU-%d</sku><qty>%d</qty><price>%d.95</price>"
	nested, plain := bytes.NewBufferString("<Sales>\n"), bytes.NewBufferString("<Lines>\n")
	for sale := range sales {
		fmt.Fprintf(nested, "<Sale><po>PO-%d</po><customer>%d</customer><total>%d.50</total>",
			sale, sale%977, sale%5000)
		for n := range 4 {
			fmt.Fprintf(nested, "<Line>"+item+"</Line>", n+1, (sale+n)%9973, 1+sale%9, sale%300)
		}
		nested.WriteString("</Sale>\n")
	}
	for n := range 5 * sales {
		fmt.Fprintf(plain, "<Line><sale_id>1</sale_id>"+item+"</Line>\n", n+1, n%9973, 1+n%9, n%300)
	}
	return append(nested.Bytes(), "</Sales>\n"...), append(plain.Bytes(), "</Lines>\n"...)
}
