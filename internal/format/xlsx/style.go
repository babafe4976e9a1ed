package xlsx

import (
	"slices"
	"strings"

	"github.com/xuri/nfp"
)

// A style is what a cell's number format says that its number means.
type style struct {
	hasDate, hasTime bool
	isDuration       bool // hours go on past 24
	isScientific     bool
	// code is the format, as in 000-0000, of a number that is a code with leading zeros. Each digit's place is a NUL.
	code string
}

func readStyles(a *archive, part string) ([]style, error) {
	listed, err := decode[struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}](a, part)
	custom := map[int]style{}
	for _, format := range listed.Formats {
		custom[format.ID] = styleOf(format.Code)
	}
	styles := make([]style, len(listed.Cells))
	for i, cell := range listed.Cells {
		var isCustom bool
		if styles[i], isCustom = custom[cell.Format]; !isCustom {
			styles[i] = builtInStyle(cell.Format)
		}
	}
	return styles, err
}

// builtInStyle is for the formats that a workbook need not spell out. Those from 27 to 36 and from 50 are East Asian
// and Thai.
func builtInStyle(id int) style {
	within := func(first, last int) bool { return id >= first && id <= last }
	switch {
	case id == 11 || id == 48:
		return style{isScientific: true}
	case id == 46 || id == 79:
		return style{hasTime: true, isDuration: true}
	case id == 22 || id == 77:
		return style{hasDate: true, hasTime: true}
	case within(18, 21), within(32, 33), within(45, 47), within(75, 80):
		return style{hasTime: true}
	case within(14, 17), within(27, 36), within(50, 58), within(71, 81):
		return style{hasDate: true}
	}
	return style{}
}

// styleOf goes by the format's first section, which is that of positive numbers.
func styleOf(format string) (s style) {
	const longest = 255 // as in Excel
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(format[:min(len(format), longest)])
	if len(sections) == 0 {
		return s
	}
	hasMonthOrMinute := false
	for _, token := range sections[0].Items {
		letters := strings.ToLower(token.TValue)
		switch token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			s.hasTime, s.isDuration = true, true
		case nfp.TokenTypeExponential:
			s.isScientific = true
		case nfp.TokenTypeDateTimes:
			s.hasDate = s.hasDate || strings.ContainsAny(letters, "ydeb")
			s.hasTime = s.hasTime || strings.ContainsAny(letters, "hsa")
			hasMonthOrMinute = hasMonthOrMinute || strings.HasPrefix(letters, "m")
		}
	}
	s.hasDate = s.hasDate || (hasMonthOrMinute && !s.hasTime)
	s.code = codeOf(sections[0].Items)
	return s
}

const digitPlace = "\x00"

// codeOf returns "" unless a format has several zeros, and nothing else but text.
func codeOf(tokens []nfp.Token) (code string) {
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t nfp.Token) bool {
		return t.TType == nfp.TokenTypeColor || t.TType == nfp.TokenTypeAlignment
	})
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeZeroPlaceHolder:
			code += strings.Repeat(digitPlace, len(token.TValue))
		case nfp.TokenTypeLiteral:
			code += token.TValue
		default:
			return ""
		}
	}
	if strings.Count(code, digitPlace) < 2 {
		return ""
	}
	return strings.TrimSpace(code)
}

// spell returns a code as Excel shows it. Any digits too many go in the first place.
func (s style) spell(digits string) string {
	around := strings.Split(s.code, digitPlace)
	places := len(around) - 1
	digits = strings.Repeat("0", max(0, places-len(digits))) + digits
	surplus := len(digits) - places
	text := append([]byte(around[0]), digits[:surplus]...)
	for i, after := range around[1:] {
		text = append(append(text, digits[surplus+i]), after...)
	}
	return string(text)
}
