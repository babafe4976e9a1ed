package expression

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/waybill/waybill/internal/message"
)

// flatten leaves out nil, as SQL's aggregates do.
func flatten(args []any) []any {
	var items []any
	for _, arg := range args {
		if list, ok := asList(arg); ok {
			items = append(items, flatten(list)...)
		} else if arg != nil {
			items = append(items, arg)
		}
	}
	return items
}

func sum(items []any) (total any, err error) {
	total = 0
	for _, item := range items {
		if total, err = calculate(unrounded.Add, total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func mean(items []any) (any, error) {
	total, err := sum(items)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return calculate(divide, total, len(items))
}

func median(items []any) (any, error) {
	if _, err := sum(items); err != nil || len(items) == 0 {
		return nil, err
	}
	sorted := slices.SortedStableFunc(slices.Values(items), func(a, b any) int {
		sign, _ := compareNumbers(a, b) // sum has read them all
		return sign
	})
	return mean(sorted[(len(sorted)-1)/2 : len(sorted)/2+1])
}

func extreme(items []any, direction int) (best any, err error) {
	order := orderOf(items...)
	for _, item := range items {
		sign := direction
		if best != nil {
			if sign, err = order(item, best); err != nil {
				return nil, err
			}
		}
		if sign == direction {
			best = item
		}
	}
	return best, nil
}

func sortBy(list, by any, order []any) (sorted []any, err error) {
	items, ok := asList(list)
	keys, _ := asList(by)
	if !ok {
		return nil, fmt.Errorf("cannot sort %s", describe(list))
	}
	direction := 1
	if len(order) > 0 && order[0] != "asc" {
		if direction = -1; order[0] != "desc" {
			return nil, errors.New(`the order must be "asc" or "desc"`)
		}
	}
	places, rank := make([]int, len(items)), orderOf(keys...)
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int {
		sign, failure := rank(keys[i], keys[j])
		if failure != nil {
			err = failure
		}
		return sign * direction
	})
	for _, i := range places {
		sorted = append(sorted, items[i])
	}
	return sorted, err
}

// identity is the same for numbers of one size, whatever their scale. The parts of a list or an object are quoted,
// or ["a b", "c"] would be ["a", "b c"].
func identity(x any) string {
	var parts []string
	if list, ok := asList(x); ok {
		for _, item := range list {
			parts = append(parts, identity(item))
		}
		return fmt.Sprintf("%q", parts)
	}
	if object, ok := x.(map[string]any); ok {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			parts = append(parts, name, identity(object[name]))
		}
		return fmt.Sprintf("object%q", parts)
	}
	if d, ok := asNumber(x); ok {
		reduced, _ := new(apd.Decimal).Reduce(d)
		return message.OfDecimal(reduced).Text
	}
	return fmt.Sprint(x)
}

func groupBy(list, by any) map[string]any {
	items, _ := asList(list)
	keys, _ := asList(by)
	groups := map[string]any{}
	for i, item := range items {
		group, _ := groups[identity(keys[i])].([]any)
		groups[identity(keys[i])] = append(group, item)
	}
	return groups
}

func uniq(list any) (any, error) {
	items, ok := asList(list)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", describe(list))
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		repeated := seen[identity(item)]
		seen[identity(item)] = true
		return repeated
	}), nil
}
