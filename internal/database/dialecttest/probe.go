package dialecttest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A Probe is one test's use of a target. A product's own tests can use one too. A method that returns no error fails
// the test on one.
type Probe struct {
	T
	Target
	DB *database.DB

	// id is part of each name that it makes up.
	id       string
	tables   int
	attempts []string
}

// Open returns a probe that lasts for the test. Of the target it needs only Dialect and URL.
func Open(t T, target Target) *Probe {
	t.Helper()
	p := &Probe{T: t, Target: target, id: uuid.NewString()[:8]}
	p.DB = p.connect(database.Settings{URL: target.URL})
	return p
}

// WithSamples asks the dialect for its samples.
func (p *Probe) WithSamples() *Probe {
	p.Helper()
	var err error
	p.Set, err = p.DB.Samples(p.Context())
	p.Check(err)
	if p.More != nil {
		p.More(&p.Set)
	}
	return p
}

func (p *Probe) connect(settings database.Settings) *database.DB {
	p.Helper()
	settings.Receipts = true
	db, err := database.New("db", settings, p.Dir, []database.Dialect{p.Dialect})
	p.Check(err)
	p.Cleanup(db.Close)
	return db
}

// Check ends the test if there is an error.
func (p *Probe) Check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Expect fails the test unless Direct gives that text for the query.
func (p *Probe) Expect(query, want string) {
	p.Helper()
	if got := p.Direct.Text(query); got != want {
		p.Errorf("%s\n got: %.2000s\nwant: %.2000s", query, got, want)
	}
}

// ExpectFailure fails the test unless there is an error of that kind, with the text in it.
func (p *Probe) ExpectFailure(err error, kind message.Failure, text string) {
	p.Helper()
	if err == nil || message.FailureOf(err) != kind || !strings.Contains(err.Error(), text) {
		p.Errorf("got %v (kind %v), want %q (kind %v)", err, message.FailureOf(err), text, kind)
	}
}

// Table creates one with those columns, and rows that are given as SQL. It returns the table's name.
// The table is dropped at the end, so a transaction that uses it must begin after this call.
func (p *Probe) Table(columns string, rows ...string) string {
	p.Helper()
	p.tables++
	name := ScratchName(time.Now(), fmt.Sprint(p.id, "_", p.tables))
	p.Direct.Do("CREATE TABLE " + name + " (" + columns + ")")
	p.Cleanup(func() { p.Direct.Do("DROP TABLE " + name) })
	for _, row := range rows {
		p.Direct.Do("INSERT INTO " + name + " VALUES (" + row + ")")
	}
	return name
}

const scratchPrefix = "waybill_scratch_"

// ScratchName names a table that is made at that time.
func ScratchName(at time.Time, suffix string) string {
	return scratchPrefix + strconv.FormatInt(at.Unix(), 36) + "_" + suffix
}

// MadeAt returns the time in a ScratchName, unless the name is none.
func MadeAt(name string) (_ time.Time, isScratch bool) {
	rest, hasPrefix := strings.CutPrefix(strings.ToLower(name), scratchPrefix)
	digits, _, hasSuffix := strings.Cut(rest, "_")
	seconds, err := strconv.ParseInt(digits, 36, 64)
	return time.Unix(seconds, 0), hasPrefix && hasSuffix && err == nil
}

// OnTable puts a table's name into the SQL of a sample.
func OnTable(table, sql string) string { return strings.ReplaceAll(sql, "{table}", table) }

// Begin starts a transaction, which is rolled back at the end if it is still open.
func (p *Probe) Begin() *database.Tx {
	p.Helper()
	tx, err := p.DB.Begin(p.Context(), database.Mode{})
	p.Check(err)
	p.Cleanup(tx.Rollback)
	return tx
}

// Describe returns a table as the dialect sees it.
func (p *Probe) Describe(tx *database.Tx, name string) *database.Table {
	p.Helper()
	table, err := tx.Catalog().Describe(p.Context(), name)
	p.Check(err)
	return table
}

// Row returns the texts as values, with NULL for "null".
func Row(texts ...string) []message.Value {
	row := make([]message.Value, len(texts))
	for i, text := range texts {
		if text != "null" {
			row[i] = message.OfText(text)
		}
	}
	return row
}

