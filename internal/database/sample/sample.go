// Package sample has what a dialect tells the suite in dialecttest about its product: its types, values that are hard
// to get right, and the SQL that the standard lacks. A property is skipped if it needs something that is left out.
package sample

import (
	"maps"

	"github.com/waybill/waybill/internal/message"
)

// A Set is the samples for one server. None may depend on the server's zone, language or collation.
type Set struct {
	// Server names the product and its version.
	Server string

	// Identity declares a primary key that the database numbers from 1, as in "int IDENTITY PRIMARY KEY".
	Identity string
	// LongText is a type for text of any length.
	LongText string
	// Rehearses says that Session.Rehearse works on this server.
	Rehearses bool
	// Trigger has the statements that make an insert into the table {table} raise an error if its id is 13.
	// Untrigger, if set, removes what dropping the table would leave of that.
	Trigger   []string
	Untrigger string
	// AskIsolation is a user's SQL whose last result has the transaction's level. It may read the table {table}.
	AskIsolation string
	// SetIsolation is a user's SQL that makes the session serializable for good.
	SetIsolation string

	// Values has one or more for each of the product's types.
	Values []Value
	// Exactly, if set, is an expression around %s that shows a column's value as it is stored.
	Exactly string
	// Altered has texts that a column would store as something else without a word, and that must be rejected.
	Altered Texts
	// Rounded has texts that a column changes, and that it must take under round.
	Rounded Texts
	// Respelt has texts that a column gives back in other words, but with the same meaning.
	Respelt Texts
}

// Texts has texts for each of some column types.
type Texts map[string][]string

// With returns a copy that has the others too, in place of any for the same type.
func (t Texts) With(others Texts) Texts {
	all := Texts{}
	maps.Copy(all, t)
	maps.Copy(all, others)
	return all
}

// A Value is one that a type of column must give, and take back unchanged.
type Value struct {
	Type, Literal string
	// Kind and Text are how it is read. The text of bytes is Base64.
	Kind message.Kind
	Text string

	Inexact, AnyOffset bool
	Loaded             message.Value
}

func (v Value) String() string { return v.Type + " " + v.Literal }

// Holds says that a column of the type, when it is given the SQL literal, is read as that kind and text.
func Holds(columnType, literal string, kind message.Kind, text string) Value {
	return Value{Type: columnType, Literal: literal, Kind: kind, Text: text}
}

// WithoutEquals says that = does not find the value: its type has none, or it is only near the number that is read.
func (v Value) WithoutEquals() Value {
	v.Inexact = true
	return v
}

// InAnyZone says that an instant is read with the offset of the session's zone.
func (v Value) InAnyZone() Value {
	v.AnyOffset = true
	return v
}

// LoadedAs says what a load must be given to store the value, if that is not its text.
func (v Value) LoadedAs(kind message.Kind, text string) Value {
	v.Loaded = message.Value{Kind: kind, Text: text}
	return v
}

// IsReadAs reports whether a value that was read is this one.
func (v Value) IsReadAs(read message.Value) bool {
	if v.AnyOffset {
		return read.Kind == v.Kind && message.Compare(read, message.Value{Kind: v.Kind, Text: v.Text}) == 0
	}
	return read.Kind == v.Kind && read.String() == v.Text
}
