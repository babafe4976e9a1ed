package dialecttest

import (
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

func userSQLGivesEveryResult(p *Probe) {
	name := p.Table("n int CHECK (n < 5)")
	sql := fmt.Sprintf("INSERT INTO %s VALUES (:n); SELECT n FROM %[1]s WHERE n = 0; "+
		"SELECT n, 'x' AS s FROM %[1]s; INSERT INTO %[1]s VALUES (:next)", name)
	response, escaped, err := p.Run(sql, message.OfInt(1), message.OfInt(2))
	p.Check(err)
	sets := response.Sets
	if escaped || len(sets) != 2 || len(sets[0].Rows) != 0 || !strings.EqualFold(sets[1].Columns[1].Name, "s") {
		p.Errorf("got %+v, and escaped is %v", response, escaped)
	}

	_, escaped, err = p.Run(sql, message.OfInt(3), message.OfInt(9))
	p.ExpectFailure(err, message.Rejected, "")
	if escaped {
		p.Errorf("SQL that only failed is said to have ended the transaction")
	}
	p.Expect("SELECT n FROM "+name+" ORDER BY n", "1 2")
}

func aUsersCommitIsNoticed(p *Probe) {
	name := p.Table("n int")
	_, escaped, err := p.Run("INSERT INTO " + name + " VALUES (1); COMMIT")
	if !escaped {
		p.Errorf("the commit went unnoticed, with the error %v", err)
	}
	p.Expect("SELECT n FROM "+name, "1")
}

func eachTransactionSetsItsIsolation(p *Probe) {
	if p.AskIsolation == "" {
		p.Skip("the product cannot be asked for its level")
	}
	ask := OnTable(p.Table("n int"), p.AskIsolation)
	levelAfter := func(start string) string {
		for { // a server's view of its transactions may lag
			response, _, err := p.Run(start + ask)
			p.Check(err)
			if level := FirstColumn(response.Sets[len(response.Sets)-1].Rows); level != "" {
				return level
			}
		}
	}
	usual := levelAfter("")
	if levelAfter("-- first\nset transaction isolation level\n read uncommitted;\n") == usual {
		p.Errorf("a leading SET TRANSACTION has no effect")
	}
	_, _, _ = p.Run(p.SetIsolation) // a server may refuse it inside a transaction
	if got := levelAfter(""); got != usual {
		p.Errorf("the next user of the connection got %s, not %s", got, usual)
	}
}

// ExpectCheckedParameters is for a dialect that uses a kit.ParamChecker. A user's SQL must store none of the target's
// Altered texts for the column types, and must heed a change of type. Narrow is the clause of an ALTER TABLE that
// gives the column price the type that follows it.
func ExpectCheckedParameters(p *Probe, narrow string, columnTypes ...string) {
	for _, columnType := range columnTypes {
		name := p.Table("id int, v "+columnType, "1, NULL")
		if len(p.Altered[columnType]) == 0 {
			p.Fatal("the target has no Altered texts for ", columnType)
		}
		for _, text := range p.Altered[columnType] {
			for _, sql := range []string{"INSERT INTO %s VALUES (2, :v)", "UPDATE %s SET v = :v WHERE id = 1"} {
				_, _, err := p.Run(fmt.Sprintf(sql, name), message.OfText(text))
				p.ExpectFailure(err, message.Rejected, ":v is bound for column v")
			}
		}
		p.Expect("SELECT count(*), count(v) FROM "+name, "1|0")
	}

	name := p.Table("price decimal(9, 3), due date")
	insert := p.Parse("INSERT INTO " + name + " (due, price) VALUES (:due, :price)")
	_, _, err := p.RunScript(insert, Row("03/04/2024", "1")...)
	p.ExpectFailure(err, message.Rejected, ":due")
	_, _, err = p.RunScript(insert, Row("13/04/2024", "1.005")...)
	p.Check(err)
	p.Expect("SELECT price FROM "+name+" WHERE due = '2024-04-13'", "1.005")

	p.Direct.Do("DELETE FROM " + name)
	p.Direct.Do("ALTER TABLE " + name + " " + narrow + " decimal(9, 2)")
	_, _, err = p.RunScript(insert, Row("null", "1.005")...)
	p.ExpectFailure(err, message.Rejected, "rounded to 1.01")
	_, _, err = p.Run("INSERT INTO "+name+" (price) VALUES (CAST(:price AS decimal(9, 2)))", Row("1.005")...)
	p.Check(err)
	p.Expect("SELECT price FROM "+name, "1.01")
}
