package host

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/orchestration"
	"github.com/waybill/waybill/internal/route"
)

// A duty has the name of its port, except for this one: two ports may append to one file, and only within a process
// can they take turns.
const appendingDuty = "appended files"

// A dutyPlanner works out which queues only one host may work on at a time.
type dutyPlanner struct {
	app     *app.App
	router  *route.Router
	engines []*orchestration.Engine
}

// dutyOf returns "" for a queue that all hosts may work on together.
func (p dutyPlanner) dutyOf(queue box.Queue) string {
	var isSole bool
	switch queue.Work {
	case box.Receiving:
		isSole = p.pollsAlone(p.app.ReceivePort(queue.Port))
	case box.Decoding, box.Orchestrating:
		isSole = p.needsOrder(queue.Port, nil)
	case box.Delivering:
		port := p.app.SendPort(queue.Port)
		if slices.ContainsFunc(port.Senders(), appendsToFiles) {
			return appendingDuty
		}
		isSole = takesInOrder(port) || port.Batch != nil
	}
	if isSole {
		return queue.Port
	}
	return ""
}

// pollsAlone leaves a port that listens to every host, since a client may call any of them.
func (p dutyPlanner) pollsAlone(port *app.ReceivePort) bool {
	traits := port.Source.Traits()
	return traits.Exclusive || port.Schedule != nil || (traits.Listener == nil && p.needsOrder(port.Name, nil))
}

func appendsToFiles(sender adapter.Sender) bool { return sender.Traits().AppendsToFiles }

// takesInOrder includes an upsert, and a load that changes rows, where an earlier message must not come after a later.
func takesInOrder(port *app.SendPort) bool {
	return port.Ordered || slices.ContainsFunc(port.Senders(), func(sender adapter.Sender) bool {
		traits := sender.Traits()
		return (traits.Load != nil && !traits.Load.Appends) || (traits.Keys != nil && traits.Keys.Replaces)
	})
}

// needsOrder reports whether what a port or an orchestration publishes can reach a port that takes it in order, or a
// receive step. Two hosts would publish its batches in either order. Asked is the names that led here.
func (p dutyPlanner) needsOrder(name string, asked []string) bool {
	audience := p.router.AudienceOf(p.router.PublicationOf(&message.Batch{Port: name}))
	var reached []string
	if engine := p.engine(name); engine != nil {
		reached = engine.SendsTo()
	}
	for _, port := range audience.Ports {
		reached = append(reached, port.Name)
	}
	for _, port := range p.app.Send {
		if slices.Contains(reached, port.Name) && takesInOrder(port) {
			return true
		}
	}
	return slices.ContainsFunc(audience.Orchestrations, func(o route.Orchestration) bool {
		if p.engine(o.Name).Receives(audience.Publication) {
			return true
		}
		return !slices.Contains(asked, o.Name) && p.needsOrder(o.Name, append(asked, name))
	})
}

// engine returns that of the named orchestration, or nil.
func (p dutyPlanner) engine(name string) *orchestration.Engine {
	if i := slices.IndexFunc(p.engines, func(e *orchestration.Engine) bool { return e.Name == name }); i >= 0 {
		return p.engines[i]
	}
	return nil
}
