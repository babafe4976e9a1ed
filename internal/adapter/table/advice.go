package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// adviceFor says what a DBA may want to do for a receive port.
func adviceFor(port string, s *SourceSettings, dialect database.Dialect) string {
	t := s.Tracking
	rights := "to select from " + s.tablesRead()
	if t.Table != "" {
		rights += " and " + t.Table
	}
	if t.Missing == "ready" {
		rights += ", to insert into " + t.Table
	}
	return fmt.Sprintf("Port %s needs the rights %s, and to update %s of %s.\n"+
		"Unless an index already finds the rows to poll:\n%s;",
		port, rights, strings.Join(t.columns(), ", "), cmp.Or(t.Table, s.Name), indexDDL(s, dialect))
}

func (s *SourceSettings) tablesRead() string {
	return strings.Join(append([]string{s.Name}, tableNames(s.Children)...), ", ")
}

// indexDDL creates the index that finds the rows to poll.
func indexDDL(s *SourceSettings, dialect database.Dialect) string {
	t := s.Tracking
	written := cmp.Or(t.Table, s.Name)
	name := database.SplitName(written)
	state := dialect.Quote(cmp.Or(t.Status, t.Claim))
	open := state + " IS NULL"
	if t.Status != "" {
		values := slices.Clone(t.values().Ready)
		if t.Retries != "" {
			values = append(values, t.values().Failed)
		}
		p := plan{dialect: dialect, status: &database.Column{Quoted: state}, literals: map[string]string{}}
		for _, value := range values {
			if value != nil {
				p.literals[*value] = p.literal(message.OfText(*value))
			}
		}
		open = p.statusIn(values...)
	}
	var key []string
	for _, column := range s.trackedKey() {
		key = append(key, dialect.Quote(column))
	}
	return dialect.IndexDDL(dialect.Quote(name.Name+"_to_poll"), name.SQL(dialect), state, key, open)
}
