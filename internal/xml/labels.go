package xml

import "slices"

type labelID uint32

// noLabel is that of the nodes that have no name.
const noLabel labelID = 0

type prefixedName struct {
	name   Name
	prefix string
}

func (p *prefixedName) is(name Name, prefix string) bool {
	return p.name.Local == name.Local && p.name.Space == name.Space && p.prefix == prefix
}

// A label is what many nodes have in common: a name as it is written, and the namespaces that are declared with it.
type label struct {
	prefixedName
	declarations []Binding
	// following is the label that was asked for after this one the last time. Records repeat, so it is a good guess.
	following labelID
	// declaring is the last label that was made of this one by adding declarations.
	declaring labelID
	// private says that only one element has it, so that its declarations may be changed.
	private bool
	// isValid says that XML allows its local name.
	isValid bool
}

// labels is the table of a tree's labels. Those without declarations are in it once each.
type labels struct {
	all   []label
	last  labelID
	plain map[prefixedName]labelID // made when there are too many to go through
}

func (l *labels) add(made label) labelID {
	made.isValid = IsNCName(made.name.Local)
	l.all = append(l.all, made)
	return labelID(len(l.all) - 1)
}

// of gives the label of a name without declarations.
func (l *labels) of(name Name, prefix string) labelID {
	id := l.all[l.last].following
	if !l.all[id].is(name, prefix) {
		id = l.find(prefixedName{name, prefix})
		l.all[l.last].following = id
	}
	l.last = id
	return id
}

func (l *labels) find(wanted prefixedName) labelID {
	const few = 24
	if len(l.all) <= few {
		for id := range l.all {
			if l.all[id].is(wanted.name, wanted.prefix) && l.all[id].declarations == nil {
				return labelID(id)
			}
		}
		return l.add(label{prefixedName: wanted})
	}
	if l.plain == nil {
		l.plain = make(map[prefixedName]labelID, 2*few)
		for id := range l.all {
			if l.all[id].declarations == nil {
				l.plain[l.all[id].prefixedName] = labelID(id)
			}
		}
	}
	id, known := l.plain[wanted]
	if !known {
		id = l.add(label{prefixedName: wanted})
		l.plain[wanted] = id
	}
	return id
}

// declaring gives a label that has more declarations than another. Records that each declare the same share it.
func (l *labels) declaring(base labelID, more []Binding) labelID {
	if len(more) == 0 {
		return base
	}
	from := &l.all[base]
	if id := from.declaring; id != noLabel && slices.Equal(l.all[id].declarations[len(from.declarations):], more) {
		return id
	}
	id := l.add(label{prefixedName: from.prefixedName, declarations: slices.Concat(from.declarations, more)})
	if !l.all[base].private {
		l.all[base].declaring = id
	}
	return id
}

// like gives a label that says the same as one of any table.
func (l *labels) like(other *label) labelID {
	if other.is(Name{}, "") && other.declarations == nil {
		return noLabel
	}
	return l.declaring(l.of(other.name, other.prefix), other.declarations)
}
