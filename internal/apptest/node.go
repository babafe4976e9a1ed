package apptest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// A node is a value, a list or named fields, whether a case states it or a message has it.
type node struct {
	kind  setting.TreeKind
	value message.Value
	names []string
	items []node

	// isJSON says that 7 is not "7", and null not absent; isXML, that one element may be a list of one.
	isJSON, isXML bool
	// isAny stands for every value but NULL.
	isAny bool
	// sameName, if set, is how else than to the letter a name finds its field.
	sameName func(a, b string) bool
}

func single(value message.Value) node { return node{kind: setting.Single, value: value} }

func (n node) isNull() bool { return n.kind == setting.Single && n.value.Kind == message.Null }

func nodeOfTree(tree setting.Tree) node {
	if tree.Kind != setting.List && tree.Kind != setting.Keys {
		n := single(scalarOf(tree))
		n.isAny = tree.Text == "<any>" && !tree.Quoted
		return n
	}
	n := node{kind: tree.Kind, names: setting.Names(tree.Entries)}
	for _, item := range tree.Items {
		n.items = append(n.items, nodeOfTree(item))
	}
	for _, entry := range tree.Entries {
		n.items = append(n.items, nodeOfTree(entry.Value))
	}
	return n
}

func listOf(tree setting.Tree) []node {
	return nodeOfTree(setting.Tree{Kind: setting.List, Items: itemsOf(tree)}).items
}

func nodeOfRow(row message.Row) node {
	n := node{kind: setting.Keys}
	for i, field := range row.Shape.Fields {
		n.names = append(n.names, field.Name)
		item := single(row.Values[i])
		if children, holdsRows := row.ChildrenAt(i); holdsRows {
			item = node{kind: setting.List}
			for _, child := range children {
				item.items = append(item.items, nodeOfRow(child))
			}
		}
		n.items = append(n.items, item)
	}
	return n
}

func nodeOfDocument(document *message.Document) (node, error) {
	switch document.Format {
	case message.JSON:
		tree, err := json.Parse(document)
		if err != nil {
			return node{}, err
		}
		return nodeOfJSON(tree), nil
	case message.XML:
		root, err := format.Tree(document)
		if err != nil {
			return node{}, err
		}
		return nodeOfElement(root), nil
	}
	return node{}, fmt.Errorf("it is %s; expect it as text or as a file", document.Format)
}

func nodeOfJSON(value *json.Value) node {
	n := node{kind: setting.Single, value: value.Value, names: value.Names, isJSON: true}
	switch value.Delimiter {
	case '{':
		n.kind = setting.Keys
	case '[':
		n.kind = setting.List
	}
	for _, item := range value.Items {
		n.items = append(n.items, nodeOfJSON(item))
	}
	return n
}

// nodeOfElement has the fields that expressions see.
func nodeOfElement(element *xml.Node) node {
	n, members := node{kind: setting.Keys, isXML: true}, xmldoc.Members(element)
	if len(members) == 0 {
		n.kind = setting.Single
		if !xmldoc.IsNil(element) {
			n.value = message.OfText(element.StringValue())
		}
		return n
	}
	for _, member := range members {
		repeats := node{kind: setting.List}
		for _, part := range member.Nodes {
			repeats.items = append(repeats.items, nodeOfElement(part))
		}
		if len(repeats.items) == 1 {
			repeats = repeats.items[0]
		}
		n.names = append(n.names, member.Name)
		n.items = append(n.items, repeats)
	}
	if text := xmldoc.OwnText(element); text != "" {
		n.names = append(n.names, xmldoc.TextMember)
		n.items = append(n.items, single(message.OfText(text)))
	}
	return n
}

// place finds a field, or returns -1.
func (n node) place(name string) int {
	if n.isXML {
		name = strings.TrimPrefix(name, "@")
	}
	i := slices.Index(n.names, name)
	if i < 0 && n.sameName != nil {
		return slices.IndexFunc(n.names, func(own string) bool { return n.sameName(own, name) })
	}
	return i
}

func (n node) String() string {
	switch {
	case n.isAny:
		return "any value"
	case n.isNull():
		return "null"
	case n.kind == setting.Single && n.value.Kind == message.Text:
		return quoted(n.value.Text)
	case n.kind == setting.Single:
		return shortened(n.value.String())
	}
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		parts[i] = item.String()
		if n.kind == setting.Keys {
			parts[i] = n.names[i] + ": " + parts[i]
		}
	}
	if n.kind == setting.Keys {
		return shortened("{" + strings.Join(parts, ", ") + "}")
	}
	return shortened("[" + strings.Join(parts, ", ") + "]")
}

const mostShown = 300

func quoted(text string) string { return strconv.Quote(shortened(text)) }

func shortened(text string) string {
	if len(text) > mostShown {
		return strings.ToValidUTF8(text[:mostShown], "") + "…"
	}
	return text
}
