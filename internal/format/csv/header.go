package csv

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

const (
	// maxTitleLines bounds the search for a header whose columns are known.
	maxTitleLines = 100
	// mostTitleBytes bounds what is remembered of the lines above the header.
	mostTitleBytes = 4 << 10
)

// start reads up to the first record, and settles the delimiter and the columns.
func (r *Reader) start() error {
	delimiters, err := r.skipPreamble()
	if err != nil {
		return err
	}
	known, fixed := r.settings.Columns, 0
	if !r.settings.hasHeader() {
		fixed = len(known)
	} else if len(known) > 0 {
		if delimiters, err = r.skipTitle(delimiters); err != nil {
			return err
		}
	}
	if err := r.input.fill(sampleBytes); err != nil {
		return err
	}
	samples := make([]sample, len(delimiters))
	for i, delimiter := range delimiters {
		samples[i] = takeSample(r.input.unread, r.input.ended, r.settings.dialect(delimiter))
	}
	chosen, err := chooseDelimiter(samples, fixed, r.input.line)
	if err != nil {
		return err
	}
	r.split = newSplitter(r.settings.dialect(chosen.delimiter))
	if !r.settings.hasHeader() {
		r.setColumns(namesWithoutHeader(known, chosen), chosen.commonWidth(0))
		r.judgeQuotes(chosen.quotes)
		r.heading = r.skippedHeading()
		return nil
	}
	if below := chosen.tableBelow(samples); below != "" && len(known) == 0 {
		const title = "this looks like a title, not the header: lines below it have more fields"
		const advice = "; set csv.skip to the number of lines above the header, or name its columns in csv.columns; "
		if r.isSheet {
			return rejectAt(r.input.line, 1, title+advice+"if this is the header, give each column a name")
		}
		return rejectAt(r.input.line, 1,
			title+", separated by %q"+advice+"if this is the header, set csv.delimiter or csv.columns", below)
	}
	if r.Scrutiny != CheckForm && r.settings.Header == nil && len(known) == 0 {
		lines := readFirstLines(r.input.unread, r.input.ended, r.split.dialect)
		if err := lines.doubt(r.input.line, startsWithProse(r.input.unread, r.split.delimiter)); err != nil {
			return err
		}
	}
	names, err := r.readHeader()
	if err == nil {
		r.setColumns(names, chosen.commonWidth(1))
		r.judgeQuotes(chosen.quotes || chosen.quotesFirst)
		r.heading = newHeading(names, r.titles)
	}
	return err
}

// skipPreamble passes over Excel's sep= line, the lines of skip and empty rows. It returns the possible delimiters.
func (r *Reader) skipPreamble() ([]string, error) {
	delimiters := r.settings.delimiters()
	for skip := r.settings.Skip; ; {
		if err := r.input.fill(mostTitleBytes); err != nil {
			return nil, err
		}
		if len(r.input.unread) == 0 {
			return nil, io.EOF
		}
		line, next := cutLine(r.input.unread)
		switch declared := declaredDelimiter(line); {
		case declared != "" && r.input.line == 1:
			if r.settings.Delimiter != "" && declared != delimiters[0] {
				return nil, rejectAt(1, 1, "the file says that its delimiter is %q, but csv.delimiter is %q; "+
					"change the setting or remove it", declared, delimiters[0])
			}
			delimiters = []string{declared}
		case skip > 0:
			skip--
		case next == len(line) && !r.input.ended, !r.isEmptyRow(line, delimiters):
			return delimiters, nil
		}
		if err := r.skipTitleLine(); err != nil {
			return nil, err
		}
	}
}

// skipTitleLine remembers the line, in case it comes again.
func (r *Reader) skipTitleLine() error {
	line, _ := cutLine(r.input.unread)
	if len(line) < mostTitleBytes && len(r.titles) < maxTitleLines && titleOf(string(line)) != "" {
		r.titles = append(r.titles, string(line))
	}
	return r.input.skipLine()
}

// skippedHeading is for a file that is read with no header. It may have one all the same: the last line that was
// skipped, or the names in the settings.
func (r *Reader) skippedHeading() *heading {
	if n := len(r.titles); n > 0 {
		last := readFirstLines([]byte(r.titles[n-1]), true, r.split.dialect)
		if len(last) == 1 && len(last[0]) == r.least && every(last[0], isName) {
			return newHeading(last[0], r.titles[:n-1])
		}
	}
	return newHeading(r.settings.Columns, r.titles)
}

