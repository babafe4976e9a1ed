package examples_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/builtin"
	"github.com/waybill/waybill/internal/host"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/testbox"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestMain(m *testing.M) {
	testbox.Divert()
	os.Exit(testdb.Run(m))
}

// An ending is what an example leaves behind once it is drained.
type ending struct {
	suspended int64
	files     []string          // the contents of out/, sorted
	rows      map[string]string // by query
}

func booking(id int, arrives string, guests ...string) string {
	text := fmt.Sprintf(`<TypedPolling xmlns="http://schemas.microsoft.com/Sql/2008/05/TypedPolling/Bookings">`+
		"<TypedPollingResultSet0>"+
		"<TypedPollingResultSet0><booking_id>%d</booking_id><arrives>%s</arrives></TypedPollingResultSet0>"+
		"</TypedPollingResultSet0><TypedPollingResultSet1>", id, arrives)
	for _, name := range guests {
		text += fmt.Sprintf(
			"<TypedPollingResultSet1><booking_id>%d</booking_id><name>%s</name></TypedPollingResultSet1>", id, name)
	}
	return text + "</TypedPollingResultSet1></TypedPolling>"
}

func payment(id int, depot, amount string) string {
	return fmt.Sprintf("<Row><id>%d</id><depot>%s</depot><account>100%[1]d</account><amount>%[3]s</amount></Row>\n",
		id, depot, amount)
}

