package xpath

import "slices"

// A condition is one that a node must meet, and by which such nodes can be found without trying each.
type condition interface {
	// narrow may leave nodes that do not meet it.
	narrow(l shortlist, run *evaluation) shortlist
	// through gives the condition on a node from which the step finds one that meets this.
	through(s *step) condition
}

// isKey holds if the term's value depends on the node, and on nothing else.
func (t *term) isKey() bool { return t.uses&usesNode != 0 && t.isSteady() }

// isWanted holds if the term has one value throughout a search.
func (t *term) isWanted() bool { return t.uses&(usesFocus|usesExtension) == 0 }

// equals is the condition key = wanted.
type equals struct {
	key    *key
	wanted func(focus) Value
}

// conditionsOfEqual gives the condition, if any, that a = b puts on the context node.
func conditionsOfEqual(a, b term) []condition {
	if a.uses&usesNode == 0 {
		a, b = b, a
	}
	if !a.isKey() || a.result == BooleanType || a.result == unknownType || !b.isWanted() {
		return nil
	}
	return []condition{equals{new(keyOf(a)), b.value}}
}

func (c equals) narrow(l shortlist, run *evaluation) shortlist {
	var wanted Value
	if l.try(run, func(f focus) { wanted = c.wanted(f) }) {
		l.narrowToEqual(c.key, wanted, run)
	}
	return l
}

func (c equals) through(s *step) condition { return equals{new(c.key.through(s)), c.wanted} }

// longestStart bounds the starts of a text that are looked up, since each length may need an index of its own.
const longestStart = 64

// conditionsOfStart gives the condition, if any, that starts-with(text, start) puts on the context node.
func conditionsOfStart(text, start term) []condition {
	switch {
	case text.isKey() && start.isWanted():
		return []condition{startsWith{textKeyOf(text), start.text}}
	case start.isKey() && text.isWanted():
		return []condition{isStartOf{textKeyOf(start), text.text}}
	}
	return nil
}

// startsWith is the condition starts-with(key, wanted).
type startsWith struct {
	key    key
	wanted func(focus) string
}

func (c startsWith) narrow(l shortlist, run *evaluation) shortlist {
	var wanted string
	if l.try(run, func(f focus) { wanted = c.wanted(f) }) && wanted != "" {
		length := min(len(wanted), longestStart)
		l.narrowToEqual(new(c.key.cutTo(length)), String(wanted[:length]), run)
	}
	return l
}

func (c startsWith) through(s *step) condition { return startsWith{c.key.through(s), c.wanted} }

// isStartOf is the condition starts-with(wanted, key), as when a zone is sought for a postal code.
type isStartOf struct {
	key    key
	wanted func(focus) string
}

func (c isStartOf) narrow(l shortlist, run *evaluation) shortlist {
	var wanted string
	if !l.try(run, func(f focus) { wanted = c.wanted(f) }) {
		return l
	}
	if index := l.indexBy(new(c.key.cutTo(longestStart)), false, run); index != nil {
		var hashes []uint32
		for length := range min(len(wanted), longestStart) + 1 {
			hashes = append(hashes, index.hash(String(wanted[:length])))
		}
		if !l.isTooMany(index.count(hashes)) {
			l.offer(index.findAny(hashes), false)
		}
	}
	return l
}

func (c isStartOf) through(s *step) condition { return isStartOf{c.key.through(s), c.wanted} }

// either is the condition that a node meets all of the one list, or all of the other.
type either struct{ one, other []condition }

// conditionsOfOr gives the condition, if any, that a or b puts on the context node.
func conditionsOfOr(a, b term) []condition {
	if a.isSteady() && b.isSteady() {
		return nil // what passes it can be kept
	}
	c := either{conditionsOfSide(a), conditionsOfSide(b)}
	if len(c.one) == 0 || len(c.other) == 0 {
		return nil
	}
	return []condition{c}
}

// conditionsOfSide also has one for a side that is no search, as in @id = $id or @default, or $id = ” or @id = $id.
func conditionsOfSide(t term) []condition {
	switch {
	case t.isWanted():
		return []condition{allOrNone(t.test)}
	case t.isKey():
		return []condition{equals{new(truthKeyOf(t)), func(focus) Value { return String(Boolean(true).String()) }}}
	}
	return t.conditions
}

func (c either) narrow(l shortlist, run *evaluation) shortlist {
	one, other := newShortlist(l.about, l.topic, l.all), newShortlist(l.about, l.topic, l.all)
	one.narrowByAll(c.one, run)
	other.narrowByAll(c.other, run)
	switch count := len(one.narrowest) + len(other.narrowest); {
	case len(one.narrowest) == 0:
		l.offer(other.narrowest, other.isKept)
	case len(other.narrowest) == 0:
		l.offer(one.narrowest, one.isKept)
	case !l.isTooMany(count):
		l.offer(slices.Clip(merge(one.narrowest, other.narrowest)), false)
	}
	return l
}

func (c either) through(s *step) condition {
	return either{allThrough(c.one, s), allThrough(c.other, s)}
}

func allThrough(conditions []condition, s *step) (earlier []condition) {
	for _, c := range conditions {
		earlier = append(earlier, c.through(s))
	}
	return earlier
}

// allOrNone is a condition that does not depend on the node.
type allOrNone func(focus) bool

func (c allOrNone) narrow(l shortlist, run *evaluation) shortlist {
	var holds bool
	if l.try(run, func(f focus) { holds = c(f) }) && !holds {
		l.offer(nil, false)
	}
	return l
}

func (c allOrNone) through(*step) condition { return c }
