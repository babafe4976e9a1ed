package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/operate"
)

type statusVerb struct{ reporting }

func (v statusVerb) Run(ctx context.Context, c *common) error {
	return c.operate(ctx, func(o operate.Operator) error {
		status, err := o.Status(ctx)
		if err != nil {
			return err
		}
		o.CountStrays(ctx, &status)
		if v.JSON {
			err = printJSON(status)
		} else {
			err = printStatus(o.App, status)
		}
		if err == nil && status.NeedsAttention() {
			return exitStatus(exitAttention)
		}
		return err
	})
}

func printStatus(a *app.App, s operate.Status) error {
	host := "no host is running"
	running := slices.DeleteFunc(slices.Clone(s.Hosts), func(h box.Host) bool { return !h.IsAlive() })
	if len(running) > 1 {
		host = fmt.Sprint(len(running), " hosts are running")
	} else if s.HostRunning {
		host = "a host is running"
	}
	fmt.Printf("%s: %s\n%d received: %d delivered, %d pending, %d suspended, %d terminated, %d replaced, "+
		"%d discarded\n\n",
		harmless(s.Name), host, s.Received, s.Delivered, s.Pending, s.Suspended, s.Terminated, s.Replaced, s.Discarded)
	if err := printPorts(a, s); err != nil {
		return err
	}
	if err := printHosts(s.Hosts); err != nil {
		return err
	}
	notes := ""
	for _, name := range s.PortNames(a) {
		port := s.Ports[name]
		if port.LastError != "" {
			notes += fmt.Sprintf("%s: last error: %s\n", name, harmless(port.LastError))
		}
		if port.NextDue != nil {
			notes += fmt.Sprintf("%s: next due %s\n", name, port.NextDue.Format(dueLayout))
		}
		if gathered := port.Gathered; gathered != nil {
			notes += fmt.Sprintf("%s: %s gathered, the first to go by %s\n", name,
				counted(int(gathered.Count), "message"), gathered.Due.Local().Format(dueLayout))
		}
		if port.Strays != nil && *port.Strays > 0 {
			notes += fmt.Sprintf("%s: %s taken by something else; see `waybill release --help`\n", name,
				counted(*port.Strays, "row"))
		}
	}
	if s.Suspended > 0 {
		notes += "See what is suspended, and why, with `waybill list --state suspended`.\n"
	}
	if notes != "" {
		fmt.Print("\n", notes)
	}
	return nil
}

func printPorts(a *app.App, s operate.Status) error {
	t := newTable()
	t.row("PORT", "KIND", "STATE", "RECEIVED", "DELIVERED", "PENDING", "SUSPENDED", "TERMINATED", "REPLACED")
	for _, name := range s.PortNames(a) {
		port := s.Ports[name]
		cells := []string{name, port.Kind, string(port.State)}
		for _, n := range []int64{port.Received, port.Delivered, port.Pending, port.Suspended,
			port.Terminated, port.Replaced} {
			cells = append(cells, strconv.FormatInt(n, 10))
		}
		if port.OldestPending != nil && port.Pending > 0 {
			cells[5] += " (" + time.Since(*port.OldestPending).Round(time.Second).String() + ")"
		}
		t.row(cells...)
	}
	return t.Flush()
}

func printHosts(hosts []box.Host) error {
	if len(hosts) == 0 {
		return nil
	}
	fmt.Println()
	t := newTable()
	t.row("HOST", "STATE", "VERSION", "SINCE", "LAST SEEN", "ALONE DOES")
	for _, host := range hosts {
		seen := max(0, time.Since(host.Renewed)).Round(time.Second).String() + " ago"
		t.row(host.Name, string(host.State), host.Version, host.Started.Local().Format(time.DateTime), seen,
			strings.Join(host.Duties, ", "))
	}
	return t.Flush()
}
