package expr

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
)

// A patcher rewrites a parsed expression, children first. The functions that it calls start with "$".
type patcher struct {
	scope lang.Scope
	outline
	source []rune
	// references are the nodes that stand for a name of the scope.
	references map[ast.Node]string
	// variables are the nodes that read one, each with its place among the Members of uses.
	variables map[ast.Node]int
	uses      lang.Uses
	// readsOutside says that it reads a name of the scope, or the clock.
	readsOutside bool
	err          error
}

// newPatcher gives an exponent to each integer that is too large for expr's parser, which then takes it for
// a float; floats are read again from the source.
func newPatcher(source string, tokens []lexer.Token, scope lang.Scope) *patcher {
	p := &patcher{scope: scope, source: []rune(source), references: map[ast.Node]string{}}
	p.variables = map[ast.Node]int{}
	for _, token := range slices.Backward(tokens) {
		digits := strings.ReplaceAll(token.Value, "_", "")
		if token.Kind != lexer.Number || !reading.IsDigits(digits) {
			continue
		}
		if _, err := strconv.Atoi(digits); err != nil {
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
}

// replace leaves values as they are for Waybill's own functions, and makes them plain for expr's.
func (p *patcher) replace(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.FloatNode:
		return p.literal(n.Location())
	case *ast.IdentifierNode:
		return p.identifier(n)
	case *ast.MemberNode:
		return p.member(n)
	case *ast.SliceNode:
		return call("$slice", n.Node, cmp.Or[ast.Node](n.From, &ast.NilNode{}), cmp.Or[ast.Node](n.To, &ast.NilNode{}))
	case *ast.PairNode:
		n.Key = made("$plain", n.Key)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return call("$"+n.Operator, &ast.IntegerNode{}, n.Node)
		}
		n.Node = call("$truth", n.Node)
	case *ast.BinaryNode:
		return binaryCall(n)
	case *ast.ConditionalNode:
		if slices.Contains(p.shortConditions, n) {
			n.Cond = call("$given", n.Cond)
		} else {
			n.Cond = call("$truth", n.Cond)
		}
	case *ast.BuiltinNode:
		return builtinCall(n)
	case *ast.CallNode:
		if callee, named := n.Callee.(*ast.IdentifierNode); named && callee.Value == "now" && len(n.Arguments) == 0 {
			p.readsOutside, p.uses.ReadsClock = true, true
			return call("$now", &ast.IdentifierNode{Value: "$bindings"})
		}
		return p.call(n)
	}
	return nil
}

// made passes a node through a function, unless it is a constant, which expr then still checks.
func made(function string, node ast.Node) ast.Node {
	switch node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.BoolNode, *ast.NilNode:
		return node
	}
	return call(function, node)
}

func binaryCall(n *ast.BinaryNode) ast.Node {
	switch _, exact := operators[n.Operator]; {
	case exact:
		return exactCall(n)
	case isLogical(n.Operator):
		n.Left, n.Right = call("$truth", n.Left), call("$truth", n.Right)
	case n.Operator == "??":
		n.Left = call("$unlessNil", n.Left)
	default:
		n.Left, n.Right = made("$plain", n.Left), made("$plain", n.Right)
	}
	return nil
}

func (p *patcher) literal(at file.Location) ast.Node {
	d, ok := message.ParseDecimal(strings.ReplaceAll(string(p.source[at.From:at.To]), "_", ""))
	if !ok {
		p.err = errors.New("a number in the expression is out of range")
		return nil
	}
	return call("$number", &ast.ConstantNode{Value: fromDecimal(d)})
}

func (p *patcher) member(n *ast.MemberNode) ast.Node {
	if n.Method {
		return nil
	}
	hasDefault := slices.Contains(p.defaulted, n)
	if name, ok := n.Property.(*ast.StringNode); ok {
		field := lang.Field{Name: name.Value, HasDefault: hasDefault}
		place, isOfVariable := p.variables[n.Node]
		switch owner := p.references[n.Node]; {
		case isOfVariable:
			p.uses.Members[place].Field = field
		case slices.Contains(p.scope.Messages, owner):
			return p.messageField(owner, name)
		case owner == "body":
			p.uses.Fields = p.uses.Fields.With(field)
		}
	}
	return read(memberInput, func(e *evaluation, arguments []any) (any, error) {
		f := finder{e.NameRule, e.Memo}
		f.Optional = f.Optional || hasDefault
		return f.member(arguments[0], plain(arguments[1]))
	}, n.Node, n.Property)
}

func builtinCall(n *ast.BuiltinNode) ast.Node {
	takesItems := builtin.Builtins[builtin.Index[n.Name]].Predicate ||
		slices.Contains([]string{"first", "last", "take", "reverse"}, n.Name)
	for i, argument := range n.Arguments {
		_, isPredicate := argument.(*ast.PredicateNode)
		switch {
		case (takesItems && i == 0) || n.Name == "concat":
			n.Arguments[i] = call("$items", argument)
		case !isPredicate && n.Name != "reduce":
			n.Arguments[i] = made("$plain", argument)
		}
	}
	mapped := func() ast.Node { return &ast.BuiltinNode{Name: "map", Arguments: n.Arguments[:2]} }
	switch n.Name {
	case "sum":
		if len(n.Arguments) == 2 {
			return call("$sum", mapped())
		}
		return call("$sum", n.Arguments...)
	case "sortBy":
		return call("$sortBy", append([]ast.Node{n.Arguments[0], mapped()}, n.Arguments[2:]...)...)
	case "groupBy":
		return call("$groupBy", n.Arguments[0], mapped())
	case "all", "any", "none", "one", "filter", "find", "findIndex", "findLast", "findLastIndex", "count":
		if len(n.Arguments) == 1 { // count(list) counts what is true
			n.Arguments = append(n.Arguments, &ast.PredicateNode{Node: &ast.PointerNode{}})
		}
		if predicate, ok := n.Arguments[len(n.Arguments)-1].(*ast.PredicateNode); ok {
			predicate.Node = call("$truth", predicate.Node)
		}
	}
	return nil
}

// datePattern parses the pattern of formatDate once, if it is a constant, so that check finds a fault in it.
func (p *patcher) datePattern(n *ast.CallNode) {
	if len(n.Arguments) != 2 {
		return
	}
	if source, isConstant := n.Arguments[1].(*ast.StringNode); isConstant {
		pattern, err := message.ParseDatePattern(source.Value)
		if err != nil {
			p.fail(source, err.Error(), "")
		}
		n.Arguments[1] = &ast.ConstantNode{Value: pattern}
	}
}

// goMethod prepares a call of a method of a time or a duration.
func (p *patcher) goMethod(n *ast.CallNode, method *ast.MemberNode) {
	method.Node = call("$plain", method.Node)
	name, _ := method.Property.(*ast.StringNode)
	isFormat := name != nil && name.Value == "Format"
	for i, argument := range n.Arguments {
		if !isFormat {
			n.Arguments[i] = made("$plain", argument)
			continue
		}
		n.Arguments[i] = made("$layout", argument)
		if layout, isConstant := argument.(*ast.StringNode); isConstant {
			if _, err := checkLayout(layout.Value); err != nil {
				p.fail(layout, err.Error(), "")
			}
		}
	}
}
