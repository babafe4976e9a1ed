package xslt

import "github.com/waybill/waybill/internal/xml"

// spaceRules holds the last xsl:strip-space or xsl:preserve-space for each name test: a name, {space}* or *.
type spaceRules struct {
	byTest map[xml.Name]spaceRule
	strips bool
}

type spaceRule struct {
	precedence int // above 0
	strip      bool
}

func (s *spaceRules) stripsIn(element *xml.Node) bool {
	var best spaceRule
	name := element.Name()
	for _, test := range [...]xml.Name{name, {Space: name.Space, Local: "*"}, {Local: "*"}} {
		if rule := s.byTest[test]; rule.precedence > best.precedence {
			best = rule
		}
	}
	return best.strip && !keepsSpace(element)
}

// apply gives a document without the white space that is to be stripped: a copy, if there is any.
func (s *spaceRules) apply(document *xml.Node) *xml.Node {
	for n := document; n != nil && s.strips; n = n.NextWithin(nil) {
		if n.IsSpace() && s.stripsIn(n.Parent()) {
			return xml.CopyWithoutSpace(document, s.stripsIn)
		}
	}
	return document
}

var xmlSpace = xml.Name{Space: xml.XMLNamespace, Local: "space"}

func keepsSpace(e *xml.Node) bool {
	for ; e != nil; e = e.Parent() {
		if keeps, stated := statesSpace(e); stated {
			return keeps
		}
	}
	return false
}

func statesSpace(e *xml.Node) (keeps, stated bool) {
	a := e.Attribute(xmlSpace)
	return a != nil && a.Value() == "preserve", a != nil
}
