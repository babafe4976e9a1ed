package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const (
	listedItems = `columns: {po: body.po}, children: {name: items, each: body.Line,
		columns: {sale_id: parent.id, n: position, qty: item.qty},
		children: {name: serials, each: item.Serial, join: {item_id: id}, columns: {code: item}}}`
	matchedItems = "children: {name: items, each: body.Line, join: {sale_id: id}}"
	allSales     = `SELECT po, n, qty, code FROM sales s LEFT JOIN items i ON sale_id = s.id
		LEFT JOIN serials ON item_id = i.id ORDER BY s.id, i.id, code`
)

// newShop returns an app that stores the files of its inbox in sales, with further keys of the table adapter.
func newShop(t *testing.T, db *testdb.DB, keys string) *rig.Rig {
	// Babelfish loses the name of a table whose foreign key a DELETE has to check.
	refersToItem := db.Pick(map[string]string{"": ", FOREIGN KEY (item_id) REFERENCES items (id)", "sqlserver": ""})
	db.Exec("CREATE TABLE sales (id "+db.Identity()+", po varchar(9) NOT NULL UNIQUE, "+
		"depot varchar(9) DEFAULT 'north')",
		"CREATE TABLE items (id "+db.Identity()+", sale_id int NOT NULL, n int, qty int, note varchar(9), "+
			"CONSTRAINT items_qty_check CHECK (qty > 0), FOREIGN KEY (sale_id) REFERENCES sales (id))",
		"CREATE TABLE serials (item_id int NOT NULL, code varchar(9) UNIQUE"+refersToItem+")")
	r := rig.Bare(t, db, db)
	storeWith(r, keys)
	return r
}

func storeWith(r *rig.Rig, keys string) {
	r.Config.Ports(rig.Inbox("", ""), "store: {from: in, retry: {count: 0}, table: {connection: target, name: sales, "+
		strings.Join(strings.Fields(keys), " ")+"}}")
}

// expectCauses checks that one message is suspended for each cause, and no other.
func expectCauses(t *testing.T, r *rig.Rig, causes ...string) {
	t.Helper()
	var all []string
	for _, listing := range r.Box.Suspended() {
		all = append(all, listing.Error)
	}
	for _, cause := range causes {
		if !strings.Contains(strings.Join(all, "\n"), cause) || len(all) != len(causes) {
			t.Errorf("want %d suspended, one for %q; got\n%s", len(causes), cause, strings.Join(all, "\n"))
		}
	}
}

func TestADocumentIsWrittenWithItsChildren(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := newShop(t, product.New(t), listedItems)
		r.Files.Write("in/1.xml", `<Sale po="a"><Line><qty>5</qty><Serial>x</Serial><Serial>y</Serial></Line>
			<Line qty="6"/><Line><qty>7</qty><Serial>z</Serial></Line></Sale>`)
		r.Files.Write("in/2.xml",
			"<Sales><Sale><po>b</po></Sale><Sale><po>c</po><Line><qty>1</qty></Line></Sale></Sales>")
		r.Files.Write("in/3.json", `[{"po": "d", "Line": {"qty": 2, "Serial": "w"}}, {"po": "e", "Line": []},
			{"po": "f", "Line": [{"qty": 3, "Serial": ["u", "v"]}, null, {"qty": 4, "Serial": null}]}]`)
		r.Host.Drain()
		r.Box.ExpectSettled()
		r.Target.Expect(allSales, "a|1|5|x a|1|5|y a|2|6|null a|3|7|z b|null|null|null c|1|1|null d|1|2|w "+
			"e|null|null|null f|1|3|u f|1|3|v f|3|4|null")
	})
}

func TestChildrenMatchColumnsByName(t *testing.T) {
	r := newShop(t, testdb.SQLite(t), matchedItems)
	r.Files.Write("in/1.xml",
		`<Sale><PO>a</PO><Line qty="1"/><Line qty="2"><Note>x</Note></Line><Line qty="3"/></Sale>`)
	r.Files.Write("in/2.xml", "<Sales><Sale><po>b</po></Sale><Sale><po>c</po></Sale></Sales>")
	r.Files.Write("in/3.json", `{"po": "d", "Line": [{"note": "y", "qty": 4, "sale_id": 99}, {"qty": 5}]}`)
	r.Files.Write("in/4.json", `{"po": "e", "Line": [{"qty": 6}, {"qty": 7, "colour": "red"}]}`)
	r.Files.Write("in/5.json", `{"po": "f", "Line": [8]}`)
	r.Host.Drain()
	r.Target.Expect("SELECT po, qty, note FROM sales s LEFT JOIN items i ON sale_id = s.id ORDER BY s.id, i.id",
		"a|1|null a|2|x a|3|null b|null|null c|null|null d|4|y d|5|null")
	expectCauses(t, r, `Line[2]: table items has no column "colour"`, "Line[1]: it is 8, which has no fields")
}

