package xlsx

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// Excel counts days, and a time is a fraction of one. It takes 1900 for a leap year, so dayZero holds from March of it.
var (
	dayZero       = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	firstTrueDay  = time.Date(1900, 3, 1, 0, 0, 0, 0, time.UTC)
	dayZeroOf1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
)

const (
	falseLeapDay = 60
	lastYear     = 9999
	// perDay counts milliseconds, the finest time that Excel takes or shows.
	perDay = int64(24 * time.Hour / time.Millisecond)
)

var errNoDate = errors.New("its format is for dates or times, and that number is none; correct it or its format")

// momentOf reads a number whose style has a date or a time. What the style hides is kept, unless it is midnight.
func momentOf(days float64, s style, from1904 bool) (message.Value, error) {
	const mostDays = 3e6
	if math.Abs(days) > mostDays {
		return message.Value{}, errNoDate
	}
	total := int64(math.Round(days * float64(perDay)))
	day, clock := total/perDay, total%perDay
	zero := dayZero
	switch {
	case !s.hasDate && total >= 0 && day == 0:
		return momentValue(message.Time, zero, total), nil
	case s.isDuration || (!s.hasDate && day <= falseLeapDay):
		return message.OfText(durationOf(total)), nil
	case total < 0 || (!from1904 && (total == 0 || day == falseLeapDay)):
		return message.Value{}, errNoDate
	case from1904:
		zero = dayZeroOf1904
	case day == 0:
		return momentValue(message.Time, zero, total), nil
	case day < falseLeapDay:
		zero = zero.AddDate(0, 0, 1)
	}
	kind := message.Timestamp
	if !s.hasTime && clock == 0 {
		kind = message.Date
	}
	if time.UnixMilli(zero.UnixMilli()+total).UTC().Year() > lastYear {
		return message.Value{}, errNoDate
	}
	return momentValue(kind, zero, total), nil
}

func momentValue(kind message.Kind, zero time.Time, milliseconds int64) message.Value {
	return message.OfTime(kind, time.UnixMilli(zero.UnixMilli()+milliseconds).UTC()).Value()
}

// durationOf spells what is no time of day, as in 36:30:00.
func durationOf(milliseconds int64) string {
	const perHour = perDay / 24
	if milliseconds < 0 {
		return "-" + durationOf(-milliseconds)
	}
	withinHour := momentValue(message.Time, dayZero, milliseconds%perHour).Text
	return fmt.Sprintf("%02d%s", milliseconds/perHour, withinHour[len("00"):])
}

// daysOf returns Excel's number for a moment, if that holds all of it.
func daysOf(m message.Moment) (days float64, fits bool) {
	zero := dayZero
	if m.Kind == message.Time {
		zero = m.At.Truncate(24 * time.Hour)
	}
	fits = m.Kind != message.Instant && m.At.Nanosecond()%int(time.Millisecond) == 0 && !m.At.Before(firstTrueDay)
	return float64(m.At.UnixMilli()-zero.UnixMilli()) / float64(perDay), fits
}
