package query_test

import (
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
)

func TestARowThatEndsAndIsClaimedAgainDuringAPollIsNotDropped(t *testing.T) {
	const (
		waitForGate = "DO $$ BEGIN PERFORM pg_advisory_xact_lock(1); END $$; "
		theEnd      = "WHERE state = 9\",\n"
	)
	for name, c := range map[string]struct {
		fails, commits bool
		want           string
	}{
		"it fails":                         {fails: true, want: "1|4|100 2|2|null"},
		"it fails, and the poll commits":   {fails: true, commits: true, want: "1|4|100 2|2|null"},
		"it is delivered, and ready again": {want: "1|2|null 2|2|null"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.Postgres(t, 1)
			r.Config.Ports([]string{r.Orders.QueryPort("")}, rig.ToCopies)
			r.Config.Replace(`poll: "`, `poll: "`+waitForGate)
			if c.commits {
				r.Config.Replace(theEnd, "WHERE state = 9; COMMIT\",\n")
			}
			if c.fails {
				r.Target.RaiseOn("INSERT", "copies", "new.id = 1")
			}
			r.Operator.StopPort("copy")
			r.Host.Start()
			r.Await("the first poll", func() bool { return r.Box.Ports()["orders"].Messages.Pending == 1 })

			gate, err := r.Source.Pool.Begin()
			r.Check(err)
			r.Cleanup(func() { _ = gate.Rollback() })
			_, err = gate.Exec("SELECT pg_advisory_xact_lock(1)")
			r.Check(err)
			r.Orders.Add(2, 2)
			r.AwaitText(r.Source, "SELECT count(*) FROM pg_stat_activity "+
				"WHERE datname = current_database() AND wait_event = 'advisory' AND query LIKE 'DO%'", "1")
			r.Operator.StartPort("copy")
			r.AwaitText(r.Source, "SELECT state > 1 FROM orders WHERE id = 1", "true")
			r.Source.Exec("UPDATE orders SET state = 0 WHERE state = 2")
			r.Check(gate.Rollback())
			r.AwaitText(r.Source, rig.Outcomes, c.want)
		})
	}
}
