package csv

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
)

// A look is what a person would take a field for.
type look uint8

const (
	likeWords look = iota
	likeNumber
	likeMoment
	likeBoolean
	likeMailAddress
)

func lookOf(text string) look {
	switch {
	case reading.LooksLikeNumber(text):
		return likeNumber
	case reading.LooksLikeMoment(text) || len(reading.Moments(message.OfText(text), message.Notation{})) > 0:
		return likeMoment
	case isLongBoolean(text):
		return likeBoolean
	case strings.Index(text, "@") > 0 && strings.Contains(text, ".") && !hasSpace(text):
		return likeMailAddress
	}
	return likeWords
}

// isLongBoolean leaves out those, such as n and No, that are names of columns too.
func isLongBoolean(text string) bool {
	_, err := reading.Bool(message.OfText(text))
	return err == nil && len(text) >= len("true")
}

func isValue(text string) bool { return lookOf(text) != likeWords }

var digitRun = regexp.MustCompile(`[0-9]+`)

// pattern is the same for texts that differ only in their numbers.
func pattern(text string) string { return digitRun.ReplaceAllLiteralString(text, "0") }

// firstLines are the fields of a file's first records.
type firstLines [][]string

func readFirstLines(data []byte, last bool, d dialect) (lines firstLines) {
	split := newSplitter(d)
	split.spaced = true
	for len(data) > 0 && len(lines) <= sampleRecords && split.split(data, last) == whole {
		if record := data[:split.end]; !split.blank(record) {
			lines = append(lines, split.names(record)[:split.filled(record)])
		}
		data = data[split.next:]
	}
	return lines
}

// column returns the fields at one place that are not empty.
func (l firstLines) column(i int) (values []string) {
	for _, line := range l {
		if i < len(line) && line[i] != "" {
			values = append(values, line[i])
		}
	}
	return values
}

func every(values []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !holds(value) })
}

// doubt says why the first line, which is on that line of its file, may not be the header.
func (l firstLines) doubt(line int, isProse bool) error {
	const settled = "; if it is the header, set csv.header to true"
	if header := l.headerBelow(isProse); header != nil {
		return rejectAt(line, 1, "this looks like a title, and the line that starts with %s like the header or a row "+
			"of units; set csv.skip to the number of lines above the header, or name its columns in csv.columns"+
			settled, message.OfText(header[0]).Brief())
	}
	if unit := l.unitBelowHeader(); unit != "" {
		return rejectAt(line, 1,
			"the line below this header looks like a row of units, such as %s; to pass over both, "+
				"set csv.header to false, csv.skip and csv.columns; if it is a row, set csv.header to true",
			message.OfText(unit).Brief())
	}
	if i := l.valueInHeader(); i >= 0 {
		return rejectAt(line, 1, "this looks like a row, not the header: %s, in field %d, is a value like those below "+
			"it; set csv.header to false and name the columns in csv.columns"+settled,
			message.OfText(l[0][i]).Brief(), i+1)
	}
	return nil
}

// mostTitleLines is how far headerBelow looks.
const mostTitleLines = 4

// headerBelow returns a line after the first that has words above numbers or dates, or nil.
func (l firstLines) headerBelow(isProse bool) []string {
	isProse = isProse || (len(l) > 0 && slices.ContainsFunc(l[0], isDated))
	for at := 1; at < min(len(l)-1, mostTitleLines+1); at++ {
		line, below := l[at], l[at+1:]
		if len(line) < 2 || !couldBeHeader(line) || foldAll(line) == foldAll(l[0]) {
			continue
		}
		named, continued := 0, 0
		for i := range line {
			if values := below.column(i); len(values) > 0 && every(values, isValue) {
				named++
				if slices.ContainsFunc(l[1:at].column(i), isValue) {
					continued++
				}
			}
		}
		isNarrower := !slices.ContainsFunc(l[at:], func(other []string) bool { return len(other) >= len(l[0]) })
		// Words in one column of numbers are more likely a bad value, unless the first line is odd too.
		if continued < named && (named > 1 || isNarrower || isProse) {
			return line
		}
		if named == 0 && at == 1 && isNarrower && isProse {
			return line
		}
	}
	return nil
}

