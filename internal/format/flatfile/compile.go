package flatfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
)

// The limits of a schema, once its refs and named types are expanded.
const (
	maxParts = 100_000
	maxDepth = 200
)

// A compiler turns declarations into parts.
type compiler struct {
	model    *schema.Schema
	defaults defaults
	open     []schema.Origin // the declarations that are being expanded
	parts    int
	used     map[*schema.Document]bool
}

// lookUp returns the global declaration that a reference names.
func lookUp[G schema.Definition](c *compiler, from schema.Member, ref schema.Reference) (G, error) {
	var none G
	if ref.Err != nil {
		return none, errorAt(from, "%s: %v", ref.Attribute, ref.Err)
	}
	found := schema.Find[G](c.model, ref)
	if found == none {
		return none, errorAt(from, "the %s %s is not declared; declare it, or import or include the schema that does",
			none.Kind(), ref.Name)
	}
	c.used[found.Where().Document()] = true
	return found, nil
}

// enter guards against declarations that never end. The caller defers leave if it succeeds.
func (c *compiler) enter(declaration schema.Member) error {
	at := declaration.Where()
	c.parts++
	switch {
	case slices.Contains(c.open, at):
		return errorAt(at, "this %s contains itself, which is not supported in a flat-file schema; "+
			"spell out each level", at.Tag())
	case len(c.open) == maxDepth:
		return errorAt(at, "declarations nest more than %d deep, which is the limit", maxDepth)
	case c.parts > maxParts:
		return errorAt(at, "the schema expands to more than %d declarations, which is the limit", maxParts)
	}
	c.open = append(c.open, at)
	return nil
}

func (c *compiler) leave() { c.open = c.open[:len(c.open)-1] }

// A declared is an element or an attribute where it is used, with what its declaration says.
// Use and declaration are the same unless there is a ref.
type declared struct {
	use, declaration schema.Global
	typ              schema.TypeUse
	preset           *schema.Preset // or nil
}

func (c *compiler) element(use *schema.Element, owner *part) (*part, error) {
	p, declaration := &part{owner: owner}, use
	err := p.setOccurs(use, use.Occurs)
	if err == nil && use.Ref.IsSet() {
		declaration, err = lookUp[*schema.Element](c, use, use.Ref)
	}
	if err != nil {
		return nil, err
	}
	if declaration.Abstract {
		return nil, errorAt(declaration, "an abstract element is not supported in a flat-file schema; use xs:choice")
	}
	return p, c.fill(p, declared{use, declaration, declaration.Type, cmp.Or(use.Preset, declaration.Preset)})
}

func (c *compiler) attribute(use *schema.Attribute, owner *part) (*part, error) {
	// An attribute is optional in XSD unless it says otherwise, and BizTalk reads it so.
	p, declaration := &part{owner: owner, most: 1}, use
	p.attribute = true
	switch {
	case use.Required:
		p.least = 1
	case use.Prohibited:
		p.most = 0
	}
	if use.Ref.IsSet() {
		var err error
		if declaration, err = lookUp[*schema.Attribute](c, use, use.Ref); err != nil {
			return nil, err
		}
	}
	return p, c.fill(p, declared{use, declaration, declaration.Type, cmp.Or(use.Preset, declaration.Preset)})
}

func textOf(preset *schema.Preset) string {
	if preset == nil {
		return ""
	}
	return strings.TrimSpace(preset.Text)
}

func (p *part) setOccurs(use schema.Member, occurs schema.Occurs) error {
	if occurs.Malformed || occurs.Min > occurs.Max || occurs.Min > maxParts {
		return errorAt(use, "minOccurs must be a whole number up to %d, and maxOccurs no smaller or unbounded",
			maxParts)
	}
	p.least, p.most = occurs.Min, occurs.Max
	return nil
}

// fill makes p a field or a record, as its type says.
func (c *compiler) fill(p *part, d declared) error {
	p.name = d.declaration.Declared().Name
	if !xml.IsNCName(p.name.Local) {
		return errorAt(d.declaration, "%q is not a valid name for an %s", p.name.Local, d.declaration.Kind())
	}
	complexType, builtin, err := c.typeOf(d.declaration, d.typ)
	if err != nil {
		return err
	}
	if err := c.enter(d.declaration); err != nil {
		return err
	}
	defer c.leave()
	if complexType == nil {
		if p.owner == nil {
			return errorAt(d.use, "the root %s must be a record, with a complex type", p.name.Local)
		}
		info := annotationOf("fieldInfo", d.declaration, d.use)
		p.fallback, p.hasFallback = textOf(d.preset), d.preset != nil
		c.defaults.layOutField(p, info, builtin)
		return info.err
	}
	p.kind = record
	info := annotationOf("recordInfo", complexType, d.declaration, d.use)
	c.defaults.layOutRecord(p, info)
	if info.err != nil {
		return info.err
	}
	p.content = &part{kind: sequence, least: 1, most: 1, owner: p}
	return c.addType(complexType, p)
}

// typeOf returns a complex type, or else the built-in type that a simple one derives from.
func (c *compiler) typeOf(at schema.Member, use schema.TypeUse) (complexType *schema.Type, builtin string, err error) {
	for range maxDepth {
		t := use.Inline
		if use.Named.Name.Space == schema.Namespace {
			return nil, use.Named.Name.Local, nil
		}
		if use.Named.IsSet() {
			if t, err = lookUp[*schema.Type](c, at, use.Named); err != nil {
				return nil, "", err
			}
		}
		if t == nil {
			return nil, "string", nil
		}
		if t.Complex {
			return t, "", nil
		}
		if infos := t.Annotations(); len(infos) > 0 {
			return nil, "", errorAt(infos[0],
				"%s on a simple type is not supported; move it to the element or attribute", infos[0].Tag())
		}
		if t.Derivation == nil || t.Derivation.Method != schema.Restriction {
			return nil, "string", nil
		}
		at, use = t.Derivation, t.Derivation.Base
	}
	return nil, "", errorAt(at, "this type derives from itself; give it another base")
}
