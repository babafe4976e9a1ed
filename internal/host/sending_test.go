package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const arrivalOrder = "SELECT id FROM copies ORDER BY rowid"

func TestBadRowsNeverFailTheirBatch(t *testing.T) {
	testdb.Each(t, func(t *testing.T, product testdb.Product) {
		r := rig.On(t, product.New, 300)
		r.Source.Exec("UPDATE orders SET name = 'refused' WHERE id % 7 = 0")
		r.Config.PollOrders(rig.Rereads, rig.ToCopies)
		r.Host.Drain()
		r.Target.Expect("SELECT count(*), count(DISTINCT id) FROM copies", "258|258")
		r.Source.Expect("SELECT state, count(*) FROM orders GROUP BY state ORDER BY state", "2|258 5|42")
	})
}

func TestRetriesComeBeforeTheBackup(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Source.Exec("UPDATE orders SET name = 'refused' WHERE id = 3")
	r.Target.RaiseOn("INSERT", "copies", "new.id = 2")
	r.Config.PollOrders(rig.NoReread, `copy: {from: orders, retry: {count: 2, interval: 10ms, backoff: 2},
		table: {connection: target, name: copies}, backup: {format: json, file: {dir: spare}}}`)
	r.Host.Drain()
	r.Orders.ExpectOutcomes("1|2|null 2|3|null 3|5|null")
	r.Files.Expect("spare", rig.OrderJSON(2, "n2"))
	var events []string
	for _, event := range r.Box.Show(r.Box.IDOf("orders", "2")).History {
		events = append(events, event.What)
	}
	want := []string{"received", "routed", "failed", "failed", "failed", "delivered by backup", "written back"}
	if !slices.Equal(events, want) {
		t.Errorf("history: %q, want %q", events, want)
	}
}

func TestAMissingFolderOutsideTheAppPausesItsPort(t *testing.T) {
	r := rig.SQLite(t, 2)
	outside := filepath.Join(t.TempDir(), "share")
	r.Config.PollOrders(rig.Rereads, fmt.Sprintf("files: {from: orders, file: {dir: '%s'}}", outside), rig.ToCopies)
	if unreachable := r.Host.TryDrain(200 * time.Millisecond); !slices.Equal(unreachable, []string{"files"}) {
		t.Errorf("unreachable: %v", unreachable)
	}
	r.Orders.ExpectOutcomes("1|1|null 2|1|null")
	r.Host.Start()
	r.Box.AwaitState("files", box.Paused)
	r.Check(os.Mkdir(outside, 0o777))
	r.AwaitText(r.Source, rig.Outcomes, "1|2|null 2|2|null")
	r.Box.AwaitState("files", box.Running)
}

func TestAPortGoesBackToItsPrimary(t *testing.T) {
	r := rig.SQLite(t, 1)
	outside := filepath.Join(t.TempDir(), "share")
	r.Config.PollOrders(rig.Rereads, "files: {from: orders, file: {dir: '"+outside+"'}, backup: {file: {dir: spare}}}")
	r.Host.Start()
	r.AwaitText(r.Source, rig.Outcomes, "1|3|null")
	r.Check(os.Mkdir(outside, 0o777))
	r.Box.AwaitState("files", box.Running)
	r.Orders.Add(2, 2)
	r.AwaitText(r.Source, rig.Outcomes, "1|3|null 2|2|null")
}

func TestAnOrderedPortWaitsBehindAFailure(t *testing.T) {
	r := rig.SQLite(t, 7)
	r.Source.Exec("UPDATE orders SET name = 'refused' WHERE id = 5")
	r.Target.RaiseOn("INSERT", "copies", "new.id = 2")
	r.Config.PollOrders(rig.Rereads+", batch: 3", rig.ToCopiesWith("ordered: true"))
	r.Host.Drain()
	r.Target.Expect(arrivalOrder, "1")
	if state := r.Box.Ports()["copy"].Condition.State; state != box.Blocked {
		t.Errorf("the port is %s", state)
	}

	// The second row has been read three times by now, and keeps its place.
	r.Target.StopRaising("copies")
	r.Operator.ResumeAll()
	r.Host.Drain()
	r.Target.Expect(arrivalOrder, "1 2 3 4")
	r.Operator.TerminateAll()
	r.Host.Drain()
	r.Target.Expect(arrivalOrder, "1 2 3 4 6 7")
}

func TestANewRowDoesNotShareThePlaceOfOneThatIsReadAgainWithIt(t *testing.T) {
	r := rig.SQLite(t, 4)
	r.Target.RaiseOn("INSERT", "copies", "new.id = 2")
	r.Config.PollOrders(rig.NoReread, rig.ToCopiesWith("ordered: true"))
	r.Host.Drain()
	r.Target.StopRaising("copies")
	r.Source.Exec("UPDATE orders SET state = 0 WHERE id = 2")
	r.Orders.Add(5, 6)
	r.Host.Drain()
	r.Target.Expect(arrivalOrder, "1 2 3 4 5 6")
}

func TestAnOrderedPortMayPassSuspendedMessagesButNotRetries(t *testing.T) {
	r := rig.SQLite(t, 5)
	r.Source.Exec("UPDATE orders SET name = 'refused' WHERE id = 2")
	r.Target.RaiseOn("INSERT", "copies", "new.id = 4")
	r.Config.PollOrders(rig.NoReread, `copy: {from: orders, ordered: true, stop_on_failure: false,
		retry: {count: 1000, interval: 20ms}, table: {connection: target, name: copies}}`)
	r.Host.Start()
	r.Await("the fourth has been retried", func() bool {
		return strings.Count(r.Logs.String(), "it will be tried again") > 2
	})
	r.Target.Expect(arrivalOrder, "1 3")
	r.Target.StopRaising("copies")
	r.AwaitText(r.Target, arrivalOrder, "1 3 4 5")
}