// Insert fits the rows to the table's first columns, and commits them.
func (p *Probe) Insert(name string, rows ...[]message.Value) error {
	return p.write(name, rows, func(writer database.TxWriter, table *database.Table) error {
		return writer.Insert(p.Context(), table, table.Columns[:len(rows[0])], rows)
	})
}

// Upsert is like Insert, with the first keyLength columns for a key.
func (p *Probe) Upsert(name string, keyLength int, rows ...[]message.Value) error {
	return p.write(name, rows, func(writer database.TxWriter, table *database.Table) error {
		return writer.Upsert(p.Context(), table, table.Columns[:len(rows[0])], keyLength, rows)
	})
}

// write treats the table as a table port does.
func (p *Probe) write(name string, rows [][]message.Value, work func(database.TxWriter, *database.Table) error) error {
	return p.DB.Write(p.Context(), func(tx *database.Tx) error {
		table := p.Describe(tx, name)
		table.Strict = true
		if err := fit(table, rows); err != nil {
			return err
		}
		return work(tx.Writer(), table)
	})
}

func fit(table *database.Table, rows [][]message.Value) (err error) {
	for _, row := range rows {
		for i := range row {
			if row[i], err = table.Columns[i].Fit(row[i], database.Reading{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// claimBytes is the MostBytes of Claim.
const claimBytes = 100_000

// Claim turns state from 0 to 1 in up to limit rows of a table whose key is id. It returns them whole, in key order.
func (p *Probe) Claim(tx *database.Tx, name string, limit int) ([][]message.Value, error) {
	table, err := tx.Catalog().Describe(p.Context(), name)
	if err != nil {
		return nil, err
	}
	rows, err := tx.Writer().Claim(p.Context(), database.Claim{
		Table:     table,
		Key:       []*database.Column{table.Find("id")},
		Ready:     "state = 0",
		Where:     "1 = 1",
		Set:       "state = 1",
		Limit:     limit,
		Returning: table.Columns,
		Size:      database.SizeOf(table.Columns),
		MostBytes: claimBytes,
	})
	slices.SortFunc(rows, func(a, b []message.Value) int { return message.Compare(a[0], b[0]) })
	return rows, err
}

// Parse reads a user's SQL.
func (p *Probe) Parse(sql string) *database.Script {
	p.Helper()
	script, err := p.Dialect.Facts().Lexicon.Parse(sql)
	p.Check(err)
	return script
}

// Run runs a user's SQL in a transaction of its own, and commits that if there is no error.
func (p *Probe) Run(sql string, params ...message.Value) (response database.Response, escaped bool, err error) {
	p.Helper()
	return p.RunScript(p.Parse(sql), params...)
}

// RunScript is Run for SQL that has been parsed.
func (p *Probe) RunScript(
	script *database.Script, params ...message.Value,
) (response database.Response, escaped bool, err error) {
	p.Helper()
	tx, err := p.DB.Begin(p.Context(), database.Mode{UserSQL: true, Isolation: script.Isolation})
	p.Check(err)
	defer tx.Rollback()
	response, escaped, err = tx.Scripts().Run(p.Context(), script, params)
	if err == nil {
		err = tx.Commit(p.Context())
	}
	return response, escaped, err
}

// ExpectParse fails the test unless the dialect finds that many statements in the SQL, and those parameters.
func ExpectParse(t T, dialect database.Dialect, sql string, statements int, params ...string) {
	t.Helper()
	script, err := dialect.Facts().Lexicon.Parse(sql)
	if err != nil || len(script.Statements) != statements || !slices.Equal(script.Params, params) {
		t.Errorf("%s\ngave %+v, %v; want %q in %d statements", sql, script, err, params, statements)
	}
}

// FirstColumn joins the first value of each row with spaces.
func FirstColumn(rows [][]message.Value) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row[0].String()
	}
	return strings.Join(texts, " ")
}

func (p *Probe) needsServer() {
	p.Helper()
	if p.DB.Address.File != "" {
		p.Skip("a file has no server, and one writer at a time")
	}
}
