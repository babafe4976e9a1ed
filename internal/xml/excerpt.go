package xml

import "io"

// Excerpt checks a whole document as Parse does, and gives a tree of only some of it.
//
// decide is asked about the root, whose depth is 0, and about each child of an element for which it said Descend.
// Such an element has its attributes and no text. With Keep it has all that is in it, and with Skip it is left out.
func Excerpt(r io.Reader, options Options, decide func(depth int, name Name) Decision) (*Node, error) {
	l := newTreeBuilder(r, options)
	defer l.scanner.Release()
	document := NewDocument().Node
	for parent := document; ; {
		token, err := l.scanner.Next()
		switch {
		case err != nil && l.scanner.finished():
			l.finish(document)
			return document, nil
		case err != nil:
		case token.Kind == EndToken:
			parent = parent.Parent()
		case token.Kind != StartToken:
		default:
			switch decide(l.scanner.Depth()-1, token.Name) {
			case Descend:
				parent = l.appendStartTag(parent, token)
			case Keep:
				err = l.readContent(l.appendStartTag(parent, token), 0)
			default:
				err = l.scanner.skipElement()
			}
		}
		if err != nil {
			return nil, err
		}
	}
}
