package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

// A rule says what one element of a schema may hold, so that nothing in a schema is passed over in silence.
type rule struct {
	attributes []string
	required   []string
	children   string         // as shown to people
	order      *regexp.Regexp // over the children's tags, each followed by a comma
}

var tagInRule = regexp.MustCompile(`[A-Za-z]+`)

// newRule takes attributes, with "!" before the required ones, and a regexp over the tags of children.
func newRule(attributes, children string) rule {
	r := rule{attributes: []string{"id"}, children: children}
	for _, name := range words(attributes) {
		name, required := strings.CutPrefix(name, "!")
		r.attributes = append(r.attributes, name)
		if required {
			r.required = append(r.required, name)
		}
	}
	order := tagInRule.ReplaceAllString(children, `(?:$0,)`)
	r.order = regexp.MustCompile(`^(?:` + strings.ReplaceAll(order, " ", "") + `)$`)
	return r
}

const (
	occursAttributes  = " minOccurs maxOccurs"
	elementAttributes = " type default fixed nillable block"
	elementChildren   = "(simpleType|complexType)? (unique|key|keyref)*"
	attributeChildren = "(attribute|attributeGroup)* anyAttribute?"
	contentChildren   = "(group|all|choice|sequence)? " + attributeChildren
	typeChildren      = "simpleContent | complexContent | " + contentChildren
	facetTags         = "length|minLength|maxLength|pattern|enumeration|whiteSpace|" +
		"minInclusive|minExclusive|maxInclusive|maxExclusive|totalDigits|fractionDigits"
	facetChildren = "simpleType? (" + facetTags + ")* "
)

// rules are found by "parent/tag", or else by the tag alone.
var rules = newRules()

func newRules() map[string]rule {
	table := map[string]rule{
		"schema": newRule("targetNamespace version elementFormDefault attributeFormDefault blockDefault finalDefault",
			"(include|redefine|import|element|attribute|simpleType|complexType|group|attributeGroup|notation)*"),
		"include":  newRule("!schemaLocation", ""),
		"redefine": newRule("!schemaLocation", "(simpleType|complexType|group|attributeGroup)*"),
		"import":   newRule("namespace schemaLocation", ""),
		"notation": newRule("!name public system", ""),
		"schema/element": newRule("!name abstract final substitutionGroup"+elementAttributes,
			elementChildren),
		"element":                   newRule("name ref form"+elementAttributes+occursAttributes, elementChildren),
		"schema/attribute":          newRule("!name type default fixed", "simpleType?"),
		"attribute":                 newRule("name ref type default fixed form use", "simpleType?"),
		"schema/simpleType":         newRule("!name final", "restriction|list|union"),
		"simpleType":                newRule("", "restriction|list|union"),
		"schema/complexType":        newRule("!name mixed abstract block final", typeChildren),
		"complexType":               newRule("mixed", typeChildren),
		"schema/group":              newRule("!name", "all|choice|sequence"),
		"group":                     newRule("!ref"+occursAttributes, ""),
		"schema/attributeGroup":     newRule("!name", attributeChildren),
		"attributeGroup":            newRule("!ref", ""),
		"simpleContent":             newRule("", "restriction|extension"),
		"complexContent":            newRule("mixed", "restriction|extension"),
		"simpleType/restriction":    newRule("base", facetChildren),
		"simpleContent/restriction": newRule("!base", facetChildren+attributeChildren),
		"simpleContent/extension":   newRule("!base", attributeChildren),
		"restriction":               newRule("!base", contentChildren),
		"extension":                 newRule("!base", contentChildren),
		"list":                      newRule("itemType", "simpleType?"),
		"union":                     newRule("memberTypes", "simpleType*"),
		"all":                       newRule(occursAttributes, "element*"),
		"choice":                    newRule(occursAttributes, "(element|group|choice|sequence|any)*"),
		"sequence":                  newRule(occursAttributes, "(element|group|choice|sequence|any)*"),
		"any":                       newRule("namespace processContents"+occursAttributes, ""),
		"anyAttribute":              newRule("namespace processContents", ""),
		"unique":                    newRule("!name", "selector field+"),
		"key":                       newRule("!name", "selector field+"),
		"keyref":                    newRule("!name !refer", "selector field+"),
		"selector":                  newRule("!xpath", ""),
		"field":                     newRule("!xpath", ""),
	}
	for tag := range strings.SplitSeq(facetTags, "|") {
		table[tag] = newRule("!value fixed", "")
	}
	for _, tag := range []string{"simpleType", "complexType", "group", "attributeGroup"} {
		table["redefine/"+tag] = table["schema/"+tag]
	}
	return table
}

