package dialecttest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

func pollersClaimEachRowOnce(p *Probe) {
	const rows, pollers = 10_000, 8
	name := p.Table("id int NOT NULL PRIMARY KEY, state int")
	p.Direct.Do("CREATE INDEX " + name + "_ready ON " + name + " (state, id)")
	var all [][]message.Value
	for id := range rows {
		all = append(all, Row(fmt.Sprint(id), "0"))
	}
	p.Check(p.Insert(name, all...))

	claimed := make([][]string, pollers)
	var polling sync.WaitGroup
	for i := range pollers {
		polling.Go(func() { claimed[i] = pollUntilEmpty(p, name, i) })
	}
	polling.Wait()
	ids := slices.Sorted(slices.Values(slices.Concat(claimed...)))
	claims := len(ids)
	if different := len(slices.Compact(ids)); claims != rows || different != rows {
		p.Errorf("%d of %d rows were claimed, in %d claims", different, rows, claims)
	}
}

// pollUntilEmpty returns the ids whose claims it has committed. It rolls every fourth claim back.
func pollUntilEmpty(p *Probe, name string, firstPoll int) (ids []string) {
	const limit = 250
	for poll := firstPoll; ; poll++ {
		rows, committed, err := pollOnce(p, name, limit, poll%4 != 0)
		if database.IsRefusal(err) || len(rows) > limit {
			p.Errorf("claimed %d rows: %v", len(rows), err)
			return ids
		}
		if committed {
			ids = append(ids, strings.Fields(FirstColumn(rows))...)
		}
		if len(rows) == 0 && p.Direct.Text("SELECT count(*) FROM "+name+" WHERE state = 0") == "0" {
			return ids
		}
	}
}

func pollOnce(p *Probe, name string, limit int, commit bool) (rows [][]message.Value, committed bool, _ error) {
	tx, err := p.DB.Begin(p.Context(), database.Mode{})
	if err != nil {
		return nil, false, err
	}
	defer tx.Rollback()
	rows, err = p.Claim(tx, name, limit)
	if err != nil || !commit {
		return rows, false, err
	}
	err = tx.Commit(p.Context())
	return rows, err == nil, err
}

func anExactClaimLeavesTheNextRows(p *Probe) {
	if !p.Dialect.Facts().ClaimsExactly {
		p.Skip("its claims are not said to be exact")
	}
	name := p.Table("id int NOT NULL, state int", "4, 0", "3, 0", "2, 0", "1, 0") // with no index, a claim has to sort
	first, second := p.Begin(), p.Begin()
	_, err := p.Claim(first, name, 2)
	p.Check(err)
	p.Check(p.Insert(name, Row("5", "0")))
	claimed, err := p.Claim(second, name, 2)
	if err != nil || FirstColumn(claimed) != "3 4" {
		p.Errorf("the second claim took %v: %v", claimed, err)
	}
}

func aClaimEndsAtItsSize(p *Probe) {
	if p.LongText == "" {
		p.Skip("the dialect knows of no type for long text")
	}
	name := p.Table("id int NOT NULL PRIMARY KEY, state int, body " + p.LongText)
	huge, some := strings.Repeat("x", 2*claimBytes), strings.Repeat("x", claimBytes/4)
	p.Check(p.Insert(name, Row("1", "0", huge), Row("2", "0", "null"), Row("3", "0", "small"), Row("4", "0", huge),
		Row("5", "0", some), Row("6", "0", huge), Row("7", "0", "small")))
	for _, want := range []string{"1", "2 3 4", "5 6"} {
		rows, _, err := pollOnce(p, name, 10, true)
		if err != nil || FirstColumn(rows) != want {
			p.Errorf("claimed %s, want %s: %v", FirstColumn(rows), want, err)
		}
	}
	p.Expect("SELECT id FROM "+name+" WHERE state = 0", "7")
}

func wideRowsAreWritten(p *Probe) {
	const width, count = 120, 1000
	columns := ""
	for i := range width {
		columns += fmt.Sprintf("c%d int, ", i)
	}
	name := p.Table(columns + "CHECK (c119 < 1000)")
	rowsFrom := func(first int) (rows [][]message.Value) {
		for n := range count {
			rows = append(rows, slices.Repeat(Row(fmt.Sprint(first+n)), width))
		}
		return rows
	}
	p.ExpectFailure(p.Insert(name, rowsFrom(1)...), message.Rejected, "")
	p.Expect("SELECT count(*) FROM "+name, "0") // the last row has undone all the statements
	p.Check(p.Insert(name, rowsFrom(0)...))
	p.Expect("SELECT count(*), sum(c119) FROM "+name, "1000|499500")
}

