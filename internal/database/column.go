package database

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// Family is a kind of column type, which decides how a value is checked before it is written.
type Family uint8

// The families. A value for an Other column goes as text, for the database to judge.
const (
	Other Family = iota
	Boolean
	Decimal // integers too, with a scale of 0
	Float
	Text
	Binary
	Date
	Time
	Timestamp
	Instant
)

// Unlimited is the scale of a decimal that keeps every digit.
const Unlimited = 1 << 20

// SmallValue is a length up to which values need not be measured before they are read.
const SmallValue = 8000

// A Column says what a column can hold. A dialect must set the first four fields, and the limits that the type has.
type Column struct {
	Name   string
	Quoted string
	Type   string // as the database names it
	Family Family

	Nullable  bool
	Generated bool // the database refuses a value for it
	Identity  bool // the database numbers it, unless it is given a value
	Fixed     bool // it can be given a value, but not be updated
	// HasDefault is known only for the columns of a parameter that takes a table.
	HasDefault bool

	Length    int // of Text in characters, or of Binary in bytes; 0 for no limit
	Precision int // of a Decimal in digits, 0 for no limit; of a Float in bits
	Scale     int // digits kept after the point, of a Decimal or of a second
	// Bits is the width of an integer, or 0 if only Precision limits it.
	Bits      int
	Unsigned  bool
	Flag      bool // it is an integer that stands for a boolean too
	Blankless bool // its values are text, but never empty
	Padded    bool // spaces at the end of its Text mean nothing

	// HoldsBits says that it is a string of as many bits as Bits says, or else of any number up to Length.
	HoldsBits bool
	// HasYearZero says that its dates start a year before those of most products.
	HasYearZero bool

	// Incomparable says that its type has no =.
	Incomparable bool
	// ComparedAs, if set, is an expression around %s that both sides of an = are put in.
	ComparedAs string

	// Loose says that the column takes values of any family, so that only Check applies.
	Loose bool
	// Special, if set, matches what the column holds besides its family's values, such as NaN.
	Special *regexp.Regexp
	// Read, if set, is the expression that reads the column without loss.
	Read string
	// Draw, if set, is its default: an expression that gives a new key wherever it stands. Only a dialect that cannot
	// return the rows of an insert has to know.
	Draw string
	// Size is the expression for about how many bytes a value has. Set it if that can be more than SmallValue.
	Size string
	// Bind, if set, adds a parameter for the column and returns the expression that stands for it.
	Bind func(message.Value, *Params) string
	// Retype, if set, gives a value that was read its kind, where the driver cannot.
	Retype func(message.Value) message.Value
	// AsKey, if set, gives the form of a retyped value by which its row is known in the box.
	AsKey func(message.Value) message.Value
	// Check, if set, is the dialect's own last word on a value that is not NULL, after the family's.
	Check Check
	// Asks says that Check uses the transaction.
	Asks bool
	// Spelling is set if the database may give a value back in other words than it was given.
	Spelling Spelling
}

// A Check returns the value as its column will hold it, or why it cannot.
type Check func(message.Value, Reading) (message.Value, error)

// A Spelling returns the expression for the database's own form of a value, or "" if that is not needed.
type Spelling func(message.Value, Reading, *Params) string

func (c *Column) reader() string { return cmp.Or(c.Read, c.Quoted) }

// Equals is the condition that the column, which is not Incomparable, has a value that is not NULL.
func (c *Column) Equals(v message.Value, params *Params) string {
	side := cmp.Or(c.ComparedAs, "%s")
	return fmt.Sprintf(side+" = "+side, c.Quoted, params.AddFor(c, v))
}

// Kind returns the kind of the family's values.
func (f Family) Kind() message.Kind {
	return [...]message.Kind{
		Other: message.Text, Boolean: message.Bool, Decimal: message.Number, Float: message.Float, Text: message.Text,
		Binary: message.Bytes, Date: message.Date, Time: message.Time, Timestamp: message.Timestamp,
		Instant: message.Instant,
	}[f]
}

// Retype applies each column's Retype to a row read from those columns.
func Retype(row []message.Value, columns []*Column) {
	for i, column := range columns {
		if column.Retype != nil && row[i].Kind != message.Null {
			row[i] = column.Retype(row[i])
		}
	}
}

// KeyOf makes a key, in place, of values that were read from those columns.
func KeyOf(values []message.Value, columns []*Column) message.Key {
	Retype(values, columns)
	for i, column := range columns {
		if column.AsKey != nil {
			values[i] = column.AsKey(values[i])
		}
	}
	return values[:len(columns)]
}

// Of returns the column as it is named in a query of several tables.
func (c *Column) Of(table string) *Column {
	qualified := *c
	qualified.Quoted = table + "." + c.Quoted
	qualified.Read = strings.ReplaceAll(c.Read, c.Quoted, qualified.Quoted)
	qualified.Size = strings.ReplaceAll(c.Size, c.Quoted, qualified.Quoted)
	return &qualified
}

// SizeOf returns the expression for how many bytes a row has in those columns, or "" if they are all small.
func SizeOf(columns []*Column) string {
	var terms []string
	for _, column := range columns {
		if column.Size != "" {
			terms = append(terms, "COALESCE("+column.Size+", 0)")
		}
	}
	return strings.Join(terms, " + ")
}

// Fault returns why a row cannot be published, if it has an unreadable value; that value is left as text.
func Fault(row []message.Value, columns []*Column) (fault string) {
	for i, value := range row {
		if value.Kind != message.Unreadable {
			continue
		}
		row[i].Kind = message.Text
		why := "which is no valid value; correct the row, or resume an edited copy"
		if _, valid := message.ParseMoment(value.Text); valid && columns[i].Family == Instant {
			why = "which the clocks show twice in the session's zone; resume a copy that has its offset, " +
				"and give the connection a time_zone that never changes"
		}
		fault = fmt.Sprintf("column %s (%s) holds %s, %s", columns[i].Name, columns[i].Type, row[i].Brief(), why)
	}
	return fault
}
