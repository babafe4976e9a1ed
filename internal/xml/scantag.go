package xml

import (
	"slices"
)

const (
	// maxInternedNames keeps memory constant over a document whose names never repeat.
	maxInternedNames = 4096
	// fewAttributes is how many are quicker to compare pairwise than through a map.
	fewAttributes = 16
)

// writtenName is a name as it appears in tags, checked and split once.
type writtenName struct {
	qualified, prefix, local string
	// isDeclaration says that an attribute of this name declares a namespace.
	isDeclaration bool
	// follower is the name that came next, the last time.
	follower *writtenName
}

type writtenAttribute struct {
	name  *writtenName
	value []byte
	at    int
	isID  bool
}

type openElement struct {
	name      *writtenName
	space     string
	line      int
	scopeMark int
}

func (s *Scanner) scanStartTag() (int, error) {
	name, at, err := s.in.scanName(1, "an element name (in text, write < as &lt;)")
	if err != nil {
		return 0, err
	}
	s.written, s.in.unescaped = s.written[:0], s.in.unescaped[:0]
	for {
		next := skipSpace(s.in.text, at)
		switch {
		case next == len(s.in.text):
			return 0, errShort
		case s.in.text[next] == '>':
			return next + 1, s.openElement(name)
		case s.in.text[next] == '/':
			if next+1 == len(s.in.text) || s.in.text[next+1] != '>' {
				return 0, s.in.unexpected(next+1, "> after /")
			}
			s.selfClosed = true
			return next + 2, s.openElement(name)
		case next == at:
			return 0, s.in.unexpected(at, "a space or the > that ends <"+name.qualified+">")
		}
		if at, err = s.scanAttribute(next); err != nil {
			return 0, err
		}
	}
}

func (s *Scanner) scanAttribute(start int) (int, error) {
	if len(s.written) == MaxAttributes {
		return 0, s.in.pastLimit(start, "an element has more attributes than the limit of %d", MaxAttributes)
	}
	name, at, err := s.in.scanName(start, "an attribute name or >")
	if err != nil {
		return 0, err
	}
	if at = skipSpace(s.in.text, at); at == len(s.in.text) || s.in.text[at] != '=' {
		return 0, s.in.unexpected(at, "= after the attribute "+name.qualified)
	}
	if at = skipSpace(s.in.text, at+1); at == len(s.in.text) || s.in.text[at] != '"' && s.in.text[at] != '\'' {
		return 0, s.in.unexpected(at, "quotes around the value of "+name.qualified)
	}
	quote, plain := s.in.text[at], true
	at++
	for i, b := range s.in.text[at:] {
		switch b {
		case quote:
			if i > MaxValueBytes {
				return 0, s.in.valueTooLong(at)
			}
			value := s.in.text[at : at+i]
			if !plain {
				value, err = s.in.unescape(at, at+i, true)
			}
			s.written = append(s.written, writtenAttribute{name: name, value: value, at: start})
			return at + i + 1, err
		case '<':
			return 0, s.in.fault(at+i, "the value of %s contains <; write it as &lt;, or add the missing quote",
				name.qualified)
		case '&', '\n', '\t':
			plain = false
		}
	}
	return 0, errShort
}

// openElement turns a start tag that has been read in full into a token.
func (s *Scanner) openElement(name *writtenName) error {
	switch {
	case len(s.open) == MaxDepth:
		return s.in.pastLimit(0, "elements are nested deeper than the limit of %d", MaxDepth)
	case len(s.open) == 0 && s.root.Local != "":
		return s.in.fault(0, "<%s> is a second root element; wrap the elements in one root", name.qualified)
	}
	if s.doctype.lists != nil && s.doctype.lists[name.qualified] != nil {
		s.applyAttributeList(s.doctype.lists[name.qualified])
	}
	mark, hasAttributes := s.scope.mark(), len(s.written) > 0
	if hasAttributes {
		if err := s.bindDeclarations(); err != nil {
			return err
		}
	}
	space := s.scope.lookup(name.prefix)
	if space == "" && name.prefix != "" {
		return s.unboundPrefix(1, name)
	}
	if hasAttributes {
		if err := s.resolveAttributes(); err != nil {
			return err
		}
	}
	t := &s.token
	t.Kind, t.Name, t.Prefix = StartToken, Name{space, name.local}, name.prefix
	if len(s.open) == 0 {
		s.root, s.rootSpan.Start = t.Name, s.in.offset
	}
	s.open = append(s.open, openElement{name, space, t.Line, mark})
	return nil
}

