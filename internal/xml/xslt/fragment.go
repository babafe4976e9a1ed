package xslt

import (
	"fmt"

	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// rawTexts says in which parts of a fragment's text nodes output escaping is disabled.
type rawTexts map[*xml.Node][]span

type span struct{ start, end int }

// treeBuilder is the sink that makes a tree. It makes none until it meets something other than text.
type treeBuilder struct {
	run     *run
	current xml.Builder
	bytes   int64
	raw     rawTexts

	pendingText []byte
	pendingRaw  []span
}

func (b *treeBuilder) count(bytes int64) {
	b.bytes += bytes
	b.run.building += bytes
}

// parent gives the node that is being filled, with all its text so far.
func (b *treeBuilder) parent() xml.Builder {
	if b.current.Node == nil {
		b.current = xml.NewDocument()
		b.count(int64(xml.TreeBytes))
	}
	if n := b.current.AppendText(string(b.pendingText)).Node; n != nil {
		b.count(nodeBytes)
		if b.pendingRaw != nil {
			if b.raw == nil {
				b.raw = rawTexts{}
			}
			b.raw[n] = b.pendingRaw
		}
		b.pendingText, b.pendingRaw = b.pendingText[:0], nil
	}
	return b.current
}

func (b *treeBuilder) finish() *xml.Node { return b.parent().Document() }

func (b *treeBuilder) startElement(t *tag) {
	b.current = b.parent().AppendElement(t.Name)
	b.current.SetPrefix(t.prefix)
	b.count(nodeBytes * int64(1+len(t.declarations)+len(t.attributes)))
	for _, d := range t.declarations {
		b.current.Declare(d.Prefix, d.URI)
	}
	for i := range t.attributes {
		a := &t.attributes[i]
		b.current.SetAttribute(a.Name, a.value).SetPrefix(a.prefix)
		b.count(int64(len(a.value)))
	}
}

func (b *treeBuilder) endElement() { b.current = xml.Edit(b.parent().Parent()) }

func (b *treeBuilder) text(text string, raw bool) {
	if raw {
		b.pendingRaw = append(b.pendingRaw, span{len(b.pendingText), len(b.pendingText) + len(text)})
		b.count(2 * pointerBytes)
	}
	b.pendingText = append(b.pendingText, text...)
	b.count(int64(len(text)))
}

func (b *treeBuilder) comment(text string) {
	b.parent().AppendComment(text)
	b.count(nodeBytes + int64(len(text)))
}

func (b *treeBuilder) instruction(target, data string) {
	b.parent().AppendProcessingInstruction(target, data)
	b.count(nodeBytes + int64(len(data)))
}

// fragment runs a sequence to make a result tree fragment.
func (r *run) fragment(body *sequence) xpath.Value {
	if body.text != nil && !r.sheet.opensFragments {
		text := body.text(r)
		r.held += int64(len(text))
		return xpath.TextFragment(text)
	}
	b := &treeBuilder{run: r}
	r.runInto(b, body)
	var value xpath.Value
	if b.current.Node == nil && b.pendingRaw == nil && !r.sheet.opensFragments {
		value = xpath.TextFragment(string(b.pendingText))
	} else {
		document := b.finish()
		document.SetNotes(&documentState{run: r, raw: b.raw, bytes: b.bytes})
		value = xpath.Fragment(document)
	}
	r.building -= b.bytes
	r.held += b.bytes
	return value
}

// documentOf gives the document of a fragment, or a new one that holds the text of any other value.
func (r *run) documentOf(value xpath.Value) *xml.Node {
	if nodes := value.Nodes(); nodes != nil {
		return nodes[0]
	}
	document := xml.NewDocument()
	document.SetNotes(&documentState{run: r})
	document.AppendText(value.String())
	return document.Node
}

// textCollector is the sink for the content of a node that can hold only text.
type textCollector struct {
	treeBuilder
	holder string
}

func (t *textCollector) refuse(what string) {
	t.run.fail(fmt.Errorf("%s can hold only text, but is given %s; use xsl:value-of for its text", t.holder, what))
}

func (t *textCollector) startElement(tag *tag) { t.refuse("the element " + tag.Local) }

func (t *textCollector) endElement() {}

func (t *textCollector) comment(string) { t.refuse("a comment") }

func (t *textCollector) instruction(string, string) { t.refuse("a processing instruction") }

func (r *run) textOnly(body *sequence, holder string) string {
	if body.text != nil {
		return body.text(r)
	}
	collector := &textCollector{treeBuilder{run: r}, holder}
	r.runInto(collector, body)
	r.building -= collector.bytes
	return string(collector.pendingText)
}
