package xmldoc

import (
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// An excerpt is the tree of only those fields of a large document that its filters read.
type excerpt struct {
	root *xml.Node
	has  codec.Selection
}

// ExcerptOf returns the root of a tree that has those fields, if one has been made of the document, and else nil.
func ExcerptOf(document *message.Document, fields codec.Selection) *xml.Node {
	if made, ok := document.Parsed.(excerpt); ok && made.has.Covers(fields) {
		return made.root
	}
	return nil
}

// ReadExcerpt keeps those fields with a large document that has not been read. Whoever wants them is told of any fault.
func ReadExcerpt(document *message.Document, fields codec.Selection) {
	isRead := fields.IsAll() || len(fields.Members) > 0
	if isRead && document.Format == message.XML && document.Open != nil && document.Parsed == nil {
		_, _ = read(document, fields)
	}
}

// read checks a whole document, and keeps those fields with it.
func read(document *message.Document, fields codec.Selection) (root *xml.Node, err error) {
	if fields.IsAll() {
		return parse(document)
	}
	if len(fields.Members) > 0 {
		if err := codec.CheckSize(document); err != nil {
			return nil, err
		}
	}
	r, options := source(document)
	selector := selector{root: fields}
	tree, err := xml.Excerpt(r, options, selector.decide)
	if err != nil {
		return nil, err
	}
	document.Parsed = excerpt{tree.Root(), fields}
	return tree.Root(), nil
}

// A selector follows a Selection down a document.
type selector struct {
	root codec.Selection
	open []selected // by depth
}

type selected struct {
	members map[string]codec.Selection
	// counts is of the members so far, if only the first are read.
	counts map[string]int
}

func (s *selector) decide(depth int, name xml.Name) xml.Decision {
	wanted := s.root
	if depth > 0 {
		var isWanted bool
		if wanted, isWanted = s.open[depth-1].member(fieldName(name)); !isWanted {
			return xml.Skip
		}
	}
	if wanted.IsAll() {
		return xml.Keep
	}
	s.open = append(s.open[:depth], selected{members: wanted.Members})
	return xml.Descend
}

func (s *selected) member(name string) (_ codec.Selection, isWanted bool) {
	wanted, isWanted := s.members[name]
	if wanted.First == 0 {
		return wanted, isWanted
	}
	if s.counts[name] > wanted.First { // one more than is read shows that the last of those is not the only one
		return wanted, false
	}
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	s.counts[name]++
	return wanted, true
}
