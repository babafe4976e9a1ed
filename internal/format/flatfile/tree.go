package flatfile

import "github.com/waybill/waybill/internal/xml"

// trees builds the document of the last parse, or with apart one for each child of its root.
func (p *parser) trees(place cursor, apart bool) []Document {
	events := p.events
	if apart {
		events = events[1 : len(events)-1]
	}
	var documents []Document
	var open xml.Builder
	for _, e := range events {
		if e.part == nil {
			closed := open
			open = xml.Edit(open.Parent())
			if open.Kind() != xml.Document && p.schema.leavesOut(closed.Node) {
				closed.Remove()
			}
			continue
		}
		if e.part.kind == field && e.value == "" && p.schema.suppressEmpty {
			continue
		}
		place.advance(p.in, e.at)
		if open.Node == nil || open.Kind() == xml.Document {
			open = xml.NewDocument()
			documents = append(documents, Document{open.Node, place.line})
		}
		var node xml.Builder
		switch {
		case e.part.attribute:
			node = open.SetAttribute(e.part.name, e.value)
		case e.part.kind == field:
			node = open.AppendElement(e.part.name)
			node.AppendText(e.value)
		default:
			node = open.AppendElement(e.part.name)
			open = node
		}
		node.SetLine(place.line)
		node.SetColumn(place.column)
	}
	return documents
}

// leavesOut reports whether a record that is no document's root is suppressed.
func (s *Schema) leavesOut(record *xml.Node) bool {
	return s.suppressEmpty && record.FirstChild() == nil && record.FirstAttribute() == nil
}
