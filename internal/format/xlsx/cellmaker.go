package xlsx

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// A cellMaker gives each value the type of cell that holds it unaltered, which is text if no other does.
type cellMaker struct {
	file   *excelize.File
	styles map[string]int // by number format
}

func newCellMaker(file *excelize.File) *cellMaker { return &cellMaker{file, map[string]int{}} }

// make returns what the library takes for a cell.
func (m *cellMaker) make(value message.Value) (any, error) {
	switch {
	case value.Kind == message.Null:
		return nil, nil
	case value.Kind == message.Bool:
		return value.Text == "true", nil
	case value.IsNumeric():
		if number, format, fits := floatOf(value); fits {
			return m.styled(number, format)
		}
	case value.IsTemporal():
		moment, isMoment := message.ParseMoment(value.Text)
		if days, fits := daysOf(moment); isMoment && fits {
			return m.styled(days, formatOfMoment(moment))
		}
	}
	text := value.String()
	if err := checkText(text); err != nil {
		return nil, err
	}
	return m.styled(text, "@") // so that it stays text when someone edits the cell
}

func (m *cellMaker) styled(value any, format string) (_ excelize.Cell, err error) {
	id, known := m.styles[format]
	if !known {
		id, err = m.file.NewStyle(&excelize.Style{CustomNumFmt: new(format)})
		m.styles[format] = id
	}
	return excelize.Cell{Value: value, StyleID: id}, err
}

// floatOf returns a number if Excel keeps all its digits, and a format that shows them.
func floatOf(value message.Value) (number float64, format string, fits bool) {
	const mostPlaces = 30 // that a format may have
	number, err := strconv.ParseFloat(value.Text, 64)
	_, fraction, hasFraction := strings.Cut(value.Text, ".")
	significant, format := value.Text, "0"
	if hasFraction {
		significant, format = strings.TrimRight(value.Text, "0"), "0."+strings.Repeat("0", len(fraction))
	}
	if value.Kind == message.Float {
		significant, format = decimalOf(number).Text, "General"
	}
	return number, format, err == nil && digitsIn(significant) <= precision && len(fraction) <= mostPlaces
}

func formatOfMoment(moment message.Moment) string {
	clock := "hh:mm:ss"
	if moment.At.Nanosecond() != 0 {
		clock += ".000"
	}
	switch moment.Kind {
	case message.Date:
		return "yyyy-mm-dd"
	case message.Time:
		return clock
	}
	return "yyyy-mm-dd " + clock
}

// overlappingEscapes are what the library would protect only the first of.
var overlappingEscapes = regexp.MustCompile(`_x[[:xdigit:]]{4}_x[[:xdigit:]]{4}_`)

// checkText rejects what the library would cut or replace.
func checkText(text string) error {
	switch {
	case len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars:
		return message.Rejected.Errorf("it is longer than the %d characters that a cell holds; shorten it, "+
			"or choose the format csv", excelize.TotalCellChars)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !xml.IsChar(r) }):
		return message.Rejected.Errorf("%s has a control character or an invalid byte, which a cell cannot hold; "+
			"remove it", message.OfText(text).Brief())
	case strings.Contains(text, "_x") && overlappingEscapes.MatchString(text):
		return message.Rejected.Errorf("Excel would take part of %s for the code of a character; change it, "+
			"or choose the format csv", message.OfText(text).Brief())
	}
	return nil
}