var endings = map[string]ending{
	"status-columns": {
		suspended: 1,
		files:     []string{`{"order_id":2,"customer":"Brandt","items":40,"total":1250.00}`},
		rows: map[string]string{
			"SELECT * FROM shipments ORDER BY 1": "1|Åkesson|2 2|Brandt|40",
			`SELECT order_id, tx_status, tx_retries FROM orders
			WHERE tx_id IS NOT NULL AND tx_date IS NOT NULL ORDER BY 1`: "1|2|null 2|2|null 3|5|100",
			"SELECT order_id FROM orders WHERE tx_error LIKE '%constraint%'": "3",
		},
	},
	"tracking-table": {
		files: []string{
			`{"invoice_no":2,"amount":19.99,"approved_by":"dana"}`,
			`{"invoice_no":3,"amount":264.90,"approved_by":"emil"}`,
		},
		rows: map[string]string{
			"SELECT invoice, status FROM invoice_exports ORDER BY 1":                 "1|2 2|2 3|2",
			"SELECT invoice FROM invoice_exports WHERE claim IS NOT NULL ORDER BY 1": "2 3",
		},
	},
	"own-values": {
		files: []string{
			"<Member><member_id>2</member_id><name>Grün &amp; Co</name></Member>",
			"<Member><member_id>3</member_id><name>Haruto</name></Member>",
		},
		rows: map[string]string{"SELECT standing FROM members ORDER BY member_id": "Existing Existing Existing Left"},
	},
	"marker-column": {
		rows: map[string]string{
			"SELECT count(*), count(DISTINCT reading_id), sum(litres) FROM reading_history": "40|40|8200",
			`SELECT count(*) FROM readings r
			JOIN reading_history h ON h.reading_id = r.reading_id AND h.poll_id = r.poll_id`: "40",
		},
	},
	"procedures": {
		suspended: 1,
		rows: map[string]string{
			"SELECT * FROM van_load ORDER BY 1":                               "1|2.5 2|11.0 4|0.4",
			"SELECT stage FROM parcels ORDER BY parcel_id":                    "loaded loaded held loaded",
			"SELECT parcel_id FROM parcels WHERE problem LIKE '%constraint%'": "3",
		},
	},
	"typed-polling": {
		files: []string{
			booking(1, "2025-06-01T15:00:00Z", "Jonas", "Kaja"), booking(2, "2025-06-02T18:30:00Z", "Luis"),
		},
		rows: map[string]string{"SELECT count(*) FROM bookings WHERE poll_id IS NULL": "0"},
	},
	"for-xml": {
		files: []string{
			`<Ticket xmlns="urn:example:support"><ticket_id>2</ticket_id><subject>Door &amp; frame</subject></Ticket>`,
			`<Ticket xmlns="urn:example:support"><ticket_id>3</ticket_id><subject>No heating</subject></Ticket>`,
		},
		rows: map[string]string{"SELECT stage FROM tickets ORDER BY ticket_id": "closed forwarded forwarded"},
	},
	"order-payment": {
		rows: map[string]string{
			"SELECT * FROM shipments":                                             "1|0.97",
			"SELECT * FROM stock ORDER BY 1":                                      "kettle|7 lamp|4",
			"SELECT status FROM orders ORDER BY order_id":                         "2 5 5",
			"SELECT status FROM payments":                                         "2",
			"SELECT order_id FROM orders WHERE problem LIKE '%not paid in time%'": "2",
		},
	},
	"maps": {
		suspended: 1,
		files: []string{
			`<Bill number="B1" to="Okafor"><Line amount="239.00">2 nights</Line>` +
				`<Line amount="18.40">extras</Line></Bill>`,
			`<Bill number="B2" to="Lindqvist"><Line amount="2397.00">30 nights</Line></Bill>`,
			`{"stay":1,"gross":257.40,"tax":16.84}`,
			`{"stay":2,"gross":2397.00,"tax":156.81}`,
		},
		rows: map[string]string{
			"SELECT status FROM stays ORDER BY stay_id":                          "2 3 5",
			"SELECT stay_id FROM stays WHERE remark LIKE '%may be a tenancy'":    "2",
			"SELECT stay_id FROM stays WHERE remark LIKE '%no rate for a suite'": "3",
		},
	},
	"batches": {
		files: []string{
			"<Payments>\n" + payment(1, "north", "19.90") + payment(3, "north", "0.15") + "</Payments>",
			"<Payments>\n" + payment(2, "south", "250.00") + "</Payments>",
			"H;ACME;EUR\r\nP;1001;19.90\r\nP;1002;250.00\r\nP;1003;0.15\r\nT;3;270.05",
		},
		rows: map[string]string{"SELECT status FROM payments": "2 2 2"},
	},
	"nightly-export": {
		files: []string{"article,quantity\r\nbolt,75\r\nhinge,12"},
		rows:  map[string]string{"SELECT article FROM reservations": "hinge"},
	},
	"read-only-table": {
		files: []string{
			`{"customer_no":1,"name":"Harbour Supplies","Address":[{"city":"Bergen"},{"city":"Tromsø"}]}`,
			`{"customer_no":2,"name":"Hill Farm","Address":[]}`,
		},
	},
	"orders-with-lines": {
		rows: map[string]string{
			`SELECT po, line_no, sku, qty FROM orders
			JOIN order_lines ON order_id = id ORDER BY 2`: "A-17|1|bolt|40 A-17|2|hinge|2",
		},
	},
	"lookups": {
		rows: map[string]string{
			"SELECT document FROM outbox ORDER BY 1": `{"order":1,"customer":"Acme","approved":true} ` +
				`{"order":2,"customer":"unknown","approved":false}`,
		},
	},
	"excel": {
		files: []string{`[{"article":"00412","price":19.99},{"article":"07300","price":264.9}]`},
		rows: map[string]string{
			"SELECT article, price, discount FROM prices ORDER BY 1":     "00412|19.99|0.125 07300|264.90|null",
			"SELECT article FROM prices WHERE valid_from = '2025-04-15'": "07300",
		},
	},
	"archives": {
		files: []string{
			`[{"article":"bolt","quantity":"75"},{"article":"hinge","quantity":"12"}]`,
			`[{"article":"bolt","quantity":"8"}]`,
		},
		rows: map[string]string{
			"SELECT * FROM stock_counts ORDER BY 1, 2": "north.csv|bolt|75 north.csv|hinge|12 south.csv|bolt|8",
		},
	},
	"replies": {
		rows: map[string]string{
			"SELECT * FROM shop_stock ORDER BY 1": "bolt|75 hinge|12",
			"SELECT count(*) FROM ledger":         "4",
			"SELECT status FROM movements":        "2 2 2",
		},
	},
}

