package route

import (
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

// A SendPort is what routing knows of one.
type SendPort struct {
	Name string
	Subscription
	Ordered bool
	// Diverts says that a failure at the port becomes an error message.
	Diverts bool
}

// An Orchestration subscribes by its start, and by the receive steps of every version that has instances.
type Orchestration struct {
	Name string
	Listener
}

// A Listener answers for an orchestration. Its answers change as instances of earlier versions end.
type Listener interface {
	// Listens reports whether it could take any of these messages, and whether that depends on the message.
	Listens(Publication) (listens, filters bool)
	// WorkFor returns its queue for a message, or "" if it has no use for it.
	WorkFor(Publication, *message.Message) (box.Work, error)
}

// An Audience is the subscribers that may take the messages of one publication.
type Audience struct {
	Publication
	Ports          []SendPort
	Orchestrations []Orchestration
	// Filters says that who takes a message depends on the message.
	Filters bool
}

// only narrows it to one port or orchestration.
func (a Audience) only(name string) Audience {
	a.Ports = slices.DeleteFunc(a.Ports, func(p SendPort) bool { return p.Name != name })
	a.Orchestrations = slices.DeleteFunc(a.Orchestrations, func(o Orchestration) bool { return o.Name != name })
	return a
}

// fields returns what the ports' filters read of a body.
func (a Audience) fields() codec.Selection {
	fields := codec.Nothing()
	for _, port := range a.Ports {
		if port.Filter != nil {
			fields = fields.With(port.Filter.Uses().Body)
		}
	}
	return fields
}

// match appends those who take the message. One whose filter fails gets it with that fault, so that it is suspended
// for that subscriber alone. An error means that a filter cannot run just now.
func (a Audience) match(m *message.Message, to []box.Subscriber) ([]box.Subscriber, error) {
	for i := range a.Ports {
		port := &a.Ports[i]
		subscriber := box.Subscriber{Port: port.Name, Ordered: port.Ordered, Divert: port.Diverts && !a.Errors}
		meets, err := port.Meets(m)
		if message.FailureOf(err) == message.Unreachable {
			return nil, err
		}
		if err != nil {
			subscriber.Fault = box.Clip(err.Error())
		}
		if meets || err != nil {
			to = append(to, subscriber)
		}
	}
	for _, o := range a.Orchestrations {
		work, err := o.WorkFor(a.Publication, m)
		if message.FailureOf(err) == message.Unreachable {
			return nil, err
		}
		if err != nil {
			to = append(to, box.Subscriber{Port: o.Name, Work: box.Orchestrating, Fault: box.Clip(err.Error())})
		} else if work != "" {
			to = append(to, box.Subscriber{Port: o.Name, Work: work})
		}
	}
	return to, nil
}
