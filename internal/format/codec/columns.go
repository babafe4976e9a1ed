package codec

import (
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// Columns are those of a table that is being written. They find their values in rows of any shape.
type Columns struct {
	// Names are those of the first row, unless they are set before it.
	Names []string
	// IsChoice says that a user has listed the names, so that a row's other fields are left out and are no error.
	IsChoice bool
	// Format is the key under which a user can list them.
	Format message.Format

	shape  *message.Shape // of the last row
	places []int          // where each column is in that shape, or -1
}

// Value returns a column's value in a row of the shape that was last adopted. A missing one is NULL.
func (c *Columns) Value(row message.Row, column int) message.Value {
	if c.places[column] < 0 {
		return message.Value{}
	}
	return row.Values[c.places[column]]
}

// Adopt matches the fields of the next row with the columns, by name.
func (c *Columns) Adopt(shape *message.Shape) error {
	if shape == c.shape || c.shape != nil && slices.Equal(shape.Fields, c.shape.Fields) {
		return nil
	}
	place, names := make(map[string]int, len(shape.Fields)), make([]string, len(shape.Fields))
	for i, field := range shape.Fields {
		if _, repeated := place[field.Name]; repeated {
			return message.Rejected.Errorf("the row has two fields named %q; give each a name of its own", field.Name)
		}
		place[field.Name], names[i] = i, field.Name
	}
	if len(c.Names) == 0 {
		c.Names = names
	}
	places := make([]int, len(c.Names))
	for i, name := range c.Names {
		places[i] = -1
		if at, ok := place[name]; ok {
			places[i] = at
			delete(place, name)
		}
	}
	if len(place) > 0 && slices.Contains(places, -1) {
		if err := c.placeLoosely(places, place); err != nil {
			return err
		}
	}
	if len(place) > 0 && !c.IsChoice {
		extra := slices.IndexFunc(names, func(name string) bool {
			_, left := place[name]
			return left
		})
		return message.Rejected.Errorf(
			"the row has the field %q, which the header lacks; list the columns to write in %s.columns",
			names[extra], c.Format)
	}
	c.shape, c.places = shape, places
	return nil
}

// placeLoosely gives each column that has no field yet the one left that differs only in case, spaces and underscores.
func (c *Columns) placeLoosely(places []int, left map[string]int) error {
	folded := map[string][]string{}
	for name := range left {
		folded[message.FoldName(name)] = append(folded[message.FoldName(name)], name)
	}
	for i, column := range c.Names {
		if places[i] >= 0 {
			continue
		}
		switch alike := folded[message.FoldName(column)]; {
		case len(alike) > 1:
			slices.Sort(alike)
			return message.Rejected.Errorf("the fields %q and %q both fit the column %q; spell it as one of them",
				alike[0], alike[1], column)
		case len(alike) == 1:
			places[i] = left[alike[0]]
			delete(left, alike[0])
			delete(folded, message.FoldName(column))
		}
	}
	return nil
}

// FieldNames reads through a body whose rows leave out what is NULL, as those of XML and JSON do, and returns each
// name that any of them has.
func FieldNames(bodies Bodies, body message.Body) (names []string, _ error) {
	seen := map[string]bool{}
	for row, err := range bodies.Rows(body) {
		if err != nil {
			return nil, err
		}
		for _, field := range row.Shape.Fields {
			if !seen[field.Name] {
				seen[field.Name] = true
				names = append(names, field.Name)
			}
		}
	}
	return names, nil
}

// CheckFlat rejects a row that has a field which no column of that kind of table can hold.
func CheckFlat(row message.Row, table string) error {
	if i := slices.IndexFunc(row.Values, func(v message.Value) bool { return v.Kind == message.Unreadable }); i >= 0 {
		return message.Rejected.Errorf("%s cannot be a column of %s: it repeats or has parts of its own",
			row.Shape.Fields[i].Name, table)
	}
	return nil
}
