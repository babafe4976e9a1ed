package expr

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/format/xmldoc"
)

// A selector is a pass over the tree as it was written, which finds out what is read of the arrival.
type selector struct {
	// paths has each node that is body, or a member of it that constants lead to.
	paths map[ast.Node]bodyPath
	// passed are those of them that are there only for a member of theirs.
	passed map[ast.Node]bool
	// readsAll says that the body is read by other means.
	readsAll bool
	readsID  bool
}

// A bodyPath is the steps from the body to some of its members.
type bodyPath []bodyStep

type bodyStep struct {
	name string
	// first is as in codec.Selection.
	first int
}

func newSelector() *selector {
	return &selector{paths: map[ast.Node]bodyPath{}, passed: map[ast.Node]bool{}}
}

// Visit implements ast.Visitor.
func (s *selector) Visit(node *ast.Node) {
	switch nameOf(*node) {
	case "body":
		s.paths[*node] = nil
	case "xpath":
		s.readsAll = true
	case "id":
		s.readsID = true
	}
	member, isMember := (*node).(*ast.MemberNode)
	if !isMember || member.Method {
		return
	}
	if path, isOfBody := s.paths[member.Node]; isOfBody {
		if longer := path.to(member.Property); longer != nil {
			s.paths[member], s.passed[member.Node] = longer, true
		}
	}
}

// to returns nil if it cannot tell which members that reads.
func (p bodyPath) to(property ast.Node) bodyPath {
	switch property := property.(type) {
	case *ast.StringNode:
		if property.Value != xmldoc.TextMember {
			return append(slices.Clip(p), bodyStep{name: strings.TrimPrefix(property.Value, json.AttributeMark)})
		}
	case *ast.IntegerNode:
		if last := len(p) - 1; last >= 0 && p[last].first == 0 && property.Value >= 0 {
			return append(slices.Clip(p[:last]), bodyStep{p[last].name, max(0, property.Value+1)})
		}
	}
	return nil
}

func (s *selector) selection() codec.Selection {
	if s.readsAll {
		return codec.Selection{}
	}
	all := codec.Nothing()
	for node, path := range s.paths {
		if s.passed[node] {
			continue
		}
		var one codec.Selection
		for _, step := range slices.Backward(path) {
			one.First = step.first
			one = codec.Selection{Members: map[string]codec.Selection{step.name: one}}
		}
		all = all.With(one)
	}
	return all
}
