package compile

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xslt"
)

// A block is a place in the stylesheet to which instructions are added, and the map's line that they come from.
type block struct {
	node xml.Builder
	line int
}

func (b block) element(prefix string, name xml.Name) block {
	n := b.node.AppendElement(name)
	n.SetPrefix(prefix)
	n.SetLine(b.line)
	return block{n, b.line}
}

// xsl adds an instruction, with attributes as pairs of name and value.
func (b block) xsl(name string, attributes ...string) block {
	added := b.element("xsl", xml.Name{Space: xslt.Namespace, Local: name})
	for pair := range slices.Chunk(attributes, 2) {
		added.node.SetAttribute(xml.Name{Local: pair[0]}, pair[1]).SetLine(b.line)
	}
	return added
}

func (b block) text(text string) {
	if text != "" {
		b.xsl("text").node.AppendText(text)
	}
}

// failIf fails the message if a test holds. Why is an expression.
func (b block) failIf(test, why string) {
	b.xsl("if", "test", test).xsl("message", "terminate", "yes").xsl("value-of", "select", why)
}

// quote makes an XPath expression of any text.
func quote(text string) string {
	switch {
	case !strings.Contains(text, `'`):
		return `'` + text + `'`
	case !strings.Contains(text, `"`):
		return `"` + text + `"`
	}
	return `concat('` + strings.ReplaceAll(text, `'`, `', "'", '`) + `')`
}
