package pipeline

import (
	"slices"

	"github.com/waybill/waybill/internal/message"
)

// A columnSet has a column for each field of the shapes that it is given, in the order in which they first come.
type columnSet struct {
	fields []message.Field
	last   *message.Shape
	// exact has each column's place by its name. Folded has the first place by message.FoldName.
	exact, folded map[string]int
}

// add lets a row's field share the column that it would be found in by name. The names of XML and JSON stay exact.
func (c *columnSet) add(shape *message.Shape) {
	if shape == c.last || (c.last != nil && slices.Equal(shape.Fields, c.last.Fields)) {
		return
	}
	if c.last == nil {
		c.exact, c.folded = map[string]int{}, map[string]int{}
		for _, field := range shape.Fields {
			c.append(field)
		}
	}
	c.last = shape
	taken := map[int]bool{}
	for _, field := range shape.Fields {
		if place, found := c.exact[field.Name]; found {
			taken[place] = true
		}
	}
	for _, field := range shape.Fields {
		if _, found := c.exact[field.Name]; found {
			continue
		}
		place, found := c.folded[message.FoldName(field.Name)]
		if !found || taken[place] || shape.Open {
			place = c.append(field)
		}
		taken[place] = true
	}
}

func (c *columnSet) append(field message.Field) (place int) {
	place = len(c.fields)
	c.fields, c.exact[field.Name] = append(c.fields, field), place
	folded := message.FoldName(field.Name)
	if _, known := c.folded[folded]; !known {
		c.folded[folded] = place
	}
	return place
}

// widen returns a row of the first shape with every column. Those that it lacked are NULL.
func (c *columnSet) widen(first message.Row) message.Row {
	shape := *first.Shape
	shape.Fields = c.fields
	first.Shape = &shape
	first.Values = slices.Concat(first.Values, make([]message.Value, len(c.fields)-len(first.Values)))
	return first
}
