package xml

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// A nodeID is the number of a page and of a slot in it. The document has 0, which as a link to a child, an attribute
// or a sibling means none.
type nodeID uint32

const (
	slotBits = 6
	slotMask = 1<<slotBits - 1
	// pageNodes is as many as fit in an allocation of 1 KB.
	pageNodes = 35

	// NodeBytes is the memory that a node takes besides its value.
	NodeBytes = int(unsafe.Sizeof(Node{}))
	// TreeBytes is the least memory that a tree takes.
	TreeBytes = int(unsafe.Sizeof(tree{}))
)

// count numbers the slots of all pages without gaps.
func (id nodeID) count() int { return int(id>>slotBits)*pageNodes + int(id&slotMask) }

// A page has its pointers first, which is as far as the garbage collector reads.
type page struct {
	tree   *tree
	places *[pageNodes]place // nil until one of the nodes has one
	nodes  [pageNodes]Node
}

// A place is where a node stands in its source.
type place struct{ line, column uint32 }

func (n *Node) place() place {
	if places := n.page().places; places != nil {
		return places[n.id&slotMask]
	}
	return place{}
}

func (n *Node) setPlace(at place) {
	p := n.page()
	if p.places == nil && at != (place{}) {
		p.places = new([pageNodes]place)
	}
	if p.places != nil {
		p.places[n.id&slotMask] = at
	}
}

var treesMade atomic.Uint64

// tree is what the nodes of one document share.
type tree struct {
	pages  []*page
	labels labels
	texts  texts
	// next is the ID of the next node, unless its page is full.
	next nodeID

	document *Node
	// owner is set if the tree only holds the namespace nodes of that element, whose document it shares.
	owner    *Node
	serial   uint64 // orders nodes of different trees
	order    order
	waste    waste
	supply   *supply // nil unless the tree is very large
	doctype  string
	rootSpan Span
	notes    any

	// A small tree, of which there may be millions, needs no more than these.
	pageRoom  [2]*page
	labelRoom [8]label
	blockRoom [2]string
	firstPage page
}

func newTree() *tree {
	t := &tree{}
	t.firstPage.tree = t
	t.pages = append(t.pageRoom[:0], &t.firstPage)
	t.labels.all = t.labelRoom[:1]
	t.texts.blocks = t.blockRoom[:1]
	t.start()
	return t
}

func (t *tree) start() {
	t.next, t.serial = 0, treesMade.Add(1)
	t.document = t.newNode(Document, noLabel)
}

var releasedTrees sync.Pool

// Release lets another document use the memory of n's tree, which counts where there are many small ones.
// None of its nodes may be used afterwards. Strings that were taken from them stay valid.
func (n *Node) Release() {
	const mostPages = 64
	if t := n.Document().tree(); len(t.pages) <= mostPages && t.texts.bytes <= mostBlockBytes {
		releasedTrees.Put(t)
	}
}

// empty gives a tree with no nodes but its document, in t's memory if that is worth keeping.
func (t *tree) empty() *tree {
	const mostLabels = 1024
	if t == nil || len(t.labels.all) > mostLabels || t.waste.swept {
		return newTree()
	}
	for _, p := range t.pages[:t.next>>slotBits+1] {
		if p.places != nil {
			clear(p.places[:])
		}
	}
	t.texts.forget()
	t.waste, t.order, t.notes, t.doctype, t.rootSpan = waste{}, order{}, nil, "", Span{}
	t.start()
	return t
}

// page steps back from n to the start of its page. That is sound because newNode makes every Node there is.
func (n *Node) page() *page {
	back := unsafe.Offsetof(page{}.nodes) + uintptr(n.id&slotMask)*unsafe.Sizeof(Node{})
	return (*page)(unsafe.Add(unsafe.Pointer(n), -back))
}

func (n *Node) tree() *tree { return n.page().tree }

func (t *tree) node(id nodeID) *Node { return &t.pages[id>>slotBits].nodes[id&slotMask] }

// linked follows one of n's links.
func (n *Node) linked(id nodeID) *Node {
	if id == 0 {
		return nil
	}
	return n.tree().node(id)
}

func (t *tree) newNode(kind Kind, label labelID) *Node {
	if t.next&slotMask == pageNodes {
		t.turnPage()
	}
	if t.order.ranks != nil { // even a parser's nodes have no rank yet
		t.order.markChanged()
	}
	n := t.node(t.next)
	*n = Node{id: t.next, marks: marks(kind) | marks(label)<<labelShift}
	t.next++
	return n
}

func (t *tree) turnPage() {
	number := int(t.next>>slotBits) + 1
	switch free := t.waste.freePages; {
	case len(free) > 0:
		number, t.waste.freePages = free[len(free)-1], free[:len(free)-1]
		t.pages[number] = &page{tree: t}
		t.order.markChanged()
	case number == len(t.pages) || t.waste.swept:
		number = len(t.pages)
		t.pages = append(t.pages, t.newPage())
	}
	t.next = nodeID(number << slotBits)
}

// SetNotes lets the maker of a tree keep something for exactly as long as the tree lives. It counts as a change.
func (n *Node) SetNotes(notes any) { n.Document().tree().notes = notes }

// Notes gives what SetNotes was given for n's tree, or nil.
func (n *Node) Notes() any { return n.Document().tree().notes }
