package flatfile

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// path returns the names from the root down to a field or a record, with / between them.
func (p *part) path() string {
	if p.owner == nil {
		return p.name.Local
	}
	return p.owner.path() + "/" + p.name.Local
}

// isNamed reports whether that is its name, or the end of its path.
func (p *part) isNamed(name string) bool {
	return strings.HasSuffix("/"+p.path(), "/"+strings.TrimPrefix(name, "/"))
}

// partsOf lists the fields or the records of a schema, in order.
func (s *Schema) partsOf(k kind) (parts []*part) {
	s.root.contains(func(p *part) bool {
		if p.kind == k {
			parts = append(parts, p)
		}
		return false
	})
	return parts
}

func namesOf(parts []*part) (names []string) {
	for _, p := range parts {
		names = append(names, p.name.Local)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// findPromoted notes which field each of the root's promoted properties comes from.
func (s *Schema) findPromoted(properties []schema.Property) {
	if len(properties) == 0 {
		return
	}
	fieldAt := map[*xml.Node]*part{}
	whole := outliner{
		hasValue: func(*part) bool { return true },
		placed:   func(field *part, node *xml.Node) { fieldAt[node] = field },
	}
	root := whole.tree(s)
	s.promoted = map[*part]string{}
	for _, property := range properties {
		path, err := xpath.Compile(property.XPath, xpath.Options{})
		if err != nil { // which is reported where messages are promoted from
			continue
		}
		if nodes, _ := path.Select(root); len(nodes) > 0 && fieldAt[nodes[0]] != nil {
			s.promoted[fieldAt[nodes[0]]] = property.Name
		}
	}
}

// A FrameField is a field that the schema of a header or a trailer does not give a value by itself.
type FrameField struct {
	// Path names it in the settings.
	Path string
	// Property is the one that it is promoted to, if any.
	Property string
}

// FieldsWithoutDefault returns those that are required.
func (s *Schema) FieldsWithoutDefault() (fields []FrameField) {
	least := outliner{hasValue: func(*part) bool { return false }}
	least.tree(s)
	for _, field := range slices.Compact(least.lacking) {
		fields = append(fields, FrameField{field.path(), s.promoted[field]})
	}
	return fields
}
