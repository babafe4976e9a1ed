package apptest

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// asRowsOf gives rows all the columns of the table that the case describes, and their types.
func asRowsOf(
	described *database.Table, given database.ResultSet, at setting.Position, problems *setting.Problems,
) database.ResultSet {
	asWritten := database.Reading{Notation: message.Notation{Decimal: message.DecimalPoint, Bytes: message.OwnBytes}}
	set := database.ResultSet{Columns: described.Columns}
	for range given.Rows {
		set.Rows = append(set.Rows, make([]message.Value, len(set.Columns)))
	}
	for from, name := range database.Names(given.Columns) {
		column, err := described.Column(name)
		to := slices.Index(set.Columns, column)
		for n := 0; err == nil && n < len(set.Rows); n++ {
			if value := given.Rows[n][from]; value.Kind != message.Null {
				set.Rows[n][to], err = column.Fit(value, asWritten)
			}
		}
		if err != nil {
			problems.Add(at, "%v", err)
		}
	}
	return set
}

// markPartial says of a case's rows that any column which they leave out is NULL.
func markPartial(batch *message.Batch) {
	for _, entry := range batch.Entries {
		for _, top := range append(message.Rows{entry.Row}, message.RowsOf(entry.Body)...) {
			for row := range top.WithDescendants() {
				if row.Shape != nil && !row.Shape.Partial {
					row.Shape.Partial = true
				}
			}
		}
	}
}

// findMisspelt finds a column that is probably misspelt in rows whose table is not described. The right one would be
// NULL, and a case that expects nothing to be sent would pass for that reason alone.
func findMisspelt(sets []database.ResultSet, read, selected []string, at setting.Position, problems *setting.Problems) {
	var given []string
	for _, set := range sets {
		given = append(given, database.Names(set.Columns)...)
	}
	for _, name := range selected {
		if !slices.ContainsFunc(given, func(own string) bool { return strings.EqualFold(own, name) }) {
			read = append(read, name)
		}
	}
	for _, name := range read {
		slip := slices.IndexFunc(given, func(own string) bool {
			return isSlip(own, name) && !slices.Contains(read, own)
		})
		if slip >= 0 && !message.HasName(given, name) {
			problems.Add(at,
				"the app reads the column %s, and these rows have %s; correct one of them, or add %[1]s: null",
				name, given[slip])
		}
	}
}

// fieldsRead returns those of a port's rows that its map names, or else its subscribers.
func fieldsRead(a *app.App, source *app.ReceivePort) (read []string) {
	if source.Mapper != nil {
		mapped, _ := source.Mapper.Fields()
		return mapped.Names()
	}
	for _, port := range a.Send {
		if !slices.Contains(port.From, source.Name) {
			continue
		}
		if port.Filter != nil {
			read = append(read, port.Filter.Fields().Names()...)
		}
		if port.Mapper != nil {
			mapped, _ := port.Mapper.Fields()
			read = append(read, mapped.Names()...)
		} else {
			read = append(read, port.Sender.Traits().Simulation().Columns...)
		}
	}
	return read
}

// isSlip reports whether one name looks like the other mistyped: by a letter, by two swapped, or by case and
// underscores. Names that are short, or differ in a digit, are more likely two columns.
func isSlip(a, b string) bool {
	if a == b {
		return false
	}
	a, b = message.FoldName(a), message.FoldName(b)
	digits := func(name string) string { return strings.Join(strings.FieldsFunc(name, unicode.IsLetter), "") }
	if a == b || max(len(a), len(b)) < 5 || digits(a) != digits(b) {
		return a == b
	}
	letters := func(name string) []rune { return slices.Sorted(slices.Values([]rune(name))) }
	distance := levenshtein.ComputeDistance(a, b)
	return distance == 1 || (distance == 2 && slices.Equal(letters(a), letters(b)))
}

// checkSpelling finds a column that a row has in place of one of the first row's.
func checkSpelling(entries []setting.Named[setting.Tree], own, first *message.Shape, problems *setting.Problems) {
	for _, entry := range entries {
		for _, field := range first.Fields {
			if first.Index(entry.Name) < 0 && own.Index(field.Name) < 0 && isSlip(entry.Name, field.Name) {
				problems.Add(entry.At, "the first row has %s, and this one %s; correct one of them, or add %[1]s: null",
					field.Name, entry.Name)
			}
		}
	}
}
