// Package xmldoc is the format XML. It also says how an element is taken as a message, as fields and as a row.
package xmldoc

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// TypeOf returns the message type of a document with that root.
func TypeOf(root xml.Name) string {
	if root.Space == "" {
		return root.Local
	}
	return root.Space + "#" + root.Local
}

// NameOf undoes TypeOf.
func NameOf(docType string) xml.Name {
	i := strings.LastIndex(docType, "#")
	return xml.Name{Space: docType[:max(0, i)], Local: docType[i+1:]}
}

// DocumentOf returns an element as a body of its own.
func DocumentOf(element *xml.Node) (*message.Document, error) {
	buffer := codec.NewBuffer()
	defer buffer.Release()
	data, err := xml.Append(buffer.Bytes, element)
	document := message.NewDocument(message.XML, TypeOf(element.Name()), string(data))
	buffer.Bytes, document.Bare = data, err == nil
	return document, err
}

// Detach returns a copy of an element as the root of its own document, with the lines that it had.
func Detach(element *xml.Node) *xml.Node {
	document := xml.NewDocument()
	document.AppendCopy(element)
	return document.Root()
}

// IsNil reports whether an element says xsi:nil.
func IsNil(element *xml.Node) bool {
	nilled := element.Attribute(xml.Name{Space: xml.InstanceNamespace, Local: "nil"})
	return nilled != nil && (nilled.Value() == "true" || nilled.Value() == "1")
}

// IsLeaf reports whether a node has no child elements.
func IsLeaf(node *xml.Node) bool {
	for range node.Elements() {
		return false
	}
	return true
}

// TextMember holds the text of an element that also has attributes or children.
const TextMember = "#text"

// OwnText returns an element's text, without its children's; nothing if that is only indentation.
func OwnText(element *xml.Node) string {
	isWord := func(n *xml.Node) bool { return n.Kind() == xml.Text && strings.TrimSpace(n.Value()) != "" }
	first := element.FirstChild()
	for first != nil && !isWord(first) {
		first = first.NextSibling()
	}
	if first == nil {
		return ""
	}
	var text strings.Builder
	for child := range element.Children() {
		if child.Kind() == xml.Text {
			text.WriteString(child.Value())
		}
	}
	return text.String()
}

// CheckTextIsWhole rejects an element whose text has children in the middle of it.
func CheckTextIsWhole(element *xml.Node) error {
	hasText, isCut := false, false
	for child := range element.Children() {
		switch {
		case child.Kind() == xml.Element:
			isCut = hasText
		case child.Kind() != xml.Text || strings.TrimSpace(child.Value()) == "":
		case isCut:
			return message.Rejected.Errorf("%s has mixed content: elements stand inside its text, and only XML can "+
				"say where; write it as XML, or take what is needed with a map", element.Path())
		default:
			hasText = true
		}
	}
	return nil
}

// A Member is the attributes or child elements of an element that share a local name.
type Member struct {
	Name  string
	Nodes []*xml.Node
}

// Members returns an element's data by name, in order of first appearance.
func Members(element *xml.Node) (members []Member) {
	var list memberList
	for attribute := range element.Attributes() {
		if attribute.Name().Space != xml.InstanceNamespace {
			list.add(attribute)
		}
	}
	for child := range element.Elements() {
		list.add(child)
	}
	return list.members
}

type memberList struct {
	members []Member
	// places is made when there are too many to go through.
	places map[string]int
	// firsts has the first node of each, which for most is the only one.
	firsts []*xml.Node
}

func (l *memberList) add(node *xml.Node) {
	const few = 8
	name := memberName(node)
	if i := l.index(name); i >= 0 {
		l.members[i].Nodes = append(l.members[i].Nodes, node)
		return
	}
	if l.members == nil {
		l.members, l.firsts = make([]Member, 0, few), make([]*xml.Node, 0, few)
	}
	n := len(l.members)
	l.firsts = append(l.firsts, node)
	l.members = append(l.members, Member{name, l.firsts[n : n+1 : n+1]})
	if n == 4*few {
		l.places = map[string]int{}
	}
	for i := len(l.places); l.places != nil && i <= n; i++ {
		l.places[l.members[i].Name] = i
	}
}

func (l *memberList) index(name string) int {
	if l.places == nil {
		return slices.IndexFunc(l.members, func(m Member) bool { return m.Name == name })
	}
	if i, found := l.places[name]; found {
		return i
	}
	return -1
}

// MemberNodes returns the nodes of one of an element's Members, without making the others.
func MemberNodes(element *xml.Node, name string) (nodes []*xml.Node) {
	for attribute := range element.Attributes() {
		if attribute.Name().Space != xml.InstanceNamespace && memberName(attribute) == name {
			nodes = append(nodes, attribute)
		}
	}
	for child := range element.Elements() {
		if memberName(child) != name {
			continue
		}
		if len(nodes) == cap(nodes) {
			nodes = slices.Grow(nodes, len(nodes)) // append alone grows a long list by only a quarter
		}
		nodes = append(nodes, child)
	}
	return nodes
}

func memberName(node *xml.Node) string { return fieldName(node.Name()) }

func fieldName(name xml.Name) string {
	if strings.Contains(name.Local, "_x") {
		return rowxml.UnescapeName(name.Local)
	}
	return name.Local
}

// RowOf returns an element's attributes, children and own text as fields. One that repeats or has parts of
// its own is Unreadable: it can be ignored, but no column can take it.
func RowOf(element *xml.Node) message.Row {
	row := message.Row{Shape: &message.Shape{Root: element.Name().Local, Namespace: element.Name().Space, Open: true}}
	add := func(name string, value message.Value) {
		row.Shape.Fields = append(row.Shape.Fields, message.Field{Name: name, Kind: message.Text})
		row.Values = append(row.Values, value)
	}
	members := Members(element)
	row.Shape.Fields, row.Values = make([]message.Field, 0, len(members)), make([]message.Value, 0, len(members))
	for _, member := range members {
		switch first := member.Nodes[0]; {
		case len(member.Nodes) > 1 || !IsLeaf(first) || len(Members(first)) > 0:
			add(member.Name, message.Value{Kind: message.Unreadable})
		case IsNil(first):
			add(member.Name, message.Value{})
		default:
			add(member.Name, message.OfText(first.StringValue()))
		}
	}
	if text := OwnText(element); text != "" {
		add(TextMember, message.OfText(text))
	}
	return row
}
