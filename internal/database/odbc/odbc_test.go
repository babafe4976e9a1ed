//go:build odbc

package odbc_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/adapter/adaptertest"
	"github.com/waybill/waybill/internal/adapter/table"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/odbc"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/selftest"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestMain(m *testing.M) { rig.Main(m) }

// onPostgres returns a new database, which Waybill reaches through PostgreSQL's driver.
func onPostgres(t testing.TB) *testdb.DB {
	db := testdb.Postgres(t)
	at, err := url.Parse(db.URL)
	if err != nil {
		t.Fatal(err)
	}
	db.URL = fmt.Sprintf("odbc:Driver=PostgreSQL Unicode;Server=%s;Port=%s;Uid=postgres;Database=%s",
		at.Hostname(), at.Port(), at.Path[1:])
	return db
}

func probe(t *testing.T) *dialecttest.Probe {
	t.Parallel()
	db := onPostgres(t)
	return dialecttest.Open(t, dialecttest.Target{Dialect: odbc.Dialect, URL: db.URL, Direct: db})
}

func TestConformance(t *testing.T) {
	t.Parallel()
	dialecttest.Run(t, func(t *testing.T) dialecttest.Target {
		db := onPostgres(t)
		return dialecttest.Target{Dialect: odbc.Dialect, URL: db.URL, Direct: db, MissingURL: db.URL + "x", More: more}
	})
}

// more has what no literal of ODBC's can spell.
func more(set *sample.Set) {
	const guid = "00112233-4455-6677-8899-aabbccddeeff"
	for i, value := range set.Values { // the test's own connection is not ODBC's, and knows no escapes
		if _, literal, isEscape := strings.Cut(value.Literal, " "); isEscape && value.Literal[0] == '{' {
			set.Values[i].Literal = strings.TrimSuffix(literal, "}")
		}
	}
	set.Exactly = "%s::text"
	set.Altered = set.Altered.With(sample.Texts{
		"timestamp(0)": {"2024-01-01 00:00:00.6"}, "time(0)": {"10:00:00.5"}, "real": {"16777217"},
		"timestamptz": {"2024-01-01 10:00"}, "smallint": {"40000"},
	})
	set.Values = append(set.Values,
		sample.Holds("numeric(38, 10)", "1234567890123456789012345678.0123456789",
			message.Number, "1234567890123456789012345678.0123456789"),
		sample.Holds("boolean", "false", message.Bool, "false"),
		sample.Holds("text", `E'a\r\n\n東京😀'`, message.Text, "a\r\n\n東京😀"),
		sample.Holds("text", "repeat('a😀', 9000)", message.Text, strings.Repeat("a😀", 9000)),
		sample.Holds("text", "''", message.Text, ""),
		sample.Holds("bytea", `'\x00ff5c'`, message.Bytes, "AP9c"),
		sample.Holds("bytea", `decode(repeat('00ff5c', 3000), 'hex')`, message.Bytes, strings.Repeat("AP9c", 3000)),
		sample.Holds("bytea", "''", message.Bytes, ""),
		sample.Holds("time", "'23:59:59.999999'", message.Time, "23:59:59.999999"),
		sample.Holds("timestamptz", "'2024-03-01 15:30:00+05:30'", message.Instant, "2024-03-01T10:00:00Z").
			InAnyZone().WithoutEquals(),
		sample.Holds("uuid", "'"+guid+"'", message.Text, guid),
	)
}

func TestTheSelfTestPasses(t *testing.T) {
	p := probe(t)
	report, err := selftest.Run(t.Context(), p.DB, p.URL, "", func(selftest.Result) {})
	if err != nil || report.Count(selftest.Failed) > 0 || report.Count(selftest.Passed) < 20 {
		t.Errorf("%v, with %+v", err, report)
	}
}

func TestAUsersSQLAltersNoParameter(t *testing.T) {
	dialecttest.ExpectCheckedParameters(probe(t).WithSamples(), "ALTER price TYPE", "decimal(10, 2)", "varchar(3)")
}

func TestATypeThatTheDriverWouldChangeIsRefused(t *testing.T) {
	p := probe(t)
	name := p.Table("v money") // which the driver would make a float of
	_, err := p.Begin().Catalog().Describe(t.Context(), name)
	p.ExpectFailure(err, message.Failed, "has the type money, which Waybill does not know")
	_, _, err = p.Run("SELECT now() AS at")
	p.ExpectFailure(err, message.Failed, "column at cannot be read exactly")
}

func TestARowThatATriggerPassesOverIsNoticed(t *testing.T) {
	p := probe(t)
	name := p.Table("n int")
	p.Direct.Do(`CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;
		CREATE TRIGGER skip BEFORE INSERT ON ` + name + ` FOR EACH ROW WHEN (new.n = 2) EXECUTE FUNCTION skip()`)
	err := p.Insert(name, dialecttest.Row("1"), dialecttest.Row("2"), dialecttest.Row("3"))
	p.ExpectFailure(err, message.Failed, "passed over the row")
}

func TestAMissingDriverIsNamed(t *testing.T) {
	p := dialecttest.Open(t, dialecttest.Target{Dialect: odbc.Dialect, URL: "odbc:Driver={No Such Driver}"})
	err := p.DB.Read(t.Context(), func(*database.Tx) error { return nil })
	p.ExpectFailure(err, message.Unreachable, "No Such Driver")
	p.ExpectFailure(err, message.Unreachable, "install the product's 64-bit ODBC driver")
}

func TestARelaySetsBadRowsApartAndWritesEachOutcomeBack(t *testing.T) {
	t.Parallel()
	r := rig.On(t, onPostgres, 6)
	r.Target.Exec("ALTER TABLE copies ADD CHECK (id <> 4)")
	r.Config.PollOrders(rig.NoReread+", children: {Same: {name: orders, join: {id: id}, columns: [name]}}",
		`copy: {from: orders, table: {connection: target, name: copies,
			columns: {id: body.id, name: "body.Same[0].name"}}}`)
	r.Host.Drain()
	r.Orders.ExpectStates("2 2 2 5 2 2")
	r.Target.Expect("SELECT id, name FROM copies ORDER BY id", "1|n1 2|n2 3|n3 5|n5 6|n6")
}

func TestTheTableAdapterPassesItsSuite(t *testing.T) {
	adaptertest.Sender(t, &table.SenderSettings{}, func(t *testing.T) adaptertest.Target {
		target := adaptertest.TableTarget(onPostgres(t), true)
		target.Settings = "connection: db, name: items"
		return target
	})
}
