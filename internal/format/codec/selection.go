package codec

import "maps"

// A Selection is what is read of an element, or of the members of one name. The zero one is all of it.
type Selection struct {
	// Members, unless it is nil, has the only ones that are read.
	Members map[string]Selection
	// First, if it is above 0, says that no more than so many of that name are read in each parent.
	First int
}

// Nothing is the Selection of one who does not look inside.
func Nothing() Selection { return Selection{Members: map[string]Selection{}} }

// IsAll reports whether everything inside is read.
func (s Selection) IsAll() bool { return s.Members == nil }

// With returns what two read between them.
func (s Selection) With(other Selection) (both Selection) {
	if s.First > 0 && other.First > 0 {
		both.First = max(s.First, other.First)
	}
	if s.IsAll() || other.IsAll() {
		return both
	}
	both.Members = maps.Clone(s.Members)
	for name, member := range other.Members {
		if own, shared := s.Members[name]; shared {
			member = own.With(member)
		}
		both.Members[name] = member
	}
	return both
}

// Covers reports whether it has all that the other has.
func (s Selection) Covers(other Selection) bool {
	switch {
	case s.First > 0 && (other.First == 0 || other.First > s.First):
		return false
	case s.IsAll() || other.IsAll():
		return s.IsAll()
	}
	for name, member := range other.Members {
		if own, has := s.Members[name]; !has || !own.Covers(member) {
			return false
		}
	}
	return true
}
