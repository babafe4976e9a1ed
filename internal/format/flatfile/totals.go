package flatfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/setting"
)

// A Total is a setting: a count of records, or the sum of a field.
type Total struct {
	isSum bool
	// of names the field or the record. It is empty for a count of those directly under the root.
	of   string
	plus int64
}

var totalSyntax = regexp.MustCompile(`^(count|sum)\s*(?:\(\s*([^()\s]*)\s*\))?\s*(?:\+\s*(\d{1,9}))?$`)

// UnmarshalText reads a setting.
func (t *Total) UnmarshalText(text []byte) error {
	found := totalSyntax.FindStringSubmatch(strings.TrimSpace(string(text)))
	if found == nil || (found[1] == "sum" && found[2] == "") {
		return errors.New("write count, count(RECORD) or sum(FIELD); a number may be added, as in count + 2")
	}
	t.isSum, t.of = found[1] == "sum", found[2]
	t.plus, _ = strconv.ParseInt(found[3], 10, 64) // none is 0
	return nil
}

// A total is a Total that has been found in the schema of the documents.
type total struct {
	Total
	// parts is the field that is added up, or the records that are counted.
	parts []*part
}

func (t Total) in(body *Schema) (total, error) {
	records := body.partsOf(record)
	if t.of == "" {
		underRoot := slices.DeleteFunc(records, func(r *part) bool { return r.owner != body.root })
		if body.root.content.hasField() { // the root is the record
			underRoot = []*part{body.root}
		}
		return total{t, underRoot}, nil
	}
	all, what := records, "record"
	if t.isSum {
		all, what = body.fields, "field"
	}
	found := slices.DeleteFunc(slices.Clone(all), func(p *part) bool { return !p.isNamed(t.of) })
	if len(found) == 0 {
		return total{}, fmt.Errorf("the schema has no %s %s%s", what, t.of, setting.Suggest(t.of, namesOf(all)))
	}
	for _, other := range found[1:] {
		if other.path() != found[0].path() {
			return total{}, fmt.Errorf("%s could be %s or %s; write one of those", t.of, found[0].path(), other.path())
		}
	}
	return total{t, found}, nil
}

// A tally works out a file's totals as its documents are written. A nil one does nothing.
type tally struct {
	totals []total
	sums   []sum
	of     *message.Message
	// numbers are the texts of that message's typed numbers, which have a point whatever its notation says.
	numbers map[string]bool
}

type sum struct {
	apd.Decimal
	hasComma bool
}

func newTally(totals []total) *tally {
	if len(totals) == 0 {
		return nil
	}
	t := &tally{totals: totals, sums: make([]sum, len(totals))}
	for i := range totals {
		t.sums[i].SetInt64(totals[i].plus)
	}
	return t
}

func (t *tally) beginMessage(m *message.Message) {
	if t == nil {
		return
	}
	t.of, t.numbers = m, nil
	if m.Notation.TrustsPoint() {
		return
	}
	t.numbers = map[string]bool{}
	for _, parent := range message.RowsOf(m.Body) {
		for row := range parent.WithDescendants() {
			for _, value := range row.Values {
				t.numbers[value.Text] = t.numbers[value.Text] || value.IsNumeric()
			}
		}
	}
}

var one = apd.New(1, 0)

// seeRecord goes by a record's content, which the copy that Schema.perRecord has of it shares.
func (t *tally) seeRecord(r *part) {
	if t == nil {
		return
	}
	isSame := func(p *part) bool { return p.content == r.content }
	for i := range t.totals {
		if !t.totals[i].isSum && slices.ContainsFunc(t.totals[i].parts, isSame) {
			t.sums[i].add(one)
		}
	}
}

func (t *tally) seeField(f *part, text string) error {
	if t == nil {
		return nil
	}
	for i := range t.totals {
		if !slices.Contains(t.totals[i].parts, f) || reading.IsBlank(text) {
			continue
		}
		value := message.OfText(text)
		if t.numbers[text] {
			value.Kind = message.Number
		}
		number, err := reading.Number(value, t.of.Notation)
		if err != nil {
			return fmt.Errorf("cannot be added to its total: %w", err)
		}
		t.sums[i].add(number)
		if mark := strings.LastIndexAny(text, ".,"); number.Exponent < 0 && mark >= 0 && text[mark] == ',' {
			t.sums[i].hasComma = true
		}
	}
	return nil
}

// add is exact, as it has no precision to round to.
func (s *sum) add(number *apd.Decimal) { _, _ = apd.BaseContext.Add(&s.Decimal, &s.Decimal, number) }

// text spells a total with the decimal mark of its terms, and as many places as the longest has.
func (t *tally) text(place int) string {
	s := &t.sums[place]
	if s.hasComma {
		return strings.Replace(s.Text('f'), ".", ",", 1)
	}
	return s.Text('f')
}
