package xml

import "slices"

// CopyWithoutSpace gives a copy of the whole of n's document, as Options.Lean and Options.DropsSpaceIn would read it.
// It is much quicker than AppendCopy, as the two share their values.
func CopyWithoutSpace(n *Node, dropsSpaceIn func(element *Node) bool) *Node {
	from, t := n.Document().tree(), newTree()
	t.labels.all = append(t.labels.all[:0], from.labels.all...)
	for i := range t.labels.all {
		t.labels.all[i].private = false
		t.labels.all[i].declarations = slices.Clone(t.labels.all[i].declarations)
	}
	t.texts.share(&from.texts)
	t.copySharing(t.document, from.document, dropsSpaceIn)
	return t.document
}

// copySharing copies what is in a node of a tree that has the same labels and texts as t.
func (t *tree) copySharing(parent, original *Node, dropsSpaceIn func(element *Node) bool) {
	for _, first := range [...]*Node{original.FirstAttribute(), original.FirstChild()} {
		for each := first; each != nil; each = each.NextSibling() {
			if each.IsSpace() && dropsSpaceIn(original) {
				continue
			}
			duplicate := t.newNode(each.Kind(), noLabel)
			duplicate.marks = each.marks
			t.link(parent, duplicate)
			if each.hasValue() {
				duplicate.content = each.content
			} else {
				t.copySharing(duplicate, each, dropsSpaceIn)
			}
		}
	}
}
