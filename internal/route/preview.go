package route

import (
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

// A Preview shows the parts of a port's documents to their filters as they are split off, which spares reading each
// again. It is for one goroutine. A nil one finds nothing.
type Preview struct {
	path   *Path
	fields codec.Selection
	// batch is like those that the parts will be in.
	batch   *message.Batch
	message message.Message

	to   []box.Subscriber
	last *Match
}

// largePart is a size that is not read here: if memory ran out, the fault would be put down to the whole file.
const largePart = 1 << 20

// A Match is the subscribers that a Preview has found for a part.
type Match struct{ to []box.Subscriber }

// PreviewOf returns nil unless the port's parts are filtered, and by nothing but their content. A part has no id
// yet, and may wait long for its turn while subscribers are behind. What a map or a script does must be put down to
// one message.
func (r *Router) PreviewOf(port string) *Preview {
	batch := &message.Batch{Port: port}
	path := r.PathOf(batch)
	if !path.allowsPreview() {
		return nil
	}
	return &Preview{path: path, fields: path.audience.fields(), batch: batch}
}

func (p *Path) allowsPreview() bool {
	needsMore := func(port SendPort) bool {
		if port.Filter == nil {
			return false
		}
		uses := port.Filter.Uses()
		return uses.ReadsID || uses.ReadsClock || uses.CallsModule
	}
	a := &p.audience
	return a.Filters && p.mapper == nil && len(a.Orchestrations) == 0 && !slices.ContainsFunc(a.Ports, needsMore)
}

// Fields returns what the filters read of a body.
func (p *Preview) Fields() *codec.Selection {
	if p == nil {
		return nil
	}
	return &p.fields
}

// Match returns nil for a part that is to be routed in the usual way, such as one that a filter fails on.
// It takes from the part whatever has been read of it.
func (p *Preview) Match(entry *message.Entry) *Match {
	document, isDocument := entry.Body.(*message.Document)
	if p == nil || entry.Fault != "" || isDocument && document.Raw {
		return nil
	}
	switch {
	case !isDocument:
	case document.Parsed != nil:
		defer func() { document.Parsed = nil }() // which is the splitter's
	case document.Open != nil || document.Size > largePart:
		return nil
	default:
		defer format.Forget(document)
	}
	p.message = p.batch.Heading(message.ID{}, entry)
	if p.message.Body = entry.Body; entry.Body == nil {
		p.message.Body = entry.Row
	}
	p.path.notate(&p.message)
	var err error
	p.to, err = p.path.audience.match(&p.message, p.to[:0])
	if err != nil || slices.ContainsFunc(p.to, func(to box.Subscriber) bool { return to.Fault != "" }) {
		return nil
	}
	if p.last == nil || !slices.Equal(p.last.to, p.to) {
		p.last = &Match{slices.Clone(p.to)}
	}
	return p.last
}
