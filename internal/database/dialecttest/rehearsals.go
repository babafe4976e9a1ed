package dialecttest

import (
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// rehearse commits afterwards, which must leave the table as it was.
func rehearse(p *Probe, name string, keyLength int, rows ...[]message.Value) (rehearsed database.Rehearsed) {
	p.Helper()
	if !p.Rehearses {
		p.Skip("the server has no quick way to try rows")
	}
	p.Check(p.write(name, rows, func(writer database.TxWriter, table *database.Table) (err error) {
		rehearsed, err = writer.Rehearse(p.Context(), database.Rehearsal{
			Table: table, Columns: table.Columns[:len(rows[0])], KeyLength: keyLength, Rows: rows, Within: time.Hour,
		})
		return err
	}))
	if rehearsed.Tried != len(rows) {
		p.Errorf("%d of the rows %v were tried", rehearsed.Tried, rows)
	}
	return rehearsed
}

func aRehearsalNamesTheBadRows(p *Probe) {
	parent := p.Table("id int NOT NULL PRIMARY KEY", "1")
	name := p.Table("id int NOT NULL PRIMARY KEY, parent int CHECK (parent > 0), "+
		"FOREIGN KEY (parent) REFERENCES "+parent+" (id)", "1, 1")
	rows := [][]message.Value{
		Row("1", "1"), Row("2", "null"), Row("3", "-1"), Row("4", "9"), Row("2", "1"), Row("3", "1"),
	}

	inserts := rehearse(p, name, 0, rows...).Refused
	for _, place := range []int{0, 2, 3, 4} {
		p.ExpectFailure(inserts[place], message.Rejected, "")
	}
	upserts := rehearse(p, name, 1, rows...).Refused
	for _, place := range []int{2, 3} {
		p.ExpectFailure(upserts[place], message.Rejected, "")
	}
	if len(inserts) != 4 || len(upserts) != 2 {
		p.Errorf("good rows were refused too: %v, and as upserts %v", inserts, upserts)
	}
	p.ExpectFailure(p.Insert(name, rows[3]), message.Rejected, inserts[3].Error())
	p.Expect("SELECT id FROM "+name, "1")
}

func aRehearsalTakesEveryType(p *Probe) {
	for _, v := range values(p) {
		rows := claimBoth(p, sourceOf(p, v))
		copied := p.Table("id int, v " + v.Type + " NULL")
		if refused := rehearse(p, copied, 0, rows[0][:2], rows[1][:2]).Refused; len(refused) > 0 {
			p.Errorf("%v: %v", v, refused)
		}
	}
}
