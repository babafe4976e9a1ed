package gather_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/rig/loadrig"
)

// loadOf returns a rig that loads these files in batches.
func loadOf(t *testing.T, tables []string, batch, load string, files ...string) *loadrig.Rig {
	r := loadrig.SQLite(t, tables...)
	r.Configure(load)
	r.Config.Replace("store: {", "store: {batch: {"+batch+"}, ")
	for i := 0; i < len(files); i += 2 {
		r.Files.Write("in/"+files[i], files[i+1])
	}
	return r
}

func expectRows(r *loadrig.Rig, query, want string) {
	r.Helper()
	if got := r.Target.Text(query); got != want {
		r.Fatalf("the rows are %q, and not %q; suspended: %v", got, want, r.Box.Suspended())
	}
}

var entries = []string{"CREATE TABLE entries (id int PRIMARY KEY, amount decimal(10, 3), origin text)"}

func TestALoadTakesABatchAsOneDataset(t *testing.T) {
	r := loadOf(t, entries, "count: 3, wait: 1h",
		"into: [{connection: target, table: entries, columns: {origin: props.file}}]",
		"a.csv", "id,amount\n1,10\n2,20\n", "b.csv", "amount;id\n30;3\n", "c.csv", "id\n4\n")
	r.Host.Drain()
	expectRows(r, "SELECT id, coalesce(amount, 0), origin FROM entries ORDER BY id",
		"1|10|a.csv 2|20|a.csv 3|30|b.csv 4|0|c.csv")
	if reports := r.TakeReports(); len(reports) != 2 || !reports[1].OK || reports[1].Rows != 4 {
		t.Errorf("the reports are %+v", reports)
	}
	r.Box.ExpectSettled()
}

func TestABadMemberIsNamedAndTheOthersLoadWithoutIt(t *testing.T) {
	for name, bad := range map[string]string{
		"a value that does not fit":    "id,amount\n3,x\n",
		"no records":                   "id,amount\n",
		"a point that may group there": "id;amount\n3;1.250\n",
	} {
		t.Run(name, func(t *testing.T) {
			r := loadOf(t, entries, "count: 3, wait: 300ms", loadrig.IntoTarget,
				"a.csv", "id,amount\n1,1.5\n", "b.csv", bad, "c.csv", "id,amount\n2,2\n")
			r.Host.Drain()
			expectRows(r, loadrig.CountEntries, "0")
			suspended, id := r.Box.Suspended(), r.Box.IDOf("in", "b.csv")
			if len(suspended) != 3 || !strings.Contains(suspended[0].Error, "message "+id.String()) {
				t.Fatalf("suspended are %v", suspended)
			}
			r.Operator.Terminate(id)
			r.Operator.ResumeAll()
			r.Host.Drain()
			expectRows(r, "SELECT id FROM entries ORDER BY id", "1 2")
		})
	}
}

func TestEachOrderOfABatchIsLoadedWithItsLines(t *testing.T) {
	r := loadOf(t, []string{"CREATE TABLE heads (id int PRIMARY KEY)", "CREATE TABLE lines (head int, qty int)"},
		"count: 2", "into: [{connection: target, table: heads, "+
			"children: [{name: lines, each: body.Line, join: {head: id}}]}]",
		"a.xml", `<Order id="1"><Line qty="1"/><Line qty="2"/></Order>`,
		"b.xml", `<Order id="2"><Line qty="3"/></Order>`)
	r.Host.Drain()
	expectRows(r, "SELECT head, qty FROM lines ORDER BY qty", "1|1 1|2 2|3")
}

func TestAnOldMemberDoesNotOverwriteANewerBatchUnlessForced(t *testing.T) {
	r := loadOf(t, entries, "count: 1", "mode: upsert, key: id, "+loadrig.IntoTarget,
		"a.csv", "id,amount,note\n1,10,x\n", "b.csv", "id,amount\n1,20\n")
	r.Host.Drain()
	r.Config.Replace("mode:", "ignore: [note], mode:")
	if left := r.Operator.ResumeWhatIsSafe(); len(left) != 1 {
		t.Errorf("left alone are %v", left)
	}
	r.Host.Drain()
	expectRows(r, "SELECT amount FROM entries", "20")
	r.Operator.ResumeAll()
	r.Host.Drain()
	expectRows(r, "SELECT amount FROM entries", "10")
}

var stepsOfStoring = regexp.MustCompile(`^box\.(stage|hold\.deliver|finish\.deliver)\.|^(load|file)\.`)

func TestAFaultRepeatsNoRowOfABatchThatIsLoadedOrAppended(t *testing.T) {
	t.Parallel()
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 0)
		r.Orders.Add(1, 4)
		r.Files.Write("out/all.csv", "id,name\r\n0,old\r\n")
		r.Config.PollOrders(rig.NoReread+", batch: 3",
			"store: {from: orders, batch: {count: 4, wait: 1h}, load: {into: [{connection: target, table: copies}]}}",
			"out: {from: orders, format: csv, batch: {count: 4, wait: 1h}, "+
				"file: {dir: out, name: all.csv, exists: append}}")
		return r
	}
	t.Run("faults", func(t *testing.T) {
		rig.EachFault(t, trial, []string{"load.1.committed", "file.appended"}, stepsOfStoring, func(r *rig.Rig) {
			r.Files.Expect("out", "id,name\r\n0,old\r\n1,n1\r\n2,n2\r\n3,n3\r\n4,n4")
			r.Orders.ExpectCopiedOnce(4)
			r.Orders.ExpectStates("2 2 2 2")
			r.Box.ExpectSettled()
		})
	})
}