func TestARefusedChildRejectsItsDocumentAndIsNamed(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := newShop(t, product.New(t), listedItems)
		sale := func(po, third string) string {
			return `{"po": "` + po + `", "Line": [{"qty": 1}, {"qty": 2}, ` + third + `, {"qty": 4}]}` + "\n"
		}
		var sales strings.Builder
		for n := range 60 {
			sales.WriteString(sale(fmt.Sprint("g", n), `{"qty": 3}`))
			switch n {
			case 9:
				sales.WriteString(sale("checked", `{"qty": 0}`))
			case 20:
				sales.WriteString(sale("unfit", `{"qty": "many"}`))
			case 41:
				sales.WriteString(sale("twins", `{"qty": 3, "Serial": ["p", "q", "p", "r"]}`))
			}
		}
		r.Config.Replace("file:", "debatch: true, file:")
		r.Files.Write("in/sales.jsonl", sales.String())
		r.Host.Drain()
		r.Target.Expect("SELECT count(DISTINCT po), count(*), sum(qty) FROM sales s LEFT JOIN items ON sale_id = s.id",
			"60|240|600")
		r.Target.Expect("SELECT count(*) FROM serials", "0")
		expectCauses(t, r, "Line[3].qty: connection target", "Line[3].qty: column qty", "Line[3].Serial[3]")

		r.Files.Write("in/alone.jsonl", sale("alone", `{"qty": 3}, {"qty": 3}, {"qty": -1}`))
		r.Host.Drain()
		expectCauses(t, r, "Line[5].qty: connection target", "", "", "")
	})
}

func TestAPathThatMissesTheItemsRejectsTheDocument(t *testing.T) {
	r := newShop(t, testdb.SQLite(t), listedItems)
	r.Files.Write("in/1.xml", "<Sale><po>a</po><Lines><Line><qty>1</qty></Line></Lines></Sale>")
	r.Files.Write("in/2.xml", "<Sale><po>b</po><Line><Part><qty>1</qty></Part></Line></Sale>")
	r.Files.Write("in/3.json", `{"po": "c", "line": [{"qty": 1}]}`)
	r.Files.Write("in/4.json", `{"po": "d", "Line": ""}`)
	r.Host.Drain()
	r.Target.Expect("SELECT count(*) FROM sales", "0")
	expectCauses(t, r, "body.Line gives nothing, and the record has Lines", "none of the fields qty; it has Part",
		`the record has "line", and not "Line"`, `Line[1]: the item has none of the fields qty; it is ""`)
}

func TestParentIsTheRowAsStored(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := newShop(t, product.New(t), `columns: {po: body.po}, children: {name: items, each: body.Line,
			columns: {sale_id: parent.ID, qty: item, note: 'parent.depot + string(position)'}}`)
		r.Target.Exec(r.Target.Pick(map[string]string{
			"postgres": `CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql
				AS 'BEGIN UPDATE sales SET depot = upper(po) WHERE id = new.id; RETURN new; END';
				CREATE TRIGGER route AFTER INSERT ON sales FOR EACH ROW EXECUTE FUNCTION route()`,
			"mariadb": "CREATE TRIGGER route BEFORE INSERT ON sales FOR EACH ROW SET new.depot = upper(new.po)",
			"sqlite": `CREATE TRIGGER route AFTER INSERT ON sales
				BEGIN UPDATE sales SET depot = upper(po) WHERE id = new.id; END`,
			"sqlserver": `CREATE TRIGGER route ON sales AFTER INSERT
				AS UPDATE sales SET depot = upper(po) WHERE id IN (SELECT id FROM inserted)`,
		}))
		r.Files.Write("in/1.json", `[{"po": "z", "Line": [1, 2]}, {"po": "a", "Line": [3]}]`)
		r.Files.Write("in/2.json", `{"po": "m", "Line": [4, 0]}`)
		r.Host.Drain()
		r.Target.Expect("SELECT po, qty, note FROM sales s JOIN items ON sale_id = s.id ORDER BY qty",
			"z|1|Z1 z|2|Z2 a|3|A1")
		expectCauses(t, r, "Line[2].qty")
	})
}

