package expression

import "strings"

// String returns the expression with the names of its ${VARIABLES}, and not their values.
func (e *Expression) String() string { return e.conceal(e.source) }

func (e *Expression) conceal(text string) string {
	if e.concealer == nil {
		return text
	}
	return e.concealer.Replace(text)
}

func (s *Scripts) concealerOf(source string) *strings.Replacer {
	if s == nil || s.Concealer == nil {
		return nil
	}
	return s.Concealer(source)
}

// A concealedError may have quoted the value of one of its expression's variables.
type concealedError struct {
	error
	in *Expression
}

func (c concealedError) Error() string { return c.in.conceal(c.error.Error()) }
func (c concealedError) Unwrap() error { return c.error }
