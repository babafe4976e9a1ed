package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig/loadrig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	intoSales = "into: [{connection: target, table: sales, children: {name: items, each: body.Line, " +
		"join: {sale_id: id}, columns: {n: position, label: 'parent.po + \"/\" + string(item.qty)'}, " +
		"children: {name: serials, each: item.Serial, join: {item_id: id}, columns: {code: item}}}}]"
	allSales = `SELECT po, n, label, code FROM sales s LEFT JOIN items i ON sale_id = s.id
		LEFT JOIN serials ON item_id = i.id ORDER BY po, n, code`
	someSales = `<Sales>
		<Sale po="a"><Line><qty>5</qty><Serial>x</Serial><Serial>y</Serial></Line><Line qty="6"/></Sale>
		<Sale po="b"/>
		<Sale po="c"><Line><qty>7</qty><note>z</note></Line></Sale></Sales>`
	someSalesLoaded = "a|1|a/5|x a|1|a/5|y a|2|a/6|null b|null|null|null c|1|c/7|null"
)

func newShop(t *testing.T, product testdb.Product, keys string) *loadrig.Rig {
	r := loadrig.New(t, product.New)
	db := r.Target
	db.Exec("CREATE TABLE sales (id "+db.Identity()+", po varchar(9) NOT NULL UNIQUE)",
		"CREATE TABLE items (id "+db.Identity()+", sale_id int NOT NULL, n int, qty int, note varchar(9), "+
			"label varchar(20), CONSTRAINT items_qty_check CHECK (qty > 0))",
		"CREATE TABLE serials (item_id int NOT NULL, code varchar(9) NOT NULL, PRIMARY KEY (item_id, code))")
	if db.Product != "sqlserver" && db.Product != "sqlite" { // Babelfish may fail to check it, and SQLite to add it
		db.Exec("ALTER TABLE items ADD FOREIGN KEY (sale_id) REFERENCES sales (id)",
			"ALTER TABLE serials ADD FOREIGN KEY (item_id) REFERENCES items (id)")
	}
	r.Configure(keys + intoSales)
	return r
}

func TestChildrenAreLoadedAndReadBack(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := newShop(t, product, "")
		if report := r.Load("a.xml", someSales); !report.OK || report.Rows != 3 || report.ValuesChecked != 3+3*5+2*2 {
			t.Errorf("%+v", report)
		}
		r.ExpectLoaded("one.xml", "<Sale><po>d</po><Line><qty>8</qty></Line></Sale>", 1)
		r.ExpectProblems("bad.jsonl", `{"po": "e", "Line": [{"qty": 1}, {"qty": 0}]}
			{"po": "f", "Line": [{"qty": 1}, {"qty": 2}, {"qty": "many"}]}
			{"po": "a", "Line": {"qty": 1}}
			{"po": "g", "Line": {"qty": 1, "Serial": ["p", "q", "p"]}}`,
			"1|line[2].qty|0|*|", "2|line[3].qty|many|*|cannot take", "3|po|a|*|", "4|line[1].serial[3].code|p|*|")
		r.ExpectProblems("odd.json", `{"po": "h", "Line": [{"qty": 1}, {"qty": 1, "colour": "red"}]}`,
			"1|line[2].colour|*|*|has no column")
		r.Target.Expect(allSales, someSalesLoaded+" d|1|d/8|null")
	})
}

func TestAChildThatATriggerAltersRejectsTheDataset(t *testing.T) {
	for _, mode := range []string{"", "mode: replace, ", "mode: upsert, key: po, "} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newShop(t, testdb.Products[0], mode)
			r.Target.Exec("CREATE TRIGGER caps AFTER INSERT ON items BEGIN UPDATE items SET qty = 5 WHERE qty = 6; END")
			r.ExpectProblems("a.xml", someSales, "2|line[2].qty|6|5|stored another value")
			r.Target.Expect("SELECT count(*) FROM sales", "0")
		})
	}
}

func TestALoadReplacesChildren(t *testing.T) {
	for mode, kept := range map[string]string{"replace": "", "upsert, key: po": " c|1|c/7|null"} {
		t.Run(mode, func(t *testing.T) {
			testdb.Each(t, func(t *testing.T, product testdb.Product) {
				r := newShop(t, product, "mode: "+mode+", ")
				r.ExpectLoaded("a.xml", someSales, 3)
				r.ExpectLoaded("b.json", `[{"po": "a"}, {"po": "b", "Line": {"qty": 1, "Serial": "w"}}]`, 2)
				r.Target.Expect(allSales, "a|null|null|null b|1|b/1|w"+kept)
				r.Target.Expect("SELECT count(*) FROM serials", "1")
			})
		})
	}
}

func TestTheChildrenOfManyBatchesKeepTheirParents(t *testing.T) {
	t.Parallel()
	const sales = 4500
	r := newShop(t, testdb.Products[1], "mode: upsert, key: po, ")
	fileWith := func(last string) string {
		var file strings.Builder
		for n := range sales {
			fmt.Fprintf(&file, "<Sale po='%d'><Line><qty>%[1]d</qty><Serial>%[1]d</Serial></Line></Sale>\n", n+1)
		}
		return "<Sales>" + file.String() + last + "</Sales>"
	}
	r.ExpectProblems("near.xml", fileWith("<Sale po='4500'/>"), "4501|po|4500|*|line 4500 has the same key")
	report := r.Load("far.xml", fileWith("<Sale po='1'/>"))
	if report.OK || !strings.Contains(report.Error, "same key") {
		t.Errorf("%+v", report)
	}
	r.Operator.TerminateAll()
	r.ExpectLoaded("good.xml", fileWith(""), sales)
	r.Target.Expect(`SELECT count(*) FROM sales s JOIN items i ON sale_id = s.id JOIN serials ON item_id = i.id
		WHERE code = po AND label = po || '/' || po`, fmt.Sprint(sales))
}
