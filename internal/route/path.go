package route

import (
	"context"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
)

// A Path is the way that the messages of one batch take: through a map, to an audience.
type Path struct {
	notate   func(*message.Message)
	mapper   *mapping.Map // or nil
	audience Audience
	diverts  bool
	discards bool
}

// readsMessages is false if all of them go the same way, unread.
func (p *Path) readsMessages() bool { return p.mapper != nil || p.audience.Filters }

func (p *Path) routeTo(to []box.Subscriber) box.Route {
	return box.Route{To: to, Divert: p.diverts, Discard: p.discards}
}

// Route maps a message and finds its subscribers. It leaves the route's Entries to the caller. An error means that the
// map or a filter cannot run just now.
func (p *Path) Route(ctx context.Context, m *message.Message) (box.Route, error) {
	var warning string
	p.notate(m)
	m.Warn = WarnInto(&warning)
	if p.mapper != nil {
		err := p.mapper.Remake(ctx, m)
		if message.FailureOf(err) == message.Unreachable {
			return box.Route{}, err
		}
		if err != nil {
			return box.Route{Fault: box.Clip(err.Error()), Divert: p.diverts}, nil
		}
	}
	if document, ok := m.Body.(*message.Document); ok && document.Parsed == nil {
		defer format.Forget(document) // whatever the filters read
		if document.Open != nil && len(p.audience.Orchestrations) == 0 {
			xmldoc.ReadExcerpt(document, p.audience.fields())
		}
	}
	to, err := p.audience.match(m, nil)
	if err != nil {
		return box.Route{}, err
	}
	route := p.routeTo(to)
	route.Warning = warning
	// One that nobody takes stays as it came, so that it is mapped afresh when it is resumed.
	if p.mapper != nil && len(route.To) > 0 {
		route.Body, route.Provenance = m.Body, m.Notation.Provenance
		if document, ok := m.Body.(*message.Document); ok {
			document.Parsed = nil // a filter's tree need not wait in memory for the rest of the batch
		}
	}
	return route, nil
}
