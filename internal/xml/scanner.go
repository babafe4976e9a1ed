package xml

import (
	"errors"
	"io"
	"sync"
)

// Options say how a document is read.
type Options struct {
	// Decoded says that the input is UTF-8 already, whatever its declaration claims.
	Decoded bool
	// MaxBytes is the most input, measured as UTF-8, that one tree may be made from; 0 means no limit.
	// Split applies it to each part, and to what is kept of the envelope. A Scanner builds no tree and ignores it.
	MaxBytes int64
	// ReuseParts lets Split overwrite the nodes of a part once emit returns, which spares the garbage collector
	// most of its work. Strings taken from a part stay valid.
	ReuseParts bool
	// Lean leaves out the lines and columns of a tree's nodes, which saves a fifth of its memory.
	Lean bool
	// DropsSpaceIn, if set, is asked about the parent of each text of a tree that is only white space.
	// It sees that element's attributes and its ancestors.
	DropsSpaceIn func(element *Node) bool
}

// TokenKind says what a Token is.
type TokenKind uint8

// The kinds of token. An empty-element tag gives a start and an end. Text may come in several tokens, around CDATA.
const (
	StartToken TokenKind = iota + 1
	EndToken
	TextToken
	CommentToken
	ProcessingInstructionToken
)

// Token is one piece of a document. It and its slices are valid only until the next call of Next.
type Token struct {
	Kind         TokenKind
	Name         Name // of an element, or the target of a processing instruction
	Prefix       string
	Attributes   []TokenAttribute
	Declarations []Binding
	Text         []byte
	Line, Column int
}

// TokenAttribute is an attribute of a start tag.
type TokenAttribute struct {
	Name         Name
	Prefix       string
	Value        []byte
	Line, Column int
	IsID         bool
}

// Scanner reads a document token by token and checks that it is well-formed. Its memory follows the largest token.
type Scanner struct {
	in window

	token      Token
	err        error
	open       []openElement
	selfClosed bool
	// endedMark, unless it is -1, is the scope's mark at the start of the element that has just ended.
	endedMark int
	root      Name
	rootSpan  Span
	doctype   doctype
	scope     scope
	written   []writtenAttribute
	seen      nameSet
}

// NewScanner starts reading a document from r, which needs no buffering.
func NewScanner(r io.Reader, options Options) *Scanner {
	s := scanners.Get().(*Scanner)
	s.in.reset(r, options.Decoded)
	s.err, s.open, s.selfClosed, s.root, s.doctype = nil, s.open[:0], false, Name{}, doctype{}
	s.endedMark = 0
	return s
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Release lets another document use the scanner's memory, which counts where there are many small ones.
// Neither the scanner nor its token may be used afterwards.
func (s *Scanner) Release() {
	if max(cap(s.in.buffer), cap(s.in.unescaped)) <= 2*steadyBufferBytes {
		s.in.source.reader = nil
		scanners.Put(s)
	}
}

// LookupPrefix gives the namespace that a prefix stands for at the last token, an end tag too.
func (s *Scanner) LookupPrefix(prefix string) (uri string, ok bool) {
	uri = s.scope.lookup(prefix)
	return uri, uri != "" || prefix == ""
}

// Check reads a whole document without building a tree, and gives the name of its root if it is well-formed.
func Check(r io.Reader, options Options) (root Name, err error) {
	s := NewScanner(r, options)
	defer s.Release()
	if err := s.skipRest(); err != nil {
		return Name{}, err
	}
	return s.root, nil
}

// skipRest reads to the end, and gives nil if the document is well-formed.
func (s *Scanner) skipRest() (err error) {
	for err == nil {
		_, err = s.Next()
	}
	if s.finished() {
		return nil
	}
	return err
}

// skipElement reads to the end of the element that has just started.
func (s *Scanner) skipElement() (err error) {
	for depth := len(s.open); err == nil && len(s.open) >= depth; {
		_, err = s.Next()
	}
	return err
}

// Root gives the name of the root element, reading as far as its start tag if that has not been read yet.
func (s *Scanner) Root() (Name, error) {
	for s.root.Local == "" {
		if _, err := s.Next(); err != nil {
			return Name{}, err
		}
	}
	return s.root, nil
}

// Depth is the number of elements that are open after the last token.
func (s *Scanner) Depth() int { return len(s.open) }

// Next gives the next token, or io.EOF after a well-formed document. Any error is final.
func (s *Scanner) Next() (*Token, error) {
	if s.endedMark >= 0 {
		s.scope.restore(s.endedMark)
		s.endedMark = -1
	}
	for s.err == nil {
		t := &s.token
		t.Kind, t.Name, t.Prefix, t.Text = 0, Name{}, "", nil
		t.Attributes, t.Declarations = t.Attributes[:0], t.Declarations[:0]
		if s.selfClosed {
			s.selfClosed = false
			s.closeElement(0)
			return t, nil
		}
		t.Line, t.Column = s.in.at.line, s.in.at.column
		size, err := s.scan()
		switch {
		case err == nil:
			s.in.advance(size)
			if t.Kind != 0 {
				return t, nil
			}
		case errors.Is(err, errShort):
			s.err = s.readMore()
		default:
			s.err = err
		}
	}
	return nil, s.err
}

// finished reports whether the document ended as it should.
func (s *Scanner) finished() bool { return isEnd(s.err) }

func (s *Scanner) readMore() error {
	if s.in.sourceErr != nil {
		return s.explainEnd()
	}
	return s.in.widen()
}

func (s *Scanner) explainEnd() error {
	if bad, ok := errors.AsType[badInput](s.in.sourceErr); ok {
		return s.in.fault(len(s.in.text), "%s", bad)
	}
	switch {
	case !isEnd(s.in.sourceErr):
		return s.in.sourceErr
	case len(s.in.text) > 0:
		return s.in.fault(0, "the document ends in the middle of %q; it may have been cut short", excerpt(s.in.text))
	case len(s.open) > 0:
		last := s.open[len(s.open)-1]
		return s.in.fault(0, "the document ends before <%s> of line %d is closed; it may have been cut short",
			last.name.qualified, last.line)
	case s.root.Local == "":
		return s.in.fault(0, "the document is empty: it has no root element")
	}
	return io.EOF
}

// scan reads the token at the start of the window and gives its size.
// It leaves token.Kind 0 for what callers never see.
func (s *Scanner) scan() (int, error) {
	switch {
	case len(s.in.text) == 0:
		return 0, errShort
	case s.in.text[0] != '<' && len(s.open) == 0:
		return s.scanOutsideRoot()
	case s.in.text[0] != '<':
		return s.scanText()
	case len(s.in.text) < 2:
		return 0, errShort
	}
	switch s.in.text[1] {
	case '/':
		return s.scanEndTag()
	case '?':
		return s.scanInstruction()
	case '!':
		return s.scanBang()
	}
	return s.scanStartTag()
}
