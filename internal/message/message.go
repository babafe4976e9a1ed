package message

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Message never changes once it is in the box.
type Message struct {
	ID    ID
	Port  string
	Props map[string]string
	Body  Body
	// Resend tells an operator's resends to one port apart. It is 0 in the first delivery.
	Resend int
	// Now, if set, is what now() gives in the expressions that run on it.
	Now time.Time
	// Warn, if set, takes the warnings of the scripts that run on it.
	Warn func(text string)
	// Notation is how its text is read. From the box it has only its provenance, until Notations complete it.
	Notation Notation
	// Members are the messages that it is made of, if a send port has gathered several into one.
	Members []*Message
}

// A Body is a Row, Rows or a *Document.
type Body interface {
	// Type is "namespace#root", or the root alone.
	Type() string
}

// A Field names one value of a row. Its Kind is the column's, which a NULL does not show.
type Field struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Type string `json:"type,omitempty"` // the database's name for it
	// Children is set if the field holds rows, and is their shape.
	Children *Shape `json:"children,omitempty"`
}

// A Shape is what the rows of one result have in common.
type Shape struct {
	Root      string `json:"root"`                // the element of one row
	ListRoot  string `json:"list_root,omitempty"` // the element around many
	Namespace string `json:"namespace,omitempty"`
	// Typed asks for the XML of WCF-SQL: an element around each result set, and its spelling of dates and times.
	Typed bool `json:"typed,omitempty"`
	// Blank says that a NULL was an empty field of a CSV, which other documents show as empty text.
	Blank bool `json:"blank,omitempty"`
	// Open says that the row stands for an element or an object, whose names are exact, and which may lack any field.
	Open bool `json:"open,omitempty"`
	// Partial says that a test case has given only some of its table's columns, so that any other is NULL.
	Partial bool    `json:"partial,omitempty"`
	Fields  []Field `json:"fields"`
}

// Index returns the place of the named field, or -1.
func (s *Shape) Index(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}

// Find is Index by FindName.
func (s *Shape) Find(name string) (int, error) {
	if i := s.Index(name); i >= 0 {
		return i, nil
	}
	return FindName(s.Names(), name)
}

// Names returns the fields' names.
func (s *Shape) Names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// ListType is the type of a body that has all the rows.
func (s *Shape) ListType() string { return s.qualify(s.ListRoot) }

func (s *Shape) qualify(root string) string {
	if s.Namespace == "" {
		return root
	}
	return s.Namespace + "#" + root
}

// A Row has one value for each field of its shape.
type Row struct {
	Shape  *Shape
	Values []Value
	// Children has a list for each field that holds rows.
	Children [][]Row
}

// Get returns the named value; a missing one is NULL.
func (r Row) Get(name string) Value {
	if i := r.Shape.Index(name); i >= 0 {
		return r.Values[i]
	}
	return Value{}
}

// Type implements Body.
func (r Row) Type() string { return r.Shape.qualify(r.Shape.Root) }

// Text returns a value as documents spell it.
func (r Row) Text(i int) string {
	v := r.Values[i]
	if !r.Shape.Typed || !v.IsTemporal() {
		return v.String()
	}
	switch moment, _ := ParseMoment(v.Text); v.Kind {
	case Date, Timestamp:
		return OfTime(Instant, moment.At).String()
	case Time:
		clock := strings.Split(OfTime(Time, moment.At).String(), ":")
		return fmt.Sprintf("PT%dH%dM%sS", moment.At.Hour(), moment.At.Minute(), strings.TrimPrefix(clock[2], "0"))
	}
	return v.String()
}

// Rows is a whole poll or result set as one body. It is never empty.
type Rows []Row

// Type implements Body.
func (r Rows) Type() string { return r[0].Shape.ListType() }

// RowsOf returns the rows of a Row or of Rows, and nil for a document.
func RowsOf(body Body) Rows {
	if row, one := body.(Row); one {
		return Rows{row}
	}
	rows, _ := body.(Rows)
	return rows
}

// A Key identifies a row in its source.
type Key []Value

// String joins the key's values with commas, escaped so that two keys never share a spelling.
func (k Key) String() string {
	if len(k) == 1 {
		return k[0].String()
	}
	parts := make([]string, len(k))
	for i, v := range k {
		parts[i] = keyEscaper.Replace(v.String())
	}
	return strings.Join(parts, ",")
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `,`, `\,`)

// Identity is the same for two reads of one key, even by connections in different time zones.
func (k Key) Identity() string {
	if !slices.ContainsFunc(k, func(v Value) bool { return v.Kind == Instant }) {
		return k.String()
	}
	inUTC := slices.Clone(k)
	for i, v := range k {
		if moment, ok := ParseMoment(v.Text); ok && v.Kind == Instant {
			inUTC[i] = OfTime(Instant, moment.At.UTC()).Value()
		}
	}
	return inUTC.String()
}
