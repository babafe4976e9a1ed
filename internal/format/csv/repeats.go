package csv

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill/waybill/internal/message"
)

// A heading knows a file's header and the titles above it when they come again: on each page of a report, or
// where files were joined.
type heading struct {
	names  []string // folded; "" for an unused column
	places []int    // of the first two that are used
	// initials has the first bytes of the names, in either case, so that most rows are told apart at a glance.
	initials [256]bool
	titles   []string // as titleOf gives them
	repeats  int      // how often the header has come again
}

func newHeading(names, titles []string) *heading {
	h := &heading{}
	for i, name := range names {
		h.names = append(h.names, message.FoldName(name))
		if name == "" {
			continue
		}
		if len(h.places) < 2 {
			h.places = append(h.places, i)
		}
		for _, spelling := range []string{name, strings.ToUpper(name), strings.ToLower(name)} {
			h.initials[spelling[0]] = true
		}
	}
	for _, title := range titles {
		h.titles = append(h.titles, titleOf(title))
	}
	return h
}

// titleOf leaves out what differs from page to page, and the delimiters with which a spreadsheet fills a line.
func titleOf(line string) string {
	return pattern(strings.Trim(line, seamMarks+" "+strings.Join(usualDelimiters, "")))
}

// A likeness is how much a record is like the header.
type likeness uint8

const (
	ordinaryRow likeness = iota
	otherHeader          // most of its fields are names of columns
	sameHeader
)

// likeness judges the record just split.
func (h *heading) likeness(split *splitter, record []byte) likeness {
	for n, place := range h.places {
		if place >= len(split.fields) {
			return ordinaryRow
		}
		at, end := split.fields[place].start, split.fields[place].end
		for at < end && record[at] == ' ' {
			at++
		}
		// In a wider header, the second column may be the one that is new.
		if (at == end || !h.initials[record[at]]) && (n == 0 || len(split.fields) <= len(h.names)) {
			return ordinaryRow
		}
	}
	if len(h.places) == 0 || !h.hasName(split.fields[h.places[0]].of(record)) {
		return ordinaryRow
	}
	fields, known, inPlace := split.names(record), map[string]bool{}, true
	for i := range max(len(fields), len(h.names)) {
		var field, name string
		if i < len(fields) {
			field = message.FoldName(fields[i])
		}
		if i < len(h.names) {
			name = h.names[i]
		}
		if field != "" && (field == name || slices.Contains(h.names[:min(len(h.names), mostCompared)], field)) {
			known[field] = true
		}
		inPlace = inPlace && field == name
	}
	switch {
	case inPlace:
		return sameHeader
	case len(known) > 1 && 2*len(known) > split.filled(record):
		return otherHeader
	}
	return ordinaryRow
}

// mostCompared keeps the time for a very wide record in bounds.
const mostCompared = 256

func (h *heading) hasName(field []byte) bool {
	return slices.Contains(h.names, message.FoldName(string(field)))
}

// titleLines returns how many lines at the start of data are the file's titles again, above its header again.
func (h *heading) titleLines(data []byte, d dialect) int {
	lines := 0
	for titles := 0; len(data) > 0 && titles <= len(h.titles); lines++ {
		line, next := cutLine(data)
		if title := titleOf(string(line)); slices.Contains(h.titles, title) {
			titles++
		} else if title != "" {
			if titles == 0 || !h.isAtStartOf(data, d) {
				return 0
			}
			return lines
		} else if titles == 0 {
			return 0
		}
		data = data[next:]
	}
	return 0
}

// mayStartTitle is the glance that spares most rows from titleLines.
func (h *heading) mayStartTitle(data []byte) bool {
	data = bytes.TrimLeft(data[:min(len(data), 64)], " ,;\t|")
	return slices.ContainsFunc(h.titles, func(title string) bool {
		words, _, _ := strings.Cut(title[:min(len(title), 8)], "0")
		return len(data) >= len(words) && string(data[:len(words)]) == words
	})
}

func (h *heading) isAtStartOf(data []byte, d dialect) bool {
	split := newSplitter(d)
	split.spaced = true
	line, _ := cutLine(bytes.TrimLeft(data, seamMarks+"\r\n"))
	return split.split(line, true) == whole && h.likeness(split, line) == sameHeader
}

// isLoneTitle reports whether the record just split is a few words, in a row that is otherwise empty.
func (s *splitter) isLoneTitle(record []byte) bool {
	if len(s.fields) < 2 || !s.fields[1].vacant(record) || s.filled(record) != 1 {
		return false
	}
	text := bytes.TrimSpace(s.fields[0].of(record))
	return bytes.IndexByte(text, ' ') > 0 && bytes.ContainsFunc(text, unicode.IsLetter)
}

// nextRow returns the next record that is not the heading again. With doubts, one that may be is an error.
func (h *heading) nextRow(input *scanner, split *splitter, doubts bool) (record []byte, line int, err error) {
	const settled = "to read it as a row, set csv.header to false, csv.skip to pass over the header, and csv.columns"
	for {
		if len(h.titles) > 0 {
			if err := h.skipTitles(input, split.dialect); err != nil {
				return nil, 0, err
			}
		}
		if record, line, err = input.record(split); err != nil {
			return nil, 0, err
		}
		switch like := h.likeness(split, record); {
		case like == sameHeader && len(h.places) > 1:
			h.repeats++
		case !doubts:
			return record, line, nil
		case like == sameHeader:
			return nil, 0, rejectAt(line, 1, "this could be a value, or the header again; remove it or, "+settled)
		case like == otherHeader:
			return nil, 0, rejectAt(line, 1, "this looks like a second header, whose columns are not those of the "+
				"first; split the file here or, "+settled)
		case split.isLoneTitle(record) && h.isAtStartOf(input.unread, split.dialect):
			return nil, 0, rejectAt(line, 1, "this looks like the title of a page, as the header comes again below "+
				"it; remove it or, "+settled)
		default:
			return record, line, nil
		}
	}
}

// skipTitles passes over the titles of a new page or file. It does not split them, as their quotes need not be paired.
func (h *heading) skipTitles(input *scanner, d dialect) error {
	if err := input.skipEmptyRows(d.delimiter); err != nil || !h.mayStartTitle(input.unread) {
		return err
	}
	for range h.titleLines(input.unread, d) {
		if err := input.skipLine(); err != nil {
			return err
		}
	}
	return nil
}
