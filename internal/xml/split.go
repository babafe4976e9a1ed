package xml

import (
	"bytes"
	"fmt"
	"io"
)

// Decision is what Split does with an element.
type Decision uint8

const (
	// Descend makes the element a level of the envelope: its child elements are decided one by one, and its text is
	// dropped.
	Descend Decision = iota
	// Emit reads the element whole and hands it out as a document of its own.
	Emit
	// Keep reads the element whole and leaves it in the envelope, where it can be read while later parts are emitted.
	Keep
	// Unwrap is Descend for a level that may hold no text, because nothing could hand that out.
	Unwrap
	// Skip checks that the element is well-formed and drops it.
	Skip
	// EmitRest is Emit for the element and for all that follow it in its parent.
	EmitRest
	// SkipRest is the same for Skip.
	SkipRest
)

// Split reads a document of any size and hands out parts of it.
//
// decide sees each element, the root first, when only its start tag has been read. The element then has its attributes
// and is attached to the envelope: a tree of its ancestors and of what was kept so far, reached by open.Document().
// An element that has left the envelope must not be used, but no later one is equal to it.
//
// emit gets the document node of each part, and may hold on to it unless Options.ReuseParts is set. A part keeps its
// line numbers, and declares those namespaces of the envelope that its names or values use.
// An error from emit stops Split and is returned as it is.
// A fault later in the document is found only after the parts before it have been emitted.
//
// So that memory stays constant, a level that has ended stays in the envelope only if something was kept in it. If it
// also emitted parts, it stays only until the next level of the same name beside it, whose headers take over.
func Split(r io.Reader, options Options, decide func(open *Node) Decision, emit func(part *Node) error) error {
	s := splitter{
		treeBuilder: newTreeBuilder(r, options),
		decide:      decide,
		emit:        emit,
	}
	defer s.scanner.Release()
	err := s.readLevel(&level{node: NewDocument().Node})
	if s.scanner.finished() {
		return nil
	}
	return err
}

// A StrayTextError is text directly inside an element that Split was told to Unwrap.
type StrayTextError struct {
	Line       int
	Path, Text string
}

func (e *StrayTextError) Error() string {
	return fmt.Sprintf("line %d: %s holds text", e.Line, e.Path)
}

type splitter struct {
	treeBuilder
	decide func(open *Node) Decision
	emit   func(part *Node) error

	envelopeBytes int64
	lastPart      *tree // if parts are reused
}

// level is an element that was descended into.
type level struct {
	node    *Node
	bytes   int64 // its share of envelopeBytes
	emitted bool
	last    Decision // the last for a child that was emitted or skipped
	// declares says that it or an ancestor declares a namespace.
	declares bool
	bare     bool            // text in it is an error
	spent    map[Name]*level // the ended levels directly inside it that emitted parts
}

func (s *splitter) readLevel(current *level) error {
	for {
		start := s.scanner.in.offset
		token, err := s.scanner.Next()
		switch {
		case err != nil:
			return err
		case token.Kind == EndToken:
			return nil
		case token.Kind == TextToken && current.bare && len(bytes.TrimSpace(token.Text)) > 0:
			return &StrayTextError{
				Line: current.node.Line(),
				Path: current.node.Path(),
				Text: string(bytes.TrimSpace(token.Text)),
			}
		case token.Kind == StartToken:
			if err := s.readChild(current, token, start); err != nil {
				return err
			}
		}
	}
}

func (s *splitter) readChild(parent *level, tag *Token, start int64) error {
	switch parent.last {
	case EmitRest:
		return s.emitPart(parent, tag, start)
	case SkipRest:
		return s.scanner.skipElement()
	}
	open := s.appendStartTag(parent.node, tag)
	var err error
	switch decision := s.decide(open); decision {
	case Keep:
		err = s.readContent(open, start-s.envelopeBytes)
		s.charge(parent, s.scanner.in.offset-start)
		return err
	case Descend, Unwrap:
		var stays bool
		inner := &level{node: open, bare: decision == Unwrap, declares: s.scanner.scope.mark() > 0}
		if stays, err = s.descend(parent, inner, tag, start); stays {
			return err
		}
	case Emit, EmitRest:
		parent.emitted, parent.last = true, decision
		err = s.emitPart(parent, tag, start)
	case Skip, SkipRest:
		parent.last = decision
		err = s.scanner.skipElement()
	default:
		err = fmt.Errorf("the decision %d for %s is none that Split knows", decision, open.Path())
	}
	Edit(open).Remove()
	return err
}

func (s *splitter) charge(owner *level, bytes int64) {
	owner.bytes += bytes
	s.envelopeBytes += bytes
}

func (s *splitter) descend(parent, inner *level, tag *Token, start int64) (stays bool, err error) {
	open := inner.node
	if earlier := parent.spent[open.Name()]; earlier != nil {
		delete(parent.spent, open.Name())
		Edit(earlier.node).Remove()
		s.charge(parent, -earlier.bytes)
	}
	s.charge(inner, s.scanner.in.offset-start)
	if err := s.checkSize(s.envelopeBytes, tag); err != nil {
		return false, err
	}
	if err := s.readLevel(inner); err != nil {
		return false, err
	}
	parent.emitted = parent.emitted || inner.emitted
	if open.FirstChild() == nil && parent.node.Kind() != Document {
		s.envelopeBytes -= inner.bytes
		return false, nil
	}
	parent.bytes += inner.bytes
	if inner.emitted {
		if parent.spent == nil {
			parent.spent = map[Name]*level{}
		}
		parent.spent[open.Name()] = inner
	}
	return true, nil
}

func (s *splitter) emitPart(parent *level, tag *Token, start int64) error {
	part := s.lastPart.empty()
	if s.options.ReuseParts {
		s.lastPart = part
	}
	root := s.appendStartTag(part.document, tag)
	if err := s.readContent(root, start); err != nil {
		return err
	}
	if parent.declares {
		Edit(root).addDeclarations(inheritedBindings(root, parent.node))
	}
	return s.emit(part.document)
}
