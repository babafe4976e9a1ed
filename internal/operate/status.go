// Package operate is what operators do to an app, whichever way they ask for it.
package operate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
)

// An Operator works on one app and its box, whether or not a host is running.
type Operator struct {
	App *app.App
	Box box.Box
	// Name goes into the history.
	Name string
}

// Status counts messages; a send port's part counts its deliveries, and an orchestration's its instances.
type Status struct {
	Name        string     `json:"name"`
	HostRunning bool       `json:"host_running"`
	Hosts       []box.Host `json:"hosts"`
	box.Counts
	Strays int                    `json:"strays"`
	Ports  map[string]*PortStatus `json:"ports"`
}

// PortStatus is one port's part of Status.
type PortStatus struct {
	Kind string `json:"kind"` // receive, send or orchestration
	box.Counts
	State         box.PortState `json:"state"`
	Since         *time.Time    `json:"since"`
	LastError     string        `json:"last_error"`
	OldestPending *time.Time    `json:"oldest_pending"`
	// NextDue is when its schedule is, if it has one.
	NextDue *time.Time `json:"next_due,omitempty"`
	// Gathered is how many of its pending messages wait for a batch, and when the first of them go at the latest.
	Gathered *box.Gathered `json:"gathered,omitempty"`
	// Strays is the rows that are working or await a retry, and that this box does not know; absent if the source could
	// not be asked.
	Strays *int `json:"strays,omitempty"`
}

// States that only a report has.
const (
	Idle    box.PortState = "idle" // no host is running
	Removed box.PortState = "removed"
)

// NeedsAttention reports whether anything is suspended, or waits for a port that cannot be reached.
func (s Status) NeedsAttention() bool {
	for _, port := range s.Ports {
		if port.State == box.Paused && (s.HostRunning || port.Pending > 0) {
			return true
		}
	}
	return s.Suspended > 0
}

// PortNames keeps the file's order, with ports that have left it last.
func (s Status) PortNames(a *app.App) []string {
	names := a.Names()
	return append(names, slices.DeleteFunc(slices.Sorted(maps.Keys(s.Ports)),
		func(name string) bool { return slices.Contains(names, name) })...)
}

// Status reads the box alone.
func (o Operator) Status(ctx context.Context) (Status, error) {
	ports, err := o.Box.PortStatus(ctx, box.WithOldest)
	if err != nil {
		return Status{}, err
	}
	cluster, err := o.Box.Cluster(ctx)
	if err != nil {
		return Status{}, err
	}
	status := Status{Name: o.App.Name, Ports: map[string]*PortStatus{}}
	status.HostRunning, status.Hosts = cluster.Running, append([]box.Host{}, cluster.Hosts...)
	kinds := map[string]string{}
	for kind, names := range map[string][]string{"receive": o.App.ReceiveNames(), "send": o.App.SendNames(),
		"orchestration": o.App.OrchestrationNames()} {
		for _, name := range names {
			kinds[name], status.Ports[name] = kind, portStatus(ports[name], kind, status.HostRunning)
		}
	}
	for _, outlook := range Outlooks(o.App, 1) {
		status.Ports[outlook.Port].NextDue = &outlook.Next[0]
	}
	for name, port := range ports {
		status.Add(port.Messages, 1)
		if kinds[name] != "" {
			continue
		}
		for _, kind := range []string{"receive", "send"} {
			if removed := portStatus(port, kind, false); removed.Pending+removed.Suspended > 0 {
				removed.State, status.Ports[name] = Removed, removed
			}
		}
	}
	return status, nil
}

func portStatus(port box.Port, kind string, hostRunning bool) *PortStatus {
	s := &PortStatus{
		Kind: kind, Counts: port.Deliveries, State: cmp.Or(port.Condition.State, box.Running),
		Since: timeOrNil(port.Condition.Since), LastError: port.Condition.LastError,
		OldestPending: timeOrNil(port.OldestPending),
	}
	if port.Gathered.Count > 0 {
		s.Gathered = &port.Gathered
	}
	if kind == "receive" {
		s.Counts = port.Messages
	}
	switch {
	case port.Stopped:
		s.State = box.Stopped
	case !hostRunning && s.State != box.Paused && s.State != box.Blocked && s.State != box.Disabled:
		s.State = Idle
	case s.State == box.Stopped: // the host has yet to notice that it was started
		s.State = box.Running
	}
	return s
}

func timeOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

// CountStrays adds to the status what only the sources know. One that does not answer soon is left out.
func (o Operator) CountStrays(ctx context.Context, status *Status) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var group sync.WaitGroup
	for _, port := range o.App.Receive {
		if strays := port.Source.Traits().Strays; strays != nil && port.Enabled {
			group.Go(func() {
				if n, err := strays(ctx, o.Box, 0, false); err == nil {
					status.Ports[port.Name].Strays = &n
				}
			})
		}
	}
	group.Wait()
	for _, port := range status.Ports {
		if port.Strays != nil {
			status.Strays += *port.Strays
		}
	}
}
