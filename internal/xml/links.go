package xml

// listFor gives a parent's link to the first of its attributes or of its children, whichever the member is among.
func listFor(parent, member *Node) *uint32 {
	switch {
	case parent.hasValue():
		panic("xml: only a document or an element can hold nodes")
	case member.Kind() == Attribute:
		return &parent.content[firstAttribute]
	}
	return &parent.content[firstChild]
}

// link makes a node the last of a parent's children or attributes.
func (t *tree) link(parent, added *Node) {
	added.parent = parent.id
	list := listFor(parent, added)
	if *list == 0 {
		*list, added.previous = uint32(added.id), added.id
		return
	}
	first := t.node(nodeID(*list))
	t.node(first.previous).next = added.id
	added.previous, first.previous = first.previous, added.id
}

func (t *tree) unlink(n *Node) {
	list := listFor(n.Parent(), n)
	first := t.node(nodeID(*list))
	if n == first {
		*list = uint32(n.next)
	} else {
		t.node(n.previous).next = n.next
	}
	if n.next == 0 {
		first.previous = n.previous
	} else {
		t.node(n.next).previous = n.previous
	}
	n.previous, n.next = n.id, 0
}
