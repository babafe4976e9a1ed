package expression

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/waybill/waybill/internal/message"
)

// A patcher rewrites a parsed expression, children first. The functions that it calls start with "$".
type patcher struct {
	Scope
	outline
	source []rune
	// references are the nodes that stand for a name of the scope.
	references  map[ast.Node]string
	fields      []string
	callsScript bool
	err         error
}

// newPatcher gives an exponent to each integer that is too large for expr's parser, which then takes it for
// a float; floats are read again from the source.
func newPatcher(source string, scope Scope) *patcher {
	p := &patcher{Scope: scope, source: []rune(source), references: map[ast.Node]string{}}
	tokens, _ := lexer.Lex(file.NewSource(source))
	for _, token := range slices.Backward(tokens) {
		if token.Kind != lexer.Number || strings.Trim(token.Value, "0123456789_") != "" {
			continue
		}
		if _, err := strconv.Atoi(strings.ReplaceAll(token.Value, "_", "")); err != nil {
			p.source = slices.Insert(p.source, token.To, 'e', '0')
		}
	}
	return p
}

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

// Visit implements ast.Visitor.
func (p *patcher) Visit(node *ast.Node) {
	if replacement := p.replace(*node); replacement != nil {
		ast.Patch(node, replacement)
	}
	if node == p.root {
		*node = unwrapped(*node) // so that a result keeps its own type, order and spelling
	}
}

func (p *patcher) replace(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.FloatNode:
		return p.literal(n.Location())
	case *ast.IdentifierNode:
		return p.identifier(n)
	case *ast.MemberNode:
		return p.member(n)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return operate(n.Operator, &ast.IntegerNode{}, n.Node)
		}
		n.Node = call("$truth", n.Node)
	case *ast.BinaryNode:
		if _, exact := operators[n.Operator]; exact {
			return exactCall(n)
		}
		if slices.Contains([]string{"and", "&&", "or", "||"}, n.Operator) {
			n.Left, n.Right = call("$truth", n.Left), call("$truth", n.Right)
		}
	case *ast.ConditionalNode:
		if n.Cond == n.Exp1 { // a ?: b
			return nil
		}
		n.Cond = call("$truth", n.Cond)
	case *ast.BuiltinNode:
		return builtinCall(n)
	case *ast.CallNode:
		if slices.Contains(numericFunctions, nameOf(n.Callee)) && len(n.Arguments) > 0 {
			n.Arguments[0] = asNumeral(n.Arguments[0])
		}
		return p.call(n)
	}
	return nil
}

func (p *patcher) literal(at file.Location) ast.Node {
	d, ok := message.ParseDecimal(strings.ReplaceAll(string(p.source[at.From:at.To]), "_", ""))
	if !ok {
		p.err = errors.New("a number in the expression is out of range")
		return nil
	}
	return call("$plain", &ast.ConstantNode{Value: fromDecimal(d)})
}

func (p *patcher) member(n *ast.MemberNode) ast.Node {
	if n.Method {
		return nil
	}
	// Reading one column needs no copy of the whole body.
	from := unwrapped(n.Node)
	if name, ok := n.Property.(*ast.StringNode); ok {
		switch owner := p.references[from]; {
		case slices.Contains(p.Messages, owner):
			return p.messageField(owner, name)
		case owner == "body" && !slices.Contains(p.fields, name.Value):
			p.fields = append(p.fields, name.Value)
		}
	}
	return call("$plain", call("$member", from, n.Property))
}

func unwrapped(node ast.Node) ast.Node {
	if plain, ok := node.(*ast.CallNode); ok && nameOf(plain.Callee) == "$plain" {
		return plain.Arguments[0]
	}
	return node
}

func builtinCall(n *ast.BuiltinNode) ast.Node {
	if n.Name == "len" && len(n.Arguments) == 1 {
		n.Arguments[0] = call("$measured", unwrapped(n.Arguments[0]))
	} else if len(n.Arguments) > 1 {
		if _, overList := n.Arguments[1].(*ast.PredicateNode); overList {
			n.Arguments[0] = call("$items", unwrapped(n.Arguments[0]))
		}
	}
	mapped := func() ast.Node { return &ast.BuiltinNode{Name: "map", Arguments: n.Arguments[:2]} }
	switch n.Name {
	case "sum":
		if len(n.Arguments) == 2 {
			if each, ok := n.Arguments[1].(*ast.PredicateNode); ok {
				each.Node = asNumeral(each.Node)
			}
			return call("$sum", mapped())
		}
		return call("$sum", n.Arguments...)
	case "sortBy":
		return call("$sortBy", append([]ast.Node{n.Arguments[0], mapped()}, n.Arguments[2:]...)...)
	case "groupBy":
		return call("$groupBy", n.Arguments[0], mapped())
	case "all", "any", "none", "one", "filter", "find", "findIndex", "findLast", "findLastIndex", "count":
		if predicate, ok := n.Arguments[len(n.Arguments)-1].(*ast.PredicateNode); ok {
			predicate.Node = call("$truth", predicate.Node)
		}
	}
	return nil
}