func TestAParentMayHaveARandomKey(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		db := product.New(t)
		key, byDefault, _ := strings.Cut(db.Pick(map[string]string{
			"postgres":  "uuid|gen_random_uuid()",
			"mariadb":   "char(36)|(uuid())",
			"sqlite":    "blob|(randomblob(16))",
			"sqlserver": "uniqueidentifier|newid()",
		}), "|")
		db.Exec("CREATE TABLE sales (id "+key+" NOT NULL DEFAULT "+byDefault+" PRIMARY KEY, po varchar(9))",
			"CREATE TABLE items (sale_id "+key+", qty int)")
		r := rig.Bare(t, db, db)
		storeWith(r, matchedItems)
		var sales []string
		for n := range 300 {
			sales = append(sales, fmt.Sprintf(`{"po": "%d", "Line": [{"qty": %d}, {"qty": %[2]d}]}`, n%100, n))
		}
		r.Files.Write("in/1.json", "["+strings.Join(sales, ",")+"]")
		r.Host.Drain()
		r.Box.ExpectSettled()
		db.Expect(`SELECT count(*) FROM (SELECT id FROM sales JOIN items ON sale_id = id
			WHERE qty % 100 = CAST(po AS decimal)
			GROUP BY id HAVING count(*) = 2 AND min(qty) = max(qty)) whole`, "300")
	})
}

func TestAParentThatIsPassedOverTakesItsChildrenWithIt(t *testing.T) {
	for allowed, causes := range map[string][]string{"true": nil, "false": {"passed over the row"}} {
		db := testdb.SQLite(t).Exec(
			"CREATE TABLE sales (id integer PRIMARY KEY, po text UNIQUE ON CONFLICT IGNORE)",
			"CREATE TABLE items (sale_id int, qty int)")
		r := rig.Bare(t, db, db)
		storeWith(r, "allow_skipped: "+allowed+", "+matchedItems)
		for n, po := range []string{"a", "a", "b"} {
			r.Files.Write(fmt.Sprint("in/", n, ".json"), fmt.Sprintf(`{"po": %q, "Line": {"qty": %d}}`, po, n))
		}
		r.Host.Drain()
		db.Expect("SELECT po, qty FROM items LEFT JOIN sales ON sale_id = id ORDER BY qty", "a|0 b|2")
		expectCauses(t, r, causes...)
	}
}

func TestAnUpsertReplacesTheChildren(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := newShop(t, product.New(t), "mode: upsert, key: po, "+listedItems)
		r.Files.Write("in/1.json", `[{"po": "a", "Line": [{"qty": 1, "Serial": "x"}, {"qty": 2}]},
			{"po": "b", "Line": {"qty": 3, "Serial": "y"}}, {"po": "c", "Line": {"qty": 4, "Serial": "z"}},
			{"po": "d", "Line": {"qty": 5}}]`)
		r.Host.Drain()
		r.Config.Replace("file:", "debatch: true, file:")
		r.Files.Write("in/2.jsonl", `{"po": "a", "Line": [{"qty": 6}, {"qty": 6}, {"qty": 6}]}
			{"po": "d"}
			{"po": "a", "Line": {"qty": 7, "Serial": "x"}}
			{"po": "e", "Line": {"qty": 8}}`)
		r.Host.Drain()
		r.Files.Write("in/3.jsonl", `{"po": "b", "Line": [{"qty": 9}, {"qty": 0}]}`)
		r.Host.Drain()
		r.Config.Replace("debatch: true", "debatch: false")
		r.Files.Write("in/4.json", `[{"po": "c", "Line": {"qty": 1}}, {"po": "c", "Line": {"qty": 2}}]`)
		r.Host.Drain()
		r.Target.Expect(allSales, "a|1|7|x b|1|3|y c|1|4|z d|null|null|null e|1|8|null")
		expectCauses(t, r, "Line[2].qty", "row 2: row 1 has the same key")
	})
}

