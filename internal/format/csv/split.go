package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
)

// A span is where a field lies in its record, without its quotes.
type span struct {
	start, end int
	quoted     bool
	doubled    bool // it holds "" for a quote
}

func (f span) in(record string) string {
	if f.doubled {
		return strings.ReplaceAll(record[f.start:f.end], `""`, `"`)
	}
	return record[f.start:f.end]
}

// blank reports whether the field holds nothing that a person would see. Some DOS programs end a file with Ctrl-Z.
func (f span) blank(record []byte) bool {
	if f.quoted {
		return false
	}
	for _, c := range record[f.start:f.end] {
		if c != ' ' && c != '\t' && c != 0x1A {
			return false
		}
	}
	return true
}

// vacant is like blank, but takes "" too: a program that quotes everything quotes its unused columns.
func (f span) vacant(record []byte) bool { return f.start == f.end || f.blank(record) }

type verdict uint8

const (
	whole verdict = iota
	needsMore
	unclosedQuote
	textAfterQuote
	tooManyFields
)

// A splitter finds the fields of one record at a time, and holds the last result.
type splitter struct {
	delimiter []byte
	endsField [256]bool
	// spaced drops the spaces that a field starts with, so that a quote after them opens it.
	spaced bool

	fields    []span
	end, next int // the record's length, without and with its line end
	quoteAt   int // where the last quoted field opened
	hasQuotes bool
}

func newSplitter(delimiter string) *splitter {
	s := &splitter{delimiter: []byte(delimiter)}
	s.endsField['\r'], s.endsField['\n'], s.endsField[delimiter[0]] = true, true, true
	return s
}

// split reads the record at the start of data. With last, nothing follows data.
func (s *splitter) split(data []byte, last bool) verdict {
	s.fields, s.hasQuotes = s.fields[:0], false
	for i := 0; ; i += len(s.delimiter) {
		if s.end = i; len(s.fields) == MaxColumns {
			return tooManyFields
		}
		if s.spaced {
			i = s.skipSpaces(data, i)
		} else if len(s.delimiter) == 1 {
			i = s.plainFields(data, i)
		}
		field := span{start: i}
		if i < len(data) && data[i] == '"' {
			s.quoteAt, s.hasQuotes = i, true
			var closed bool
			if field, closed = quotedField(data, i); !closed {
				return finalOr(last, unclosedQuote)
			}
			i = s.skipSpaces(data, field.end+1)
		} else {
			i = s.plainEnd(data, i)
			field.end = i
		}
		s.fields, s.end = append(s.fields, field), i
		switch {
		case i == len(data):
			s.next = i
			return finalOr(last, whole)
		case data[i] == '\r' && i+1 == len(data) && !last:
			return needsMore
		case data[i] == '\r' || data[i] == '\n':
			s.next = i + lineEndLength(data[i:])
			return whole
		case field.quoted && !bytes.HasPrefix(data[i:], s.delimiter):
			return finalOr(last || len(data)-i >= len(s.delimiter), textAfterQuote)
		}
	}
}

func finalOr(final bool, v verdict) verdict {
	if final {
		return v
	}
	return needsMore
}

// plainFields is the quick way, eight bytes at a time. It returns the start of the first field that has a quote or ends the line.
func (s *splitter) plainFields(data []byte, start int) int {
	fields, delimiter := s.fields, s.delimiter[0]
	for i, stop := start, uint64(0); stop == 0 && i+8 <= len(data) && len(fields)+8 < MaxColumns; i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		stop = each('"', word) | each('\r', word) | each('\n', word)
		beforeStop := (stop - 1) &^ stop
		for found := each(delimiter, word) & beforeStop; found != 0; found &= found - 1 {
			end := i + bits.TrailingZeros64(found)/8
			fields, start = append(fields, span{start: start, end: end}), end+1
		}
	}
	s.fields = fields
	return start
}

// each sets the top bit of each byte of the word that is c, and no other bit.
func each(c byte, word uint64) uint64 {
	const ones, lowBits = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	word ^= ones * uint64(c)
	return ^((word&lowBits + lowBits) | word | lowBits)
}

func (s *splitter) plainEnd(data []byte, i int) int {
	for ; i < len(data); i++ {
		if c := data[i]; s.endsField[c] && (len(s.delimiter) == 1 || c != s.delimiter[0] || bytes.HasPrefix(data[i:], s.delimiter)) {
			break
		}
	}
	return i
}

func (s *splitter) skipSpaces(data []byte, i int) int {
	for i < len(data) && data[i] == ' ' && s.delimiter[0] != ' ' {
		i++
	}
	return i
}

func quotedField(data []byte, opening int) (field span, closed bool) {
	field = span{start: opening + 1, end: opening + 1, quoted: true}
	for {
		n := bytes.IndexByte(data[field.end:], '"')
		if n < 0 {
			return field, false
		}
		if field.end += n; field.end+1 == len(data) || data[field.end+1] != '"' {
			return field, true
		}
		field.end, field.doubled = field.end+2, true
	}
}

// blank reports whether the record just split is an empty row.
func (s *splitter) blank(record []byte) bool {
	for _, field := range s.fields {
		if !field.blank(record) {
			return false
		}
	}
	return true
}

// spacedThroughout reports whether a space follows every delimiter of the record just split.
func (s *splitter) spacedThroughout(record []byte) bool {
	for _, field := range s.fields[1:max(1, s.filled(record))] {
		before := record[:field.start]
		if field.quoted {
			before = before[:len(before)-1]
		}
		if !bytes.HasSuffix(before, []byte(" ")) {
			return false
		}
	}
	return s.filled(record) > 1
}

// filled returns the number of fields up to the last that holds something.
func (s *splitter) filled(record []byte) int {
	n := len(s.fields)
	for n > 0 && s.fields[n-1].vacant(record) {
		n--
	}
	return n
}

// lineEndLength measures the line end that data starts with.
func lineEndLength(data []byte) int {
	if len(data) > 1 && data[0] == '\r' && data[1] == '\n' {
		return 2
	}
	return 1
}

// cutLine returns the first line of data, and its length with its line end.
func cutLine(data []byte) (line []byte, next int) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 {
		return data, len(data)
	}
	return data[:end], end + lineEndLength(data[end:])
}

func countLineEnds(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

// placeAfter returns the line and column that follow text, which starts the given line.
func placeAfter(line int, text []byte) (int, int) {
	return line + countLineEnds(text), utf8.RuneCount(text[bytes.LastIndexAny(text, "\r\n")+1:]) + 1
}
