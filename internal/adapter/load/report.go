package load

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/message"
)

// ReportType is the message type of a Report.
const ReportType = "LoadReport"

// A Report says how a load went: in one target or, if Target is nil, as a whole.
type Report struct {
	Dataset string  `json:"dataset"`
	File    string  `json:"file,omitempty"`
	Target  *string `json:"target"`
	// OK says that the dataset is committed. Error is why it is not.
	OK            bool      `json:"ok"`
	Error         string    `json:"error,omitempty"`
	Rows          int64     `json:"rows"`
	ValuesChecked int64     `json:"values_checked"`
	ProblemCount  int64     `json:"problem_count"`
	Problems      []Problem `json:"problems"`
}

// A Problem is one reason why a dataset cannot be loaded.
type Problem struct {
	Position
	// Column is empty if no one column is at fault.
	Column string `json:"column"`
	// Sent and Stored are nil for NULL, and where there is no such value.
	Sent   *string `json:"sent"`
	Stored *string `json:"stored"`
	Reason string  `json:"reason"`
	// Target is the first that has the problem, in a report of the whole.
	Target string `json:"target,omitempty"`
}

// A Position is where a record starts, and which it is. Both count from 1, and are 0 if no record is meant.
type Position struct {
	Line   int `json:"line"`
	Record int `json:"record"`
	// item is the place of a child's item in the record, as in Line[3]. A problem gets it before its column's name.
	item string
	// Member is the id of the record's message, if the dataset is a port's batch. The line is then one of that message.
	Member string `json:"member,omitempty"`
	source *source
}

// String names the record too where several share a line.
func (p Position) String() string {
	if p.Member != "" {
		return fmt.Sprintf("message %s, line %d", p.Member, p.Line)
	}
	if p.Record > p.Line {
		return fmt.Sprintf("line %d, record %d", p.Line, p.Record)
	}
	return fmt.Sprint("line ", p.Line)
}

// compare puts the zero position last.
func (p Position) compare(other Position) int {
	return cmp.Compare(uint(p.Record-1), uint(other.Record-1))
}

func (p Problem) String() string {
	var parts []string
	if p.Record > 0 {
		parts = append(parts, p.Position.String())
	}
	if p.Column != "" {
		parts = append(parts, "column "+p.Column)
	}
	if p.Sent != nil {
		parts = append(parts, "value "+message.OfText(*p.Sent).Brief())
	}
	if p.Stored != nil {
		parts = append(parts, "stored as "+message.OfText(*p.Stored).Brief())
	}
	return strings.TrimPrefix(strings.Join(parts, ", ")+": "+p.Reason, ": ")
}

func shown(v message.Value) *string {
	const most = 500
	if v.Kind == message.Null || v.Kind == message.Unreadable {
		return nil
	}
	text := v.String()
	if len(text) > most {
		text = text[:most] + "…"
	}
	return new(strings.Clone(strings.ToValidUTF8(text, "\uFFFD")))
}
