package postgres_test

import (
	"testing"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/postgres"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestAPipelineKeepsOnlyTheResponsesThatAreWanted(t *testing.T) {
	t.Parallel()
	p := dialecttest.Open(t, dialecttest.Target{Dialect: postgres.Dialect, URL: testdb.Postgres(t).URL})
	runs := []database.Run{{}, {WantsResponse: true}, {}}
	made := p.Begin().Scripts().RunSome(t.Context(), p.Parse("SELECT 1"), runs)
	if len(made) != len(runs) {
		t.Fatalf("%d runs were made, of %d", len(made), len(runs))
	}
	for i, ran := range made {
		if p.Check(ran.Err); len(ran.Response.Sets) > 0 != runs[i].WantsResponse {
			t.Errorf("run %d has the result sets %v", i+1, ran.Response.Sets)
		}
	}
}
