package odbc

import (
	"errors"
	"regexp"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit/check"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/message"
)

// A Describer completes a column, which has its names and its type's, or reports that it does not know the type.
type Describer func(column *database.Column, given cli.Column) (isKnown bool)

// Drivers pass off some types as others that hold less, so a type's own name has to agree.
var (
	floatName   = regexp.MustCompile(`float|real|double`)
	zonedName   = regexp.MustCompile(`tz$|with (local )?time zone|offset`)
	booleanName = regexp.MustCompile(`^bool(ean)?$`)
)

var integerBits = map[cli.Type]int{cli.TinyInt: 16, cli.SmallInt: 16, cli.Integer: 32, cli.BigInt: 64}

// Describe knows the types of the standard.
func Describe(c *database.Column, given cli.Column) bool {
	if booleanName.MatchString(c.Type) {
		given.Type = cli.Boolean
	}
	switch given.Type {
	case cli.Bit, cli.Boolean:
		c.Family = database.Boolean
	case cli.TinyInt, cli.SmallInt, cli.Integer, cli.BigInt:
		c.Family, c.Bits, c.Flag = database.Decimal, integerBits[given.Type], true
		c.Unsigned = strings.Contains(c.Type, "unsigned")
	case cli.Numeric, cli.Decimal:
		c.Family, c.Precision, c.Scale = database.Decimal, given.Size, given.Digits
	case cli.Real:
		c.Family, c.Precision = database.Float, 32
		return floatName.MatchString(c.Type)
	case cli.Float, cli.Double:
		c.Family, c.Precision = database.Float, 64
		return floatName.MatchString(c.Type) && c.Type != "decfloat"
	case cli.Char, cli.WChar, cli.VarChar, cli.WVarChar:
		c.Family, c.Length, c.Padded = database.Text, given.Size, given.Type == cli.Char || given.Type == cli.WChar
	case cli.LongVarChar, cli.WLongVarChar: // whose size is often only the driver's guess
		c.Family, c.Incomparable = database.Text, true
	case cli.GUID:
		c.Family, c.Blankless, c.Check = database.Text, true, check.UUID
	case cli.Binary, cli.VarBinary:
		c.Family, c.Length, c.Bind = database.Binary, given.Size, bindBytes
		if given.Type == cli.Binary {
			c.Check = check.Filled(given.Size)
		}
	case cli.LongVarBinary:
		c.Family, c.Incomparable, c.Bind = database.Binary, true, bindBytes
	case cli.Date:
		c.Family = database.Date
	case cli.Time, cli.Timestamp:
		return describeTime(c, given)
	default:
		return false
	}
	mayBeLong := (c.Length == 0 || c.Length > database.SmallValue) && given.Type != cli.GUID
	if mayBeLong && (c.Family == database.Text || c.Family == database.Binary) {
		c.Size = "{fn OCTET_LENGTH(" + c.Quoted + ")}"
	}
	return true
}

func describeTime(c *database.Column, given cli.Column) bool {
	isZoned := zonedName.MatchString(c.Type)
	c.Family, c.Scale = database.Timestamp, min(given.Digits, 9)
	if given.Type == cli.Time {
		c.Family = database.Time
		return !isZoned
	}
	if isZoned { // ODBC has no room for an offset, so the server has to spell it
		c.Family, c.Check = database.Instant, checkOffset
		c.Read = "CAST(" + c.Quoted + " AS VARCHAR(64))"
		c.Retype = func(v message.Value) message.Value { return asMoment(message.Instant, v.Text) }
	}
	return true
}

func checkOffset(v message.Value, _ database.Reading) (message.Value, error) {
	if v.Kind != message.Instant {
		return v, errors.New("ODBC cannot tell in which zone the server would read it; give its offset")
	}
	return v, nil
}

func bindBytes(v message.Value, params *database.Params) string {
	if v.Kind == message.Null {
		v = database.NullBytes
	}
	return params.Add(v)
}
