package json

import (
	"cmp"
	"iter"
	"strings"

	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// AttributeMark starts the name of a JSON member that is an attribute in XML.
const AttributeMark = "@"

// Named returns a document that is to nested data what a row is to flat data: its values have types, and it has
// a root and is written as XML by default. For an array, item is the element of each item.
func Named(root xml.Name, item, text string) *message.Document {
	document := message.NewDocument(message.JSON, xmldoc.TypeOf(root), text)
	document.Options = cmp.Or(item, "Row")
	return document
}

// IsNamed reports whether Named made the document.
func IsNamed(document *message.Document) bool {
	return document.Format == message.JSON && document.Options != ""
}

type nodeOrigins map[*xml.Node]*Value

// tree gives an object as <Row> and an array as <Rows>, unless its document is named. An array inside repeats its
// member's element, and null is left out. If origins is not nil, it gets the value that each element was made of.
func (v *Value) tree(document *message.Document, origins nodeOrigins) *xml.Node {
	root, item := xml.Name{Local: "Row"}, "Row"
	if IsNamed(document) {
		root, item = xmldoc.NameOf(document.DocType), document.Options
	} else if v.Delimiter == '[' {
		root.Local = "Rows"
	}
	return v.appendTo(xml.NewDocument(), root, item, makingOf(document, origins)).Node
}

// ItemsAsXML streams the children that the tree of an array or of JSON Lines has, each valid until the next.
// It returns nil for any other document, and for one that is Named or has been read.
func ItemsAsXML(document *message.Document) iter.Seq2[*xml.Node, error] {
	if IsNamed(document) || document.Parsed != nil || !document.Lines && !startsArray(document) {
		return nil
	}
	return func(yield func(*xml.Node, error) bool) {
		for item, err := range Items(document) {
			var value *Value
			if err == nil {
				value, err = item.parse()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			list := xml.NewDocument().AppendElement(xml.Name{Local: "Rows"})
			child := value.appendTo(list, xml.Name{Local: "Row"}, "Row", makingOf(document, nil))
			child.SetLine(item.Line)
			more := yield(child.Node, nil)
			if list.Release(); !more {
				return
			}
		}
	}
}

func makingOf(document *message.Document, origins nodeOrigins) treeMaking {
	making := treeMaking{origins: origins}
	if len(document.Attributes) > 0 {
		making.attributes = map[message.Attribute]bool{}
	}
	for _, attribute := range document.Attributes {
		making.attributes[attribute] = true
	}
	return making
}

type treeMaking struct {
	origins    nodeOrigins
	attributes map[message.Attribute]bool
}

// appendTo adds the value as an element. If it is an array, its items are elements called itemName.
func (v *Value) appendTo(parent xml.Builder, name xml.Name, itemName string, making treeMaking) xml.Builder {
	if space := v.Member(AttributeMark + "xmlns"); space != nil && space.Delimiter == 0 && !space.isNull() {
		name.Space = space.Value.Text
	}
	element := parent.AppendElement(name)
	if making.origins != nil {
		making.origins[element.Node] = v
	}
	if v.Delimiter == 0 {
		v.addAsText(element)
	}
	for i, item := range v.Items {
		local, repeated := itemName, []*Value{item}
		if v.Delimiter == '{' {
			if item.isNull() {
				continue
			}
			if item.Delimiter == 0 && isMarkup(v.Names[i]) {
				item.addAsMarkup(element, v.Names[i])
				continue
			}
			local = v.elementName(v.Names[i])
			if item.Delimiter == 0 && making.attributes[message.Attribute{Element: name.Local, Name: local}] {
				element.SetAttribute(xml.Name{Local: local}, item.Value.Text)
				continue
			}
			if item.Delimiter == '[' {
				repeated = item.Items
			}
		}
		for _, one := range repeated {
			one.appendTo(element, xml.Name{Space: name.Space, Local: local}, local, making)
		}
	}
	return element
}

// elementName gives the member with no name the name _, escaped if another member is called that.
func (v *Value) elementName(member string) string {
	if member == "" && v.Member("_") != nil {
		return "_x005F_"
	}
	return rowxml.EscapeName(cmp.Or(member, "_"))
}

func (v *Value) isNull() bool { return v.Delimiter == 0 && v.Value.Kind == message.Null }

// addAsText marks the element as nil for a null: in an array, leaving it out would move the others.
func (v *Value) addAsText(element xml.Builder) {
	switch {
	case v.isNull() && element.Parent().Kind() == xml.Element:
		element.Declare("xsi", xml.InstanceNamespace)
		element.SetAttribute(xml.Name{Space: xml.InstanceNamespace, Local: "nil"}, "true")
	case v.Value.Text != "":
		element.AppendText(v.Value.Text)
	}
}

var knownPrefixes = map[string]string{"": "", "xml": xml.XMLNamespace, "xsi": xml.InstanceNamespace}

// attributeName returns the attribute that a member stands for, if any.
func attributeName(member string) (name xml.Name, prefix string, ok bool) {
	qualified, marked := strings.CutPrefix(member, AttributeMark)
	if !marked {
		return name, "", false
	}
	prefix, local, isName := xml.SplitName(qualified)
	space, isKnown := knownPrefixes[prefix]
	if !isName || !isKnown {
		return xml.Name{Local: rowxml.EscapeName(qualified)}, "", qualified != ""
	}
	return xml.Name{Space: space, Local: local}, prefix, true
}

// isMarkup reports whether a member, if it is a single value, is an attribute or the text of its element.
func isMarkup(member string) bool {
	_, _, isAttribute := attributeName(member)
	return isAttribute || member == xmldoc.TextMember
}

func (v *Value) addAsMarkup(element xml.Builder, member string) {
	switch name, prefix, _ := attributeName(member); {
	case member == xmldoc.TextMember:
		v.addAsText(element)
	case name != xml.Name{Local: "xmlns"}:
		element.SetAttribute(name, v.Value.Text).SetPrefix(prefix)
	}
}
