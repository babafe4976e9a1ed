package xpath

import (
	"math"
	"slices"

	"github.com/waybill/waybill/internal/xml"
)

var arithmetic = map[tokenKind]func(a, b float64) float64{
	"+":   func(a, b float64) float64 { return a + b },
	"-":   func(a, b float64) float64 { return a - b },
	"*":   func(a, b float64) float64 { return a * b },
	"div": func(a, b float64) float64 { return a / b },
	"mod": math.Mod,
}

func binaryTerm(operator tokenKind, left, right term) term {
	if apply := arithmetic[operator]; apply != nil {
		return newTerm(NumberType, left.uses|right.uses, func(f focus) Value {
			return Number(apply(left.number(f), right.number(f)))
		})
	}
	uses := left.usesWithoutContent() | right.usesWithoutContent()
	switch operator {
	case "and":
		t := booleanTerm(uses, func(f focus) bool { return left.test(f) && right.test(f) })
		t.conditions = left.conditions
		if left.uses&usesExtension == 0 { // or else it must be called for every node
			t.conditions = slices.Concat(left.conditions, right.conditions)
		}
		return t
	case "or":
		t := booleanTerm(uses, func(f focus) bool { return left.test(f) || right.test(f) })
		t.conditions = conditionsOfOr(left, right)
		return t
	}
	r := relations[operator]
	t := comparisonTerm(r, left, right)
	if r == equal && left.result != BooleanType {
		t.conditions = conditionsOfEqual(left, right)
	}
	if left.isPosition && right.result == NumberType && (r == equal || r == less || r == lessOrEqual) {
		t.lastPosition = right.lastPosition
	}
	if left.isPosition && r != unequal && right.sameForAll() {
		t.bound = &positionBound{r, right}
	}
	return t
}

func unionTerm(left, right term) term {
	t := newTerm(NodeSetType, left.uses|right.uses, func(f focus) Value {
		return Value{nodes: merge(left.value(f).nodes, right.value(f).nodes)}
	})
	t.test = func(f focus) bool { return left.test(f) || right.test(f) }
	return t
}

func merge(a, b []*xml.Node) []*xml.Node {
	if len(a) == 0 {
		return b
	}
	if len(b) == 0 {
		return a
	}
	merged := make([]*xml.Node, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch order := xml.Compare(a[0], b[0]); {
		case order < 0:
			merged = append(merged, a[0])
			a = a[1:]
		case order > 0:
			merged = append(merged, b[0])
			b = b[1:]
		default:
			b = b[1:]
		}
	}
	return append(append(merged, a...), b...)
}
