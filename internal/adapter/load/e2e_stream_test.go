package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig/loadrig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestBatchesThatShareAStatementAreLoadedAndCheckedAsEver(t *testing.T) {
	t.Parallel()
	const rows = 40_000
	r := loadrig.New(t, testdb.Postgres, "CREATE TABLE entries (id int CHECK (id > 0), booked date)")
	r.Configure(loadrig.IntoTarget)
	// fileWith has that record in the third batch, which is the first to go on with a statement.
	fileWith := func(odd string) string {
		lines := []string{"id,booked"}
		for id := range rows {
			lines = append(lines, fmt.Sprint(id+1, ",2024-02-29"))
		}
		lines[10_000] = odd
		return strings.Join(lines, "\n")
	}
	r.ExpectProblems("refused.csv", fileWith("-1,2024-02-29"), "10001|*|*|*|check constraint")
	r.ExpectProblems("unfit.csv", fileWith("1,2023-02-29"), "10001|booked|2023-02-29|*|cannot take")
	r.Target.Expect(loadrig.CountEntries, "0")

	r.ExpectLoaded("endless.csv", fileWith("10000,infinity"), rows) // which the binary format is not used for
	r.Target.Expect("SELECT count(DISTINCT id), count(*) FILTER (WHERE booked = 'infinity') FROM entries", "40000|1")
}
