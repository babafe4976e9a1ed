package mysql_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/mysql"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func newNumbered(t *testing.T) (p *dialecttest.Probe, table string) {
	t.Parallel()
	db := testdb.MariaDB(t)
	p = dialecttest.Open(t, dialecttest.Target{Dialect: mysql.Dialect, URL: db.URL, Direct: db})
	return p, p.Table("n int, id " + db.Identity())
}

func TestRowsThatATriggerNumbersAreReturned(t *testing.T) {
	p, table := newNumbered(t)
	p.Direct.Do("CREATE TRIGGER numbers BEFORE INSERT ON " + table + " FOR EACH ROW SET new.id = 100 - new.n")
	stored, err := p.InsertReturning(table, []string{"id"},
		dialecttest.Row("1"), dialecttest.Row("2"), dialecttest.Row("3"))
	if err != nil || !slices.Equal(stored, []string{"99", "98", "97"}) {
		t.Errorf("got %v, %v", stored, err)
	}
	p.Expect("SELECT count(*) FROM "+table, "3")
}

func TestWritersSideBySideGetTheirOwnRows(t *testing.T) {
	const writers, rounds, rowsEach = 4, 15, 20
	p, table := newNumbered(t)
	var writing sync.WaitGroup
	for writer := range writers {
		writing.Go(func() {
			for range rounds {
				var rows [][]message.Value
				var want []string
				for n := range rowsEach {
					want = append(want, fmt.Sprint(writer*rowsEach+n))
					rows = append(rows, dialecttest.Row(want[n]))
				}
				if stored, err := p.InsertReturning(table, []string{"n"}, rows...); !slices.Equal(stored, want) {
					t.Errorf("writer %d got %v, %v", writer, stored, err)
				}
			}
		})
	}
	writing.Wait()
	p.Expect("SELECT count(*) FROM "+table, fmt.Sprint(writers*rounds*rowsEach))
}
