package load

import (
	"slices"

	"github.com/waybill/waybill/internal/database"
)

// A finder is a way to find the rows of a load again, among all that its table has.
type finder struct {
	method method
	// key is the places, among the columns that are written, of those that byKey looks up.
	key []int
	// guard is how rows are noticed that a trigger adds or removes where the method does not look.
	guard guard
}

type method int

const (
	byEcho        method = iota // each insert returns its rows
	byTransaction               // the database knows which rows this transaction wrote
	bySerial                    // those numbered after the last that was there
	byDataset
	byKey
	byKeyAtOnce  // right after each batch, for a child, whose keys cannot be made again from the dataset
	byParent     // those that belong to the rows of an upsert
	byDifference // the whole table, before and after
	byAll        // the table has no other rows
)

type guard int

const (
	unguarded guard = iota
	byChanges
	byCount
)

// finders returns the ways that serve, the cheapest first. What the last one finds is final.
// Exposed says that a trigger may write to the table.
func (l *layout) finders(size int64, exposed, locating bool) (ways []finder) {
	guards := []guard{unguarded}
	if exposed && l.traits.Changes != "" {
		guards = []guard{byChanges, byCount}
	} else if exposed {
		guards = []guard{byCount}
	}
	switch {
	case l.load.Mode == Replace:
		return []finder{{method: byAll}}
	case l.load.Mode == Upsert && l.child != nil:
		return []finder{{method: byParent}}
	case l.load.Mode == Upsert:
		for _, g := range guards {
			ways = append(ways, finder{byKey, l.placesOf(l.key), g})
		}
		return ways
	}
	if l.traits.Echoes && guards[0] != byCount {
		// Reading a table costs far less for each byte than loading it does.
		const affordable = 20
		way := finder{method: byEcho, guard: guards[0]}
		if l.traits.Ours != "" && l.traits.Size <= affordable*size && !locating {
			way.method = byTransaction
		}
		ways = append(ways, way)
	}
	// A trigger may change a row after it has been looked up at once.
	if way, found := l.byColumn(); found && (way.method != byKeyAtOnce || !exposed) {
		way.guard = guards[0]
		ways = append(ways, way)
	}
	return append(ways, finder{method: byDifference})
}

func (l *layout) byColumn() (finder, bool) {
	switch {
	case l.traits.Serial != nil && l.fillOf(l.traits.Serial) == nil:
		return finder{method: bySerial}, true
	case l.datasetID != nil && l.traits.Finds(l.datasetID):
		return finder{method: byDataset}, true
	case l.rowID != nil && l.traits.Finds(l.rowID):
		return finder{method: byKey, key: l.placesOf([]*database.Column{l.rowID})}, true
	}
	way := finder{method: byKey}
	if l.child != nil {
		way.method = byKeyAtOnce
	}
	// A row with a NULL key is not found, which calls for the next finder.
	key := l.traits.Key(func(c *database.Column) bool {
		fill := l.fillOf(c)
		return fill != nil && (fill.isSteady() || way.method == byKeyAtOnce)
	})
	way.key = l.placesOf(key)
	return way, key != nil
}

func (l *layout) placesOf(columns []*database.Column) (places []int) {
	for _, column := range columns {
		places = append(places, slices.Index(l.columns, column))
	}
	return places
}

// isExposed reports whether a trigger of this table, or of another in its transaction, may write to it.
func (l *layout) isExposed(together []*layout) bool {
	return slices.ContainsFunc(together, func(other *layout) bool {
		return other.traits.HasTriggers && (other != l || !l.traits.Fenced)
	})
}
