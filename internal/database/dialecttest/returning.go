package dialecttest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// InsertReturning fits the rows to the table's first columns, commits them, and returns the wanted columns of each,
// joined by |. A row that was passed over gives "".
func (p *Probe) InsertReturning(name string, wanted []string, rows ...[]message.Value) (stored []string, err error) {
	err = p.DB.Write(p.Context(), func(tx *database.Tx) error {
		table := p.Describe(tx, name)
		in := database.Insertion{Table: table, Columns: table.Columns[:len(rows[0])], Rows: rows}
		for _, column := range wanted {
			in.Wanted = append(in.Wanted, table.Find(column))
		}
		p.Check(fit(table, rows))
		in.Traits, err = tx.Catalog().Traits(p.Context(), table)
		p.Check(err)
		returned, err := tx.Writer().InsertReturning(p.Context(), in)
		for _, row := range returned {
			texts := make([]string, len(row))
			for i, value := range row {
				texts[i] = value.String()
			}
			stored = append(stored, strings.Join(texts, "|"))
		}
		return err
	})
	return stored, err
}

func anInsertReturnsItsRows(p *Probe) {
	expectRowsReturned(p, 1200)
}

func rowsAreFoundWithoutReturning(p *Probe) {
	p.Dialect = withoutReturning{p.Dialect}
	p.DB = p.connect(database.Settings{URL: p.URL})
	expectRowsReturned(p, 60)

	name := p.Table("name varchar(9), made int DEFAULT 7")
	_, err := p.InsertReturning(name, []string{"made"}, Row("a"))
	p.ExpectFailure(err, message.Failed, "nothing finds them again")
	p.Expect("SELECT count(*) FROM "+name, "0")
}

// expectRowsReturned inserts rows that no one column tells apart, with twins among them, and then rows with a key.
func expectRowsReturned(p *Probe, count int) {
	if p.Identity == "" {
		p.Skip("the dialect knows of no identity columns")
	}
	numbered := p.Table("name varchar(9), n int, made int DEFAULT 7, id " + p.Identity)
	keyed := p.Table("name varchar(9) NOT NULL, n int NOT NULL, made int DEFAULT 7, PRIMARY KEY (n, name)")
	var want, wantByKey []string
	for _, size := range []int{3, count} {
		var rows, keyedRows [][]message.Value
		for i := range size {
			name, n := fmt.Sprint("row", (size-i)%5), fmt.Sprint(i/7)
			rows = append(rows, Row(name, n))
			keyedRows = append(keyedRows, Row(name, fmt.Sprint(size*size-i)))
			wantByKey = append(wantByKey, fmt.Sprintf("7|%d", size*size-i))
		}
		stored, err := p.InsertReturning(numbered, []string{"id", "made"}, rows...)
		p.Check(err)
		for i, row := range rows {
			want = append(want, stored[i]+"|"+row[0].Text+"|"+row[1].Text)
		}
		stored, err = p.InsertReturning(keyed, []string{"made", "n"}, keyedRows...)
		if err != nil || !slices.Equal(stored, wantByKey[len(wantByKey)-size:]) {
			p.Errorf("rows with a key came back as %.200s: %v", strings.Join(stored, " "), err)
		}
	}
	p.Expect("SELECT id, made, name, n FROM "+numbered+" ORDER BY id", strings.Join(want, " "))
}

// everyTypeTellsRowsApart has nothing but the type's value to know a row by.
func everyTypeTellsRowsApart(p *Probe) {
	if p.Identity == "" {
		p.Skip("the dialect knows of no identity columns")
	}
	for _, v := range p.Values {
		name := p.Table("v " + v.Type + " NULL, id " + p.Identity)
		p.Direct.Do("INSERT INTO " + name + " (v) VALUES (" + v.Literal + ")")
		var read [][]message.Value
		p.Check(p.DB.Read(p.Context(), func(tx *database.Tx) (err error) {
			column := p.Describe(tx, name).Columns[:1]
			read, err = tx.Query(p.Context(), "SELECT "+database.ReadList(column)+" FROM "+name)
			if err == nil {
				database.Retype(read[0], column)
			}
			return err
		}))
		stored, err := p.InsertReturning(name, []string{"id"}, Row("null"), read[0], Row("null"))
		if err != nil || !slices.Equal(stored, []string{"2", "3", "4"}) {
			p.Errorf("rows with %s in %s got the numbers %v: %v", v.Literal, v.Type, stored, err)
		}
	}
}

// withoutReturning is a dialect as it would be if its product's inserts returned nothing.
type withoutReturning struct{ database.Dialect }

func (d withoutReturning) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	session, err := d.Dialect.Connect(ctx, at)
	if err == nil {
		session.Writer = plainWriter{session.Writer}
	}
	return session, err
}

type plainWriter struct{ database.Writer }

func (plainWriter) InsertReturning(context.Context, database.Insertion) ([][]message.Value, error) {
	return nil, database.ErrCannotReturn
}
