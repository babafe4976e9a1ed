package xpath

import (
	"slices"
	"strings"
	"unique"

	"github.com/waybill/waybill/internal/xml"
)

// A sieve leaves out nodes that cannot pass some predicates, without trying each. Those that are left are then tried
// as ever, so it changes no result.
type sieve struct {
	// steady are the first predicates, for as long as they depend only on the node. What passes them can be kept.
	steady    []term
	signature signature // of those, and of the node test before them
	// conditions come from the other predicates, and from the steps that follow.
	conditions []condition
}

func newSieve(test string, predicates []term) sieve {
	var s sieve
	spelling := []string{test}
	for i, predicate := range predicates {
		if predicate.positional() {
			break
		}
		if len(s.steady) == i && predicate.isSteady() {
			s.steady, spelling = predicates[:i+1], append(spelling, predicate.spelling)
			continue
		}
		s.conditions = append(s.conditions, predicate.conditions...)
		if predicate.uses&usesExtension != 0 {
			break // it may have effects, so it must get every node that comes this far
		}
	}
	s.signature = unique.Make(strings.Join(spelling, "["))
	return s
}

func (s *sieve) passes(n *xml.Node, run *evaluation) bool {
	for i := range s.steady {
		if !s.steady[i].holds(focus{n, 1, 1, run}) {
			return false
		}
	}
	return true
}

// sift gives the nodes of a list that may pass, and how many of the predicates they are known to have passed.
func (s *sieve) sift(nodes []*xml.Node, run *evaluation) (left []*xml.Node, passed int) {
	if len(s.steady)+len(s.conditions) == 0 || len(nodes) < worthKeeping.list || !inOneDocument(nodes) {
		return nodes, 0
	}
	about, what := subjectOf(nodes), topic{selection: s.signature}
	if len(s.steady) > 0 {
		kept := run.kept(about, what, func() *finding {
			fails := func(n *xml.Node) bool { return !s.passes(n, run) }
			return &finding{nodes: slices.DeleteFunc(slices.Clone(nodes), fails)}
		})
		if kept == nil {
			return nodes, 0
		}
		nodes = kept.nodes
	}
	list := newShortlist(about, what, nodes)
	list.narrowByAll(s.conditions, run)
	return list.narrowest, len(s.steady)
}

func inOneDocument(ordered []*xml.Node) bool {
	return ordered[0].Document() == ordered[len(ordered)-1].Document()
}
