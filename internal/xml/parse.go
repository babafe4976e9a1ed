package xml

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// Parse reads a whole document and gives its document node. A fault in the document is an *Error.
func Parse(r io.Reader, options Options) (*Node, error) {
	l := newTreeBuilder(r, options)
	defer l.scanner.Release()
	document := NewDocument().Node
	if sized, ok := r.(interface{ Len() int }); ok {
		document.tree().texts.expect(sized.Len() / 2)
	}
	if err := l.readContent(document, 0); err != nil {
		return nil, err
	}
	l.finish(document)
	return document, nil
}

// ParseString reads a document from text, which is UTF-8 whatever its declaration says.
func ParseString(text string) (*Node, error) {
	return Parse(strings.NewReader(text), Options{Decoded: true})
}

// ParseFile reads the document in a file. Its errors name the file.
func ParseFile(path string) (*Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	document, err := Parse(file, Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return document, nil
}

// treeBuilder turns tokens into nodes. It adds them in document order, so their numbers are right from the start.
type treeBuilder struct {
	scanner *Scanner
	options Options
	// text gathers the pieces of one text node, the first of which is at textPlace.
	text      []byte
	textPlace place
}

func newTreeBuilder(r io.Reader, options Options) treeBuilder {
	return treeBuilder{scanner: NewScanner(r, options), options: options}
}

// finish notes what is known of a document once all of it has been read.
func (l *treeBuilder) finish(document *Node) {
	t := document.tree()
	t.doctype, t.rootSpan = l.scanner.doctype.text, l.scanner.rootSpan
}

// readContent reads to the end of top, a document or a just opened element.
// Input from offset start on counts as its size.
func (l *treeBuilder) readContent(top *Node, start int64) error {
	parent, t := top, top.tree()
	for {
		token, err := l.scanner.Next()
		if err != nil {
			if l.scanner.finished() {
				return nil
			}
			return err
		}
		if err := l.checkSize(l.scanner.in.offset-start, token); err != nil {
			return err
		}
		if len(l.text) > 0 && token.Kind != TextToken {
			l.appendText(parent)
		}
		at := place{uint32(token.Line), uint32(token.Column)}
		switch token.Kind {
		case StartToken:
			parent = l.appendStartTag(parent, token)
		case EndToken:
			if parent == top {
				return nil
			}
			parent = t.node(parent.parent)
		case TextToken:
			if len(l.text) == 0 {
				l.textPlace = at
			}
			if len(l.text)+len(token.Text) > MaxValueBytes {
				return valueTooLong(int(l.textPlace.line), int(l.textPlace.column))
			}
			l.text = append(l.text, token.Text...)
		case CommentToken:
			l.appendNode(parent, Comment, noLabel, at).setSpan(t.texts.addBytes(token.Text))
		case ProcessingInstructionToken:
			label := t.labels.of(token.Name, "")
			l.appendNode(parent, ProcessingInstruction, label, at).setSpan(t.texts.addBytes(token.Text))
		}
	}
}

func (l *treeBuilder) checkSize(size int64, at *Token) error {
	if l.options.MaxBytes <= 0 || size <= l.options.MaxBytes {
		return nil
	}
	return tooLarge(l.options.MaxBytes, at)
}

func tooLarge(limit int64, at *Token) error {
	cause := "the XML to be held in memory at once is larger than the limit of " + SizeInWords(limit) +
		"; split it into smaller parts"
	return &Error{Line: at.Line, Column: at.Column, Cause: cause, limit: true}
}

func (l *treeBuilder) appendNode(parent *Node, kind Kind, label labelID, at place) *Node {
	t := parent.tree()
	child := t.newNode(kind, label)
	if !l.options.Lean {
		child.setPlace(at)
	}
	t.link(parent, child)
	return child
}

func (l *treeBuilder) appendText(parent *Node) {
	if drops := l.options.DropsSpaceIn; drops == nil || !isAllSpace(l.text) || !drops(parent) {
		l.appendNode(parent, Text, noLabel, l.textPlace).setSpan(parent.tree().texts.addBytes(l.text))
	}
	l.text = l.text[:0]
}

func (l *treeBuilder) appendStartTag(parent *Node, token *Token) *Node {
	t := parent.tree()
	label := t.labels.declaring(t.labels.of(token.Name, token.Prefix), token.Declarations)
	element := l.appendNode(parent, Element, label, place{uint32(token.Line), uint32(token.Column)})
	for i := range token.Attributes {
		given := &token.Attributes[i]
		at := place{uint32(given.Line), uint32(given.Column)}
		attribute := l.appendNode(element, Attribute, t.labels.of(given.Name, given.Prefix), at)
		attribute.setSpan(t.texts.addBytes(given.Value))
		if given.IsID {
			attribute.marks |= idMark
		}
	}
	return element
}
