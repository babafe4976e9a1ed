package xpath

import (
	"slices"
	"sort"

	"github.com/waybill/waybill/internal/xml"
)

// candidates gives, in document order, the nodes on the step's axis that its sieve leaves. The caller must not change
// the slice. If ok is false it has no list, and the axis is to be walked.
// If sought is not nil, only those nodes matter from which the path leads to one with that value.
func (s *step) candidates(origin *xml.Node, run *evaluation, sought *Value) (nodes []*xml.Node, ok bool) {
	top, along := s.axis.covering(origin)
	if top == nil || !s.isLong(top, along) {
		return nil, false
	}
	about, what := subject{document: top.Document()}, topic{origin: top, along: along, selection: s.sieve.signature}
	kept := run.kept(about, what, func() *finding {
		found := &finding{}
		for c := along.from(top); c.node != nil; c.advance() {
			if s.test.matches(c.node) && s.sieve.passes(c.node, run) {
				found.nodes = append(found.nodes, c.node)
			}
		}
		return found
	})
	if kept == nil {
		return nil, false
	}
	list := newShortlist(about, what, kept.nodes)
	list.narrowByAll(s.sieve.conditions, run)
	if sought != nil && s.ending != nil {
		list.narrowToEqual(s.ending, *sought, run)
	}
	return s.axis.among(list.narrowest, origin)
}

func (s *step) isLong(top *xml.Node, along axis) bool {
	switch {
	case along != childAxis:
		return sizeBelow(top) >= worthKeeping.tree
	case s.axis != childAxis || s.ending != nil || len(s.sieve.conditions) > 0:
		return top.Spread() >= worthKeeping.tree
	}
	return top.Spread() >= worthKeeping.children
}

// covering gives a node, and an axis down from it, that has all the nodes of this axis and is the same for many
// origins. The node is nil for an axis that is never long.
func (a axis) covering(origin *xml.Node) (top *xml.Node, along axis) {
	switch a {
	case childAxis, descendantAxis, descendantOrSelfAxis:
		return origin, a
	case followingSiblingAxis, precedingSiblingAxis:
		if !inTag(origin) {
			return origin.Parent(), childAxis
		}
	case followingAxis, precedingAxis:
		return origin.Document(), descendantAxis
	}
	return nil, a
}

// among cuts a list of nodes of the covering axis down to those of this one. It fails if they are not side by side.
func (a axis) among(nodes []*xml.Node, origin *xml.Node) (_ []*xml.Node, ok bool) {
	switch a {
	case followingSiblingAxis:
		nodes = nodes[countBefore(nodes, origin.Order()+1):]
	case followingAxis:
		nodes = nodes[countBefore(nodes, lastBeforeFollowing(origin).Order()+1):]
	case precedingSiblingAxis:
		nodes = nodes[:countBefore(nodes, origin.Order())]
	case precedingAxis:
		if inTag(origin) {
			origin = origin.Parent()
		}
		nodes = nodes[:countBefore(nodes, origin.Order())]
		for above := origin.Parent(); above != nil; above = above.Parent() {
			switch i := countBefore(nodes, above.Order()); {
			case i == len(nodes) || nodes[i] != above:
			case i == len(nodes)-1:
				nodes = nodes[:i]
			default:
				return nil, false
			}
		}
	}
	return slices.Clip(nodes), true
}

func countBefore(nodes []*xml.Node, order int) int {
	return sort.Search(len(nodes), func(i int) bool { return nodes[i].Order() >= order })
}

// passConditionsBack lets each step of a path leave out the nodes from which no later step can find anything, as
// with the groups in group/row[@id = $id]. It gives the conditions on the node that the path starts from.
func passConditionsBack(steps []step) (later []condition) {
	for i := len(steps) - 1; i >= 0; i-- {
		s := &steps[i]
		if s.maySkipNodes() {
			s.sieve.conditions = append(s.sieve.conditions, later...)
		}
		later = nil
		if s.axis.staysInside() {
			later = allThrough(s.sieve.conditions, s)
		}
	}
	return later
}

// setEndings does the same for a path whose own nodes are compared, as in preceding-sibling::row/@id = $id.
func setEndings(steps []step) {
	ending := ownText
	for i := len(steps) - 1; i >= 0 && steps[i].maySkipNodes(); i-- {
		steps[i].ending = new(ending)
		if i == 0 || !steps[i].axis.staysInside() {
			return
		}
		ending = ending.through(&steps[i])
	}
}

// maySkipNodes holds if leaving out one node does not change what the predicates do with another.
func (s *step) maySkipNodes() bool { return !s.positional && s.uses&usesExtension == 0 }
