package flatfile

import (
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// A frameWriter writes the header or the trailer of a port's files.
type frameWriter struct {
	// role is the name of its key, and of the property that has the one which a message came with.
	role   string
	schema *Schema
	// expressions and totals are what the settings give its fields.
	expressions map[*part]codec.Expression
	totals      map[*part]int // the place among the port's
}

func newFrameWriter(role string, by *Schema) *frameWriter {
	if by == nil {
		return nil
	}
	return &frameWriter{role: role, schema: by, expressions: map[*part]codec.Expression{}, totals: map[*part]int{}}
}

// A draft is a header or a trailer that lacks only its totals.
type draft struct {
	*frameWriter
	root *xml.Node
	// values stand in for those under the root.
	values map[*part]string
}

// begin finds the values that the message gives. A nil frameWriter gives a nil draft, which writes nothing.
func (f *frameWriter) begin(m *message.Message) (*draft, error) {
	if f == nil {
		return nil, nil
	}
	d := &draft{frameWriter: f, root: f.passedOn(m), values: map[*part]string{}}
	for _, field := range f.schema.fields {
		value, err := d.valueOf(field, m)
		if err != nil {
			return nil, fmt.Errorf("the %s's %s: %w", f.role, field, err)
		}
		if _, isTotal := f.totals[field]; isTotal || value.Kind != message.Null {
			d.values[field] = value.String()
		}
	}
	if d.root != nil {
		return d, nil
	}
	outline := outliner{hasValue: func(field *part) bool { _, has := d.values[field]; return has }}
	d.root = outline.tree(f.schema)
	if len(outline.lacking) > 0 {
		return nil, d.errLacking(outline.lacking[0])
	}
	return d, nil
}

// passedOn returns the one of the flat file that a message came in, if that has this schema. A bundle is a new file.
func (f *frameWriter) passedOn(m *message.Message) *xml.Node {
	if len(m.Members) > 0 || m.Props[f.role] == "" {
		return nil
	}
	tree, err := xml.ParseString(m.Props[f.role])
	if err != nil || tree.Root().Name() != f.schema.Root() {
		return nil
	}
	return tree.Root()
}

func (d *draft) valueOf(field *part, m *message.Message) (message.Value, error) {
	_, isTotal := d.totals[field]
	property, isPromoted := d.schema.promoted[field]
	switch {
	case d.expressions[field] != nil:
		return d.expressions[field](m)
	case isTotal || !isPromoted || d.root != nil:
		return message.Value{}, nil
	}
	return m.AgreedValue("props."+property, func(member *message.Message) (message.Value, error) {
		if text, has := member.Props[property]; has {
			return message.OfText(text), nil
		}
		return message.Value{}, nil
	})
}

func (d *draft) errLacking(field *part) error {
	why := "it has no default in its schema"
	if property, isPromoted := d.schema.promoted[field]; d.expressions[field] != nil {
		why = "its expression is nil"
	} else if isPromoted {
		why = "the message has no props." + property
	}
	return message.Rejected.Errorf("the %s's %s has no value, as %s; give it one under flatfile.fields or "+
		"flatfile.totals", d.role, field, why)
}

func (d *draft) write(to *joiner, sums *tally) error {
	if d == nil {
		return nil
	}
	for field, place := range d.totals {
		d.values[field] = sums.text(place)
	}
	text, err := writing{Schema: d.schema, values: d.values}.text(d.root)
	if err != nil {
		return fmt.Errorf("the %s: %w", d.role, err)
	}
	return to.add(d.schema, text)
}

// An outliner makes the least document of a schema that has a place for each field with a value.
// Its other fields have their defaults.
type outliner struct {
	hasValue func(field *part) bool
	// placed, if set, is told of the node of each field.
	placed func(field *part, node *xml.Node)
	// lacking is the required fields that have neither a value nor a default.
	lacking []*part
}

func (o *outliner) tree(s *Schema) *xml.Node {
	root := xml.NewDocument().AppendElement(s.root.name)
	o.add(s.root.content, root)
	return root.Node
}

func (o *outliner) add(p *part, to xml.Builder) {
	times := p.least
	if times == 0 && p.most > 0 && o.holdsValue(p) {
		times = 1
	}
	for range times {
		switch p.kind {
		case field:
			o.addField(p, to)
		case record:
			o.add(p.content, to.AppendElement(p.name))
		case choice:
			if len(p.members) > 0 {
				o.add(p.members[max(0, slices.IndexFunc(p.members, o.holdsValue))], to)
			}
		case sequence:
			for _, member := range p.members {
				o.add(member, to)
			}
		}
	}
}

func (o *outliner) holdsValue(p *part) bool {
	return p.contains(func(inner *part) bool { return inner.kind == field && o.hasValue(inner) })
}

func (o *outliner) addField(f *part, to xml.Builder) {
	if !o.hasValue(f) && !f.hasFallback {
		o.lacking = append(o.lacking, f)
	}
	var node xml.Builder
	if f.attribute {
		node = to.SetAttribute(f.name, f.fallback)
	} else {
		node = to.AppendElement(f.name)
		node.AppendText(f.fallback)
	}
	if o.placed != nil {
		o.placed(f, node.Node)
	}
}
