package xpath

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

// parser compiles by recursive descent. After its first error it sees only the end, so callers need not check.
type parser struct {
	source  string
	options Options
	tokens  []token
	err     error

	nesting, openPredicates int
	memos                   int
}

// operatorsByPrecedence starts with those that bind least.
var operatorsByPrecedence = [][]tokenKind{
	{"or"}, {"and"}, {"=", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "div", "mod"},
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	next := p.peek(0)
	if next.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (p *parser) accept(kind tokenKind) bool {
	if p.peek(0).kind != kind {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(kind tokenKind, wanted string) token {
	next := p.take()
	switch next.kind {
	case kind:
	case endToken:
		p.fail(next, "expected %s but the expression ends", wanted)
	default:
		p.fail(next, "expected %s but found %s", wanted, next.text)
	}
	return next
}

func (p *parser) fail(at token, format string, args ...any) term {
	if p.err == nil {
		p.err = syntaxError(p.source, at.offset, format, args...)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
	return literalTerm(Value{})
}

func (p *parser) expression() term {
	if p.nesting > MaxNesting {
		return p.fail(p.peek(0), "the expression is nested deeper than the limit of %d", MaxNesting)
	}
	p.nesting++
	t := p.binary(0)
	p.nesting--
	return t
}

func (p *parser) binary(precedence int) term {
	if precedence == len(operatorsByPrecedence) {
		return p.unary()
	}
	start := p.tokens
	left := p.binary(precedence + 1)
	for slices.Contains(operatorsByPrecedence[precedence], p.peek(0).kind) {
		leftTokens, operator := p.since(start), p.take().kind
		rightStart := p.tokens
		right := p.binary(precedence + 1)
		// Only what can become a key is spelt, or the left side of a long chain would be again and again.
		isEqual, isOr := operator == "=" && left.result != BooleanType, operator == "or"
		if isEqual || isOr && left.isKey() && !right.isSteady() {
			left.spelling = p.spell(leftTokens)
		}
		if isEqual || isOr {
			right.spelling = p.spell(p.since(rightStart))
		}
		left = p.rememberIfConstant(binaryTerm(operator, left, right))
	}
	return left
}

// since gives the tokens that have been taken since those were left.
func (p *parser) since(earlier []token) []token { return earlier[:len(earlier)-len(p.tokens)] }

// spell writes tokens so that they mean the same whatever the prefixes stand for.
func (p *parser) spell(tokens []token) string {
	var text strings.Builder
	if p.options.AnyNamespace {
		text.WriteString("{*}")
	}
	for _, t := range tokens {
		prefix, _, hasPrefix := strings.Cut(strings.TrimPrefix(t.text, "$"), ":")
		if hasPrefix && (t.kind == nameToken || t.kind == variableToken) {
			text.WriteString(strconv.Quote(p.options.Namespaces[prefix]))
		}
		text.WriteString(t.text)
		text.WriteByte(' ')
	}
	return text.String()
}

func (p *parser) unary() term {
	signs := 0
	for p.accept("-") {
		signs++
	}
	operand := p.union()
	if signs == 0 {
		return operand
	}
	factor := float64(1 - 2*(signs%2))
	return newTerm(NumberType, operand.uses, func(f focus) Value { return Number(factor * operand.number(f)) })
}

func (p *parser) union() term {
	left := p.rememberIfConstant(p.pathExpression())
	for p.peek(0).kind == "|" {
		bar := p.take()
		right := p.rememberIfConstant(p.pathExpression())
		left = p.rememberIfConstant(unionTerm(p.nodeSet(left, bar, "|"), p.nodeSet(right, bar, "|")))
	}
	return left
}

func (p *parser) rememberIfConstant(t term) term {
	if p.openPredicates == 0 || t.memo > 0 || t.uses&^usesVariables != usesMoreThanTag {
		return t
	}
	p.memos++
	return remembered(t, p.memos)
}

// nodeSet makes sure that t is a node-set: now if its type is known, else when it is evaluated.
func (p *parser) nodeSet(t term, at token, user string) term {
	const mismatch = "%s needs a node-set but is given a %s"
	switch t.result {
	case NodeSetType:
		return t
	case unknownType:
		checked := newTerm(NodeSetType, t.uses, func(f focus) Value {
			value := t.value(f)
			if value.kind != NodeSetType {
				return f.run.fail(mismatch+"%s", user, value.kind, value.kind.Advice())
			}
			return value
		})
		checked.borrows = t.borrows
		return checked
	default:
		return p.fail(at, mismatch, user, t.result)
	}
}

func (p *parser) pathExpression() term {
	if !p.atPrimary() {
		return p.locationPath()
	}
	t := p.primary()
	if next := p.peek(0); next.kind == "[" {
		t = filterTerm(p.nodeSet(t, next, "a predicate"), p.predicates())
	}
	if next := p.peek(0); next.kind == "/" || next.kind == "//" {
		start := p.nodeSet(t, next, "a path")
		t = pathTerm(&locationPath{start: &start, steps: p.furtherSteps(nil)})
	}
	return t
}

func (p *parser) atPrimary() bool {
	switch next := p.peek(0); next.kind {
	case numberToken, stringToken, variableToken, "(":
		return true
	case nameToken:
		_, isNodeType := nodeTypes[next.text]
		return p.peek(1).kind == "(" && !isNodeType
	}
	return false
}

func (p *parser) primary() term {
	switch next := p.take(); next.kind {
	case numberToken:
		return literalTerm(Number(parseNumber(next.text)))
	case stringToken:
		return literalTerm(String(next.unquoted()))
	case variableToken:
		return p.variable(next)
	case nameToken:
		return p.call(next)
	}
	inner := p.expression()
	p.expect(")", ")")
	return inner
}

func (t token) unquoted() string { return t.text[1 : len(t.text)-1] }

func (p *parser) variable(at token) term {
	name := p.resolve(at, at.text[1:])
	if p.options.Variables != nil {
		if slot, ok := p.options.Variables(name); ok {
			return variableTerm(at.text, slot, p.options.IsConstant != nil && p.options.IsConstant(slot))
		}
	}
	return p.fail(at, "there is no variable %s", at.text)
}

func (p *parser) resolve(at token, qualified string) xml.Name {
	prefix, local, found := strings.Cut(qualified, ":")
	switch {
	case !found:
		return xml.Name{Local: qualified}
	case prefix == "xml":
		return xml.Name{Space: xml.XMLNamespace, Local: local}
	}
	uri, ok := p.options.Namespaces[prefix]
	if !ok {
		p.fail(at, "the prefix %q is not declared; declare it, or match with *[local-name()='%s']", prefix, local)
	}
	return xml.Name{Space: uri, Local: local}
}

func (p *parser) locationPath() term {
	first := p.peek(0).kind
	path := &locationPath{absolute: first == "/" || first == "//"}
	switch {
	case first == "/" && !slices.Contains([]tokenKind{nameToken, "@", ".", ".."}, p.peek(1).kind):
		p.take()
	case path.absolute:
		path.steps = p.furtherSteps(nil)
	default:
		path.steps = p.furtherSteps([]step{p.step()})
	}
	return pathTerm(path)
}

func (p *parser) furtherSteps(steps []step) []step {
	for {
		switch {
		case p.accept("/"):
			steps = append(steps, p.step())
		case p.accept("//"):
			// //a is descendant::a, which needs no list of every node, unless a predicate counts among siblings.
			if next := p.step(); next.axis == childAxis && !next.positional {
				next.axis = descendantAxis
				steps = append(steps, next)
			} else {
				steps = append(steps, newStep(descendantOrSelfAxis, anyNode, nil), next)
			}
		default:
			return steps
		}
	}
}

func (p *parser) step() step {
	along := childAxis
	switch {
	case p.accept("."):
		return newStep(selfAxis, anyNode, nil)
	case p.accept(".."):
		return newStep(parentAxis, anyNode, nil)
	case p.accept("@"):
		along = attributeAxis
	case p.peek(0).kind == nameToken && p.peek(1).kind == "::":
		name := p.take()
		p.take()
		var known bool
		if along, known = axes[name.text]; !known {
			p.fail(name, "there is no axis %s", name.text)
		}
	}
	test := p.nodeTest(along)
	return newStep(along, test, p.predicates())
}

func (p *parser) nodeTest(along axis) nodeTest {
	at := p.expect(nameToken, "a name or a value")
	if test, isNodeType := nodeTypes[at.text]; isNodeType && p.accept("(") {
		if test.kind == xml.ProcessingInstruction && p.peek(0).kind == stringToken {
			test.name.Local, test.anyLocal = p.take().unquoted(), false
		}
		p.expect(")", ")")
		return test
	}
	name := p.resolve(at, at.text)
	return nodeTest{
		kind:     along.principalKind(),
		name:     name,
		anyLocal: name.Local == "*",
		anySpace: at.text == "*" || p.options.AnyNamespace && at.text == name.Local,
	}
}

func (p *parser) predicates() []term {
	var predicates []term
	for p.accept("[") {
		p.openPredicates++
		start := p.tokens
		predicate := p.expression()
		predicate.spelling = p.spell(p.since(start))
		predicates = append(predicates, predicate)
		p.openPredicates--
		p.expect("]", "]")
	}
	return predicates
}