func declaredDelimiter(line []byte) string {
	if len(line) <= len("sep=") || !bytes.EqualFold(line[:len("sep=")], []byte("sep=")) {
		return ""
	}
	rest := line[len("sep="):]
	c, size := utf8.DecodeRune(rest)
	if c == '"' || isWordCharacter(c) || len(bytes.Trim(rest, string(c)+" ")) > 0 {
		return ""
	}
	return string(rest[:size])
}

func (r *Reader) isEmptyRow(line []byte, delimiters []string) bool {
	return slices.ContainsFunc(delimiters, func(delimiter string) bool {
		split := newSplitter(r.settings.dialect(delimiter))
		return split.split(line, true) == whole && split.blank(line)
	})
}

// skipTitle moves to the first line that has all the known columns, and returns the delimiters with which it does.
func (r *Reader) skipTitle(delimiters []string) ([]string, error) {
	known := r.settings.Columns
	nearest, nearestLine, lacking := []string(nil), r.input.line, known
	for range maxTitleLines {
		if err := r.input.fill(sampleBytes); err != nil {
			return nil, err
		}
		var fitting []string
		for _, delimiter := range delimiters {
			split := newSplitter(r.settings.dialect(delimiter))
			split.spaced = true
			if split.split(r.input.unread, true) != whole {
				continue
			}
			names := split.names(r.input.unread[:split.end])
			if missing := respell(names, known); len(missing) == 0 {
				fitting = append(fitting, delimiter)
			} else if len(missing) < len(lacking) {
				nearest, nearestLine, lacking = names, r.input.line, missing
			}
		}
		if len(fitting) > 0 {
			return fitting, nil
		}
		if err := r.skipTitleLine(); err != nil {
			return nil, err
		}
	}
	if nearest == nil {
		keys := "csv.columns and csv.delimiter"
		if r.isSheet {
			keys = "csv.columns and csv.sheet"
		}
		return nil, rejectAt(nearestLine, 1, "no header with the column %s is found in %d lines from here; "+
			"check "+keys+", or set csv.header to false if the file has none",
			quoteAll(lacking), maxTitleLines)
	}
	hint := ""
	name, ok := setting.Nearest(lacking[0],
		slices.DeleteFunc(nearest, func(n string) bool { return slices.Contains(known, n) }))
	if ok {
		hint = " (it has " + message.OfText(name).Brief() + ")"
	}
	return nil, rejectAt(nearestLine, 1, "the header lacks the column %s%s; correct the file or csv.columns",
		quoteAll(lacking), hint)
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, " and ")
}

// names returns the fields of the record just split, with no spaces around them.
func (s *splitter) names(record []byte) []string {
	text, names := string(record), make([]string, len(s.fields))
	for i, field := range s.fields {
		names[i] = strings.TrimSpace(s.text(field, text))
	}
	return names
}

// respell gives the known columns among names their known spelling, and returns those that are not there.
func respell(names, known []string) (missing []string) {
	wanted, present, loose := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, name := range known {
		wanted[name] = true
	}
	for i, name := range slices.Backward(names) {
		present[name] = true
		if !wanted[name] {
			loose[message.FoldName(name)] = i
		}
	}
	for _, name := range known {
		switch i, found := loose[message.FoldName(name)]; {
		case present[name]:
		case found:
			names[i] = name
			delete(loose, message.FoldName(name))
		default:
			missing = append(missing, name)
		}
	}
	return missing
}

func isWordCharacter(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

const namingAdvice = "name it in the file, or set csv.header to false, csv.skip to pass over the header, " +
	"and csv.columns; if that line is a title, set csv.skip"

func (r *Reader) readHeader() ([]string, error) {
	r.split.spaced = true
	record, line, err := r.input.record(r.split)
	if err != nil {
		return nil, err
	}
	// Someone who types "id, name" types "1, Ann" too. In other files, spaces are data.
	r.split.spaced = r.split.spacedThroughout(record)
	names, seen := r.split.names(record), map[string]int{}
	for i, name := range names {
		if earlier, repeated := seen[name]; repeated && name != "" {
			line, column := placeAfter(line, record[:r.split.fields[i].start])
			return nil, rejectAt(line, column, "the header repeats the name %s, in fields %d and %d; re"+namingAdvice,
				message.OfText(name).Brief(), earlier+1, i+1)
		}
		seen[name] = i
	}
	respell(names, r.settings.Columns)
	r.headerLine = line
	return names, nil
}

func namesWithoutHeader(known []string, first sample) []string {
	if len(known) > 0 {
		return known
	}
	names := []string{"column1"}
	for len(first.widths) > 0 && len(names) < first.widths[0].fields {
		names = append(names, "column"+strconv.Itoa(len(names)+1))
	}
	return names
}