// unitBelowHeader returns a word of the second line that stands above numbers, if the line is no record: it has no
// number itself, and the word is in brackets or the line leaves out a field that the others all have.
func (l firstLines) unitBelowHeader() (unit string) {
	if len(l) < 3 || slices.ContainsFunc(l[1], isValue) {
		return ""
	}
	line, below, isOdd := l[1], l[2:], false
	for i := range l[0] {
		switch values := below.column(i); {
		case i >= len(line) || line[i] == "":
			isOdd = isOdd || len(values) == len(below)
		case len(values) > 0 && every(values, isValue) && isUnit(line[i]):
			unit, isOdd = line[i], isOdd || strings.ContainsAny(line[i][:1], "([")
		}
	}
	if !isOdd {
		return ""
	}
	return unit
}

func isUnit(text string) bool {
	return (isName(text) && strings.ContainsAny(text[:1], "([")) ||
		slices.ContainsFunc(strings.Split(text, "/"), reading.IsUnit)
}

// couldBeHeader is false of a row of words that repeats one, or in which one starts with a digit, as 12a does.
func couldBeHeader(line []string) bool {
	isNoName := func(text string) bool { return !isName(text) || unicode.IsDigit(rune(text[0])) }
	return !slices.ContainsFunc(line, isNoName) && len(slices.Compact(slices.Sorted(slices.Values(line)))) == len(line)
}

// isDated holds for a date or a colon, as titles have, and not for names such as "Jan 2024" or "Line 2".
func isDated(text string) bool { return lookOf(text) == likeMoment || strings.Contains(text, ":") }

// startsWithProse reports whether a space follows a delimiter in the first line, but none in the second.
func startsWithProse(data []byte, delimiter string) bool {
	first, next := cutLine(data)
	second, _ := cutLine(bytes.TrimLeft(data[next:], "\r\n"))
	spaced := []byte(delimiter + " ")
	return bytes.Contains(first, spaced) && !bytes.Contains(second, spaced)
}

func hasSpace(text string) bool { return strings.Contains(text, " ") }

// isName is false of the marks that people put for a missing number, such as - and n/a.
func isName(text string) bool {
	missing := slices.Contains([]string{"n/a", "#n/a", "na", "nan", "null", "none", `\n`}, strings.ToLower(text))
	return !missing && strings.ContainsFunc(text, unicode.IsLetter) && !isValue(text)
}

func foldAll(names []string) string { return message.FoldName(fmt.Sprintf("%q", names)) }

// valueInHeader returns the place of a field of the first line that is of a kind with those below it, or -1.
func (l firstLines) valueInHeader() int {
	if len(l) == 0 {
		return -1
	}
	namesYears := l.namesYears()
	for i, name := range l[0] {
		own := lookOf(name)
		if (own == likeWords && !digitRun.MatchString(name)) || (namesYears && isYear(name)) {
			continue
		}
		below, alike := l[1:].column(i), 0
		for _, value := range below {
			if lookOf(value) == own && (own != likeWords || pattern(value) == pattern(name)) {
				alike++
			}
		}
		if 2*alike > len(below) || (len(below) == 0 && own != likeWords) {
			return i
		}
	}
	return -1
}

// namesYears reports whether the first line has years, above something else. One alone may as well be an amount,
// unless it is recent.
func (l firstLines) namesYears() bool {
	var years, below []string
	for i, name := range l[0] {
		if isYear(name) {
			years = append(years, name)
			below = append(below, l[1:].column(i)...)
		}
	}
	likely := len(years) > 1 || (len(years) == 1 && years[0] > "2000" && years[0] < "2050")
	return likely && (len(below) == 0 || !every(below, isYear))
}

func isYear(text string) bool {
	year, err := strconv.Atoi(text)
	return err == nil && len(text) == 4 && year >= 1900 && year <= 2100
}
