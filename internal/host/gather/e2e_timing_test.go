package gather_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/rig"
)

func TestABatchGoesWhenItIsFullOrHasWaited(t *testing.T) {
	r := rig.SQLite(t, 7)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 3, wait: 300ms", ""))
	r.Host.Drain()
	names := r.Files.Names("out")
	expectBatches(r, "1 2 3", "4 5 6", "7")
	r.Orders.ExpectStates("2 2 2 2 2 2 2")

	id := strings.TrimSuffix(names[1], ".json")
	if history := historyOf(r, 5); !strings.Contains(history, "batched as one of 3 in "+id) ||
		!strings.Contains(history, names[1]) {
		t.Errorf("the history does not name %s:\n%s", names[1], history)
	}
	var parsed message.ID
	r.Check(parsed.UnmarshalText([]byte(id)))
	r.Operator.With(func(o operate.Operator) {
		first, err := o.Show(context.Background(), parsed)
		if r.Check(err); first.Key != "4" {
			t.Errorf("the batch's id shows order %s, and not its first", first.Key)
		}
		_, err = o.Resend(context.Background(), parsed, "out")
		if err == nil || !strings.Contains(err.Error(), "id of a batch") {
			t.Errorf("resending a batch by its id gives %v", err)
		}
	})
}

func TestMembersWaitAcrossRestartsAndAreNoBacklog(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Config.PollOrdersWith("backlog: 1,", rig.NoReread+", batch: 1", toFiles("count: 5, wait: 1h", ""))
	r.Host.Drain()
	expectGathered(r, 3)
	r.Orders.ExpectStates("1 1 1")
	due := r.Box.Ports()["out"].Gathered.Due
	if wait := time.Until(due); wait < 50*time.Minute || wait > time.Hour {
		t.Errorf("they go in %v", wait)
	}
	r.Operator.With(func(o operate.Operator) {
		strays, err := o.Release(context.Background(), "orders", 0, true)
		if r.Check(err); strays != 0 {
			t.Errorf("%d gathered rows are taken for strays", strays)
		}
	})

	r.Orders.Add(4, 4)
	r.Host.Drain()
	if again := r.Box.Ports()["out"].Gathered.Due; !again.Equal(due) {
		t.Errorf("a restart has moved the time from %v to %v", due, again)
	}
	r.Operator.Terminate(r.Box.IDOf("orders", "2"))
	r.Orders.Add(5, 7)
	r.Host.Drain()
	expectBatches(r, "1 3 4 5 6")
	expectGathered(r, 1)
}

func TestARunningPortFollowsItsOperatorAndItsSettings(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 9, wait: 1h", ""))
	r.Host.Start()
	awaitGathered := func(n int64) {
		r.Await("they are gathered", func() bool { return r.Box.Ports()["out"].Gathered.Count == n })
	}
	awaitGathered(3)
	r.Operator.Terminate(r.Box.IDOf("orders", "2"))
	fire(r)
	r.Orders.AwaitDone(2)
	expectBatches(r, "1 3")

	r.Orders.Add(4, 7)
	awaitGathered(4)
	r.Config.Replace("wait: 1h", "wait: 1ms, by: body.id % 2", "out: {", "renamed: {")
	r.Check(r.Operator.Reload())
	r.Orders.AwaitDone(6)
	expectBatches(r, "4 6", "5 7")
}

func TestMembersOutliveTheirPortsBatchAndThePortItself(t *testing.T) {
	r := rig.SQLite(t, 2)
	other := "other: {from: orders, batch: {wait: 1h}, file: {dir: other}}"
	r.Config.PollOrders(rig.NoReread, toFiles("wait: 1h", ""), other)
	r.Host.Drain()
	r.Config.PollOrders(rig.NoReread, "out: {from: orders, format: json, file: {dir: out}}")
	r.Host.Drain()
	r.Files.Expect("out", rig.OrderJSON(1, "n1"), rig.OrderJSON(2, "n2"))
	r.Box.ExpectSuspended("no longer in the app", "1@other", "2@other")
}

func TestAGroupThatWaitsHoldsUpNoOtherAndIsNotReadAgain(t *testing.T) {
	r := rig.SQLite(t, 1)
	r.Target.Exec("INSERT INTO copies VALUES (1, 'slow'), (2, 'quick'), (3, 'quick'), (4, 'quick'), (5, 'quick')")
	r.Config.PollOrders(rig.NoReread, toFiles(`count: 2, wait: 1h, by: "lookup.lane({id: body.id}).name"`, ""))
	r.Config.Write(r.Config.Text() +
		"\nlookups: {lane: {connection: target, sql: 'SELECT name FROM copies WHERE id = :id'}}")
	r.Host.Start()
	r.Await("it is gathered", func() bool { return r.Box.Ports()["out"].Gathered.Count == 1 })
	r.Target.Exec("DELETE FROM copies WHERE id = 1") // so that reading order 1 again would suspend it
	r.Orders.Add(2, 3)
	r.Orders.AwaitDone(2)
	r.Operator.StartPort("out") // which has the port ask the box what is gathered
	r.Orders.Add(4, 5)
	r.Orders.AwaitDone(4)
	expectBatches(r, "2 3", "4 5")
	expectGathered(r, 1)
}

func TestABatchIsBoundedByBytes(t *testing.T) {
	item := func(id, size int) string { return fmt.Sprintf(`{"id": %d, "x": "%s"}`, id, strings.Repeat("x", size)) }
	list := strings.Join([]string{item(1, 400), item(2, 400), item(3, 400), item(4, 3000), item(5, 9)}, ",")
	r := inbox(t, "debatch: true,", "batch: {max_size: 1KB, wait: 1h}, file: {dir: out}", "a.json", "["+list+"]")
	r.Host.Drain()
	expectBatches(r, "1 2", "3", "4")
}

func TestMembersThatDoNotFitInMemoryAreReadAgainAsTheyGo(t *testing.T) {
	const members, groups = 24_000, 3
	csv := []byte("id,depot\n")
	for id := range members {
		csv = fmt.Appendf(csv, "%d,d%d\n", id, id%groups)
	}
	r := inbox(t, "debatch: true,", `format: csv, batch: {count: 8000, wait: 1h, by: body.depot},
		file: {dir: out, name: "{{ body.depot }}.csv"}`, "a.csv", string(csv))
	r.Host.Drain()
	for group := range groups {
		want := []byte("id,depot\r\n")
		for id := group; id < members; id += groups {
			want = fmt.Appendf(want, "%d,d%d\r\n", id, group)
		}
		if r.Files.Read(fmt.Sprint("out/d", group, ".csv")) != string(want) {
			t.Errorf("the file of group %d differs", group)
		}
	}
	r.Box.ExpectCounts("in", box.Counts{Received: members, Delivered: members})
}

func TestAnOrchestrationGoesOnWhenItsSendHasGoneInABatch(t *testing.T) {
	r := rig.SQLite(t, 3)
	r.Config.PollOrders(rig.NoReread, "out: {format: json, batch: {count: 2, wait: 1h}, file: {dir: out}}",
		"after: {format: json, file: {dir: after}}")
	r.Config.AddOrchestrations("flow: {from: orders, as: order, steps: [" +
		"{send: {to: out, message: order, wait: true}}, {send: {to: after, message: order}}]}")
	r.Host.Drain()
	r.Orders.ExpectStates("2 2 1")
	r.Files.ExpectInAnyOrder("after", rig.OrderJSON(1, "n1"), rig.OrderJSON(2, "n2"))
	fire(r)
	r.Host.Drain()
	expectBatches(r, "1 2", "3")
	r.Orders.ExpectStates("2 2 2")
}
