package load

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

const (
	// keptBytes bounds the expected rows that are kept to name differences, and again the unexpected ones.
	keptBytes = 20 << 20
	fewRows   = 10_000
)

// differences are the rows that were expected and not found, and those that were found and not expected.
type differences struct {
	*layout
	rows map[string]*difference
	used [2]int // bytes, by whether the row was first seen as stored
	// partial says that some expected row could not be kept, so that a row which seems unexpected may not be.
	partial bool
	seen    int
}

type difference struct {
	values []message.Value
	// surplus is how many more were expected than found.
	surplus int
	at      []Position
	order   int
}

func newDifferences(l *layout) *differences {
	return &differences{layout: l, rows: map[string]*difference{}}
}

func (d *differences) count(encoded []byte, row []message.Value, from side, at Position) {
	const perValue, perRow, perPosition = 24, 150, 16
	change, used := 1, &d.used[0]
	if from == isStored {
		change, used = -1, &d.used[1]
	}
	kept := d.rows[string(encoded)]
	if kept == nil {
		if *used > keptBytes {
			d.partial = d.partial || from != isStored
			return
		}
		d.seen++
		kept = &difference{values: slices.Clone(row), order: d.seen}
		for i := range kept.values {
			kept.values[i].Text = strings.Clone(row[i].Text)
		}
		d.rows[string(encoded)] = kept
		*used += 2*len(encoded) + perValue*len(row) + perRow
	}
	kept.surplus += change
	if from == wasSent && (*used <= keptBytes || len(kept.at) == 0) {
		kept.at = append(kept.at, at)
		*used += perPosition
	}
}

// An oddRow is one that the two sides have different numbers of.
type oddRow struct {
	*difference
	cells []string // canonical
}

// blamed returns the records that a missing row stands for: of identical ones, the last.
// A row that was in the table before has none.
func (r *oddRow) blamed() []Position { return r.at[max(0, len(r.at)-r.surplus):] }

func (d *differences) odd() (missing, extra []*oddRow) {
	for _, row := range d.rows {
		if row.surplus == 0 {
			continue
		}
		odd := &oddRow{row, make([]string, len(d.columns))}
		for i, column := range d.columns {
			odd.cells[i] = string(column.AppendCanonical(nil, row.values[i]))
		}
		if row.surplus > 0 {
			missing = append(missing, odd)
		} else {
			extra = append(extra, odd)
		}
	}
	for _, rows := range [][]*oddRow{missing, extra} {
		slices.SortFunc(rows, func(a, b *oddRow) int { return a.order - b.order })
	}
	return missing, extra
}

// name pairs each missing row with the stored one that is most like it. Those that are left were dropped or added.
// Overwriters are the last of the records that share a key.
func (d *differences) name(missing, extra []*oddRow, overwriters map[string]Position, found *findings) {
	balance := 0
	for _, row := range slices.Concat(missing, extra) {
		balance += row.surplus
	}
	pairing := newPairing(d.layout, extra, balance == 0 || d.partial)
	for _, sent := range missing {
		var stored *oddRow
		var problems []Problem
		blamed := sent.blamed()
		for n := range sent.surplus {
			if n == 0 || (stored != nil && stored.surplus == 0) {
				stored = pairing.find(sent)
				problems = d.explain(sent, stored, overwriters)
			}
			if stored != nil {
				stored.surplus++
			}
			for _, problem := range problems {
				if n < len(blamed) {
					problem.Position = blamed[n]
				}
				found.add(problem)
			}
		}
	}
	for _, stored := range extra {
		added := Problem{
			Stored: brief(stored.values),
			Reason: "the database added this row, which the dataset does not have; look at the table's triggers",
		}
		for ; stored.surplus < 0 && !d.partial && len(overwriters) == 0; stored.surplus++ {
			found.add(added)
		}
	}
}

// explain takes a nil stored row for one that is gone.
func (d *differences) explain(sent, stored *oddRow, overwriters map[string]Position) (problems []Problem) {
	isOld, orRepeat := len(sent.at) == 0, ""
	if d.load.Mode == Upsert && d.child != nil {
		orRepeat = ", and for a later record with the same key"
	}
	switch other, repeated := overwriters[d.keyOf(sent.values)]; {
	case repeated && !slices.Contains(sent.at, other):
		return []Problem{d.overwritten(Position{}, sent.values, other)}
	case stored == nil && isOld:
		return []Problem{{
			Sent:   brief(sent.values),
			Reason: "this row was in the table before, and is gone or changed; look at the table's triggers",
		}}
	case stored == nil:
		return []Problem{{
			Sent: brief(sent.values),
			Reason: "no such row was read back: the database dropped it or changed it; look at the table's triggers" +
				orRepeat,
		}}
	}
	reason := "the database stored another value; look at the column's type and character set, " +
		"and at the table's triggers" + orRepeat
	if isOld {
		reason = "the database changed this in a row that was in the table before; look at the table's triggers"
	}
	for i, column := range d.columns {
		if sent.cells[i] != stored.cells[i] {
			problems = append(problems, Problem{
				Column: column.Name,
				Sent:   shown(sent.values[i]),
				Stored: shown(stored.values[i]),
				Reason: reason,
			})
		}
	}
	return problems
}

func (l *layout) overwritten(at Position, row []message.Value, by Position) Problem {
	return Problem{Position: at, Column: l.key[0].Name, Sent: shown(row[0]),
		Reason: fmt.Sprintf("%s has the same key and other values, and would overwrite this record; remove one of them",
			by)}
}

func brief(row []message.Value) *string {
	var text bytes.Buffer
	for i, value := range row {
		if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(value.Brief())
	}
	return shown(message.OfText(text.String()))
}
