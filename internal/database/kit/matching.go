package kit

import (
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A Matcher is Writer.InsertReturning for a statement that returns its rows in no promised order. It has some of the
// given columns returned too, and knows each row by those. Rows that are the same throughout can stand for each other.
// So the statement must return values as it was given them, which a trigger before the insert may prevent.
type Matcher struct {
	in database.Insertion
	// marks are the columns that tell the rows apart, and marked is what each row has in them.
	marks  []*database.Column
	marked []string
}

// An EchoFunc inserts some rows, and returns those columns of them.
type EchoFunc func(rows [][]message.Value, returning []*database.Column) ([][]message.Value, error)

// NewMatcher marks the rows by one column if that is enough, and else by all that come back as they were given.
func NewMatcher(in database.Insertion) Matcher {
	steady := slices.DeleteFunc(slices.Clone(in.Columns), func(c *database.Column) bool {
		mayBeNumbered := !in.Gives(c) && (c.Identity || !c.Nullable)
		return c.Spelling != nil || c.Incomparable || mayBeNumbered
	})
	for i, column := range steady {
		if differsInEachRow(in, column) {
			steady = steady[i : i+1]
			break
		}
	}
	m := Matcher{in: in, marks: steady}
	for _, values := range in.ValuesOf(steady) {
		m.marked = append(m.marked, database.CanonicalKey(steady, values))
	}
	return m
}

// differsInEachRow is false of a column with large values, which are not worth returning.
func differsInEachRow(in database.Insertion, column *database.Column) bool {
	i, seen := slices.Index(in.Columns, column), make(map[string]bool, len(in.Rows))
	for _, row := range in.Rows {
		canonical := string(column.AppendCanonical(nil, row[i]))
		if seen[canonical] || len(canonical) > database.SmallValue {
			return false
		}
		seen[canonical] = true
	}
	return true
}

// TellsAllApart reports whether Insert needs only one call for all the rows.
func (m Matcher) TellsAllApart() bool { return m.endOfRun(0) == len(m.in.Rows) }

// endOfRun returns the place of the first row that has the marks of another from start on, and differs from it.
func (m Matcher) endOfRun(start int) int {
	first := map[string]int{}
	for i := start; i < len(m.in.Rows); i++ {
		other, seen := first[m.marked[i]]
		if !seen {
			first[m.marked[i]] = i
		} else if !slices.Equal(m.in.Rows[i], m.in.Rows[other]) {
			return i
		}
	}
	return len(m.in.Rows)
}

// Insert calls echo for each run of rows that can be told apart.
func (m Matcher) Insert(echo EchoFunc) ([][]message.Value, error) {
	returning := slices.Clone(m.in.Wanted)
	for _, column := range m.marks {
		if !slices.Contains(returning, column) {
			returning = append(returning, column)
		}
	}
	stored := make([][]message.Value, len(m.in.Rows))
	for start, end := 0, 0; start < len(stored); start = end {
		end = m.endOfRun(start)
		echoed, err := echo(m.in.Rows[start:end], returning)
		if err != nil {
			return nil, err
		}
		waiting := map[string][]int{}
		for i := start; i < end; i++ {
			waiting[m.marked[i]] = append(waiting[m.marked[i]], i)
		}
		for _, row := range echoed {
			marked := m.marked[start] // a row that is alone needs no telling
			if end-start > 1 {
				marked = m.marksOf(row, returning)
			}
			places := waiting[marked]
			if len(places) == 0 {
				return nil, database.Classified(fmt.Errorf("table %s has stored a row that it was not given",
					m.in.Table.Name))
			}
			stored[places[0]], waiting[marked] = row[:len(m.in.Wanted)], places[1:]
		}
	}
	return stored, nil
}

func (m Matcher) marksOf(row []message.Value, columns []*database.Column) string {
	var canonical []byte
	for _, column := range m.marks {
		canonical = column.AppendCanonical(canonical, row[slices.Index(columns, column)])
	}
	return string(canonical)
}
