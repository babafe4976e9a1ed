package expr

import (
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// A view is a message's rows, JSON, elements or properties, of which an expression reads only what it asks for.
type view interface {
	// whole reads all of it.
	whole() lang.Value
	member(name any, f finder) (any, error)
}

// A listView is a view that may be a list.
type listView interface {
	length() (_ int, isList bool)
	item(i int) any
}

// open returns what body means in an expression.
func open(m *message.Message) (any, error) {
	notation := &m.Notation
	switch body := m.Body.(type) {
	case message.Row:
		return rowView{body, notation}, nil
	case message.Rows:
		return rowsView{body, notation}, nil
	}
	document := m.Body.(*message.Document)
	switch {
	case document.Format == message.JSON:
		tree, err := json.Parse(document)
		if err != nil {
			return nil, err
		}
		return ofJSON(tree, notation), nil
	case format.IsTable(document):
		rows, err := format.Records(document)
		if len(rows) == 0 {
			return []any{}, err
		}
		return rowsView{rows, notation}, err
	case document.Format == message.Binary: // it has no fields, and the reader of trees says so
		_, err := format.Tree(document)
		return nil, err
	}
	return lang.OfBody(m)
}

type rowView struct {
	row      message.Row
	notation *message.Notation
}

func (v rowView) whole() lang.Value { return lang.OfRow(v.row, v.notation) }

func (v rowView) member(name any, f finder) (any, error) {
	shape := v.row.Shape
	i := shape.Index(nameText(name))
	if i < 0 {
		var err error
		if i, err = f.FindInexact(shape.Names(), nameText(name), lang.NamingOf(shape)); i < 0 {
			return nil, err
		}
	}
	if children, holdsRows := v.row.ChildrenAt(i); holdsRows {
		return childrenView{rowsView{children, v.notation}}, nil
	}
	return live(lang.OfScalar(v.row.Values[i], v.notation)), nil
}

// A childrenView is a list however many rows it has, as an array of JSON is.
type childrenView struct{ rowsView }

func (v childrenView) member(name any, f finder) (any, error) {
	return f.inList(len(v.rows), v.item, name)
}

type rowsView struct {
	rows     message.Rows
	notation *message.Notation
}

func (v rowsView) whole() lang.Value { return lang.OfRows(v.rows, v.notation) }

func (v rowsView) member(name any, f finder) (any, error) {
	switch {
	case name == v.rows[0].Shape.Root:
		return v, nil
	case len(v.rows) == 1 && !isIndex(name):
		return rowView{v.rows[0], v.notation}.member(name, f)
	}
	return f.inList(len(v.rows), v.item, name)
}

func (v rowsView) length() (int, bool) { return len(v.rows), true }

func (v rowsView) item(i int) any { return rowView{v.rows[i], v.notation} }

// A jsonView is an object or an array.
type jsonView struct {
	tree     *json.Value
	notation *message.Notation
}

func ofJSON(tree *json.Value, notation *message.Notation) any {
	if tree.Delimiter == 0 {
		return live(lang.OfScalar(tree.Value, notation))
	}
	return jsonView{tree, notation}
}

func (v jsonView) whole() lang.Value { return lang.OfJSON(v.tree, v.notation) }

func (v jsonView) member(name any, f finder) (any, error) {
	if v.tree.Delimiter == '[' {
		return f.inList(len(v.tree.Items), v.item, name)
	}
	if found := v.tree.Member(nameText(name)); found != nil {
		return ofJSON(found, v.notation), nil
	}
	_, err := f.FindInexact(v.tree.Names, nameText(name), lang.ExactNames)
	return nil, err
}

func (v jsonView) length() (int, bool) { return len(v.tree.Items), v.tree.Delimiter == '[' }

func (v jsonView) item(i int) any { return ofJSON(v.tree.Items[i], v.notation) }

// A nodesView is two or more elements or attributes of one name.
type nodesView struct {
	nodes    []*xml.Node
	notation *message.Notation
}

func ofNodes(nodes []*xml.Node, notation *message.Notation) any {
	if len(nodes) > 1 {
		return nodesView{nodes, notation}
	}
	return live(lang.OfNodes(nodes, notation))
}

func (v nodesView) whole() lang.Value { return lang.OfNodes(v.nodes, v.notation) }

func (v nodesView) member(name any, f finder) (any, error) {
	return f.inList(len(v.nodes), v.item, name)
}

func (v nodesView) length() (int, bool) { return len(v.nodes), true }

func (v nodesView) item(i int) any { return ofNodes(v.nodes[i:i+1], v.notation) }

type propsView struct{ of *message.Message }

func (v propsView) whole() lang.Value { return lang.OfProps(v.of) }

func (v propsView) member(name any, _ finder) (any, error) { //nolint:unparam // it is a view
	if text, found := v.of.Props[nameText(name)]; found {
		return lang.OfProp(v.of, text), nil
	}
	return nil, nil
}

func listOf[T any](from []T, item func(T) any) []any {
	list := make([]any, len(from))
	for i, x := range from {
		list[i] = item(x)
	}
	return list
}
