package xpath

import "github.com/waybill/waybill/internal/xml"

// term is a compiled part of an expression, with what is known about it before it is evaluated.
type term struct {
	value func(focus) Value
	// test is value as a boolean, which a path can give without finding all its nodes.
	test func(focus) bool
	// text is value as a string, for which a path needs only its first node.
	text   func(focus) string
	result Type
	uses   dependence

	isLiteral bool
	borrows   bool // see Expr.Borrows

	path *locationPath // set if the term is nothing but a location path
	memo int           // from 1, if its value is remembered during an evaluation

	isPosition bool // it is nothing but position()
	// lastPosition, if above 0, is a position past which the term is false as a predicate.
	lastPosition float64
	// bound is set if the term compares position() with something that is the same for every node.
	bound *positionBound

	// identified is set if the term is a text that stands for the first of those nodes, as generate-id() is.
	identified *term

	// spelling is the same for terms that mean the same. It is set for predicates, and for what may become a key.
	spelling string
	// conditions are met by every context node for which the term is true.
	conditions []condition
}

// dependence is a set of the things that a term's value depends on.
type dependence uint8

const (
	usesNode dependence = 1 << iota
	usesPosition
	usesSize
	// usesMoreThanTag is anything but the name and attributes of the context node.
	usesMoreThanTag
	// usesExtension may give another value each time.
	usesExtension
	// usesVariables may give another value in the next evaluation.
	usesVariables

	usesFocus = usesNode | usesPosition | usesSize
)

// focus is the part of the context that changes from step to step.
type focus struct {
	node           *xml.Node
	position, size int
	run            *evaluation
}

// memo holds a value that is the same for every node of a document.
type memo struct {
	document *xml.Node
	value    Value
}

func newTerm(result Type, uses dependence, value func(focus) Value) term {
	return term{
		value:  value,
		test:   func(f focus) bool { return value(f).Boolean() },
		text:   func(f focus) string { return value(f).String() },
		result: result,
		uses:   uses,
	}
}

func booleanTerm(uses dependence, test func(focus) bool) term {
	t := newTerm(BooleanType, uses, func(f focus) Value { return Boolean(test(f)) })
	t.test = test
	return t
}

func literalTerm(value Value) term {
	t := newTerm(value.kind, 0, func(focus) Value { return value })
	text := value.String()
	t.text = func(focus) string { return text }
	t.lastPosition, t.isLiteral, t.borrows = value.number, true, true
	return t
}

func variableTerm(written string, slot int, isConstant bool) term {
	uses := usesMoreThanTag | usesVariables
	if isConstant {
		uses = usesMoreThanTag
	}
	t := newTerm(unknownType, uses, func(f focus) Value {
		switch {
		case f.run.variables == nil:
			return f.run.fail("%s: %w", written, errNoValue)
		case f.run.trying && f.run.variables.IsPending(slot):
			return f.run.fail("%s: %w", written, errPending)
		}
		value, err := f.run.variables.Variable(slot)
		if err != nil {
			return f.run.fail("%s: %w", written, err)
		}
		return value
	})
	t.borrows = true
	return t
}

func (t *term) isWalkable() bool { return t.path != nil && t.path.walkable }

// isSteady holds if a node gives the term the same value wherever it stands, in every evaluation of a Session.
func (t *term) isSteady() bool { return t.uses&^(usesNode|usesMoreThanTag) == 0 }

// firstNode gives the first node of a node-set, or nil.
func (t *term) firstNode(f focus) *xml.Node {
	if t.path != nil {
		return t.path.first(f)
	}
	if nodes := t.value(f).nodes; len(nodes) > 0 {
		return nodes[0]
	}
	return nil
}

// number is value as a number.
func (t *term) number(f focus) float64 {
	if t.path != nil {
		return parseNumber(t.text(f))
	}
	return t.value(f).Number()
}

// remembered keeps a predicate such as [@price > sum(//@price) div 2] from walking the document for every node.
func remembered(t term, slot int) term {
	kept := newTerm(t.result, t.uses, func(f focus) Value {
		m := &f.run.memos[slot-1]
		if document := f.node.Document(); m.document != document {
			*m = memo{document: document, value: t.value(f)}
			if f.run.err != nil {
				m.document = nil // the failure may be forgotten
			}
		}
		return m.value
	})
	kept.memo = slot
	return kept
}

// positional reports whether the term, as a predicate, needs to know where its node stands among the others.
func (t term) positional() bool {
	return t.result == NumberType || t.result == unknownType || t.uses&(usesPosition|usesSize) != 0
}

// holds evaluates the term as a predicate.
func (t *term) holds(f focus) bool {
	if f.run.halted() {
		return false
	}
	if t.result != NumberType && t.result != unknownType {
		return t.test(f)
	}
	value := t.value(f)
	if value.kind == NumberType {
		return value.number == float64(f.position)
	}
	return value.Boolean()
}

// usesWithoutContent is t.uses for a caller that looks at the presence or name of t's nodes, and not inside them.
func (t term) usesWithoutContent() dependence {
	if t.path != nil && t.path.isSingle(selfAxis) {
		return usesNode
	}
	return t.uses
}
