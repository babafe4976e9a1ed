package expression

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/waybill/waybill/internal/message"
)

type operator func(a, b any) (any, error)

var operators = map[string]operator{
	undecidedPlus: plus(undecidedPlus), addingPlus: plus(addingPlus), joiningPlus: plus(joiningPlus),

	"-":  arithmetic(unrounded.Sub, runtime.Subtract),
	"*":  arithmetic(unrounded.Mul, runtime.Multiply),
	"/":  arithmetic(divide, nil),
	"%":  arithmetic(remainder, nil),
	"**": arithmetic(power, nil),
	"^":  arithmetic(power, nil),
	"==": func(a, b any) (any, error) { return equal(a, b), nil },
	"!=": func(a, b any) (any, error) { return !equal(a, b), nil },
	"<":  ordering(func(sign int) bool { return sign < 0 }),
	"<=": ordering(func(sign int) bool { return sign <= 0 }),
	">":  ordering(func(sign int) bool { return sign > 0 }),
	">=": ordering(func(sign int) bool { return sign >= 0 }),
	"in": contained,

	numeral: func(a, _ any) (any, error) { return a, nil },
}

func ordering(holds func(sign int) bool) operator {
	return func(a, b any) (any, error) {
		if a == nil || b == nil {
			return false, nil
		}
		sign, err := orderOf(a, b)(a, b)
		return err == nil && holds(sign), err
	}
}

// orderOf reads texts as numbers if all of them are, as those of XML and CSV have no other way to be.
// Equality does not, since "007" and "7" may be two keys.
func orderOf(items ...any) func(a, b any) (int, error) {
	isText := func(item any) bool { _, text := item.(string); return text }
	isNoNumber := func(item any) bool { _, err := readNumber(item); return err != nil }
	if slices.ContainsFunc(items, isText) && !slices.ContainsFunc(items, isNoNumber) {
		return compareNumbers
	}
	return compare
}

func textAsTime(x any) any {
	if text, ok := x.(string); ok {
		if moment, ok := message.ParseMoment(text); ok {
			return moment.At
		}
	}
	return x
}

// compare reads text as a number beside a number, and as a time if both sides are times.
func compare(a, b any) (int, error) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), nil
		}
	}
	_, aIsNumber := asNumber(a)
	if _, bIsNumber := asNumber(b); aIsNumber || bIsNumber {
		if sign, err := compareNumbers(a, b); err == nil {
			return sign, nil
		}
	}
	if x, ok := textAsTime(a).(time.Time); ok {
		if y, ok := textAsTime(b).(time.Time); ok {
			return x.Compare(y), nil
		}
	}
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return cmp.Compare(x, y), nil
		}
	case time.Duration:
		if y, ok := b.(time.Duration); ok {
			return cmp.Compare(x, y), nil
		}
	}
	return 0, fmt.Errorf("cannot compare %s with %s", describe(a), describe(b))
}

func compareNumbers(a, b any) (int, error) {
	x, errA := readNumber(a)
	y, errB := readNumber(b)
	if err := cmp.Or(errA, errB); err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

func equal(a, b any) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if x, ok := asList(a); ok {
		y, ok := asList(b)
		return ok && slices.EqualFunc(x, y, equal)
	}
	if x, ok := a.(map[string]any); ok {
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, equal)
	}
	if sign, err := compare(flagAsNumber(a), flagAsNumber(b)); err == nil {
		return sign == 0
	}
	return reflect.DeepEqual(a, b)
}

// flagAsNumber makes true equal 1, because one database's boolean is another's integer.
func flagAsNumber(x any) any {
	switch x {
	case true:
		return 1
	case false:
		return 0
	}
	return x
}

func contained(needle, haystack any) (any, error) {
	if list, ok := asList(haystack); ok {
		return slices.ContainsFunc(list, func(item any) bool { return equal(needle, item) }), nil
	}
	if haystack == nil || needle == nil {
		return false, nil
	}
	return runtime.In(needle, haystack), nil
}
