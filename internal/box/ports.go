package box

import (
	"context"
	"time"
)

// Ports is the state and the counts of each port and orchestration.
type Ports interface {
	// PortStatus returns the ports by name, in as much detail as is asked for.
	PortStatus(ctx context.Context, detail PortDetail) (map[string]Port, error)
	// KnownPorts returns the ports that the box has had, by name.
	KnownPorts(ctx context.Context) ([]KnownPort, error)
	SetStopped(ctx context.Context, port string, stopped bool) error
	// SetConditions is how a host publishes its ports' states.
	SetConditions(ctx context.Context, byPort map[string]Condition) error
}

// PortDetail says how much of a Port to read. Each level includes the one before, and costs more.
type PortDetail uint8

// The levels of detail.
const (
	StoppedOnly PortDetail = iota // only the ports that are Stopped
	StatesOnly                    // Stopped and Condition
	WithCounts                    // Messages and Deliveries
	WithOldest                    // OldestPending and Gathered, which alone take longer as pending work grows
)

// A Port is what the box knows of one port.
type Port struct {
	Messages      Counts // that it received
	Deliveries    Counts // that it was to send
	Stopped       bool
	Condition     Condition
	OldestPending time.Time
	Gathered      Gathered
}

// A Condition is a port's state as its host last saw it.
type Condition struct {
	State     PortState
	Since     time.Time
	LastError string
}

// PortState is what a port is doing. The words are stored.
type PortState string

// The states of a port.
const (
	Running   PortState = "running"
	Throttled PortState = "throttled" // a receive port whose backlog is deep
	Closed    PortState = "closed"    // outside its window
	Blocked   PortState = "blocked"   // an ordered port behind a failed message
	OnBackup  PortState = "backup"
	Stopped   PortState = "stopped"
	Disabled  PortState = "disabled"
	Paused    PortState = "paused" // unreachable
)

// PortStates has them all, from the best to the worst.
var PortStates = []PortState{Running, Throttled, Closed, Blocked, OnBackup, Stopped, Disabled, Paused}

// Counts cover the box's whole life. Received is the sum of the others.
type Counts struct {
	Received   int64 `json:"received"`
	Delivered  int64 `json:"delivered"`
	Pending    int64 `json:"pending"`
	Suspended  int64 `json:"suspended"`
	Terminated int64 `json:"terminated"`
	Replaced   int64 `json:"replaced"`
	Discarded  int64 `json:"discarded"`
}

// Of returns the count of that status.
func (c *Counts) Of(status Status) *int64 {
	switch status {
	case Suspended:
		return &c.Suspended
	case Pending:
		return &c.Pending
	case Replaced:
		return &c.Replaced
	case Terminated:
		return &c.Terminated
	case Discarded:
		return &c.Discarded
	}
	return &c.Delivered
}

// Add adds other, times the factor.
func (c *Counts) Add(other Counts, factor int64) {
	c.Received += factor * other.Received
	for _, status := range Statuses {
		*c.Of(status) += factor * *other.Of(status)
	}
}