func identityColumnsTakeValues(p *Probe) {
	if p.Identity == "" {
		p.Skip("the dialect knows of no identity columns")
	}
	name := p.Table("name varchar(9), id " + p.Identity)
	p.Check(p.Insert(name, Row("numbered")))
	p.ExpectFailure(p.Insert(name, Row("twin", "1")), message.Rejected, "")
	p.Check(p.Insert(name, Row("zero", "0"), Row("given", "70")))
	p.Expect("SELECT id, name FROM "+name+" ORDER BY id", "0|zero 1|numbered 70|given")

	tx := p.Begin()
	table := p.Describe(tx, name)
	identity, err := tx.Catalog().Identity(p.Context(), table)
	p.Check(err)
	if identity != table.Find("id") {
		p.Fatal("the identity column is ", identity)
	}
	number, err := tx.Writer().InsertOne(p.Context(), table, table.Columns[:1], Row("one"), identity)
	p.Check(err)
	empty, err := tx.Writer().InsertOne(p.Context(), table, nil, nil, identity)
	p.Check(err)
	p.Check(tx.Commit(p.Context()))
	p.Expect("SELECT id FROM "+name+" WHERE name = 'one'", number.Text)
	p.Expect("SELECT id FROM "+name+" WHERE name IS NULL", empty.Text)
}

func upsertsUpdateOrInsert(p *Probe) {
	const columns = "a int, b varchar(5), n decimal(6, 2)"
	for _, name := range []string{p.Table(columns + ", PRIMARY KEY (a, b)"), p.Table(columns)} {
		p.Check(p.Upsert(name, 2, Row("1", "x", "1.25"), Row("2", "x", "2.25"), Row("1", "x", "3.25")))
		p.Check(p.Upsert(name, 2, Row("2", "x", "null"), Row("2", "y", "4.25")))
		p.Check(p.Upsert(name, 2, Row("2", "y"), Row("3", "z")))
		p.Expect("SELECT a, b, n FROM "+name+" ORDER BY a, b", "1|x|3.25 2|x|null 2|y|4.25 3|z|null")
	}

	// A row that is there needs no value for a required column, and another unique index must not be taken for the key.
	name := p.Table(columns+" UNIQUE, required int NOT NULL, PRIMARY KEY (a, b)", "1, 'x', 1.25, 7", "2, 'x', 2.25, 7")
	p.Check(p.Upsert(name, 2, Row("1", "x", "5.25")))
	p.ExpectFailure(p.Upsert(name, 2, Row("9", "x", "2.25", "7")), message.Rejected, "")
	p.Expect("SELECT a, n FROM "+name+" ORDER BY a", "1|5.25 2|2.25")
}

func aLoadReplacesAndReadsBack(p *Probe) {
	const count = 2500
	ctx, name := p.Context(), p.Table("id int, amount decimal(9, 2), note varchar(20)", "-1, 0, 'old'")
	tx, err := p.DB.Begin(ctx, database.Mode{Loading: true, Replacing: true})
	p.Check(err)
	defer tx.Rollback()
	table := p.Describe(tx, name)
	traits, err := tx.Catalog().Traits(ctx, table)
	p.Check(err)
	for _, statement := range traits.Clear {
		_, err := tx.Exec(ctx, statement)
		p.Check(err)
	}

	rows, balance := make([][]message.Value, count), map[string]int{}
	for n := range rows {
		rows[n] = Row(fmt.Sprint(n), fmt.Sprintf("%d.%02d", n/7, n%100), fmt.Sprint("line\t", n, ` \ "'`))
	}
	p.Check(fit(table, rows))
	for _, row := range rows {
		balance[database.CanonicalKey(table.Columns, row)]++
	}
	p.Check(tx.Writer().Append(ctx, table, table.Columns, rows, nil))
	p.Check(tx.Scan(ctx, "SELECT "+database.ReadList(table.Columns)+" FROM "+traits.Steady, nil,
		func(row []message.Value) { balance[database.CanonicalKey(table.Columns, row)]-- }))
	p.Check(tx.Commit(ctx))
	maps.DeleteFunc(balance, func(_ string, n int) bool { return n == 0 })
	if len(balance) > 0 {
		p.Errorf("%d rows were sent and not read back, or read back and not sent", len(balance))
	}
	p.Expect("SELECT count(*) FROM "+name, fmt.Sprint(count))
}
