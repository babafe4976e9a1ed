package mysql_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/mysql"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Run(m)) }

func TestConformance(t *testing.T) {
	t.Parallel()
	dialecttest.Run(t, func(t *testing.T) dialecttest.Target {
		db := testdb.MariaDB(t)
		return dialecttest.Target{
			Dialect:    mysql.Dialect,
			URL:        db.URL + "?parseTime=true", // which must have no effect
			Direct:     db,
			MissingURL: strings.Replace(db.URL, "/test", "/gone", 1),
			More: func(set *sample.Set) {
				set.Values = append(slices.Clip(set.Values),
					sample.Holds("timestamp", "'2024-03-31 02:30:00'", message.Instant, "2024-03-31T02:30:00+02:00"))
				set.Altered = set.Altered.With(sample.Texts{"timestamp NULL": {"2038-01-19 04:00:00Z"}})
			},
		}
	})
}

func TestAnUnverifiedServerIsWarnedOf(t *testing.T) {
	dialecttest.ExpectWarning(t, mysql.Dialect, "tls=true", "tls=false", "tls=skip-verify")
}

func TestFindingParameters(t *testing.T) {
	const sql = "set @v:=:a; select 'it\\'s :no', \"x\\\":no\", `q:no`, 1--:b # :no\n; -- :no"
	dialecttest.ExpectParse(t, mysql.Dialect, sql, 2, "a", "b")
	dialecttest.ExpectParse(t, mysql.Dialect, "begin not atomic select :a; select 2; end", 1, "a")
}

func TestAnExpressionKeepsDigitsBeyondItsScale(t *testing.T) {
	p := inOslo(t)
	if got := dialecttest.FirstColumn(run(p, p.Begin(), "SELECT PI()")[0].Rows); got != "3.141592653589793" {
		t.Errorf("got %s", got)
	}
}

func TestAUsersSQLAltersNoParameter(t *testing.T) {
	p := inOslo(t)
	p.WithSamples()
	dialecttest.ExpectCheckedParameters(p, "MODIFY price",
		"decimal(10, 2)", "int", "float", "varchar(3)", "datetime", "date", "time")
}

func TestOneChangeThatFailsAfterALastingWriteCountsAsCommitted(t *testing.T) {
	p := inOslo(t)
	p.Direct.Do("CREATE TABLE lasting (n int CHECK (n < 5)) ENGINE = MyISAM; CREATE TABLE usual (n int CHECK (n < 5))")
	for table, want := range map[string]bool{"usual": false, "lasting": true} {
		if _, escaped, err := p.Run("INSERT INTO " + table + " VALUES (1), (9)"); err == nil || escaped != want {
			t.Errorf("into %s, got %v, %v", table, escaped, err)
		}
	}
}

func TestSQLThatFailsAfterALastingWriteCountsAsCommitted(t *testing.T) {
	p := inOslo(t)
	p.Direct.Do("CREATE TABLE lasting (n int) ENGINE = MyISAM; CREATE TABLE usual (n int CHECK (n < 5))")
	_, escaped, err := p.Run("INSERT INTO usual VALUES (1); INSERT INTO usual VALUES (9)")
	if err == nil || escaped {
		t.Errorf("with no lasting write, got %v, %v", escaped, err)
	}

	tx := p.Begin()
	run(p, tx, "INSERT INTO usual VALUES (2); INSERT INTO lasting VALUES (2)")
	failing := p.Parse("INSERT INTO usual VALUES (3); INSERT INTO usual VALUES (9)")
	_, escaped, err = tx.Scripts().Run(t.Context(), failing, nil)
	if err == nil || !escaped || tx.Scripts().WasRolledBack() {
		t.Errorf("after a lasting write, got %v, %v", escaped, err)
	}
	tx.Rollback()
	p.Expect("SELECT n FROM usual UNION ALL SELECT n FROM lasting", "2 2")
}
