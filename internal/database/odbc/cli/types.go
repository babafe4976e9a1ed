package cli

// A Type is one of ODBC's SQL types, or one that a driver adds.
type Type int16

// The types of the standard, intervals aside.
const (
	Char          Type = 1
	Numeric       Type = 2
	Decimal       Type = 3
	Integer       Type = 4
	SmallInt      Type = 5
	Float         Type = 6
	Real          Type = 7
	Double        Type = 8
	VarChar       Type = 12
	Boolean       Type = 16
	Date          Type = 91
	Time          Type = 92
	Timestamp     Type = 93
	LongVarChar   Type = -1
	Binary        Type = -2
	VarBinary     Type = -3
	LongVarBinary Type = -4
	BigInt        Type = -5
	TinyInt       Type = -6
	Bit           Type = -7
	WChar         Type = -8
	WVarChar      Type = -9
	WLongVarChar  Type = -10
	GUID          Type = -11
)

// A Form is how a value is passed to the driver, and back.
type Form int16

// The forms, by their numbers as C types. Digits go as text, so that no float ever holds a decimal.
const (
	AsASCII  Form = 1
	AsText   Form = -8
	AsBytes  Form = -2
	AsDouble Form = 8 // as its eight bytes in this machine's order
)

// terminator is how many zero bytes the driver puts after a value.
func (f Form) terminator() int {
	switch f {
	case AsASCII:
		return 1
	case AsText:
		return 2
	default:
		return 0
	}
}

// A Cell is a value in some Form. Text is UTF-8.
type Cell struct {
	IsNull bool
	Data   string
}

const nullLength = -1
