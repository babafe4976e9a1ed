package rowxml

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// Read reads one row, or many, as Append writes them. Every value is text; a field of like that is left out is NULL.
func Read(text string, like *message.Shape, many bool) ([]message.Row, error) {
	document, err := xml.Parse(strings.NewReader(text), xml.Options{})
	if err != nil {
		return nil, fmt.Errorf("the file must hold one message, as well-formed XML: %w", err)
	}
	root := document.Root()
	elements := []*xml.Node{root}
	if many {
		elements = slices.Collect(root.Elements())
	}
	if many && like.Typed {
		elements = nil
		for set := range root.Elements() {
			elements = slices.AppendSeq(elements, set.Elements())
		}
	}
	rows := make([]message.Row, len(elements))
	for i, e := range elements {
		if rows[i], err = rowOf(e, like); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func rowOf(e *xml.Node, like *message.Shape) (message.Row, error) {
	if hasOwnText(e) || !hasElements(e) || hasData(e) {
		return message.Row{}, fmt.Errorf("<%s> must hold an element for each column, and nothing else", e.Name().Local)
	}
	shape := *like
	shape.Fields = slices.Clone(like.Fields)
	if like.Typed && e.Name().Local != like.Root { // of a later result set
		shape.Root, shape.Fields = e.Name().Local, nil
	}
	row := message.Row{Shape: &shape, Values: make([]message.Value, len(shape.Fields))}
	if err := readChildren(e, &row); err != nil {
		return message.Row{}, err
	}
	seen := map[string]bool{}
	for child := range e.Elements() {
		name := UnescapeName(child.Name().Local)
		if i := shape.Index(name); i >= 0 && shape.Fields[i].Children != nil {
			continue
		}
		if hasElements(child) || seen[name] || hasData(child) {
			return message.Row{}, fmt.Errorf("<%s> must appear once and hold only text", child.Name().Local)
		}
		seen[name] = true
		if shape.Index(name) < 0 {
			shape.Fields = append(shape.Fields, message.Field{Name: name, Kind: message.Text})
			row.Values = append(row.Values, message.Value{})
		}
		if !isNil(child) {
			row.Values[shape.Index(name)] = message.OfText(child.StringValue())
		}
	}
	return row, nil
}

// readChildren fills those fields of a row that hold rows.
func readChildren(e *xml.Node, row *message.Row) error {
	for i, field := range row.Shape.Fields {
		if field.Children == nil {
			continue
		}
		var children []message.Row
		for element := range e.Elements() {
			if UnescapeName(element.Name().Local) != field.Name {
				continue
			}
			child, err := rowOf(element, field.Children)
			if err != nil {
				return err
			}
			children = append(children, child)
		}
		row.Values[i].Kind, row.Children = message.Unreadable, append(row.Children, children)
	}
	return nil
}

func isNil(e *xml.Node) bool {
	a := e.Attribute(xml.Name{Space: xml.InstanceNamespace, Local: "nil"})
	return a != nil && (a.Value() == "true" || a.Value() == "1")
}

func hasData(e *xml.Node) bool {
	return some(e.Attributes(), func(a *xml.Node) bool { return a.Name().Space != xml.InstanceNamespace })
}

func hasElements(e *xml.Node) bool {
	return some(e.Children(), func(n *xml.Node) bool { return n.Kind() == xml.Element })
}

func hasOwnText(e *xml.Node) bool {
	return some(e.Children(), func(n *xml.Node) bool {
		return n.Kind() == xml.Text && strings.TrimSpace(n.Value()) != ""
	})
}

func some(nodes iter.Seq[*xml.Node], holds func(*xml.Node) bool) bool {
	return slices.ContainsFunc(slices.Collect(nodes), holds)
}