func TestAnUpsertFindsAParentAsTheDatabaseDoes(t *testing.T) {
	db := testdb.SQLite(t).Exec("CREATE TABLE sales (id integer PRIMARY KEY, po text COLLATE NOCASE)",
		"CREATE TABLE notes (kind text, owner int, note text)",
		"INSERT INTO sales VALUES (7, 'AB')", "INSERT INTO notes VALUES ('sale', 7, 'old'), ('bill', 7, 'kept')")
	r := rig.Bare(t, db, db)
	storeWith(r, `mode: upsert, key: po, columns: {po: body.po}, children: {name: notes, replace_by: [kind, owner],
		columns: {kind: '"sale"', owner: parent.id, note: body.note}}`)
	r.Files.Write("in/1.csv", "po,note\nab,new\ncd,first\n")
	r.Host.Drain()
	r.Box.ExpectSettled()
	db.Expect("SELECT kind, owner, note FROM notes ORDER BY 1, 2", "bill|7|kept sale|7|new sale|8|first")
}

func TestChildrenThatCannotWorkAreRefused(t *testing.T) {
	const upsert, child = "mode: upsert, key: po, ", "children: {name: items, each: body.Line, "
	for keys, problem := range map[string]string{
		"children: {name: items, each: body.Line}":                                   "nothing ties the rows of items",
		"children: {name: items, join: {sale_id: id}}":                               "needs each",
		"children: {name: items, each: parent.x, join: {sale_id: id}}":               "unknown name parent",
		child + "columns: {sale_id: parent.id}}":                                     "none of that reads item",
		child + "join: {sale_id: id}, replace_by: sale_id}":                          "only with mode: upsert",
		upsert + child + "columns: {qty: item}}":                                     "no column says which those are",
		upsert + child + "join: {sale_id: id}, columns: {qty: item, n: '1'}}":        "list under replace_by",
		upsert + child + "join: {sale_id: id}, columns: {n: item}, replace_by: n}":   "n must be under join",
		upsert + "allow_skipped: true, " + matchedItems:                              "remove allow_skipped",
		upsert + child + "join: {note: depot}}":                                      "must hold a unique key of sales",
		upsert + "columns: {po: body.po, id: body.id}, " + matchedItems:              "that the upsert does not change",
		child + "join: {sale_id: number}}":                                           `sales has no column "number"`,
		child + "join: {sale: id}}":                                                  `items has no column "sale"`,
		"children: {name: item, each: body.Line, join: {sale_id: id}}":               `no table "item"`,
		child + "join: {sale_id: id}, columns: {qty: item, sale_id: parent.id + 1}}": "listed twice",
	} {
		r := newShop(t, testdb.SQLite(t), keys)
		_, err := r.Config.Read()
		if err == nil {
			err = r.Host.StartError()
		}
		if err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s\n got: %v\nwant: %s", keys, err, problem)
		}
	}
}

func TestRowsAreCopiedWithTheirChildrenUnderNewKeys(t *testing.T) {
	r := newShop(t, testdb.SQLite(t), matchedItems)
	r.Source.Exec("CREATE TABLE orders (id int PRIMARY KEY, po text, state int DEFAULT 0)",
		"CREATE TABLE parts (sale_id int, n int, qty int)",
		"INSERT INTO orders (id, po) VALUES (70, 'a'), (80, 'b'), (90, 'c')",
		"INSERT INTO parts VALUES (70, 1, 5), (70, 2, 6), (90, 1, 7)")
	r.Config.Ports([]string{"in: {table: {connection: source, name: orders, key: id, tracking: {status: state}, " +
		"children: {Line: {name: parts, join: {sale_id: id}}}}}"},
		"store: {from: in, table: {connection: target, name: sales, ignore: id, "+matchedItems+"}}")
	r.Host.Drain()
	r.Box.ExpectSettled()
	r.Target.Expect("SELECT s.id, po, qty FROM sales s LEFT JOIN items i ON sale_id = s.id ORDER BY s.id, i.id",
		"1|a|5 1|a|6 2|b|null 3|c|7")
}

func TestATriggerInPlaceOfTheInsertNeedsAKeyThatIsFilled(t *testing.T) {
	t.Parallel()
	r := newShop(t, testdb.SQLServer(t), matchedItems)
	r.Target.Exec("CREATE TRIGGER own ON sales INSTEAD OF INSERT AS INSERT INTO sales (po) SELECT po FROM inserted")
	r.Files.Write("in/1.json", `[{"po": "a", "Line": {"qty": 1}}, {"po": "b", "Line": {"qty": 2}}]`)
	r.Host.Drain()
	r.Box.ExpectSettled()
	r.Target.Expect("SELECT po, qty FROM sales s JOIN items ON sale_id = s.id ORDER BY qty", "a|1 b|2")
}
