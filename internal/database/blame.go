package database

import (
	"regexp"
	"slices"
	"strings"
)

// ColumnNamedIn returns the place of the one column that the text of a database's error names, or -1.
func ColumnNamedIn(text string, columns []*Column) int {
	text, _, _ = strings.Cut(text, "Failing row contains")
	named := slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return !IsNamedIn(text, c.Name) })
	if len(named) != 1 {
		return -1
	}
	return slices.Index(columns, named[0])
}

// IsNamedIn reports whether the text of an error has the name as databases write one: quoted, in brackets, after its
// table's, or inside a constraint's.
func IsNamedIn(text, name string) bool {
	quoted := regexp.QuoteMeta(name)
	return name != "" && strings.Contains(text, name) &&
		regexp.MustCompile("([\"'`(.]|failed: )"+quoted+"(\\W|$)|_"+quoted+"_(check|f?key)").MatchString(text)
}
