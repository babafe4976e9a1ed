package sqlite_test

import (
	"testing"

	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/sqlite"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	dialecttest.Run(t, func(t *testing.T) dialecttest.Target {
		db := testdb.SQLite(t)
		return dialecttest.Target{
			Dialect:    sqlite.Dialect,
			URL:        db.URL,
			Direct:     db,
			MissingURL: db.URL + ".gone",
		}
	})
}

func TestFindingParameters(t *testing.T) {
	dialecttest.ExpectParse(t, sqlite.Dialect, "select [a:no], `b:no`, '12:30', (:a)", 1, "a")
}
