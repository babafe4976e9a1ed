package dialecttest

import (
	"strings"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

func urlsAreNotQuoted(p *Probe) {
	p.needsServer()
	if !strings.Contains(p.URL, "://") {
		p.Skip("its address is not a URL")
	}
	scheme := p.Dialect.Facts().Schemes[0]
	for _, rest := range []string{"user:open/sesame@host/db", "user:sesame@host:port/db", "user:sesame%@host/db"} {
		_, err := p.Dialect.Locate(scheme+"://"+rest, "")
		if err == nil || strings.Contains(err.Error(), "sesame") {
			p.Errorf("%s gave %v", rest, err)
		}
	}
	address, err := p.Dialect.Locate(scheme+"://user:sesame@host/db", "")
	if err != nil || address.Password != "sesame" || strings.Contains(address.Location, "sesame") {
		p.Errorf("a URL with a password is located at %q, with the password %q: %v",
			address.Location, address.Password, err)
	}
}

func anyTextCanBeQuoted(p *Probe) {
	const name, text = "a \"b\" `c` [d", `it's a \ and a "`
	table := p.Table(p.Dialect.Quote(name) + " varchar(30)")
	tx := p.Begin()
	column := p.Describe(tx, table).Columns[0]
	if column.Name != name {
		p.Errorf("the column is named %q", column.Name)
	}
	_, err := tx.Exec(p.Context(), "INSERT INTO "+table+" ("+column.Quoted+") VALUES ("+p.Dialect.Literal(text)+")")
	p.Check(err)
	p.Check(tx.Commit(p.Context()))
	p.Expect("SELECT * FROM "+table, text)
}

func keysFindTheirRows(p *Probe) {
	name := p.Table("a int, b varchar(5), n int", "1, 'x', 0", "1, 'y', 0", "2, 'x', 0", "2, 'y', 9", "3, 'x', 0")
	tx := p.Begin()
	columns := p.Describe(tx, name).Columns
	one, two := message.OfInt(1), message.OfInt(2)
	x, y := message.OfText("x"), message.OfText("y")
	// The update changes nothing, and its rows must count all the same.
	expectMatches := func(want int64, where string, params []message.Value) {
		matched, err := tx.Exec(p.Context(), "UPDATE "+name+" SET n = n WHERE "+where, params...)
		if err != nil || matched != want {
			p.Errorf("%s matched %d rows, want %d: %v", where, matched, want, err)
		}
	}
	for where, params := range tx.KeyConditions(columns[:1], []message.Key{{one}, {two}}, "n = 0") {
		expectMatches(3, where, params)
	}
	for where, params := range tx.KeyConditions(columns[:2], []message.Key{{one, y}, {two, x}, {two, y}}, "n = 0") {
		expectMatches(2, where, params)
	}
	params := tx.Params()
	where := columns[1].Equals(x, params)
	expectMatches(3, where, params.Values)

	first, err := tx.Query(p.Context(), p.Dialect.Limit("SELECT a FROM "+name+" ORDER BY a DESC", 2))
	if err != nil || FirstColumn(first) != "3 2" {
		p.Errorf("the first two rows are %v: %v", first, err)
	}
}

// rowsAge uses the receipts table, whose column created is of a type that each product has chosen.
func rowsAge(p *Probe) {
	id := p.attempt("aging")
	receipts := p.receipts()
	tx := p.Begin()
	p.Check(receipts.Write(p.Context(), tx, id))
	p.Check(tx.Commit(p.Context()))
	p.addOldReceipt(p.attempt("aging-old"), "receipt")

	tx = p.Begin()
	table := p.Describe(tx, "waybill_receipts")
	isOld := p.Dialect.OlderThan(table.Find("created"), 24*time.Hour)
	old, err := tx.Query(p.Context(), "SELECT id FROM "+table.WithoutLocks()+" WHERE id LIKE '"+id+"%' AND "+isOld)
	if err != nil || FirstColumn(old) != id+"-old" {
		p.Errorf("the rows that are a day old are %v: %v", old, err)
	}
}

func theAdvisedIndexCanBeMade(p *Probe) {
	name := p.Table("id int NOT NULL, state int")
	p.Direct.Do(p.Dialect.IndexDDL(name+"_to_poll", name, "state", []string{"id"}, "state IN (0, 4)"))
	tx := p.Begin()
	table := p.Describe(tx, name)
	traits, err := tx.Catalog().Traits(p.Context(), table)
	p.Check(err)
	if traits.Finds(table.Find("state")) {
		return
	}
	if traits.PartialIndexes == "" {
		p.Skip("the dialect does not list indexes")
	}
	definitions, err := tx.Query(p.Context(), traits.PartialIndexes)
	if err != nil || !strings.Contains(strings.ToLower(FirstColumn(definitions)), "state") {
		p.Errorf("the index is not among %v: %v", definitions, err)
	}
}

// ExpectWarning fails the test unless a URL is warned of beyond loopback, and only there, until it has the option that
// verifies the server. The options in unsafe do not. Nothing is connected to.
func ExpectWarning(t T, dialect database.Dialect, verifying string, unsafe ...string) {
	t.Helper()
	expect := func(host, option string, want bool) {
		t.Helper()
		address, err := dialect.Locate(dialect.Facts().Schemes[0]+"://user:secret@"+host+"/erp?"+option, "")
		if err != nil || strings.Contains(address.Warning, verifying) != want {
			t.Errorf("%s with %q gave the warning %q, %v", host, option, address.Warning, err)
		}
	}
	for _, option := range append(unsafe, "") {
		expect("db.invalid", option, true)
		for _, host := range []string{"localhost", "127.0.0.1", "[::1]:99"} {
			expect(host, option, false)
		}
	}
	expect("db.invalid", verifying, false)
}
