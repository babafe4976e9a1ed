package xpath

import (
	"hash/maphash"
	"slices"
	"sort"
	"strconv"
	"unique"

	"github.com/waybill/waybill/internal/xml"
)

// A key is what nodes are looked up by, such as @id. It depends on nothing but the node.
type key struct {
	signature signature
	isNumber  bool
	// values calls add with each of a node's values.
	values func(n *xml.Node, run *evaluation, add func(Value))
}

// ownText is the key of a node that is itself compared.
var ownText = key{
	signature: unique.Make("."),
	values:    func(n *xml.Node, _ *evaluation, add func(Value)) { add(String(n.StringValue())) },
}

func keyOf(t term) key {
	return key{unique.Make(t.spelling), t.result == NumberType, func(n *xml.Node, run *evaluation, add func(Value)) {
		t.value(focus{n, 1, 1, run}).eachScalar(add)
	}}
}

// textKeyOf gives a node one value, as string() does.
func textKeyOf(t term) key {
	return key{unique.Make("text of " + t.spelling), false, func(n *xml.Node, run *evaluation, add func(Value)) {
		add(String(t.text(focus{n, 1, 1, run})))
	}}
}

// truthKeyOf gives a node the value true, or none.
func truthKeyOf(t term) key {
	return key{unique.Make("truth of " + t.spelling), false, func(n *xml.Node, run *evaluation, add func(Value)) {
		if t.test(focus{n, 1, 1, run}) {
			add(Boolean(true))
		}
	}}
}

// cutTo gives the key whose values are the first bytes of this one's, which are texts.
func (k key) cutTo(length int) key {
	spelling := strconv.Itoa(length) + " bytes of " + k.signature.Value()
	return key{unique.Make(spelling), false, func(n *xml.Node, run *evaluation, add func(Value)) {
		k.values(n, run, func(v Value) { add(String(v.text[:min(len(v.text), length)])) })
	}}
}

// through gives the key by which a node has all the values of those that a step finds from it, predicates aside.
func (k key) through(s *step) key {
	along, test := s.axis, s.test
	spelling := along.spelling() + test.spelling() + "/" + k.signature.Value()
	return key{unique.Make(spelling), k.isNumber, func(n *xml.Node, run *evaluation, add func(Value)) {
		for c := along.from(n); c.node != nil; c.advance() {
			if test.matches(c.node) {
				k.values(c.node, run, add)
			}
		}
	}}
}

// eachScalar calls use with the text of each node of a node-set, or with any other value itself.
func (v Value) eachScalar(use func(Value)) {
	if v.kind != NodeSetType {
		use(v)
		return
	}
	for _, n := range v.nodes {
		use(String(n.StringValue()))
	}
}

// An index finds the nodes of a list whose key may equal a value. It holds only hashes, so it can find too many.
type index struct {
	byNumber bool
	// The nodes are sorted by their hashes, and then in document order.
	hashes []uint32
	nodes  []*xml.Node
}

// newIndex gives nil if the index would be much larger than the document, as one by ../*/@id would.
func newIndex(nodes []*xml.Node, by key, byNumber bool, run *evaluation) *index {
	x := &index{byNumber: byNumber}
	most := 4 * (len(nodes) + sizeBelow(nodes[0].Document()))
	entries := make([]uint64, 0, len(nodes)) // each is a hash and a place in the list
	var place int
	add := func(value Value) { entries = append(entries, uint64(x.hash(value))<<32|uint64(place)) }
	for place = range nodes {
		by.values(nodes[place], run, add)
		if len(entries) > most || run.halted() {
			return nil
		}
	}
	slices.Sort(entries)
	entries = slices.Compact(entries)
	x.hashes, x.nodes = make([]uint32, len(entries)), make([]*xml.Node, len(entries))
	for i, entry := range entries {
		x.hashes[i], x.nodes[i] = uint32(entry>>32), nodes[uint32(entry)]
	}
	return x
}

func (x *index) hash(scalar Value) uint32 {
	if x.byNumber {
		return uint32(maphash.Comparable(seed, scalar.Number()))
	}
	return uint32(maphash.String(seed, scalar.String()))
}

// find gives nodes in document order. The caller must not change the slice.
func (x *index) find(wanted Value) []*xml.Node {
	if wanted.kind != NodeSetType || len(wanted.nodes) == 1 {
		return x.findHash(x.hash(wanted))
	}
	var hashes []uint32
	wanted.eachScalar(func(scalar Value) { hashes = append(hashes, x.hash(scalar)) })
	return x.findAny(hashes)
}

func (x *index) count(hashes []uint32) (nodes int) {
	for _, hash := range hashes {
		nodes += len(x.findHash(hash))
	}
	return nodes
}

func (x *index) findAny(hashes []uint32) (found []*xml.Node) {
	slices.Sort(hashes)
	for _, hash := range slices.Compact(hashes) {
		found = append(found, x.findHash(hash)...)
	}
	return inDocumentOrder(found)
}

func (x *index) findHash(hash uint32) []*xml.Node {
	start, _ := slices.BinarySearch(x.hashes, hash)
	count := sort.Search(len(x.hashes)-start, func(i int) bool { return x.hashes[start+i] != hash })
	return x.nodes[start : start+count : start+count]
}
