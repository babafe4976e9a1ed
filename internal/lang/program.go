package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
)

// A Language turns source into programs.
type Language interface {
	// Compile checks the source, which may name only what the scope has. Its error says where in the source.
	Compile(source string, scope Scope) (Program, error)
	// CheckName says why a program could not call a variable or a message by that name.
	CheckName(name string) error
}

// A Program is compiled once, and may be run by many goroutines.
// It passes on an error of its bindings or of a module so that errors.As still finds it.
type Program interface {
	// Evaluate gives a result of any form.
	Evaluate(b Bindings) (Value, error)
	// Test evaluates it as a condition, by its language's idea of truth.
	Test(b Bindings) (bool, error)
	// Uses says what it depends on.
	Uses() Uses
}

// Uses is what the compiler has learnt of a program, or of several.
type Uses struct {
	// Names are the scope's variables and messages that it reads. An instance keeps only these for a compensation.
	Names []string
	// Fields are what it reads directly from the arrival's body.
	Fields Fields
	// Members has an entry for each reading of a variable.
	Members []Member
	// Path is set if the program is a name with members and no more, as body.Lines.Line is. It has each of those words.
	Path []string
	// Body is all that it reads of that body, at any depth. ReadsID says that it reads the arrival's id.
	Body    codec.Selection
	ReadsID bool
	// ReadsClock says that it calls now().
	ReadsClock bool
	// ReadsArrival says that it reads more of the arrival than its id.
	ReadsArrival bool
	// CallsModule says that it calls a function of a module, and so may warn.
	CallsModule bool
	// IsConstant says that it gives the same whenever it runs: it reads no name, no module and no clock.
	IsConstant bool
}

// A Member is what a program reads directly from a variable. Its field has no name if the variable is read whole.
type Member struct {
	Variable string
	Field
}

// MembersOf returns the fields that are read directly from a variable, and whether it is also read in another way.
func (u Uses) MembersOf(variable string) (fields Fields, isReadWhole bool) {
	for _, member := range u.Members {
		switch {
		case member.Variable != variable:
		case member.Name == "":
			isReadWhole = true
		default:
			fields = fields.With(member.Field)
		}
	}
	return fields, isReadWhole
}

// With returns what two programs use between them.
func (u Uses) With(other Uses) Uses {
	return Uses{
		Names:        slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.Names, other.Names)))),
		Fields:       u.Fields.With(other.Fields...),
		Members:      slices.Concat(u.Members, other.Members),
		Body:         u.Body.With(other.Body),
		ReadsID:      u.ReadsID || other.ReadsID,
		ReadsClock:   u.ReadsClock || other.ReadsClock,
		ReadsArrival: u.ReadsArrival || other.ReadsArrival,
		CallsModule:  u.CallsModule || other.CallsModule,
		IsConstant:   u.IsConstant && other.IsConstant,
	}
}

// A Module is a set of functions, which programs call as MODULE.FUNCTION(...). Many goroutines may use it.
type Module interface {
	// Origin is what errors call it, such as its file.
	Origin() string
	// Has reports whether a call of that function is to compile.
	Has(function string) bool
	// Functions returns the names of its functions, in order.
	Functions() []string
	// Call runs a function for a program that has those bindings.
	Call(b Bindings, function string, arguments []Value) (Value, error)
}

// An Environment is what an app gives all of its programs. The zero one gives nothing.
type Environment struct {
	Modules map[string]Module
	// Concealer returns what puts ${NAME} back for the value of each variable that a text may have had filled in.
	Concealer func(text string) *strings.Replacer
}

// ModuleNames returns the modules' names, in order.
func (e Environment) ModuleNames() []string { return slices.Sorted(maps.Keys(e.Modules)) }

// Conceal keeps the values of ${VARIABLES}, any of which may be a secret, out of a text for people.
func (e Environment) Conceal(text string) string {
	if e.Concealer == nil {
		return text
	}
	return e.Concealer(text).Replace(text)
}
