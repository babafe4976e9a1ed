package selftest

import (
	"testing"

	"github.com/waybill/waybill/internal/database"
)

func TestNotesNameNothingOfTheServer(t *testing.T) {
	const note = `login sa, for Ledger_2 at erp.example (192.0.2.7, [2001:db8::7]:1433), gave p@ss word; ` +
		`the same again; did you mean "salaries"?`
	const want = `login ***, for *** at *** (***, ***:***), gave ***; the same again; ***`
	for _, url := range []string{
		"sqlserver://sa:p%40ss%20word@erp.example:1433?database=ledger_2",
		"odbc:Driver={Some Driver};Server=erp.example,1433;Database=LEDGER_2;UID=sa;PWD={p@ss word}",
	} {
		if got := newHider(url, database.Address{Password: "p@ss word"})(note); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", url, got, want)
		}
	}
}
