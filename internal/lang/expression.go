package lang

import (
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// An Expression is a Program of any language, together with its source.
// Its errors quote that source, and reject the message unless something was unreachable.
type Expression struct {
	program   Program
	source    string
	concealer *strings.Replacer // or nil
}

// Compile checks and compiles source in the scope's language.
func (s Scope) Compile(source string) (*Expression, error) {
	program, err := s.Language.Compile(source, s)
	if err != nil {
		return nil, err
	}
	e := &Expression{program: program, source: source}
	if s.Concealer != nil {
		e.concealer = s.Concealer(source)
		if program.Uses().CallsModule {
			e.program = concealedProgram{program, func(text string) string { return s.Conceal(e.conceal(text)) }}
		}
	}
	return e, nil
}

// A concealedProgram conceals the warnings of its scripts, which are stored, and may quote what they were given.
type concealedProgram struct {
	Program
	conceal func(text string) string
}

func (p concealedProgram) Evaluate(b Bindings) (Value, error) {
	return p.Program.Evaluate(p.concealing(b))
}

func (p concealedProgram) Test(b Bindings) (bool, error) { return p.Program.Test(p.concealing(b)) }

func (p concealedProgram) concealing(b Bindings) Bindings {
	warn := b.Warner()
	b.Warn = func(text string) { warn(p.conceal(text)) }
	return b
}

// Evaluate implements Program.
func (e *Expression) Evaluate(b Bindings) (Value, error) {
	result, err := e.program.Evaluate(b)
	return result, e.explain(err)
}

// Test implements Program.
func (e *Expression) Test(b Bindings) (bool, error) {
	holds, err := e.program.Test(b)
	return holds, e.explain(err)
}

// Uses implements Program.
func (e *Expression) Uses() Uses { return e.program.Uses() }

// Fields returns the names that it reads directly from the body.
func (e *Expression) Fields() Fields { return e.program.Uses().Fields }

// Holds is Test on one message.
func (e *Expression) Holds(m *message.Message) (bool, error) { return e.Test(Bindings{Arrival: m}) }

// HoldsOfAny is Holds for a filter that sees the messages of every port, so that a column may well be missing.
func (e *Expression) HoldsOfAny(m *message.Message) (bool, error) {
	return e.Test(Bindings{Arrival: m, NameRule: NameRule{Optional: true}})
}

// Value evaluates it on one message, to a single value. What it reads of a bundle is what the members agree on.
func (e *Expression) Value(m *message.Message) (message.Value, error) {
	if len(m.Members) > 0 && e.Uses().ReadsArrival {
		return m.AgreedValue(e.String(), e.Value)
	}
	value, _, err := e.single(Bindings{Arrival: m})
	return value, err
}

// Column is Value for a column of a table, where a slip in a name would leave NULL for good. It also returns the
// notation by which the value is to be read, if it is text.
func (e *Expression) Column(record *message.Message) (message.Value, *message.Notation, error) {
	return e.ColumnWith(Bindings{Arrival: record})
}

// ColumnWith is Column for an expression that has variables too.
func (e *Expression) ColumnWith(b Bindings) (message.Value, *message.Notation, error) {
	record := b.Arrival
	b.NameRule.RefusesSlips = true
	value, notation, err := e.single(b)
	switch {
	case notation != nil:
	case value.Kind == message.Text && hasOwnPoint(value.Text):
		notation = new(record.Notation.WithMark(message.OwnPoint))
	default:
		notation = &record.Notation
	}
	return value, notation, err
}

func (e *Expression) single(b Bindings) (message.Value, *message.Notation, error) {
	result, err := e.program.Evaluate(b)
	if err != nil {
		return message.Value{}, nil, e.explain(err)
	}
	value, err := result.Single()
	return value, result.Notation, e.explain(err)
}

// String returns the source with the names of its ${VARIABLES}, and not their values.
func (e *Expression) String() string { return e.conceal(e.source) }

func (e *Expression) conceal(text string) string {
	if e.concealer == nil {
		return text
	}
	return e.concealer.Replace(text)
}

func (e *Expression) explain(err error) error {
	if err == nil || message.FailureOf(err) == message.Unreachable {
		return err
	}
	return message.Rejected.Errorf("%s: %w", e, concealedError{err, e})
}

// A concealedError may have quoted the value of one of its expression's variables.
type concealedError struct {
	cause error
	in    *Expression
}

func (c concealedError) Error() string { return c.in.conceal(c.cause.Error()) }
func (c concealedError) Unwrap() error { return c.cause }
