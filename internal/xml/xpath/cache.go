package xpath

import (
	"hash/maphash"
	"unique"

	"github.com/waybill/waybill/internal/xml"
)

// thresholds say when keeping a result costs less than working it out each time.
type thresholds struct {
	asks     int // how often it must have been needed
	list     int // the length of a list
	tree     int // the nodes below a node
	children int // the same, where only the names of its children are looked at, which is quick
}

// worthKeeping is changed only by tests, which hold the results of keeping everything to those of keeping nothing.
var worthKeeping = thresholds{asks: 3, list: 16, tree: 128, children: 1024}

var seed = maphash.MakeSeed()

// A signature is the same for parts of expressions that mean the same, so that they share what is kept.
type signature = unique.Handle[string]

// A subject is what results are kept about: a document, or a list of nodes, which never changes once it is a value.
type subject struct {
	document *xml.Node
	first    **xml.Node
	length   int
}

func subjectOf(nodes []*xml.Node) subject { return subject{first: &nodes[0], length: len(nodes)} }

// A topic tells apart the results about one subject.
type topic struct {
	origin    *xml.Node // where in a document the nodes were looked for
	along     axis
	selection signature
	part      subject   // set if only that part of the selection is meant
	key       signature // set for an index of the selection
	byNumber  bool
}

// A finding is a result that is kept. Its topic says which field is set.
type finding struct {
	nodes   []*xml.Node
	index   *index
	summary *summary
	sum     float64
}

// A cache keeps what evaluations need again and again, so that a search in a loop does not take quadratic time.
//
// It keeps its subjects alive, and a stylesheet can make new ones without end. So whenever the new subjects have come
// to a certain size, it forgets those that have not been used since the time before.
type cache struct {
	recent, older  map[subject]map[topic]*finding
	added, largest int
	// asks counts by hash, which keeps nothing alive.
	asks map[uint64]int
}

func (c *cache) findings(about subject) map[topic]*finding {
	found := c.recent[about]
	if found == nil {
		if found = c.older[about]; found != nil {
			c.recent[about] = found
		}
	}
	return found
}

// isOftenAsked counts one more time.
func (c *cache) isOftenAsked(about subject, what topic) bool {
	const mostCounts = 4096
	if c.asks == nil {
		c.asks = map[uint64]int{}
	} else if len(c.asks) == mostCounts {
		clear(c.asks)
	}
	hash := maphash.Comparable(seed, about) ^ maphash.Comparable(seed, what)
	c.asks[hash]++
	return c.asks[hash] >= worthKeeping.asks
}

func (c *cache) add(about subject, what topic, found *finding) {
	findings := c.findings(about)
	if findings == nil {
		const overhead, leastRound = 64, 1 << 18 // in nodes
		size := overhead + about.length
		if about.document != nil {
			size += sizeBelow(about.document)
		}
		c.added, c.largest = c.added+size, max(c.largest, size)
		if c.recent == nil || c.added > leastRound+2*c.largest {
			c.older, c.recent, c.added = c.recent, map[subject]map[topic]*finding{}, size
		}
		findings = map[topic]*finding{}
		c.recent[about] = findings
	}
	findings[what] = found
}

// kept gives the finding that work makes, which it does once. It gives nil while that does not pay, or if work failed.
func (e *evaluation) kept(about subject, what topic, work func() *finding) *finding {
	if e == nil {
		return nil
	}
	if e.cache == nil {
		e.cache = &cache{}
	}
	found, known := e.cache.findings(about)[what]
	if known || e.halted() || !e.cache.isOftenAsked(about, what) {
		return found
	}
	if !e.try(func() { found = work() }) {
		found = nil
	}
	e.cache.add(about, what, found)
	return found
}

// keptOfList is kept for a result that depends on nothing but a list.
func (e *evaluation) keptOfList(nodes []*xml.Node, what topic, work func() *finding) *finding {
	if len(nodes) < worthKeeping.list {
		return nil
	}
	return e.kept(subjectOf(nodes), what, work)
}

// sizeBelow estimates how many nodes are inside n.
func sizeBelow(n *xml.Node) (size int) {
	for ; n != nil; n = n.LastChild() {
		size += n.Spread()
	}
	return size
}