// declares gives the prefix that an attribute of this name would declare.
func (n *writtenName) declares() (prefix string, ok bool) {
	if n.isDeclaration && n.prefix != "" {
		return n.local, true
	}
	return "", n.isDeclaration
}

func (s *Scanner) bindDeclarations() error {
	for _, attribute := range s.written {
		prefix, ok := attribute.name.declares()
		if !ok {
			continue
		}
		binding := Binding{prefix, string(attribute.value)}
		if problem := binding.problem(); problem != "" {
			return s.in.fault(attribute.at, "%s", problem)
		}
		s.scope.bind(binding)
		s.token.Declarations = append(s.token.Declarations, binding)
	}
	return nil
}

func (s *Scanner) resolveAttributes() error {
	s.seen.count, s.seen.more = 0, nil
	counted := min(s.written[0].at, s.in.plain)
	where := s.in.positionAt(counted)
	for i := range s.written {
		attribute := &s.written[i]
		name := Name{Local: attribute.name.local}
		prefix, isDeclaration := attribute.name.declares()
		if isDeclaration {
			name = Name{XMLNSNamespace, prefix}
		} else if attribute.name.prefix != "" {
			name.Space = s.scope.lookup(attribute.name.prefix)
			if name.Space == "" {
				return s.unboundPrefix(attribute.at, attribute.name)
			}
		}
		if len(s.written) > 1 && !s.seen.add(name) {
			return s.in.fault(attribute.at, "the attribute %s is given twice; remove one", attribute.name.qualified)
		}
		if !isDeclaration {
			where, counted = where.after(s.in.text[counted:attribute.at]), attribute.at
			s.token.Attributes = append(s.token.Attributes, TokenAttribute{
				name, attribute.name.prefix, attribute.value, where.line, where.column, attribute.isID,
			})
		}
	}
	return nil
}

// nameSet needs no allocation for the few attributes that most elements have.
type nameSet struct {
	few   [fewAttributes]Name
	count int
	more  map[Name]bool
}

// add reports whether name is new.
func (s *nameSet) add(name Name) bool {
	switch {
	case slices.Contains(s.few[:s.count], name) || s.more != nil && s.more[name]:
		return false
	case s.count < len(s.few):
		s.few[s.count] = name
		s.count++
	case s.more == nil:
		s.more = map[Name]bool{name: true}
	default:
		s.more[name] = true
	}
	return true
}

func (s *Scanner) unboundPrefix(at int, name *writtenName) error {
	return s.in.fault(at, "the prefix of %s is not declared; add xmlns:%s=\"...\"", name.qualified, name.prefix)
}

func (s *Scanner) scanEndTag() (int, error) {
	if len(s.open) == 0 {
		return 0, s.strayEndTag()
	}
	name := s.open[len(s.open)-1].name.qualified
	if !s.in.hasName(len("</"), name) {
		return 0, s.strayEndTag()
	}
	end := skipSpace(s.in.text, len("</")+len(name))
	if end == len(s.in.text) || s.in.text[end] != '>' {
		return 0, s.in.unexpected(end, "the > that ends </"+name+">")
	}
	s.closeElement(end + 1)
	return end + 1, nil
}

func (s *Scanner) strayEndTag() error {
	end := skipName(s.in.text, len("</"))
	name := excerpt(s.in.text[len("</"):end])
	switch {
	case skipSpace(s.in.text, end) == len(s.in.text):
		return errShort
	case len(s.open) == 0:
		return s.in.fault(0, "</%s> has no start tag", name)
	}
	last := s.open[len(s.open)-1]
	return s.in.fault(0, "</%s> does not match <%s> of line %d, which is still open",
		name, last.name.qualified, last.line)
}

// closeElement takes how much of the tag is yet to be passed.
func (s *Scanner) closeElement(size int) {
	last := &s.open[len(s.open)-1]
	s.token.Kind, s.token.Name, s.token.Prefix = EndToken, Name{last.space, last.name.local}, last.name.prefix
	if last.scopeMark < s.scope.mark() {
		s.endedMark = last.scopeMark
	}
	if s.open = s.open[:len(s.open)-1]; len(s.open) == 0 {
		s.rootSpan.End = s.in.offset + int64(size)
	}
}
