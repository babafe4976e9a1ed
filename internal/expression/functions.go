package expression

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/builtin"

	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/message"
)

type (
	unary    = func(any) any
	binary   = func(any, any) any
	variadic = func(any, ...any) any
)

type function struct {
	run        func(args ...any) (any, error)
	signatures []any
}

func oneArgument(f func(x any) (any, error)) function {
	return function{func(args ...any) (any, error) { return f(args[0]) }, []any{new(unary)}}
}

func overItems(f func(items []any) (any, error)) function {
	return function{func(args ...any) (any, error) { return f(flatten(args)) }, []any{new(variadic)}}
}

func whole(rounding apd.Rounder) function {
	return oneArgument(func(x any) (any, error) { return roundTo(rounding, x, 0) })
}

// exactFunctions replace those of expr's that use floats or the time, and serve the patcher.
var exactFunctions = map[string]function{
	"$plain": oneArgument(func(x any) (any, error) { return plain(x), nil }),
	"$items": oneArgument(func(x any) (any, error) { return items(x), nil }),
	"$measured": oneArgument(func(x any) (any, error) {
		if text, isText := plain(x).(string); isText {
			return text, nil
		}
		return items(x), nil
	}),
	"$read":    {func(args ...any) (any, error) { return (*args[1].(*reader))(args[0].(*Bindings), args[2:]) }, []any{new(variadic)}},
	"$truth":   {func(args ...any) (any, error) { return truth(args[0]) }, []any{new(func(any) bool)}},
	"$member":  {func(args ...any) (any, error) { return member(args[0], args[1]), nil }, []any{new(binary)}},
	"$sum":     overItems(sum),
	"$sortBy":  {func(args ...any) (any, error) { return sortBy(args[0], args[1], args[2:]) }, []any{new(variadic)}},
	"$groupBy": {func(args ...any) (any, error) { return groupBy(args[0], args[1]), nil }, []any{new(binary)}},

	"int":   whole(apd.RoundDown),
	"ceil":  whole(apd.RoundCeiling),
	"floor": whole(apd.RoundFloor),
	"round": {
		func(args ...any) (any, error) {
			return roundTo(apd.RoundHalfUp, args[0], append(args[1:len(args):len(args)], 0)[0])
		},
		[]any{new(unary), new(binary)},
	},
	"abs": oneArgument(func(x any) (any, error) {
		return calculate(func(result, x, _ *apd.Decimal) (apd.Condition, error) { return unrounded.Abs(result, x) }, x, 0)
	}),
	"float":    oneArgument(func(x any) (any, error) { return calculate(unrounded.Add, x, 0) }),
	"string":   oneArgument(toText),
	"fromJSON": oneArgument(fromJSON),
	"min":      overItems(func(items []any) (any, error) { return extreme(items, -1) }),
	"max":      overItems(func(items []any) (any, error) { return extreme(items, +1) }),
	"mean":     overItems(mean),
	"median":   overItems(median),
	"uniq":     oneArgument(uniq),
	"sort":     {func(args ...any) (any, error) { return sortBy(args[0], args[0], args[1:]) }, []any{new(unary), new(binary)}},
	"now":      {func(...any) (any, error) { return clock.Now(), nil }, []any{new(func() time.Time)}},
}

var functions = sync.OnceValue(func() []expr.Option {
	options := []expr.Option{expr.DisableBuiltin("log2")} // it has no exact result
	for name, f := range exactFunctions {
		options = append(options, expr.DisableBuiltin(name), expr.Function(name, f.run, f.signatures...))
	}
	for name, op := range operators {
		options = append(options, expr.Function("$"+name, withNumerals(name, op), new(variadic)))
	}
	return options
})

func functionNames() []string {
	return slices.DeleteFunc(slices.Clone(builtin.Names), func(name string) bool { return name == "log2" })
}

func toText(x any) (any, error) {
	value, err := toValue(x)
	if x == nil || err != nil {
		return nil, err
	}
	return value.String(), nil
}

func fromJSON(x any) (any, error) {
	if x == nil {
		return nil, nil
	}
	text, ok := x.(string)
	if !ok || !json.Valid([]byte(text)) {
		return nil, fmt.Errorf("%s is not JSON", describe(x))
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var parsed any
	err := decoder.Decode(&parsed)
	return withExactNumbers(parsed), err
}

func withExactNumbers(x any) any {
	switch x := x.(type) {
	case json.Number:
		return fromValue(message.Value{Kind: message.Float, Text: string(x)})
	case []any:
		for i := range x {
			x[i] = withExactNumbers(x[i])
		}
	case map[string]any:
		for name := range maps.Keys(x) {
			x[name] = withExactNumbers(x[name])
		}
	}
	return x
}
