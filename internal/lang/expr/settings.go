package expr

import "github.com/waybill/waybill/internal/lang"

// PortScope is that of a port's expressions, which see one message.
func PortScope(environment lang.Environment) lang.Scope {
	return lang.Scope{Language: Language{}, Environment: environment, Arrival: true}
}

// scopeOfSetting takes a setting.Decoder's Environment. One that has none compiles expressions that call no module.
func scopeOfSetting(ofDecoder any) lang.Scope {
	environment, _ := ofDecoder.(lang.Environment)
	return PortScope(environment)
}

// An Expression is a port's setting that is one expression.
type Expression struct{ lang.Expression }

// Compile implements setting.Compiler.
func (e *Expression) Compile(text string, environment any) error {
	return e.compile(text, scopeOfSetting(environment))
}

// CompileInLoop is Compile for a setting that is evaluated many times for one message, with those variables.
func (e *Expression) CompileInLoop(text string, environment any, variables ...string) error {
	scope := scopeOfSetting(environment)
	scope.Variables, scope.InLoop = variables, true
	return e.compile(text, scope)
}

func (e *Expression) compile(text string, scope lang.Scope) error {
	compiled, err := scope.Compile(text)
	if err == nil {
		e.Expression = *compiled
	}
	return err
}

// Compiled returns it for code that takes any language. It is nil for a setting that was left out.
func (e *Expression) Compiled() *lang.Expression {
	if e == nil {
		return nil
	}
	return &e.Expression
}

// A Template is a port's setting that is text with {{ expression }} in it.
type Template struct{ lang.Template }

// Compile implements setting.Compiler.
func (t *Template) Compile(text string, environment any) error {
	compiled, err := scopeOfSetting(environment).Template(text)
	if err == nil {
		t.Template = *compiled
	}
	return err
}
