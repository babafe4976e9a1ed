package xml

import "slices"

// A Builder is a node that may be changed. Names and values are not checked as they are added; Append refuses what XML
// cannot hold.
type Builder struct{ *Node }

// NewDocument starts a tree.
func NewDocument() Builder {
	t, _ := releasedTrees.Get().(*tree)
	return Builder{t.empty().document}
}

// Edit allows changes to n, whose tree nobody else may be reading.
func Edit(n *Node) Builder { return Builder{n} }

// AppendElement adds an element as the last child of b. Use SetPrefix to choose how it is written.
func (b Builder) AppendElement(name Name) Builder {
	return b.appendNew(Element, b.tree().labels.of(name, ""))
}

// AppendText adds text at the end of b and gives its node, which is nil for empty text.
// It joins text that is already there, because XPath never sees two text nodes side by side.
func (b Builder) AppendText(text string) Builder {
	if text == "" {
		return Builder{}
	}
	last := Builder{b.LastChild()}
	if last.Node == nil || last.Kind() != Text {
		last = b.appendNew(Text, noLabel)
	}
	last.SetValue(last.Value() + text)
	return last
}

// AppendComment adds a comment as the last child of b.
func (b Builder) AppendComment(text string) Builder {
	comment := b.appendNew(Comment, noLabel)
	comment.SetValue(text)
	return comment
}

// AppendProcessingInstruction adds <?target data?> as the last child of b.
func (b Builder) AppendProcessingInstruction(target, data string) Builder {
	instruction := b.appendNew(ProcessingInstruction, b.tree().labels.of(Name{Local: target}, ""))
	instruction.SetValue(data)
	return instruction
}

// SetAttribute gives the element b an attribute, or a new value for one that it has.
func (b Builder) SetAttribute(name Name, value string) Builder {
	attribute := Builder{b.Attribute(name)}
	if attribute.Node == nil {
		attribute = b.appendNew(Attribute, b.tree().labels.of(name, ""))
	}
	attribute.SetValue(value)
	return attribute
}

// SetValue replaces the value of a node that is neither a document nor an element.
func (b Builder) SetValue(value string) {
	if !b.hasValue() {
		panic("xml: SetValue on a document or an element")
	}
	t := b.tree()
	t.waste.bytes += len(b.Value())
	b.setSpan(t.texts.addString(value))
	t.sweepIfWasteful()
}

// SetPrefix chooses how the name of b is written.
func (b Builder) SetPrefix(prefix string) {
	if old := b.label(); old.prefix != prefix {
		labels := &b.tree().labels
		b.setLabel(labels.declaring(labels.of(old.name, prefix), old.declarations))
	}
}

// Declare binds a prefix on the element b. Names need no declaration, as Append adds those; prefixes in values do.
func (b Builder) Declare(prefix, uri string) {
	if shared := b.label(); !shared.private {
		own := label{prefixedName: shared.prefixedName, declarations: slices.Clone(shared.declarations), private: true}
		b.setLabel(b.tree().labels.add(own))
	}
	own := b.label()
	if i := slices.IndexFunc(own.declarations, func(b Binding) bool { return b.Prefix == prefix }); i >= 0 {
		own.declarations[i].URI = uri
	} else {
		own.declarations = append(own.declarations, Binding{prefix, uri})
	}
}

func (b Builder) addDeclarations(bindings []Binding) {
	b.setLabel(b.tree().labels.declaring(labelID(b.marks>>labelShift), bindings))
}

// SetLine says which line of a file b stands for.
func (b Builder) SetLine(line int) { b.setPlace(place{uint32(line), b.place().column}) }

// SetColumn says where in its line b starts.
func (b Builder) SetColumn(column int) { b.setPlace(place{b.place().line, uint32(column)}) }

// AppendCopy adds a deep copy of original, which may be of any tree, to b. A document is copied as its children.
// The copy of an element keeps its line numbers and the namespace declarations that it needs.
func (b Builder) AppendCopy(original *Node) {
	switch original.Kind() {
	case Document:
		for child := range original.Children() {
			b.copyChild(child)
		}
	case Attribute:
		b.SetAttribute(original.Name(), original.Value()).SetPrefix(original.Prefix())
	case Namespace:
		b.Declare(original.Name().Local, original.Value())
	default:
		b.copyChild(original).addDeclarations(inheritedBindings(original, original.Parent()))
	}
}

func (b Builder) copyChild(original *Node) Builder {
	if last := Edit(b.LastChild()); original.Kind() == Text && last.Node != nil && last.Kind() == Text {
		last.SetValue(last.Value() + original.Value())
		return last
	}
	t := b.tree()
	duplicate := Builder{t.newNode(original.Kind(), t.labels.like(original.label()))}
	duplicate.setPlace(original.place())
	duplicate.marks |= original.marks & idMark
	if original.hasValue() {
		duplicate.setSpan(t.texts.addString(original.Value()))
	}
	for attribute := range original.Attributes() {
		duplicate.copyChild(attribute)
	}
	for child := range original.Children() {
		duplicate.copyChild(child)
	}
	// The copy is linked last, so that copying a node into itself comes to an end.
	t.order.markChanged()
	t.link(b.Node, duplicate.Node)
	return duplicate
}

// Remove takes a child or an attribute out of its tree. Neither it nor what is in it may be used afterwards.
func (b Builder) Remove() {
	if b.Kind() == Document || b.Kind() == Namespace || b.marks&removedMark != 0 {
		return
	}
	t, before, after := b.tree(), b.PrevSibling(), b.NextSibling()
	t.unlink(b.Node)
	t.discard(b.Node)
	if before != nil && after != nil && before.Kind() == Text && after.Kind() == Text {
		Builder{before}.SetValue(before.Value() + after.Value())
		t.unlink(after)
		t.discard(after)
	}
	t.sweepIfWasteful()
}

func (b Builder) appendNew(kind Kind, label labelID) Builder {
	t := b.tree()
	t.order.markChanged()
	child := t.newNode(kind, label)
	t.link(b.Node, child)
	return Builder{child}
}
