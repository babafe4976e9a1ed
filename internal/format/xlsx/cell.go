package xlsx

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/xml"
)

// A cellType is the word by which a sheet says what a cell stores.
type cellType string

const (
	typeNumber  cellType = "n"
	typeShared  cellType = "s"
	typeInline  cellType = "inlineStr"
	typeText    cellType = "str"
	typeBoolean cellType = "b"
	typeError   cellType = "e"
	typeISODate cellType = "d"
)

var cellTypes = map[string]cellType{
	"": typeNumber, "n": typeNumber, "s": typeShared, "inlineStr": typeInline, "str": typeText, "b": typeBoolean,
	"e": typeError, "d": typeISODate,
}

// A cell is as its sheet stores it.
type cell struct {
	column int // from 0
	kind   cellType
	style  int
	stored []byte

	isStored, hasFormula bool
}

// read takes the cell whose start tag that is. One that does not say where it is follows the last.
func (c *cell) read(start *xml.Token, tokens *tokenReader) (err error) {
	*c = cell{column: c.column + 1, kind: typeNumber, stored: c.stored[:0]}
	for i := range start.Attributes {
		switch a := &start.Attributes[i]; a.Name.Local {
		case "r":
			c.column = columnOf(a.Value)
		case "t":
			c.kind = cellTypes[string(a.Value)]
		case "s":
			if c.style, err = strconv.Atoi(string(a.Value)); err != nil {
				return errors.New("a cell's style is no number")
			}
		}
	}
	for {
		child, err := tokens.nextChild()
		switch {
		case child == nil:
			return err
		case child.Name.Local == "v":
			c.isStored = true
			c.stored, err = tokens.appendText(c.stored[:0])
		case child.Name.Local == "is":
			c.isStored = true
			c.stored, err = tokens.appendRichText(c.stored[:0])
		default:
			c.hasFormula = c.hasFormula || child.Name.Local == "f"
			err = tokens.skip()
		}
		if err != nil {
			return err
		}
	}
}

// columnOf returns 27 for AB5. It is called for every cell, and unlike the library's it allocates nothing.
func columnOf(reference []byte) (column int) {
	for _, c := range reference[:min(len(reference), len("XFD1"))] {
		if letter := c | 0x20; letter >= 'a' && letter <= 'z' {
			column = 26*column + int(letter-'a') + 1
		}
	}
	return column - 1
}

// lacksResult reports whether it is a formula that has never been worked out. Some programs store 0 for one.
func (c *cell) lacksResult(w *workbook) bool {
	if c.kind != typeNumber {
		return c.hasFormula && !c.isStored
	}
	return c.hasFormula && (len(c.stored) == 0 || (w.uncalculated && string(c.stored) == "0"))
}

var (
	errNoResult = errors.New("its result was not saved with it; open the workbook in Excel, and save it again")
	errOfExcel  = errors.New("that is an error, and no value; correct it, or set xlsx.errors to empty or keep")
	errBadCell  = errors.New("that is not of the cell's type, so the workbook is damaged; have it saved and sent again")
)

// value returns with an error what the cell shows, since that is enough for one in a title.
func (c *cell) value(w *workbook, settings *Settings) (message.Value, error) {
	switch {
	case c.lacksResult(w):
		return message.Value{Kind: message.Unreadable, Text: "a formula"}, errNoResult
	case len(c.stored) == 0:
		return message.Value{}, nil
	}
	switch c.kind {
	case typeNumber:
		return c.number(w, settings)
	case typeInline, typeText:
		return textOf(string(c.stored), settings), nil
	case typeShared:
		number, err := strconv.Atoi(strings.TrimSpace(string(c.stored)))
		if text, found := w.shared.strings.get(number); found && err == nil {
			return textOf(text, settings), nil
		}
	case typeBoolean:
		if truth, err := strconv.ParseBool(strings.TrimSpace(string(c.stored))); err == nil {
			return message.OfBool(truth), nil
		}
	case typeISODate:
		if moment, ok := message.ParseMoment(strings.TrimSpace(string(c.stored))); ok {
			return moment.Value(), nil
		}
	case typeError:
		switch text := textOf(string(c.stored), settings); {
		case settings.Errors == Empty:
			return message.Value{}, nil
		case settings.Errors == Keep || text.Kind == message.Null:
			return text, nil
		default:
			return text, errOfExcel
		}
	}
	return message.OfText(string(c.stored)), errBadCell
}

func textOf(stored string, settings *Settings) message.Value {
	if text := unescaped(stored); text != "" && text != settings.NullText {
		return message.OfText(text)
	}
	return message.Value{}
}

func (c *cell) number(w *workbook, settings *Settings) (message.Value, error) {
	stored := strings.TrimSpace(string(c.stored))
	var s style
	switch {
	case c.style >= 0 && c.style < len(w.styles):
		s = w.styles[c.style]
	case c.style != 0:
		return message.OfText(stored), fmt.Errorf(
			"its style, %d, is missing, so the workbook is damaged; have it saved and sent again", c.style)
	}
	if s.hasDate || s.hasTime {
		days, err := parseFloat(stored)
		var moment message.Value
		if err == nil {
			moment, err = momentOf(days, s, w.from1904)
		}
		if err != nil {
			return message.OfText(stored), err
		}
		return moment, nil
	}
	number, err := numberOf(stored, c.hasFormula)
	if errors.Is(err, errLostDigits) && (s.isScientific || settings.LongNumbers == Keep) {
		err = nil
	}
	if s.code != "" && reading.IsDigits(number.Text) {
		number = message.OfText(s.spell(number.Text))
	}
	return number, err
}
