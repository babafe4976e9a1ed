// Package route decides where messages go. It stores nothing: it turns a batch into the routes that the box records.
//
// A message passes one way. It gets its port's notation, goes through its port's map, and is then shown to the filter
// of each subscriber that listens to its port.
package route

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/message"
)

// A ReceivePort is what routing knows of one.
type ReceivePort struct {
	Map *mapping.Map // or nil
	// Diverts says that a fault at the port becomes an error message.
	Diverts bool
	// Discards says that a message which nobody takes is let go of, and not suspended.
	Discards bool
}

// A Router routes the batches of one app. It is safe for many goroutines.
type Router struct {
	Receive        map[string]ReceivePort
	Send           []SendPort
	Orchestrations []Orchestration
	// Notate tells a message how its text is read.
	Notate func(*message.Message)
	// Admit is asked before a message is mapped or filtered. If it returns a fault, the message is suspended unread.
	Admit func(ctx context.Context, port string, segment int64, entry int) (fault string)
}

// PublicationOf says what kind of messages a batch has.
func (r *Router) PublicationOf(batch *message.Batch) Publication {
	return Publication{Port: batch.Port, ByName: r.isSendPort(batch.Port), Errors: batch.Errors, Source: batch.Source}
}

func (r *Router) isSendPort(name string) bool {
	return slices.ContainsFunc(r.Send, func(p SendPort) bool { return p.Name == name })
}

// AudienceOf returns those who listen to a publication.
func (r *Router) AudienceOf(p Publication) Audience {
	audience := Audience{Publication: p}
	for _, port := range r.Send {
		if port.Listens(p) {
			audience.Ports = append(audience.Ports, port)
			audience.Filters = audience.Filters || port.Filter != nil
		}
	}
	for _, o := range r.Orchestrations {
		if listens, filters := o.Listens(p); listens {
			audience.Orchestrations = append(audience.Orchestrations, o)
			audience.Filters = audience.Filters || filters
		}
	}
	return audience
}

// MapOf returns the map that a batch's messages go through on arrival, or nil.
func (r *Router) MapOf(batch *message.Batch) *mapping.Map {
	if batch.Errors {
		return nil
	}
	return r.Receive[batch.Port].Map
}

// PathOf returns the way that a batch's messages take.
func (r *Router) PathOf(batch *message.Batch) *Path {
	path := &Path{notate: r.Notate, mapper: r.MapOf(batch), audience: r.AudienceOf(r.PublicationOf(batch))}
	// An error message is never discarded, and never makes another.
	if !batch.Errors {
		port := r.Receive[batch.Port]
		path.diverts = port.Diverts
		path.discards = port.Discards || r.isSendPort(batch.Port) // a reply needs no subscriber
	}
	return path
}

// Route returns the routes of a staged batch. Neighbours that go the same way share one. An error means that the
// port's map or a filter cannot run just now.
func (r *Router) Route(ctx context.Context, segment int64, batch *message.Batch) ([]box.Route, error) {
	return r.RouteParts(ctx, segment, batch, nil)
}

// RouteParts is Route for a batch that may have what a Preview has found for each entry.
func (r *Router) RouteParts(
	ctx context.Context, segment int64, batch *message.Batch, matches []*Match,
) (routes []box.Route, err error) {
	path := r.PathOf(batch)
	if !path.allowsPreview() {
		matches = nil
	}
	var together []int
	for i := range batch.Entries {
		entry := &batch.Entries[i]
		document, _ := entry.Body.(*message.Document)
		isRaw := document != nil && document.Raw
		switch {
		case entry.Fault != "" || isRaw:
			routes = append(routes, box.Route{Entries: []int{i}, Fault: entry.Fault, Raw: isRaw, Divert: path.diverts})
		case matches != nil && matches[i] != nil:
			if i == 0 || matches[i] != matches[i-1] {
				routes = append(routes, path.routeTo(matches[i].to))
			}
			routes[len(routes)-1].Entries = append(routes[len(routes)-1].Entries, i)
		case batch.Whole || !path.readsMessages():
			if together == nil {
				together = make([]int, 0, len(batch.Entries)-i)
			}
			together = append(together, i)
		default:
			route, err := r.routeEntries(ctx, path, segment, batch, []int{i})
			if err != nil {
				return nil, err
			}
			routes = join(routes, route)
		}
	}
	if len(together) == 0 {
		return routes, nil
	}
	route, err := r.routeEntries(ctx, path, segment, batch, together)
	if err != nil {
		return nil, err
	}
	return join(routes, route), nil
}

// routeEntries routes entries that are one message, or that all go the same way.
func (r *Router) routeEntries(
	ctx context.Context, path *Path, segment int64, batch *message.Batch, entries []int,
) (box.Route, error) {
	if path.readsMessages() {
		if fault := r.Admit(ctx, batch.Port, segment, entries[0]); fault != "" {
			return box.Route{Entries: entries, Fault: fault}, nil
		}
	}
	m := batch.Message(batch.ID(segment, entries[0]), entries)
	route, err := path.Route(ctx, &m)
	route.Entries = entries
	return route, cmp.Or(err, message.Unreachable.Mark(ctx.Err()))
}

// Reroute returns the route of a resumed message that was suspended before it reached a subscriber. An error means that
// the port's map or a filter cannot run just now.
func (r *Router) Reroute(ctx context.Context, job box.Job) (box.Route, error) {
	path := r.PathOf(job.Batch)
	// If one subscriber's filter failed, the others have had the message, mapped.
	isForOne := job.Queue.Port != job.Message.Port
	if isForOne {
		path.audience = path.audience.only(job.Queue.Port)
	}
	if isForOne || job.Mapped {
		path.mapper = nil
	}
	route, err := path.Route(ctx, job.Message)
	route.Entries = job.Entries
	return route, err
}