var (
	booleanWords = []string{"true", "false", "1", "0"}
	formWords    = []string{"qualified", "unqualified"}
	allowedWords = map[string][]string{
		"abstract": booleanWords, "mixed": booleanWords, "nillable": booleanWords,
		"form": formWords, "elementFormDefault": formWords, "attributeFormDefault": formWords,
		"use": {"optional", "required", "prohibited"}, "processContents": {"strict", "lax", "skip"},
	}
)

// A grammarCheck is the outcome of holding one file to the rules.
type grammarCheck struct {
	faults []Fault
	usable bool
}

// checkGrammar must come before the file's model is read. It does the work once.
func checkGrammar(f *File) *grammarCheck {
	if f.grammar == nil {
		f.grammar = &grammarCheck{}
		f.grammar.usable = f.grammar.element(newDocument(f, f.Namespace).Origin)
	}
	return f.grammar
}

func (c *grammarCheck) fail(at Origin, format string, arguments ...any) {
	c.faults = append(c.faults, at.Faultf(format, arguments...))
}

// element removes each element that it cannot make sense of, and reports false if the one given is such. A view can
// then trust what is left, and go on to find further faults.
func (c *grammarCheck) element(at Origin) bool {
	r, known := rules[at.node.Parent().Name().Local+"/"+at.Tag()]
	if !known {
		r, known = rules[at.Tag()]
	}
	if !known || at.node.Name().Space != Namespace {
		c.fail(at, "<%s> is not part of XSD 1.0; remove it, or move it into an annotation's appinfo",
			at.node.QualifiedName())
		return false
	}
	complete := c.attributes(at, r)
	var tags []string
	intact := true
	for _, child := range at.children() {
		if c.element(child) {
			tags = append(tags, child.Tag()+",")
		} else {
			xml.Edit(child.node).Remove()
			intact = false
		}
	}
	for child := range at.node.Children() {
		if child.Kind() == xml.Text && trimSpace(child.Value()) != "" {
			c.fail(at, "<%s> cannot hold text; move %q into an annotation", at.Tag(), Shorten(trimSpace(child.Value())))
		}
	}
	held := strings.Join(tags, "")
	ordered := r.order.MatchString(held)
	if !ordered && intact {
		c.fail(at, "<%s> holds (%s), but may hold only an annotation and (%s)",
			at.Tag(), Shorten(strings.TrimSuffix(held, ",")), strings.TrimSpace(r.children))
	}
	return complete && ordered
}

// attributes reports whether an element has all that it must.
func (c *grammarCheck) attributes(at Origin, r rule) bool {
	for a := range at.node.Attributes() {
		name, text := a.Name().Local, trimSpace(a.Value())
		switch choices := allowedWords[name]; {
		case a.Name().Space != "" && a.Name().Space != Namespace:
			// XSD leaves attributes of other namespaces to the tools that wrote them.
		case a.Name().Space != "" || !slices.Contains(r.attributes, name):
			c.fail(at, "in XSD 1.0 <%s> cannot have %s here; it may have %s", at.Tag(), a.QualifiedName(),
				OneOf(r.attributes))
		case choices != nil && !slices.Contains(choices, text):
			c.fail(at, "%s is %q, but must be %s", name, text, OneOf(choices))
		case name == "name" && !xml.IsNCName(text):
			c.fail(at, "%q is not a valid name: it must start with a letter or _, and have no spaces or colons", text)
		}
	}
	for _, name := range r.required {
		if !at.has(name) {
			c.fail(at, "<%s> needs the attribute %s", at.Tag(), name)
			return false
		}
	}
	return true
}
