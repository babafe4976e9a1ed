package xml

import "slices"

// scope tracks the bindings in force while a document is read or written from start to end.
type scope struct {
	defaultURI string
	uris       map[string]string
	hidden     []Binding // what each declaration replaced
}

func (s *scope) lookup(prefix string) string {
	switch prefix {
	case "":
		return s.defaultURI
	case "xml":
		return XMLNamespace
	}
	return s.uris[prefix]
}

func (s *scope) bind(b Binding) {
	s.hidden = append(s.hidden, Binding{b.Prefix, s.lookup(b.Prefix)})
	s.set(b)
}

func (s *scope) set(b Binding) {
	switch {
	case b.Prefix == "":
		s.defaultURI = b.URI
	case b.URI == "":
		delete(s.uris, b.Prefix)
	case s.uris == nil:
		s.uris = map[string]string{b.Prefix: b.URI}
	default:
		s.uris[b.Prefix] = b.URI
	}
}

func (s *scope) mark() int { return len(s.hidden) }

// restore undoes every binding made since mark.
func (s *scope) restore(mark int) {
	for i := len(s.hidden) - 1; i >= mark; i-- {
		s.set(s.hidden[i])
	}
	s.hidden = s.hidden[:mark]
}

// prefixFor finds the innermost prefix that stands for uri, or gives the empty one.
func (s *scope) prefixFor(uri string) string {
	if uri == XMLNamespace {
		return "xml"
	}
	for _, b := range slices.Backward(s.hidden) {
		if b.Prefix != "" && s.uris[b.Prefix] == uri {
			return b.Prefix
		}
	}
	return ""
}
