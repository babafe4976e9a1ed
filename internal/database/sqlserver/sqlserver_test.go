package sqlserver_test

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/sqlserver"
	"github.com/waybill/waybill/internal/testkit/testdb"
	"github.com/waybill/waybill/internal/testkit/testtds"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	dialecttest.Run(t, func(t *testing.T) dialecttest.Target {
		db := testdb.SQLServer(t)
		return dialecttest.Target{
			Dialect:    sqlserver.Dialect,
			URL:        db.URL + "&guid+conversion=true&timezone=Europe/Oslo", // which must have no effect
			Direct:     db,
			MissingURL: strings.Replace(db.URL, "=test", "=gone", 1),
		}
	})
}

func TestAnUnverifiedServerIsWarnedOf(t *testing.T) {
	dialecttest.ExpectWarning(t, sqlserver.Dialect, "encrypt=true",
		"encrypt=disable", "encrypt=true&trustservercertificate=true")
}

func TestFindingParameters(t *testing.T) {
	const sql = `again: exec p @x=:größe, N'it''s :no \'; select [a]]:no], geometry::Point(1,:y,0)`
	dialecttest.ExpectParse(t, sqlserver.Dialect, sql, 1, "größe", "y")
	_, err := sqlserver.Dialect.Facts().Lexicon.Parse("select 1\nGO\n")
	if err == nil || !strings.Contains(err.Error(), "GO belongs to") {
		t.Errorf("GO gave %v", err)
	}
}

func TestAClosingBracketInANameIsDoubled(t *testing.T) {
	if got := sqlserver.Dialect.Quote("a[1]"); got != "[a[1]]]" {
		t.Errorf("got %s", got)
	}
}

// reach returns a probe that has no Direct.
func reach(t *testing.T, url string) *dialecttest.Probe {
	t.Helper()
	return dialecttest.Open(t, dialecttest.Target{Dialect: sqlserver.Dialect, URL: url})
}

func scripted(t *testing.T) (*dialecttest.Probe, *testtds.Server) {
	t.Parallel()
	server := testtds.Start(t, testtds.Options{})
	return reach(t, server.URL), server
}

// onServer is for what a stand-in can show too.
func onServer(t *testing.T) (*dialecttest.Probe, *testdb.DB) {
	t.Parallel()
	db := testdb.SQLServer(t)
	return reach(t, db.URL), db
}
