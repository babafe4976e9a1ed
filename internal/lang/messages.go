package lang

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// OfMessage returns all of a message's fields as an object.
func OfMessage(m *message.Message) (Value, error) {
	var body Value
	var err error
	// Bytes may be of any size, which must not keep their message from being compared with nil.
	if document, ok := m.Body.(*message.Document); !ok || document.Format != message.Binary {
		body, err = OfBody(m)
	}
	return Object(MessageFields, append(OfHeading(m).Items, body)), err
}

// OfHeading returns a message's id, port, type and props as an object.
func OfHeading(m *message.Message) Value {
	items := []Value{OfText(m.ID.String(), nil), OfText(m.Port, nil), OfText(m.Body.Type(), nil), OfProps(m)}
	return Object(MessageFields[:len(items)], items)
}

// OfProps returns a message's properties as an object.
func OfProps(m *message.Message) Value {
	object := Object(slices.Sorted(maps.Keys(m.Props)), make([]Value, len(m.Props)))
	for i, name := range object.Names {
		object.Items[i] = OfProp(m, m.Props[name])
	}
	return object
}

// OfProp returns the text of one of a message's properties. It may have been promoted from the message's text, but
// may as well have been set from a number, unless the body has the same text.
func OfProp(m *message.Message, text string) Value {
	notation := &m.Notation
	if !notation.TrustsPoint() && hasOwnPoint(text) {
		body, _ := OfBody(m) // one that cannot be read has no such text
		inputs := NewInputs(body)
		if inputs.isPlain(text) || !inputs.numerals[strings.TrimLeft(text, "-")] {
			notation = new(notation.WithMark(message.MixedMarks))
		}
	}
	return OfText(text, notation)
}

// OfBody reads the whole of a message's body. One that has no fields is its text or its bytes.
func OfBody(m *message.Message) (Value, error) {
	switch body := m.Body.(type) {
	case message.Row:
		return OfRow(body, &m.Notation), nil
	case message.Rows:
		return OfRows(body, &m.Notation), nil
	}
	return ofDocument(m.Body.(*message.Document), &m.Notation)
}

func ofDocument(document *message.Document, notation *message.Notation) (Value, error) {
	switch {
	case document.Format == message.JSON:
		tree, err := json.Parse(document)
		if err != nil {
			return Value{}, err
		}
		return OfJSON(tree, notation), nil
	case format.IsTable(document):
		rows, err := format.Records(document)
		return OfRows(rows, notation), err
	case document.Format == message.PlainText:
		text, err := codec.ReadAll(document)
		whole := *notation
		whole.Bytes = message.OwnBytes // a file's content is no code for other bytes
		return OfText(text, &whole), err
	case document.Format == message.Binary:
		if err := codec.CheckSize(document); err != nil {
			return Value{}, err
		}
		bytes, err := io.ReadAll(document.Reader())
		return Of(message.Value{Kind: message.Bytes, Text: string(bytes)}), err
	}
	root, err := format.Tree(document)
	if err != nil {
		return Value{}, err
	}
	return OfElement(root, notation), nil
}

// OfRow returns a row as an object.
func OfRow(row message.Row, notation *message.Notation) Value {
	object := Object(row.Shape.Names(), make([]Value, len(row.Values)))
	object.Naming = NamingOf(row.Shape)
	for i, scalar := range row.Values {
		if children, holdsRows := row.ChildrenAt(i); holdsRows {
			object.Items[i] = OfRows(children, notation)
		} else {
			object.Items[i] = OfScalar(scalar, notation)
		}
	}
	return object
}

// OfRows returns rows as a list of objects.
func OfRows(rows message.Rows, notation *message.Notation) Value {
	items := make([]Value, len(rows))
	for i, row := range rows {
		items[i] = OfRow(row, notation)
	}
	return List(items...)
}

// OfJSON returns parsed JSON as a value.
func OfJSON(tree *json.Value, notation *message.Notation) Value {
	if tree.Delimiter == 0 {
		return OfScalar(tree.Value, notation)
	}
	items := make([]Value, len(tree.Items))
	for i, item := range tree.Items {
		items[i] = OfJSON(item, notation)
	}
	if tree.Delimiter == '[' {
		return List(items...)
	}
	return Object(tree.Names, items)
}

// OfNodes gives no node as nil, one as itself and several as a list. A node that is no element is its text.
func OfNodes(nodes []*xml.Node, notation *message.Notation) Value {
	switch {
	case len(nodes) == 0:
		return Value{}
	case len(nodes) == 1 && nodes[0].Kind() == xml.Element:
		return OfElement(nodes[0], notation)
	case len(nodes) == 1:
		return OfText(nodes[0].StringValue(), notation)
	}
	items := make([]Value, len(nodes))
	for i := range nodes {
		items[i] = OfNodes(nodes[i:i+1], notation)
	}
	return List(items...)
}

// OfXPath returns what a path selects in a message's body, which is read as XML whatever its format.
func OfXPath(m *message.Message, path *xpath.Expr) (Value, error) {
	root, err := format.Tree(m.Body)
	if err != nil {
		return Value{}, err
	}
	notation := &m.Notation
	if message.RowsOf(m.Body) != nil || m.Body.(*message.Document).Format == message.JSON {
		notation = notationOfConverted(m)
	}
	selected, err := path.Evaluate(xpath.Context{Node: root})
	switch nodes := selected.Nodes(); {
	case err != nil:
		return Value{}, err
	case selected.Type() == xpath.BooleanType:
		return Of(message.OfBool(selected.Boolean())), nil
	case selected.Type() == xpath.NumberType:
		return OfFloat(selected.Number()), nil
	case selected.Type() != xpath.NodeSetType:
		return OfText(selected.String(), notation), nil
	case len(nodes) == 1 && nodes[0].Kind() != xml.Element: // so that it too can be a list of one
		element := xml.NewDocument().AppendElement(xml.Name{Local: "value"})
		element.AppendText(nodes[0].StringValue())
		return OfElement(element.Node, notation), nil
	}
	return OfNodes(selected.Nodes(), notation), nil
}

// notationOfConverted is for the XML of rows or JSON, in which a number has become text with a decimal point.
func notationOfConverted(m *message.Message) *message.Notation {
	if m.Notation.TrustsPoint() {
		return &m.Notation
	}
	body, _ := OfBody(m) // it has been read as a tree already
	for leaf := range body.Leaves() {
		if leaf.Scalar.IsNumeric() && hasOwnPoint(leaf.Scalar.Text) {
			return new(m.Notation.WithMark(message.MixedMarks))
		}
	}
	return &m.Notation
}
