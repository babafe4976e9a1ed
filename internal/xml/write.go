package xml

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Append writes a document, or any node that can be a child, as UTF-8 with no declaration and no added white space.
// It declares whatever namespaces the names need. A name or character that XML cannot hold is an error.
func Append(buffer []byte, n *Node) ([]byte, error) {
	out := writer{buffer: buffer}
	out.top(n)
	if out.err != nil {
		return buffer, out.err
	}
	return out.buffer, nil
}

type writer struct {
	buffer []byte
	err    error
	scope  scope
}

func (w *writer) refuse(n *Node, format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf("cannot write %s as XML: %s", n.Path(), fmt.Sprintf(format, args...))
	}
}

func (w *writer) put(text string) { w.buffer = append(w.buffer, text...) }

func (w *writer) top(n *Node) {
	if inherited := inheritedBindings(n, n.Parent()); len(inherited) > 0 {
		w.element(n, slices.Concat(n.Declarations(), inherited))
		return
	}
	w.node(n)
}

func (w *writer) children(n *Node) {
	for child := n.FirstChild(); child != nil && w.err == nil; child = child.NextSibling() {
		w.node(child)
	}
}

func (w *writer) node(n *Node) {
	switch n.Kind() {
	case Document:
		w.children(n)
	case Element:
		w.element(n, n.Declarations())
	case Text:
		w.escape(n, n.Value(), &textEscapes)
	case Comment:
		if strings.Contains(n.Value(), "--") || strings.HasSuffix(n.Value(), "-") {
			w.refuse(n, "a comment cannot contain -- or end with -")
		}
		w.put("<!--")
		w.escape(n, n.Value(), &noEscapes)
		w.put("-->")
	case ProcessingInstruction:
		if strings.Contains(n.Value(), "?>") || strings.EqualFold(n.Name().Local, "xml") {
			w.refuse(n, "a processing instruction cannot contain ?> or be named xml")
		}
		w.put("<?")
		w.checkedName(n, "", n.label())
		if n.Value() != "" {
			w.put(" ")
			w.escape(n, n.Value(), &noEscapes)
		}
		w.put("?>")
	case Attribute, Namespace:
		w.refuse(n, "it cannot stand outside a tag; write its element or its value")
	}
}

func (w *writer) element(n *Node, declarations []Binding) {
	own, mark := n.label(), w.scope.mark()
	for _, binding := range declarations {
		// The element's own name wins over a declaration that contradicts it.
		if binding.URI == own.name.Space || binding.Prefix != own.wantedPrefix() {
			w.scope.bind(binding)
		}
	}
	prefix := w.elementPrefix(n, own)
	var room [4]string
	first, attributePrefixes := n.FirstAttribute(), room[:0]
	for attribute := first; attribute != nil; attribute = attribute.NextSibling() {
		attributePrefixes = append(attributePrefixes, w.attributePrefix(attribute))
	}

	w.put("<")
	w.checkedName(n, prefix, own)
	for _, replaced := range w.scope.hidden[mark:] {
		w.declaration(n, replaced.Prefix)
	}
	for attribute := first; attribute != nil; attribute = attribute.NextSibling() {
		w.put(" ")
		w.checkedName(attribute, attributePrefixes[0], attribute.label())
		w.quoted(attribute, attribute.Value())
		attributePrefixes = attributePrefixes[1:]
	}
	if n.FirstChild() == nil {
		w.put("/>")
	} else {
		w.put(">")
		w.children(n)
		w.put("</")
		w.name(prefix, own.name.Local)
		w.put(">")
	}
	w.scope.restore(mark)
}

// wantedPrefix is its prefix, unless the namespace leaves no choice.
func (l *label) wantedPrefix() string {
	switch l.name.Space {
	case "":
		return ""
	case XMLNamespace:
		return "xml"
	}
	return l.prefix
}

func (w *writer) elementPrefix(n *Node, own *label) string {
	prefix := own.wantedPrefix()
	if w.scope.lookup(prefix) == own.name.Space {
		return prefix
	}
	if prefix == "" {
		if existing := w.scope.prefixFor(own.name.Space); existing != "" {
			return existing
		}
	}
	if prefix == "xml" {
		w.refuse(n, "the prefix xml is reserved")
	}
	w.scope.bind(Binding{prefix, own.name.Space})
	return prefix
}

// attributePrefix never binds a prefix anew that is in use, because other names or values may rely on it.
func (w *writer) attributePrefix(n *Node) string {
	own := n.label()
	prefix := own.wantedPrefix()
	if own.name == (Name{Local: "xmlns"}) {
		w.refuse(n, "xmlns is not an attribute; declare the namespace instead")
	}
	if own.name.Space == "" || prefix != "" && w.scope.lookup(prefix) == own.name.Space {
		return prefix
	}
	taken := func() bool { return prefix == "" || w.scope.lookup(prefix) != "" }
	if taken() {
		if existing := w.scope.prefixFor(own.name.Space); existing != "" {
			return existing
		}
	}
	for i := 0; taken(); i++ {
		prefix = "ns" + strconv.Itoa(i)
	}
	w.scope.bind(Binding{prefix, own.name.Space})
	return prefix
}

func (w *writer) declaration(n *Node, prefix string) {
	binding := Binding{prefix, w.scope.lookup(prefix)}
	if problem := binding.problem(); problem != "" {
		w.refuse(n, "%s", problem)
	}
	w.put(" xmlns")
	if prefix != "" {
		if !IsNCName(prefix) {
			w.refuseName(n, prefix)
		}
		w.put(":")
		w.put(prefix)
	}
	w.quoted(n, binding.URI)
}

func (w *writer) checkedName(n *Node, prefix string, own *label) {
	// The prefix was checked where it was declared.
	if !own.isValid {
		w.refuseName(n, own.name.Local)
	}
	w.name(prefix, own.name.Local)
}

func (w *writer) refuseName(n *Node, name string) { w.refuse(n, "%q is not a valid XML name", name) }

func (w *writer) name(prefix, local string) {
	if prefix != "" {
		w.put(prefix)
		w.put(":")
	}
	w.put(local)
}

func (w *writer) quoted(n *Node, value string) {
	w.put(`="`)
	w.escape(n, value, &attributeEscapes)
	w.put(`"`)
}

// A reader would change a bare CR, and in attributes a tab or LF too.
var (
	noEscapes        [utf8.RuneSelf]string
	textEscapes      = [utf8.RuneSelf]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}
	attributeEscapes = [utf8.RuneSelf]string{
		'&':  "&amp;",
		'<':  "&lt;",
		'>':  "&gt;",
		'\r': "&#13;",
		'"':  "&quot;",
		'\n': "&#10;",
		'\t': "&#9;",
	}
)

var isNeverEscaped = func() (table [utf8.RuneSelf]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = attributeEscapes[c] == ""
	}
	return table
}()

func (w *writer) escape(n *Node, text string, escapes *[utf8.RuneSelf]string) {
	start := 0
	for i, r := range text {
		switch {
		case r < utf8.RuneSelf && isNeverEscaped[r]:
		case r < utf8.RuneSelf && escapes[r] != "":
			w.put(text[start:i])
			w.put(escapes[r])
			start = i + 1
		case !IsChar(r):
			w.refuse(n, "XML cannot hold the character %U", r)
			return
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			w.refuse(n, "the value is not valid UTF-8 at byte offset %d", i)
			return
		}
	}
	w.put(text[start:])
}
