package dialecttest

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

func values(p *Probe) []sample.Value {
	if len(p.Values) == 0 {
		p.Fatal("the dialect has no sample values")
	}
	return p.Values
}

// eachText yields a column type and a text, in a steady order.
func eachText(p *Probe, texts sample.Texts) iter.Seq2[string, message.Value] {
	if len(texts) == 0 {
		p.Skip("the dialect has no such samples")
	}
	return func(yield func(string, message.Value) bool) {
		for _, columnType := range slices.Sorted(maps.Keys(texts)) {
			for _, text := range texts[columnType] {
				if !yield(columnType, message.OfText(text)) {
					return
				}
			}
		}
	}
}

// sourceOf creates a table whose row 1 has the value in the column v, and whose row 2 has NULL.
func sourceOf(p *Probe, v sample.Value) string {
	return p.Table("id int NOT NULL PRIMARY KEY, v "+v.Type+" NULL, state int", "1, "+v.Literal+", 0", "2, NULL, 0")
}

// claimBoth returns the rows of sourceOf, and leaves them as they were.
func claimBoth(p *Probe, source string) [][]message.Value {
	tx := p.Begin()
	defer tx.Rollback()
	rows, err := p.Claim(tx, source, 2)
	p.Check(err)
	return rows
}

// expectSame compares the different values of the column v in two tables, as the database has stored them.
func expectSame(p *Probe, source, copied string) {
	v := "v"
	if p.Exactly != "" {
		v = fmt.Sprintf(p.Exactly, v)
	}
	for _, id := range []string{"1", "2"} {
		first := func(table string) string { return p.Dialect.Limit("SELECT "+v+" FROM "+table+" WHERE id = "+id, 1) }
		p.Expect(first(copied), p.Direct.Text(first(source)))
	}
}

func everyTypeBothWays(p *Probe) {
	for _, v := range values(p) {
		source := sourceOf(p, v)
		copied := p.Table("id int, v " + v.Type + " NULL")
		rows := claimBoth(p, source)
		got, null := rows[0][1], rows[1][1]
		if !v.IsReadAs(got) || null.Kind != message.Null {
			p.Errorf("%v is read as %v, and NULL as %v; want kind %d and %q", v, got, null, v.Kind, v.Text)
		}
		if err := p.Insert(copied, rows[0][:2], rows[1][:2]); err != nil {
			p.Errorf("%v: %v", v, err)
		}
		expectSame(p, source, copied)
	}
}

func everyTypeFindsItsRow(p *Probe) {
	for _, v := range values(p) {
		if v.Inexact {
			continue
		}
		table := p.Table("v "+v.Type+" NULL", v.Literal)
		read, _, err := p.Run("SELECT v FROM " + table)
		p.Check(err)
		value := read.Sets[0].Rows[0][0]
		found, _, err := p.Run("SELECT count(*) FROM "+table+" WHERE :v IS NOT NULL AND v = :v", value, value)
		if err != nil || FirstColumn(found.Sets[0].Rows) != "1" {
			p.Errorf("%v is read as %v, which finds %v: %v", v, value, found, err)
		}
	}
}

func everyTypeIsLoaded(p *Probe) {
	for _, v := range values(p) {
		source := sourceOf(p, v)
		sent := cmp.Or(v.Loaded, message.OfText(v.Text)) // as a file has it
		if v.Kind == message.Bytes {
			sent = claimBoth(p, source)[0][1]
		}
		expectSame(p, source, load(p, v.Type, sent, database.Reading{}))
	}
}

func whatWouldBeAlteredIsRejected(p *Probe) {
	for columnType, v := range eachText(p, p.Altered) {
		err := p.Insert(p.Table("v "+columnType), []message.Value{v})
		if message.FailureOf(err) != message.Rejected {
			p.Errorf("%s took %q: %v", columnType, v.Text, err)
		}
	}
}

func roundingIsKnownBeforehand(p *Probe) {
	for columnType, v := range eachText(p, p.Rounded) {
		load(p, columnType, v, database.Reading{Round: true})
	}
}

func anotherSpellingIsNoDifference(p *Probe) {
	for columnType, v := range eachText(p, p.Respelt) {
		load(p, columnType, v, database.Reading{})
	}
}

// load appends a value and a NULL to a new table, whose name it returns. It fails the test unless every way to read
// them back agrees with what was sent.
func load(p *Probe, columnType string, sent message.Value, allowed database.Reading) string {
	p.Helper()
	ctx := p.Context()
	name := p.Table("id int, v " + columnType + " NULL")
	tx := p.Begin()
	table := p.Describe(tx, name)
	traits, err := tx.Catalog().Traits(ctx, table)
	p.Check(err)
	column := table.Columns[1]
	fitted, err := column.Fit(sent, allowed)
	p.Check(err)
	rows := [][]message.Value{{message.OfInt(1), fitted}, {message.OfInt(2), {}}}

	var read [][]message.Value
	keep := func(row []message.Value) { read = append(read, slices.Clone(row)) }
	p.Check(tx.Writer().Append(ctx, table, table.Columns, rows, nil))
	p.Check(tx.Scan(ctx, "SELECT "+database.ReadList(table.Columns)+" FROM "+traits.Steady, nil, keep))
	want := len(rows)
	if traits.Echoes {
		p.Check(tx.Writer().Append(ctx, table, table.Columns, rows, keep))
		want += len(rows)
	}
	p.Check(tx.Writer().Respell(ctx, table.Columns, []database.Reading{{}, allowed}, rows))
	p.Check(tx.Writer().CheckDeferred(ctx))
	p.Check(tx.Commit(ctx))

	if len(read) != want {
		p.Errorf("%s: %d rows came back, want %d", columnType, len(read), want)
	}
	byID := map[string]message.Value{"1": rows[0][1], "2": rows[1][1]}
	for _, row := range read {
		expected := byID[row[0].Text]
		if !bytes.Equal(column.AppendCanonical(nil, row[1]), column.AppendCanonical(nil, expected)) {
			p.Errorf("%s: %v was sent as %v and came back as %v", columnType, sent, expected, row[1])
		}
	}
	return name
}

// ExpectOslosClockChanges is for a product that reads a time without an offset in the session's zone, which must be
// Europe/Oslo. A column of that type must need round for the times that the clocks skip, or show twice.
func ExpectOslosClockChanges(p *Probe, columnType string) {
	name := p.Table("v " + columnType)
	column := p.Describe(p.Begin(), name).Columns[0]
	for text, cause := range map[string]string{
		"2024-03-31 01:59:59": "",
		"2024-03-31 02:00:00": "skip",
		"2024-03-31 02:59:59": "skip",
		"2024-03-31 03:00:00": "",
		"2024-10-27 01:59:59": "",
		"2024-10-27 02:00:00": "twice",
		"2024-10-27 02:59:59": "twice",
		"2024-10-27 03:00:00": "",
	} {
		_, err := column.Fit(message.OfText(text), database.Reading{})
		_, underRound := column.Fit(message.OfText(text), database.Reading{Round: true})
		if (err == nil) != (cause == "") || !strings.Contains(fmt.Sprint(err), cause) || underRound != nil {
			p.Errorf("%s into %s: %v, and under round %v", text, columnType, err, underRound)
		}
	}
}
