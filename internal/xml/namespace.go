package xml

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// The namespaces that the prefixes xml and xmlns always stand for.
const (
	XMLNamespace   = "http://www.w3.org/XML/1998/namespace"
	XMLNSNamespace = "http://www.w3.org/2000/xmlns/"
)

// InstanceNamespace is that of xsi:nil and xsi:type.
const InstanceNamespace = "http://www.w3.org/2001/XMLSchema-instance"

// Binding is a namespace declaration. The empty Prefix is the default namespace.
type Binding struct{ Prefix, URI string }

// problem says why XML forbids the declaration, or is empty.
func (b Binding) problem() string {
	switch {
	case b.Prefix == "xmlns" || b.URI == XMLNSNamespace:
		return "the prefix xmlns and its namespace are reserved and cannot be declared"
	case (b.Prefix == "xml") != (b.URI == XMLNamespace):
		return "the prefix xml and the namespace " + XMLNamespace + " go only with each other"
	case b.Prefix != "" && b.URI == "":
		return fmt.Sprintf("the prefix %q is declared with an empty namespace; give it one or remove the declaration",
			b.Prefix)
	}
	return ""
}

// Declarations are the namespace declarations written on the element n itself. The caller must not change them.
func (n *Node) Declarations() []Binding { return n.label().declarations }

// LookupPrefix gives the namespace that a prefix stands for at n. The empty prefix always has one, perhaps empty.
func (n *Node) LookupPrefix(prefix string) (uri string, ok bool) {
	if prefix == "xml" {
		return XMLNamespace, true
	}
	for ; n != nil; n = n.Parent() {
		// In a built tree, an element's name implies a declaration.
		if n.Kind() == Element && n.Prefix() == prefix {
			return n.Name().Space, true
		}
		if uri, ok := n.declared(prefix); ok {
			return uri, true
		}
	}
	return "", prefix == ""
}

func (n *Node) declared(prefix string) (string, bool) {
	for _, binding := range n.Declarations() {
		if binding.Prefix == prefix {
			return binding.URI, true
		}
	}
	return "", false
}

// ResolveName expands a name such as xs:string found in a value at n. No prefix means the default namespace.
func (n *Node) ResolveName(qualified string) (Name, error) {
	prefix, local, ok := SplitName(qualified)
	if !ok {
		return Name{}, fmt.Errorf("%q is not a valid XML name", qualified)
	}
	uri, ok := n.LookupPrefix(prefix)
	if !ok {
		return Name{}, fmt.Errorf("the prefix of %q is not declared; add xmlns:%s=\"...\"", qualified, prefix)
	}
	return Name{uri, local}, nil
}

// InScope lists every namespace that has a prefix or is the default at n, xml included, sorted by prefix.
func (n *Node) InScope() []Binding {
	uris := map[string]string{"xml": XMLNamespace}
	add := func(prefix, uri string) {
		if _, hidden := uris[prefix]; !hidden {
			uris[prefix] = uri
		}
	}
	for ; n != nil; n = n.Parent() {
		if n.Kind() == Element {
			add(n.Prefix(), n.Name().Space)
		}
		for _, binding := range n.Declarations() {
			add(binding.Prefix, binding.URI)
		}
	}
	var bindings []Binding
	for _, prefix := range slices.Sorted(maps.Keys(uris)) {
		if uris[prefix] != "" {
			bindings = append(bindings, Binding{prefix, uris[prefix]})
		}
	}
	return bindings
}

// NamespaceNodes makes the nodes of XPath's namespace axis. They are new each time, so tell them apart with Compare.
func (n *Node) NamespaceNodes() []*Node {
	if n.Kind() != Element {
		return nil
	}
	// They are in a tree of their own, because reading must not change n's.
	t := newTree()
	t.owner, t.document, t.serial = n, n.Document(), n.tree().serial
	var nodes []*Node
	for _, binding := range n.InScope() {
		node := t.newNode(Namespace, t.labels.of(Name{Local: binding.Prefix}, ""))
		node.setSpan(t.texts.addString(binding.URI))
		nodes = append(nodes, node)
	}
	return nodes
}

// inheritedBindings are the declarations in force at parent that element needs to stand alone: the default namespace,
// and prefixes used in names or, as in xsi:type="a:b", in values.
func inheritedBindings(element, parent *Node) []Binding {
	if element.Kind() != Element || parent == nil || parent.Kind() != Element {
		return nil
	}
	var needed []Binding
	need := func(prefix string) {
		if prefix == "xml" || slices.ContainsFunc(needed, func(b Binding) bool { return b.Prefix == prefix }) {
			return
		}
		if _, own := element.declared(prefix); own {
			return
		}
		if uri, _ := parent.LookupPrefix(prefix); uri != "" {
			needed = append(needed, Binding{prefix, uri})
		}
	}
	inspect := func(n *Node) {
		if n.Prefix() != "" {
			need(n.Prefix())
		}
		for before, after, found := strings.Cut(n.Value(), ":"); found; before, after, found = strings.Cut(after, ":") {
			if prefix := trailingName(before); prefix != "" {
				need(prefix)
			}
		}
	}
	need("")
	for n := element; n != nil; n = n.NextWithin(element) {
		inspect(n)
		for attribute := range n.Attributes() {
			inspect(attribute)
		}
	}
	slices.SortFunc(needed, func(a, b Binding) int { return cmp.Compare(a.Prefix, b.Prefix) })
	return needed
}

func trailingName(text string) string {
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if !IsNameChar(r) {
			break
		}
		start -= size
	}
	return text[start:]
}
