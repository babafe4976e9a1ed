package xlsx_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
	"github.com/waybill/waybill/internal/testkit/testexcel"
)

const (
	ledger = `rows(["Ledger for March"], [], ["ID", "Booked On", "Amount", "Paid", "Zip"],
		[1, date(2024, 3, 1), 1.125, True, 1234], [2, date(2024, 3, 2), 0.1 + 0.2, False, "n/a"],
		[3, None, 2, None, None], ["Total", None, 3.425])
sheet["E4"].number_format = "00000"`
	people   = `rows(["id", "name"], [1, "one"], [2, "two"])`
	toCopies = "copy: {from: in, table: {connection: target, name: copies}}"
)

func TestAWorkbookLoads(t *testing.T) {
	workbook := testexcel.Make(t, ledger)[0]
	for _, product := range testdb.Products {
		t.Run(product.Name, func(t *testing.T) {
			t.Parallel()
			r := rig.On(t, product.New, 0)
			flag := map[bool]string{false: "boolean", true: "bit"}[product.Name == "sqlserver"]
			r.Target.Exec("CREATE TABLE ledger (id int, booked_on date, amount decimal(9, 3), paid " + flag +
				", zip varchar(9))")
			r.Files.Write("in/march.xlsx", workbook)
			r.Config.Ports(rig.Inbox(`xlsx: {columns: [id]}, decimal: ",", date_format: dd/MM/yyyy,`, ""),
				"store: {from: in, load: {totals: skip, into: [{connection: target, table: ledger}]}}")
			r.Host.Drain()
			r.Box.ExpectNoneSuspended()
			r.Target.Expect(`SELECT id, zip FROM ledger WHERE amount = 1.125 AND booked_on = '2024-03-01' AND paid = '1'
				OR amount = 0.3 AND paid = '0' OR amount = 2 AND booked_on IS NULL ORDER BY id`, "1|01234 2|n/a 3|null")
		})
	}
}

func TestRowsAreDebatchedMappedAndWritten(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("in/march.xlsx", testexcel.Make(t, ledger)[0])
	r.Config.Ports(rig.Inbox("debatch: true, xlsx: {skip: 2},", ""),
		`json: {from: in, format: json, file: {dir: json}}`,
		`book: {from: in, filter: body.id == 1, map: {fields: {twice: body.amount * 2}}, xlsx: {sheet: Twice},
			file: {dir: book}}`)
	r.Host.Drain()
	r.Box.ExpectSuspended("set xlsx.totals to skip", "march.xlsx@in")
	r.Config.Replace("skip: 2", "skip: 2, totals: skip")
	r.Operator.ResumeAll()
	r.Host.Drain()
	r.Files.Expect("json", `{"ID":1,"Booked On":"2024-03-01","Amount":1.125,"Paid":true,"Zip":"01234"}`,
		`{"ID":2,"Booked On":"2024-03-02","Amount":0.3,"Paid":false,"Zip":"n/a"}`,
		`{"ID":3,"Booked On":null,"Amount":2,"Paid":null,"Zip":null}`)
	name := r.Files.Names("book")[0]
	if got := testexcel.Read(t, r.Files.Read("book/"+name)); got != "Twice\ns:twice\nn:2.25" ||
		!strings.HasSuffix(name, ".xlsx") {
		t.Errorf("%s holds %q", name, got)
	}
}

func TestAFileThatIsOnlyPassedOnKeepsItsBytes(t *testing.T) {
	r := rig.SQLite(t, 0)
	two := testexcel.Make(t, ledger+"\nbook.create_sheet().append([1])")[0]
	files := map[string]string{"a.xlsx": two, "b.xlsm": two, "c.xls": compoundFile("Workbook"), "d.xlsx": "damaged"}
	for name, content := range files {
		r.Files.Write("in/"+name, content)
	}
	r.Files.Write("strict/e.xlsm", two)
	r.Files.Write("strict/f.xls", files["c.xls"])
	r.Config.Ports(append(rig.Inbox("", ""), "strict: {format: xlsx, file: {dir: strict, settle: 0s}}"),
		`out: {from: in, encoding: utf-16, file: {dir: out, name: "{{ props.file }}"}}`,
		`same: {from: strict, format: xlsx, file: {dir: same}}`)
	r.Host.Drain()
	for name, content := range files {
		if r.Files.Read("out/"+name) != content {
			t.Errorf("%s was altered", name)
		}
	}
	if name := r.Files.Names("same")[0]; !strings.HasSuffix(name, ".xlsm") || r.Files.Read("same/"+name) != two {
		t.Errorf("%s was altered or renamed", name)
	}
	r.Box.ExpectSuspended("old format, .xls", "f.xls@strict")
}

