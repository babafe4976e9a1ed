package xlsx

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
)

// precision is how many digits Excel takes, shows and vouches for.
const precision = 15

var errLostDigits = errors.New("its last digits may be lost, as Excel keeps only 15 digits of a number; " +
	"format the column as text and enter it again, or set xlsx.long_numbers to keep")

// numberOf reads what a cell stores, which is a binary float in as many as 17 digits: 19.99 may be 19.989999999999998.
// With errLostDigits, the value is good too.
func numberOf(stored string, isResult bool) (message.Value, error) {
	whole, fraction, isPlain := reading.PlainDigits(stored, &message.Notation{})
	switch {
	case isPlain && whole+fraction <= precision && (fraction == 0 || !strings.HasSuffix(stored, "0")),
		// Excel would have left zeros here, so another program has written every digit.
		isPlain && fraction == 0 && strings.Trim(stored[len(stored)-whole+precision:], "0") != "":
		return message.Value{Kind: message.Number, Text: stored}, nil
	}
	number, err := parseFloat(stored)
	if err != nil {
		return message.OfText(stored), err
	}
	if math.Abs(number) >= 1e15 {
		return decimalOf(number), errLostDigits
	}
	// What a formula leaves past 15 digits is noise. So it is in a constant that differs only there from a much shorter
	// number, as 0.30000000000000004 does, which was pasted from a formula.
	shown, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', precision-1, 64), 64)
	if value := decimalOf(shown); shown == number || isResult || digitsIn(value.Text) <= precision-3 {
		return value, nil
	}
	return decimalOf(number), nil
}

func parseFloat(stored string) (float64, error) {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("that should be a number, so the workbook is damaged; have it saved and sent again")
	}
	return number, nil
}

// decimalOf returns the shortest digits that give the same float.
func decimalOf(number float64) message.Value {
	if number == 0 { // or it might have a sign
		return message.OfInt(0)
	}
	return message.Value{Kind: message.Number, Text: strconv.FormatFloat(number, 'f', -1, 64)}
}

// digitsIn counts those of a plain number, from its first that is not zero.
func digitsIn(number string) int {
	digits := strings.TrimLeft(number, "-0.")
	return len(digits) - strings.Count(digits, ".")
}
