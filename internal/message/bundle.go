package message

import (
	"maps"
	"slices"
	"strings"
)

// The properties that a bundle has beside those which all its members share.
const (
	BundleCount = "batch_count"
	BundleBy    = "batch_by"
)

// AgreedValue returns what valueOf gives for the message or, if that is a bundle, for every one of its members.
// Each is seen with the bundle's id, time and properties. What names the value in the error, if they differ.
func (m *Message) AgreedValue(what string, valueOf func(*Message) (Value, error)) (agreed Value, _ error) {
	if len(m.Members) == 0 {
		return valueOf(m)
	}
	var props map[string]string
	for i, member := range m.Members {
		if i == 0 || !SameProps(member.Props, m.Members[i-1].Props) {
			props = map[string]string{}
			maps.Copy(props, member.Props)
			maps.Copy(props, m.Props)
		}
		seen := *member
		seen.ID, seen.Now, seen.Warn, seen.Props = m.ID, m.Now, m.Warn, props
		if document, ok := seen.Body.(*Document); ok {
			seen.Body = new(*document) // or each member would keep its tree
		}
		value, err := valueOf(&seen)
		if err != nil {
			return Value{}, err
		}
		if i > 0 && (value.String() != agreed.String() || (value.Kind == Null) != (agreed.Kind == Null)) {
			return Value{}, Rejected.Errorf("%s is %s in one member of the batch, and %s in another; "+
				"keep such messages apart with batch.by, and resume them", what, agreed.Brief(), value.Brief())
		}
		agreed = value
	}
	return agreed, nil
}

// A Detacher copies messages, so that they keep no other's text in memory, as those that were read from the box do.
type Detacher struct {
	// props are those of the last copy, which the next mostly shares.
	props map[string]string
}

// Detach returns the copy.
func (d *Detacher) Detach(m *Message) *Message {
	if !maps.Equal(d.props, m.Props) {
		d.props = make(map[string]string, len(m.Props))
		for name, value := range m.Props {
			d.props[strings.Clone(name)] = strings.Clone(value)
		}
	}
	detached := *m
	detached.Props = d.props
	switch body := m.Body.(type) {
	case Row:
		detached.Body = body.detached()
	case Rows:
		detached.Body = Rows(detachedRows(body))
	case *Document:
		document := *body
		document.Data, document.Parsed = strings.Clone(body.Data), nil
		detached.Body = &document
	}
	return &detached
}

func detachedRows(rows []Row) []Row {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = row.detached()
	}
	return rows
}

// detached puts all the row's texts in one piece of memory.
func (r Row) detached() Row {
	size := 0
	for _, value := range r.Values {
		size += len(value.Text)
	}
	var texts strings.Builder
	texts.Grow(size)
	r.Values, r.Children = slices.Clone(r.Values), slices.Clone(r.Children)
	for i, value := range r.Values {
		start := texts.Len()
		texts.WriteString(value.Text)
		r.Values[i].Text = texts.String()[start:]
	}
	for i, children := range r.Children {
		r.Children[i] = detachedRows(children)
	}
	return r
}
