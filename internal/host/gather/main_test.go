package gather_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// toFiles returns a port, out, that writes the orders as JSON. Further keys end with a comma.
func toFiles(batch, keys string) string {
	return "out: {from: orders, format: json, batch: {" + batch + "}, " + keys + " file: {dir: out}}"
}

// idsIn spells the orders in a JSON array, as in "1 2 3".
func idsIn(r *rig.Rig, array string) string {
	var orders []struct{ ID json.Number }
	r.Check(json.Unmarshal([]byte(array), &orders))
	ids := make([]string, len(orders))
	for i, order := range orders {
		ids[i] = order.ID.String()
	}
	return strings.Join(ids, " ")
}

// expectBatches checks the orders of each file in out, sorted as text, and takes the files away.
func expectBatches(r *rig.Rig, want ...string) {
	r.Helper()
	var got []string
	for _, content := range r.Files.Take("out") {
		got = append(got, idsIn(r, content))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.Fatalf("the batches are %q, and not %q", got, want)
	}
}

func expectGathered(r *rig.Rig, want int64) {
	r.Helper()
	if got := r.Box.Ports()["out"].Gathered.Count; got != want {
		r.Fatalf("%d are gathered, and not %d", got, want)
	}
}

func fire(r *rig.Rig) {
	r.Operator.With(func(o operate.Operator) { r.Check(o.Fire(context.Background(), "out")) })
}

// inbox returns a rig whose port in has these files to take. Further keys of that port end with a comma.
func inbox(t *testing.T, keys, send string, files ...string) *rig.Rig {
	r := rig.SQLite(t, 0)
	r.Config.Ports(rig.Inbox(keys, ""), "out: {from: in, "+send+"}")
	for i := 0; i < len(files); i += 2 {
		r.Files.Write("in/"+files[i], files[i+1])
	}
	return r
}

func historyOf(r *rig.Rig, order int) (text string) {
	for _, event := range r.Box.Show(r.Box.IDOf("orders", fmt.Sprint(order))).History {
		text += event.What + " " + event.Detail + "\n"
	}
	return text
}
