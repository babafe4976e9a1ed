package xpath

import (
	"slices"

	"github.com/waybill/waybill/internal/xml"
)

// A shortlist is the nodes of one document that have passed a sieve's steady predicates.
type shortlist struct {
	about subject
	topic topic
	all   []*xml.Node
	// narrowest is the shortest part of all that has every node which meets the conditions so far.
	narrowest []*xml.Node
	// isKept says that narrowest lies in an index, so that later searches may come to the same slice.
	isKept bool
}

func newShortlist(about subject, what topic, nodes []*xml.Node) shortlist {
	return shortlist{about: about, topic: what, all: nodes, narrowest: nodes}
}

// isShort holds if it is quicker to try the nodes that are left than to look them up.
func (l *shortlist) isShort() bool { return len(l.narrowest) <= worthKeeping.list/4 }

// isTooMany holds if to gather so many values or nodes could take longer than a walk that ends at its first find.
func (l *shortlist) isTooMany(count int) bool { return count*count > 16*len(l.all) }

func (l *shortlist) offer(nodes []*xml.Node, areKept bool) {
	if len(nodes) < len(l.narrowest) {
		l.narrowest, l.isKept = nodes, areKept
	}
}

// try is evaluation.try for work that is the same for all the nodes.
func (l *shortlist) try(run *evaluation, work func(focus)) bool {
	return run.try(func() { work(focus{l.all[0], 1, 1, run}) })
}

// narrowByAll takes the condition that leaves the fewest nodes. If those are still many, as when a row is sought by
// its city and its month, it searches among them by the others.
func (l *shortlist) narrowByAll(conditions []condition, run *evaluation) {
	best := -1
	for i := 0; i < len(conditions) && !l.isShort(); i++ {
		before := len(l.narrowest)
		*l = conditions[i].narrow(*l, run)
		if len(l.narrowest) < before {
			best = i
		}
	}
	if best < 0 || len(conditions) == 1 || !l.isKept || len(l.narrowest) < worthKeeping.list {
		return
	}
	part := newShortlist(l.about, l.topic, l.narrowest)
	part.topic.part = subjectOf(l.narrowest)
	part.narrowByAll(slices.Concat(conditions[:best], conditions[best+1:]), run)
	l.offer(part.narrowest, part.isKept)
}

// indexBy gives nil while an index does not pay.
func (l *shortlist) indexBy(by *key, byNumber bool, run *evaluation) *index {
	what := l.topic
	what.key, what.byNumber = by.signature, byNumber
	kept := run.kept(l.about, what, func() *finding { return &finding{index: newIndex(l.all, *by, byNumber, run)} })
	if kept == nil {
		return nil
	}
	return kept.index
}

func (l *shortlist) narrowToEqual(by *key, wanted Value, run *evaluation) {
	if l.isShort() || l.isTooMany(len(wanted.nodes)) || wanted.kind == BooleanType {
		return
	}
	if index := l.indexBy(by, by.isNumber || wanted.kind == NumberType, run); index != nil {
		l.offer(index.find(wanted), len(wanted.nodes) < 2)
	}
}