func TestAWorkbookThatIsConvertedIsSuspendedWhereItsKeysAre(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("in/a.xlsx", testexcel.Make(t, people+"\nbook.create_sheet().append([1])")[0])
	r.Config.Ports(rig.Inbox("", ""), "out: {from: in, format: csv, file: {dir: out}}")
	r.Host.Drain()
	r.Box.ExpectSuspended("several sheets", "a.xlsx@in")
	r.Config.Replace("in: {", "in: {xlsx: {sheet: Sheet},")
	r.Operator.ResumeAll()
	r.Host.Drain()
	r.Files.Expect("out", "id,name\r\n1,one\r\n2,two")
}

func TestAnInvalidRowIsSuspendedAloneAndKeepsItsTypes(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("schemas/row.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="Row">
		<complexType><sequence><element name="id" type="boolean"/><element name="name"/></sequence></complexType>
		</element></schema>`)
	r.Files.Write("in/a.xlsx", testexcel.Make(t, `rows(["People"])`+"\n"+people)[0])
	r.Config.Ports(rig.Inbox("debatch: true, validate: true, xlsx: {skip: 1},", ""),
		"out: {from: in, format: json, file: {dir: out}}")
	r.Host.Drain()
	r.Box.ExpectSuspended("row 4: ", "a.xlsx@in")
	r.Config.Replace("validate: true,", "")
	r.Operator.ResumeAll()
	r.Host.Drain()
	r.Files.Expect("out", `{"id":1,"name":"one"}`, `{"id":2,"name":"two"}`)
}

func TestKeysThatCannotApplyAreRefused(t *testing.T) {
	r := rig.SQLite(t, 0)
	for keys, want := range map[string]string{
		"format: xlsx, file: {dir: out, name: a.xlsx, exists: append}": "nothing can be appended",
		"xlsx: {sheet: a/b}, file: {dir: out}":                         "sheet: ",
		"xlsx: {skip: 1}, file: {dir: out}":                            "is for reading",
	} {
		r.Config.Ports(rig.Inbox("", ""), "out: {from: in, "+keys+"}")
		if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestAFaultAtAnyStepOfReadingAWorkbook(t *testing.T) {
	workbook := testexcel.Make(t, people)[0]
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 0)
		r.Files.Write("in/a.xlsx", workbook)
		r.Config.Ports(rig.Inbox("debatch: true,", ""), toCopies)
		return r
	}
	rig.EachFault(t, trial, []string{"box.finish.decode.committed"}, regexp.MustCompile(`decode`), func(r *rig.Rig) {
		r.Target.Expect("SELECT * FROM copies ORDER BY id", "1|one 2|two")
	})
}

// The workbook is too large for one attempt, and is read from the box in pieces.
func TestSeveralHostsDeliverEachRowOnce(t *testing.T) {
	r := rig.Postgres(t, 0)
	r.Files.Write("in/a.xlsx", testexcel.Make(t,
		`import random; rows(["id", "name"], *[[n, random.randbytes(100).hex()] for n in range(12000)])`)[0])
	r.Target.Exec("ALTER TABLE copies ALTER name TYPE text")
	r.Config.Ports(rig.Inbox("debatch: true,", ""), toCopies)
	r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
	stopFirst := r.Host.Start()
	r.Host.Start()
	r.Box.AwaitHosts(box.Working, box.Working)
	r.AwaitText(r.Target, "SELECT count(*) > 0 FROM copies", "true")
	stopFirst()
	r.AwaitText(r.Target, "SELECT count(*), count(DISTINCT id) FROM copies", "12000|12000")
}
