package gather_test

import (
	"database/sql"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/rig/webrig"
	"github.com/waybill/waybill/internal/testkit/testbox"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

// A service answers 500 while it has failures left.
type service struct {
	*webrig.Server
	rig      *rig.Rig
	failures atomic.Int64
}

// newService has the orders posted to it. Further keys of the port end with a comma.
func newService(r *rig.Rig, batch, keys string) *service {
	s := &service{rig: r}
	s.Server = webrig.NewServer(r, func(w http.ResponseWriter, _ *http.Request) {
		if s.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	r.Config.PollOrders(rig.NoReread,
		"out: {from: orders, format: json, batch: {"+batch+"}, "+keys+" http: {url: '"+s.URL+"'}}")
	return s
}

// expect checks the orders of each request since the last call, and returns their keys.
func (s *service) expect(want ...string) (keys []string) {
	s.rig.Helper()
	var got []string
	for _, request := range s.Take() {
		got, keys = append(got, idsIn(s.rig, request.Text)), append(keys, request.Key)
	}
	if !slices.Equal(got, want) {
		s.rig.Fatalf("the service got %q, and not %q", got, want)
	}
	return keys
}

func TestARetryHasTheSameMembersAndKey(t *testing.T) {
	r := rig.SQLite(t, 2)
	s := newService(r, "count: 5, wait: 100ms", "retry: {count: 1, interval: 2s},")
	s.failures.Store(1)
	r.Host.DrainWithin(time.Second)
	first := s.expect("1 2")

	r.Orders.Add(3, 3)
	r.Config.Replace("count: 5", "count: 1")
	r.Host.Drain()
	requests := s.Take()
	i := slices.IndexFunc(requests, func(request webrig.Request) bool { return request.Key == first[0] })
	if len(requests) != 2 || i < 0 || idsIn(r, requests[i].Text) != "1 2" {
		t.Errorf("the retry is not among %v", requests)
	}
	r.Orders.ExpectStates("2 2 2")
}

func TestResumedMembersHaveTheirKeyOnlyIfAllComeBack(t *testing.T) {
	r := rig.SQLite(t, 3)
	s := newService(r, "count: 3, wait: 1h", "retry: {count: 0},")
	s.failures.Store(2)
	r.Host.Drain()
	first := s.expect("1 2 3")
	r.Orders.ExpectStates("4 4 4")

	r.Orders.Add(4, 4)
	r.Operator.Resume(r.Box.IDOf("orders", "3"))
	r.Host.Drain()
	s.expect()
	r.Operator.ResumeAll()
	r.Host.Drain()
	if again := s.expect("1 2 3"); again[0] != first[0] {
		t.Errorf("the whole batch has come back under another key")
	}

	r.Operator.Terminate(r.Box.IDOf("orders", "4"))
	keys := first
	for _, orders := range [][]string{{"1", "3"}, {"2"}} {
		for _, order := range orders {
			r.Operator.Resume(r.Box.IDOf("orders", order))
		}
		r.Host.Drain()
		fire(r)
		r.Host.Drain()
		keys = append(keys, s.expect(strings.Join(orders, " "))...)
	}
	if slices.Sort(keys); len(slices.Compact(keys)) != 3 {
		t.Errorf("a part of the batch has a key that other members have had, and would be taken for a repeat")
	}
	r.Orders.ExpectStates("2 2 2 5")
}

func TestTheBackupGetsTheBatchInItsOwnFormat(t *testing.T) {
	r := rig.SQLite(t, 2)
	s := newService(r, "count: 2", "retry: {count: 1, interval: 1ms}, backup: {format: csv, file: {dir: spare}},")
	s.failures.Store(2)
	r.Host.Drain()
	s.expect("1 2", "1 2")
	r.Files.Expect("spare", "id,name\r\n1,n1\r\n2,n2")
	r.Orders.ExpectStates("3 3")
}

func TestABatchThatFailsForGoodGivesAnErrorMessageForEachMember(t *testing.T) {
	r := rig.SQLite(t, 2)
	s := newService(r, "count: 2", "retry: {count: 0}, on_error: route,")
	r.Config.Replace("out: {", "errors: {errors: true, format: json, file: {dir: errors}}\n  out: {")
	s.failures.Store(1)
	r.Host.Drain()
	r.Files.ExpectInAnyOrder("errors", rig.OrderJSON(1, "n1"), rig.OrderJSON(2, "n2"))
}

func TestNoBatchPassesAFailedOneOnAnOrderedPort(t *testing.T) {
	r := rig.SQLite(t, 6)
	s := newService(r, "count: 2, wait: 1h", "ordered: true, retry: {count: 1, interval: 100ms},")
	s.failures.Store(2)
	r.Host.Drain()
	s.expect("1 2", "1 2")
	if state := r.Box.Ports()["out"].Condition.State; state != box.Blocked {
		t.Errorf("the port is %s", state)
	}
	r.Operator.ResumeAll()
	r.Host.Drain()
	s.expect("1 2", "3 4", "5 6")
}

func TestNoMemberPassesASuspendedOneOnAnOrderedPort(t *testing.T) {
	r := rig.SQLite(t, 6)
	s := newService(r, "count: 2, wait: 1h", "ordered: true, map: {fields: {id: body.id + 0 % (body.id - 4)}},")
	r.Host.Drain()
	s.expect("1 2", "3")
	r.Config.Replace(" + 0 % (body.id - 4)", "")
	r.Operator.ResumeAll()
	r.Orders.Add(7, 7)
	r.Host.Drain()
	s.expect("4 5", "6 7")
}

func TestRowsThatAreReadAgainAreGatheredAgain(t *testing.T) {
	r := rig.SQLite(t, 2)
	s := newService(r, "count: 2, wait: 1h", "retry: {count: 0},")
	r.Config.Replace(rig.NoReread, rig.Rereads)
	s.failures.Store(1)
	r.Host.Drain()
	s.expect("1 2", "1 2")
	r.Orders.ExpectStates("2 2")
}

func TestAWholePollIsOneMember(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Config.PollOrdersWith("debatch: false,", rig.NoReread, toFiles("count: 2, wait: 1h", ""))
	r.Config.Replace("json", "csv")
	r.Host.Drain()
	expectGathered(r, 1)
	r.Orders.Add(4, 5)
	r.Child.CrashAt("box.hold.deliver.committed")
	r.Host.Drain()
	r.Files.Expect("out", "id,name\r\n1,n1\r\n2,n2\r\n3,n3\r\n4,n4\r\n5,n5")
	r.Orders.ExpectStates("2 2 2 2 2")
}

func TestAMemberThatIsDamagedWhileItWaitsIsSuspendedAlone(t *testing.T) {
	testbox.SQLiteOnly(t)
	r := rig.SQLite(t, 1)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 2, wait: 1h", ""))
	r.Host.Drain()
	r.Box.WithFile(func(db *sql.DB) {
		_, err := db.Exec("UPDATE chunks SET data = x'0102030405060708'")
		r.Check(err)
	})
	r.Orders.Add(2, 3)
	r.Host.Drain()
	expectBatches(r, "2 3")
	if suspended := r.Box.Suspended(); len(suspended) != 1 || !strings.Contains(suspended[0].Error, "damaged") {
		t.Errorf("suspended are %v", suspended)
	}
}

func TestAMemberThatIsResentGoesUnderAnotherName(t *testing.T) {
	r := rig.SQLite(t, 1)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 1", ""))
	r.Host.Drain()
	r.Operator.Resend(r.Box.IDOf("orders", "1"), "out")
	r.Host.Drain()
	expectBatches(r, "1", "1")
}

func TestALookUpThatIsUnreachableLosesNoMember(t *testing.T) {
	r := rig.SQLite(t, 2)
	r.Config.PollOrders(rig.NoReread, toFiles(`count: 2, by: "lookup.one({}).n"`, ""))
	r.Config.Write(r.Config.Text() + "\nlookups: {one: {connection: away, sql: SELECT 1 AS n}}")
	away := "'sqlite:" + r.Files.Path("later/away.db") + "'"
	r.Config.Replace("connections:", "connections:\n  away: "+away)
	if unreachable := r.Host.TryDrain(300 * time.Millisecond); !slices.Contains(unreachable, "out") {
		t.Errorf("unreachable are %q", unreachable)
	}
	r.Box.ExpectNoneSuspended()
	r.Config.Replace("connection: away", "connection: target")
	r.Host.Drain()
	expectBatches(r, "1 2")
}

var stepsOfSending = regexp.MustCompile(`^box\.(gather|hold\.deliver|finish\.deliver)\.|^(file|http|insert)\.`)

func TestAFaultAtAnyStepLosesAndRepeatsNoMember(t *testing.T) {
	t.Parallel()
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 0)
		r.Orders.Add(1, 6)
		r.Config.PollOrders(rig.NoReread+", batch: 4", toFiles("count: 3, wait: 1h, by: body.id % 2", ""),
			rig.ToCopiesWith("batch: {count: 6, wait: 1h}"))
		return r
	}
	t.Run("faults", func(t *testing.T) {
		rig.EachFault(t, trial, []string{"box.gather.committed", "file.written"}, stepsOfSending, func(r *rig.Rig) {
			expectBatches(r, "1 3 5", "2 4 6")
			r.Orders.ExpectCopiedOnce(6)
			r.Box.ExpectSettled()
		})
	})
}

func TestABatchThatACrashCutShortIsSentAgainAsItWas(t *testing.T) {
	r := rig.SQLite(t, 2)
	s := newService(r, "count: 3, wait: 100ms", "")
	r.Child.CrashAt("http.sent")
	first := s.expect("1 2")
	r.Orders.Add(3, 3)
	r.Config.Replace("wait: 100ms", "wait: 1h")
	r.Host.Drain()
	if again := s.expect("1 2"); again[0] != first[0] {
		t.Errorf("the batch has come again under another key")
	}
}

func TestOneHostGathersAndAnotherTakesOver(t *testing.T) {
	r := rig.Postgres(t, 4)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 3, wait: 1h", ""))
	r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
	stop := r.Host.Start()
	r.Box.AwaitDuties("out")
	r.Host.Start()
	r.Box.AwaitHosts(box.Working, box.Working)
	r.Orders.AwaitDone(3)
	stop()
	r.Orders.Add(5, 7)
	r.Orders.AwaitDone(6)
	expectBatches(r, "1 2 3", "4 5 6")
	r.Await("the last is gathered", func() bool { return r.Box.Ports()["out"].Gathered.Count == 1 })
	fire(r)
	r.Orders.AwaitDone(7)
}
