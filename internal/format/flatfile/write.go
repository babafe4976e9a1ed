package flatfile

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// Write writes a document, or its root element, as text. It also takes one record that Options.Debatch took from the
// root. A document that does not fit the schema is message.Rejected, and nothing of it is written.
func (s *Schema) Write(w io.Writer, document *xml.Node) error {
	text, err := writing{Schema: s}.text(document)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// A writing turns one document into text.
type writing struct {
	*Schema
	// values, which may be nil, stand in for what the document has in some fields.
	values map[*part]string
	tally  *tally
}

func (s writing) text(document *xml.Node) (string, error) {
	element := document
	if document.Kind() == xml.Document {
		element = document.Root()
	}
	if element == nil {
		return "", message.Rejected.Errorf("the document is empty, but the flat-file schema needs %s", s.root.name)
	}
	switch {
	case element.Name() == s.root.name:
		return s.recordText(s.root, element)
	case s.perRecord != nil && s.perRecord.content.mayStartWith(element):
		return s.contentText(s.perRecord, &children{parent: element, waiting: []*xml.Node{element}})
	}
	return "", rejectNode(element, "the root is %s, but the flat-file schema needs %s; map the message first",
		element.Name(), s.root.name)
}

func rejectNode(node *xml.Node, format string, args ...any) error {
	place := node.Path()
	if node.Line() > 0 {
		place = fmt.Sprintf("line %d, column %d: %s", node.Line(), node.Column(), place)
	}
	return message.Rejected.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// children is the content of an element on its way into the slots of a record.
type children struct {
	parent     *xml.Node
	waiting    []*xml.Node
	attributes []*xml.Node
	slots      []string
}

func (c *children) offers(p *part) bool { return len(c.waiting) > 0 && p.mayStartWith(c.waiting[0]) }

// mayStartWith goes by local names: maps often get wrong whether the children of a root are qualified.
func (p *part) mayStartWith(element *xml.Node) bool {
	if !p.isGroup() {
		return !p.attribute && p.name.Local == element.Name().Local
	}
	for _, member := range p.members {
		if member.mayStartWith(element) {
			return true
		}
		if p.kind == sequence && !member.attribute && !member.mayBeAbsent() {
			break
		}
	}
	return false
}

func (p *part) mayBeAbsent() bool {
	if p.kind == sequence && p.least > 0 {
		return !slices.ContainsFunc(p.members, func(member *part) bool { return !member.mayBeAbsent() })
	}
	return p.least == 0 || slices.ContainsFunc(p.members, (*part).mayBeAbsent)
}

func (s writing) recordText(r *part, element *xml.Node) (string, error) {
	s.tally.seeRecord(r)
	likely := len(r.content.members)
	c := &children{parent: element, waiting: make([]*xml.Node, 0, likely), slots: make([]string, 0, likely)}
	for child := range element.Children() {
		if child.Kind() == xml.Element {
			c.waiting = append(c.waiting, child)
		} else if child.Kind() == xml.Text && strings.TrimFunc(child.Value(), xml.IsSpace) != "" {
			return "", rejectNode(element, "a record cannot hold text of its own; put it in a field")
		}
	}
	for attribute := range element.Attributes() {
		if attribute.Name().Space != xml.InstanceNamespace {
			c.attributes = append(c.attributes, attribute)
		}
	}
	return s.contentText(r, c)
}

func (s writing) contentText(r *part, c *children) (string, error) {
	if err := s.fill(r.content, c); err != nil {
		return "", err
	}
	if left := slices.Concat(c.waiting, c.attributes); len(left) > 0 {
		return "", rejectNode(left[0],
			"%s has no place for this here; check its name, its order and how often it may occur", r)
	}
	if r.positional {
		return s.stampTag(r, strings.Join(c.slots, ""), c.parent)
	}
	return r.tag + r.join(c.slots), nil
}

// fill adds the slots of a part, for as many occurrences as the elements allow.
func (s writing) fill(p *part, c *children) error {
	if !p.isGroup() {
		return s.fillLeaf(p, c)
	}
	for occurrences := 0; occurrences < p.most && (occurrences < p.least || c.offers(p)); occurrences++ {
		members := p.members
		if p.kind == choice {
			i := slices.IndexFunc(members, c.offers)
			if i < 0 && p.mayBeAbsent() {
				return nil
			} else if i < 0 {
				return rejectNode(c.parent, "none of the alternatives of a choice in %s is there", p.owner)
			}
			members = members[i : i+1]
		}
		before := len(c.waiting)
		for _, member := range members {
			if err := s.fill(member, c); err != nil {
				return err
			}
		}
		if len(c.waiting) == before && occurrences >= p.least {
			break
		}
	}
	return nil
}

func (s writing) fillLeaf(p *part, c *children) error {
	first := len(c.slots)
	for written := 0; written < p.most; written++ {
		node := c.take(p)
		if node == nil && written >= p.leastWritten() {
			break
		}
		text, err := s.leafText(p, node, c.parent)
		if err != nil {
			return err
		}
		c.slots = append(c.slots, text)
	}
	if p.sharesSlot() && len(c.slots) > first {
		c.slots = append(c.slots[:first], strings.Join(c.slots[first:], p.owner.repeat.text))
	}
	return nil
}

// take returns the next node for a field or a record, or nil.
func (c *children) take(p *part) *xml.Node {
	var node *xml.Node
	i := slices.IndexFunc(c.attributes, func(a *xml.Node) bool { return p.attribute && a.Name().Local == p.name.Local })
	if i >= 0 {
		node = c.attributes[i]
		c.attributes = slices.Delete(c.attributes, i, i+1)
	} else if c.offers(p) {
		node, c.waiting = c.waiting[0], c.waiting[1:]
	}
	return node
}

// leastWritten is how many occurrences of a part are written even if they are absent, so that what follows stays in its
// place.
func (p *part) leastWritten() int {
	switch {
	case p.kind == record && (p.tag != "" || p.owner.delimiter.lineEnds() > 0):
		return p.least
	case p.owner.positional && p.most != unbounded:
		return p.most
	case p.most == 1 || p.sharesSlot():
		return max(p.least, 1)
	}
	return p.least
}

// leafText returns the text of one occurrence of a field or a record. Its node is nil if it is absent.
func (s writing) leafText(p *part, node, parent *xml.Node) (string, error) {
	switch {
	case p.kind == field:
		return s.fieldText(p, node, parent)
	case node != nil:
		text, err := s.recordText(p, node)
		if err == nil && p.owner.delimiter.isLineEnd() && strings.Trim(text, " ") == "" {
			err = rejectNode(node, "the record has no values, and would be taken for an empty line; leave it out")
		}
		return text, err
	case p.least > 0 && (p.tag != "" || p.owner.delimiter.lineEnds() > 0 || (s.generateEmpty && !s.suppressEmpty)):
		return "", rejectNode(parent, "the required %s is missing, or is out of order", p)
	case p.owner.positional:
		width := p.content.fixedWidth()
		return strings.Repeat(" ", width/s.widthOf(' ')), nil
	}
	return "", nil
}

// fixedWidth is the room that a part of a positional record takes when it is absent.
func (p *part) fixedWidth() int {
	width := p.offset + p.length
	if p.content != nil {
		width = p.content.fixedWidth()
	}
	for i, member := range p.members {
		occurrences := member.least
		if !member.isGroup() {
			occurrences = member.leastWritten()
		}
		if p.kind == sequence || i == 0 {
			width = min(width+min(occurrences, MaxDocumentBytes)*member.fixedWidth(), MaxDocumentBytes)
		}
	}
	return width
}

// join sets a record's delimiters among its slots.
func (p *part) join(slots []string) string {
	filled := len(slots)
	for filled > 0 && slots[filled-1] == "" {
		filled--
	}
	size := 0
	for _, slot := range slots {
		size += len(slot) + len(p.delimiter.text)
	}
	var text strings.Builder
	text.Grow(size)
	started := false
	for i, slot := range slots {
		if slot == "" && ((i < filled && !p.keepsEmpty) || (i >= filled && p.trimsTrailing)) {
			continue
		}
		if p.order == prefix || (p.order == infix && started) {
			text.WriteString(p.delimiter.text)
		}
		text.WriteString(slot)
		started = true
		if p.order == postfix {
			text.WriteString(p.delimiter.text)
		}
	}
	return text.String()
}

// stampTag puts the tag of a positional record in its place, where the text must be blank or the tag already.
func (s *Schema) stampTag(r *part, text string, element *xml.Node) (string, error) {
	if r.tag == "" {
		return text, nil
	}
	characters, at := []rune(text), 0
	reach := func() {
		if at == len(characters) {
			characters = append(characters, ' ')
		}
	}
	for position := 0; position < r.tagOffset; at++ {
		reach()
		position += s.widthOf(characters[at])
	}
	for _, c := range r.tag {
		reach()
		if characters[at] != ' ' && characters[at] != c {
			return "", rejectNode(element,
				"the record must have its tag %q at offset %d, but a field puts other text there", r.tag, r.tagOffset)
		}
		characters[at] = c
		at++
	}
	return string(characters), nil
}
