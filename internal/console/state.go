package console

import (
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/alert"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/pipeline/layer"
)

// A state is the app's status, with what only the console knows.
type state struct {
	operate.Status
	// All is in the file's order, with ports that have left it last.
	All []*portView
}

type portView struct {
	*operate.PortStatus
	Name, Adapter string
	// Layers are those of its decode or encode.
	Layers []layer.Kind
	Rate   float64
	Expect time.Duration
	// Heard is when a port with Expect last received anything.
	Heard  time.Time
	Silent bool
	// Alerts says that it is the port that gets them.
	Alerts bool
}

func (r *request) readState() (s state, err error) {
	a := r.operator.App
	if s.Status, err = r.operator.Status(r.Context()); err != nil {
		return s, err
	}
	watched, err := r.Box.AlertStates(r.Context())
	rates := r.traffic.rates()
	for _, name := range s.PortNames(a) {
		view := &portView{
			PortStatus: s.Ports[name],
			Name:       name,
			Adapter:    a.AdapterOf(name),
			Rate:       rates[name],
			Alerts:     name == a.Settings.Alerts,
		}
		if port := a.ReceivePort(name); port != nil && port.Expect > 0 && port.Enabled {
			hearing := alert.HearingOf(watched, name)
			view.Expect, view.Heard, view.Silent = port.Expect, hearing.At, hearing.Silent
		}
		if port := a.ReceivePort(name); port != nil {
			view.Layers = port.Decode
		} else if port := a.SendPort(name); port != nil {
			view.Layers = port.Encode
		}
		s.All = append(s.All, view)
	}
	return s, err
}

func (s state) WorkingHosts() (n int) {
	for _, h := range s.Hosts {
		if h.State == box.Working {
			n++
		}
	}
	return n
}

// Inflow is messages a second, over all receive ports.
func (s state) Inflow() (rate float64) {
	for _, port := range s.All {
		if port.Kind == "receive" {
			rate += port.Rate
		}
	}
	return rate
}

// Word is the port's state, unless all that is wrong with it is its silence.
func (p *portView) Word() string {
	if p.Silent && p.State == box.Running {
		return "silent"
	}
	return string(p.State)
}

// Why explains any state but running.
func (p *portView) Why() string {
	switch p.State {
	case box.Paused:
		return "It cannot be reached, and is tried again until it can: " + p.LastError
	case box.OnBackup:
		return "It cannot be reached, so its backup takes its messages: " + p.LastError
	case box.Blocked:
		return "It keeps its order, and waits behind a failed message. " + p.LastError
	case box.Throttled:
		return "It waits for its backlog to shrink."
	case box.Closed:
		return "It is outside its window."
	case box.Stopped:
		return "An operator stopped it."
	case box.Disabled:
		return "Its settings say enabled: false."
	case operate.Removed:
		return "It has left the app with work unfinished."
	}
	if p.Silent {
		return fmt.Sprintf("It has received nothing for %s, and expects something every %s.",
			lasting(time.Since(p.Heard)), lasting(p.Expect))
	}
	return ""
}