func TestEveryExampleRuns(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("*", app.File))
	if tested := len(endings) + len(loadExamples); len(paths) != tested {
		t.Errorf("there are %d examples, and %d are tested", len(paths), tested)
	}
	for name, want := range endings {
		if !strings.Contains(read(t, "README.md"), "("+name+"/") {
			t.Errorf("README.md lacks %s", name)
		}
		for _, product := range []testdb.Product{{Name: "postgres", New: testdb.Postgres},
			{Name: "sqlserver", New: testdb.SQLServer}} {
			t.Run(name+"/"+product.Name, func(t *testing.T) {
				t.Parallel()
				db := product.New(t)
				dir := install(t, name, db)
				if status := drain(t, dir); status.Suspended != want.suspended || status.Pending > 0 {
					t.Errorf("%d suspended and %d pending, want %d and 0", status.Suspended,
						status.Pending, want.suspended)
				}
				if files := contents(t, filepath.Join(dir, "out")); !slices.Equal(files, want.files) {
					t.Errorf("files:\n got: %q\nwant: %q", files, want.files)
				}
				for query, rows := range want.rows {
					db.Expect(query, rows)
				}
			})
		}
	}
}

var batchSeparator = regexp.MustCompile(`(?m)^GO\s*$`)

// install does what README.md says, in a copy, and returns its folder.
func install(t *testing.T, name string, db *testdb.DB) string {
	for _, batch := range batchSeparator.Split(read(t, filepath.Join(name, db.Product+".sql")), -1) {
		if strings.TrimSpace(batch) != "" {
			db.Exec(batch)
		}
	}
	variables, err := os.ReadFile(filepath.Join(name, db.Product+".env"))
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	// The URL goes into the copy, since an ERP_URL in the environment would win over .env.
	dir := t.TempDir()
	settings := strings.ReplaceAll(read(t, filepath.Join(name, app.File)), "${ERP_URL}", fmt.Sprintf("%q", db.URL))
	check(t, os.CopyFS(dir, os.DirFS(name)))
	for _, left := range []string{".waybill", "out"} { // by a run in the folder itself
		check(t, os.RemoveAll(filepath.Join(dir, left)))
	}
	check(t, os.WriteFile(filepath.Join(dir, app.File), []byte(settings), 0o666))
	check(t, os.WriteFile(filepath.Join(dir, ".env"), variables, 0o666))
	return dir
}

func drain(t *testing.T, dir string) operate.Status {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	a, err := app.Load(dir, builtin.Parts)
	check(t, err)
	defer a.Close()
	box, err := a.OpenBox(ctx)
	check(t, err)
	defer box.Close()
	for _, port := range a.Receive {
		if port.Schedule != nil {
			check(t, operate.Operator{App: a, Box: box}.Fire(ctx, port.Name))
		}
	}
	h := host.Host{
		App:   a,
		Box:   box,
		Log:   slog.New(slog.NewTextHandler(t.Output(), nil)),
		Drain: true,
		Wait:  15 * time.Second,
	}
	end, err := h.Run(ctx)
	check(t, err)
	if len(end.Unreachable) > 0 {
		t.Fatalf("unreachable: %v", end.Unreachable)
	}
	status, err := operate.Operator{App: a, Box: box}.Status(ctx)
	check(t, err)
	return status
}

func contents(t *testing.T, dir string) (texts []string) {
	paths, _ := filepath.Glob(filepath.Join(dir, "[^.]*"))
	for _, path := range paths {
		texts = append(texts, strings.TrimSpace(asText(t, path)))
	}
	slices.Sort(texts)
	return texts
}

// asText returns a workbook's rows as JSON, and a compressed file's content.
func asText(t *testing.T, path string) string {
	var text strings.Builder
	switch filepath.Ext(path) {
	case ".xlsx":
		check(t, operate.Conversion{To: message.JSON}.Convert(path, &text))
	case ".gz":
		content, err := gzip.NewReader(strings.NewReader(read(t, path)))
		check(t, err)
		_, err = io.Copy(&text, content)
		check(t, err)
	default:
		return read(t, path)
	}
	return text.String()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
