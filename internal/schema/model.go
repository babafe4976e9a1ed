package schema

import (
	"math"

	"github.com/waybill/waybill/internal/xml"
)

// A Document is a file as one namespace uses it. A file without a target namespace takes that of each schema that
// includes it, and so can be several documents.
type Document struct {
	Origin
	File      *File
	Namespace string
	Links     []*Link
	// Members are the globals, and anything Unknown among them.
	Members []Member

	faults []Fault
}

// Elements lists the document's own global elements.
func (d *Document) Elements() []*Element {
	var elements []*Element
	for _, member := range d.Members {
		if e, ok := member.(*Element); ok {
			elements = append(elements, e)
		}
	}
	return elements
}

// Prefixes lists those that the document declares at its top.
func (d *Document) Prefixes() []xml.Binding { return d.node.Declarations() }

// Names lists the names of all that the document declares, at any depth.
func (d *Document) Names() []xml.Name { return d.namesWithin() }

// A Link is an include, an import or a redefine.
type Link struct {
	Origin
	IsImport bool
	// Location is a path, an address or a .NET type name. An import may have none.
	Location string
	// Namespace is the one that the other file is to have.
	Namespace     string
	Redefinitions []Global
}

// Relocate changes the location in the file's tree, for a caller that writes the file to another place.
func (l *Link) Relocate(location string) {
	l.Location = location
	xml.Edit(l.node).SetAttribute(xml.Name{Local: "schemaLocation"}, location)
}

// A Member stands in a document, a type or a group. It is a Global, a *Group, a *GroupUse, an *AttributeGroupUse,
// a *Wildcard or an *Unknown.
type Member interface{ Where() Origin }

// A Global can be defined at the top of a document, and referred to by name.
// It is an *Element, an *Attribute, a *Type, a *NamedGroup or an *AttributeGroup.
type Global interface {
	Member
	Declared() *Declaration
	Kind() Kind
}

// A Kind of global has a table of names to itself.
type Kind string

// A Declaration is what all globals have. The name is empty for an anonymous type, and where there is a ref instead.
type Declaration struct {
	Origin
	Name xml.Name
}

// Declared implements Global.
func (d *Declaration) Declared() *Declaration { return d }

// Kind implements Global.
func (*Element) Kind() Kind { return "element" }

// Kind implements Global.
func (*Attribute) Kind() Kind { return "attribute" }

// Kind implements Global.
func (*Type) Kind() Kind { return "type" }

// Kind implements Global.
func (*NamedGroup) Kind() Kind { return "group" }

// Kind implements Global.
func (*AttributeGroup) Kind() Kind { return "attributeGroup" }

// A Reference names a global.
type Reference struct {
	Origin
	// Attribute is the one that holds it, and Written is its text, which is empty if there is no reference.
	Attribute, Written string
	// Name is one that nothing has if Err says why the text is not a name.
	Name xml.Name
	Err  error
}

// IsSet reports whether there is a reference.
func (r Reference) IsSet() bool { return r.Written != "" }

// A TypeUse names a type or defines one in place. It may do neither.
type TypeUse struct {
	Named  Reference
	Inline *Type
}

// Unbounded is the Max of what may repeat without limit.
const Unbounded = math.MaxInt

// Occurs says how often something may occur.
type Occurs struct {
	Min, Max int
	// Malformed says that a bound is not a number. Min is then 1, or Max is Unbounded.
	Malformed bool
}

// A Preset is a default or a fixed value.
type Preset struct {
	Origin
	Text  string
	Fixed bool
}

// An Element declares an element, or has a Ref to a global one.
type Element struct {
	Declaration
	Occurs             Occurs
	Ref                Reference
	Type               TypeUse
	Preset             *Preset
	Nillable, Abstract bool
	Block, Final       Methods
	SubstitutionGroup  Reference
	Constraints        []*Constraint
}

// An Attribute declares an attribute, or has a Ref to a global one.
type Attribute struct {
	Declaration
	Ref                  Reference
	Type                 TypeUse
	Preset               *Preset
	Required, Prohibited bool
}

// A Type is a simple or a complex type.
type Type struct {
	Declaration
	Complex, Abstract, Mixed bool
	Block, Final             Methods
	// Derivation is nil for a complex type that has no base. Members are then all its content.
	Derivation *Derivation
	Members    []Member
}

// Methods is a set of ways to make one type, or element, stand for another.
type Methods uint8

// The methods.
const (
	Extension Methods = 1 << iota
	Restriction
	Substitution
	List
	Union
)

// A Derivation makes a type from others.
type Derivation struct {
	Origin
	Method Methods
	// Content is the simpleContent or complexContent around it, in a complex type.
	Content       Origin
	SimpleContent bool
	// Base is the type of the items for a List. A restriction of simple content may have both a name and a type in it.
	Base TypeUse
	// Alternatives are the members of a Union.
	Alternatives []TypeUse
	Facets       []Facet
	Members      []Member
}

// A Facet narrows a simple type. Its Tag says how.
type Facet struct {
	Origin
	Value string
}

// A Compositor says how the members of a group follow each other.
type Compositor string

// The compositors.
const (
	Sequence Compositor = "sequence"
	Choice   Compositor = "choice"
	All      Compositor = "all"
)

// A Group is a sequence, a choice or an all.
type Group struct {
	Origin
	Occurs     Occurs
	Compositor Compositor
	Members    []Member
}

// A NamedGroup should have one member, which is a *Group.
type NamedGroup struct {
	Declaration
	Members []Member
}

// A GroupUse refers to a NamedGroup.
type GroupUse struct {
	Origin
	Occurs Occurs
	Ref    Reference
}

// An AttributeGroup names a set of attributes.
type AttributeGroup struct {
	Declaration
	Members []Member
}

// An AttributeGroupUse refers to an AttributeGroup.
type AttributeGroupUse struct {
	Origin
	Ref Reference
}

// A Wildcard admits any element, or any attribute, of the listed namespaces or, if Negated, of all the others.
type Wildcard struct {
	Origin
	Occurs       Occurs
	OfAttributes bool
	Namespaces   []string
	Negated      bool
	Process      Processing
}

// Processing says how far what a wildcard admits is validated.
type Processing string

// The ways of processing.
const (
	Strict Processing = "strict"
	Lax    Processing = "lax"
	Skip   Processing = "skip"
)

// A ConstraintKind says what a Constraint demands.
type ConstraintKind string

// The kinds of constraint.
const (
	Unique ConstraintKind = "unique"
	Key    ConstraintKind = "key"
	KeyRef ConstraintKind = "keyref"
)

// A Constraint is on the values of fields within an element.
type Constraint struct {
	Declaration
	Kind     ConstraintKind
	Selector XPath
	Fields   []XPath
	Refer    Reference // of a KeyRef
}

// An XPath is the selector or a field of a Constraint.
type XPath struct {
	Origin
	Text string
}

// Unknown is a member that the model has no type for: a notation, or something that XSD does not allow there.
type Unknown struct{ Origin }
