package expr

import (
	"github.com/expr-lang/expr/ast"
)

// An outline is a first pass over the tree as it was written. It has what a node cannot tell of itself when the
// patcher reaches it, children first, and what the patcher's rewriting hides.
type outline struct {
	// defaulted are the members that may be missing, and shortConditions are each a ?: b.
	defaulted       []*ast.MemberNode
	shortConditions []*ast.ConditionalNode
	// locals are declared by let.
	locals []string
	// callees are the f of f(...), and receivers the x of x.f(...).
	callees, receivers []ast.Node
	// path is set if the last node, which in the end is the whole expression, is a name with members and no more.
	path []string
	// root is where the last node stands.
	root *ast.Node
}

// Visit implements ast.Visitor.
func (o *outline) Visit(node *ast.Node) {
	o.defaulted = append(o.defaulted, defaulted(*node)...)
	o.path, o.root = pathOf(*node), node
	switch n := (*node).(type) {
	case *ast.ConditionalNode:
		if n.Cond == n.Exp1 {
			o.shortConditions = append(o.shortConditions, n)
		}
	case *ast.VariableDeclaratorNode:
		o.locals = append(o.locals, n.Name)
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok && nameOf(method.Node) != "" {
			o.receivers = append(o.receivers, method.Node)
		}
		o.callees = append(o.callees, n.Callee)
	}
}

func pathOf(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		name, isNamed := n.Property.(*ast.StringNode)
		if before := pathOf(n.Node); isNamed && before != nil {
			return append(before, name.Value)
		}
	}
	return nil
}

// nameOf returns "" for a node that is no name.
func nameOf(node ast.Node) string {
	if identifier, ok := node.(*ast.IdentifierNode); ok {
		return identifier.Value
	}
	return ""
}
