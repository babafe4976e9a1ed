package postgres

import (
	"slices"
	"testing"

	"github.com/waybill/waybill/internal/box/sqlstore"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/testkit/testdb"
	"github.com/waybill/waybill/internal/testkit/testproxy"
)

func TestAnExpectedQuerySavesARoundTripUnlessAWriteComesBetween(t *testing.T) {
	db := testdb.Postgres(t)
	db.Exec("CREATE TABLE public.t (k int, v text)", "INSERT INTO public.t VALUES (1, 'a'), (2, '')")
	proxy := testproxy.Behind(t, db.URL)
	opened := must(Open(t.Context(), proxy.URL+"&schema=box"))
	defer opened.Close()
	const query = "SELECT v FROM public.t WHERE k = ? ORDER BY v"
	err := opened.(*sqlstore.Store).Engine().Write(t.Context(), func(conn sqltx.Conn) error {
		readAfter := func(first, between string, key int, trips int, want ...string) {
			conn.Expect(query, []any{1}, []any{2}, []any{3})
			must(sqltx.Exists(conn, first))
			if between != "" {
				_ = conn.Send(between) // the query gives its error
			}
			before := proxy.Writes()
			got := must(sqltx.Column[string](conn, query, key))
			if taken := proxy.Writes() - before; !slices.Equal(got, want) || (taken > 0) != (trips > 0) {
				t.Errorf("after %q and %q, key %d has %q, which took %d round trips", first, between, key, got, taken)
			}
		}
		readAfter("SELECT 1", "", 1, 0, "a")
		readAfter("SELECT 1", "", 2, 0, "")
		readAfter("SELECT 1", "", 3, 0)
		readAfter("SELECT 1", "", 4, 1)
		readAfter("UPDATE public.t SET v = 'b' WHERE k = 1 RETURNING k", "", 1, 0, "b")
		readAfter("SELECT 1", "INSERT INTO public.t VALUES (1, 'c')", 1, 1, "b", "c")
		readAfter("SELECT 1", "SAVEPOINT s", 1, 1, "b", "c")
		readAfter("DELETE FROM public.t RETURNING k", "ROLLBACK TO s", 1, 1, "b", "c")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
