// Package table polls tables and writes to them, with SQL that Waybill writes itself.
package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// SourceSettings are the keys of a table receive port.
type SourceSettings struct {
	setting.At
	Connection string        `yaml:"connection" required:"true" doc:"The connection that the table is on."`
	Name       string        `yaml:"name" required:"true" doc:"The table, as NAME or SCHEMA.NAME, in any letter case."`
	Key        []string      `yaml:"key" required:"true" doc:"The column, or list of columns, that identifies a row. Rows are polled in its order."`
	Columns    []string      `yaml:"columns" doc:"The columns that a message gets. By default all but the tracking columns."`
	Where      string        `yaml:"where" doc:"An SQL condition that a row must also meet."`
	Batch      int           `yaml:"batch" default:"1000" min:"1" max:"100000" doc:"The most rows in one poll. If it is not set, a busy PostgreSQL table gives up to 4000. A poll of large rows ends sooner, at 4 MB, unless it is one message."`
	Every      time.Duration `yaml:"every" default:"1s" min:"1ms" doc:"The wait after a poll that finds nothing. While rows are found there is none."`
	Root       string        `yaml:"root" doc:"The root element of a message: Row, or Rows with debatch: false."`
	Namespace  string        `yaml:"namespace" doc:"The XML namespace of a message."`
	Volatile   []string      `yaml:"volatile" doc:"Columns that may differ between two reads of a failed row without a warning."`
	Retry      Reread        `yaml:"retry" doc:"How a failed row is read again. It needs tracking.retries."`
	Children   ChildTables   `yaml:"children" doc:"Tables whose rows are read with each row, by the name that they get in its message."`
	Tracking   Tracking      `yaml:"tracking" doc:"The columns that say where a row stands. A port has this or watermark."`
	Watermark  string        `yaml:"watermark" doc:"For a table that Waybill may only read: a number, time or rowversion column that rises with each change."`
	StartsAt   string        `yaml:"start" default:"beginning" enum:"beginning,now" doc:"With watermark, whether the rows that are there at the first poll are published."`
}

// Reread is how a source offers failed rows again.
type Reread struct {
	Count    int           `yaml:"count" default:"3" min:"0" max:"99" doc:"How many times a failed row is read afresh."`
	Interval time.Duration `yaml:"interval" default:"1m" doc:"The wait before each, by the database's clock."`
}

// givenUp is the retry count of a row that will not be read again.
const givenUp = 100

// Tracking names the tracking columns.
type Tracking struct {
	setting.At
	Status  string   `yaml:"status" doc:"The row's state: 0 ready, 1 working, 2 done, 3 warning, 4 failed, 5 rejected."`
	Values  *Values  `yaml:"values" doc:"Other values for status. A state that is not listed is never written."`
	Claim   string   `yaml:"claim" doc:"Gets the claim's UUID. With no status, a row is ready while this is NULL, and failures live only in the box."`
	Date    string   `yaml:"date" doc:"Gets the time of each change, by the database's clock."`
	Retries string   `yaml:"retries" doc:"Counts failures; 100 once the row will not be read again. It needs status and date."`
	Error   string   `yaml:"error" doc:"Gets the text of the last error or warning, cut to fit. Success empties it."`
	Table   string   `yaml:"table" doc:"A separate table that has the columns above. where then sees both tables."`
	Key     []string `yaml:"key" doc:"That table's columns for the row's key. By default they have the same names."`
	Missing string   `yaml:"missing" default:"skip" enum:"skip,ready" doc:"What a row is that has no tracking row. With ready, the claim inserts one."`
}

// Values are what the status column holds in each state.
type Values struct {
	setting.At
	Ready    []*string `yaml:"ready" required:"true" doc:"A value or a list. NULL counts only if listed, as in [0, null]."`
	Working  *string   `yaml:"working" doc:"Written by the claim. If it is not listed, the claim writes done."`
	Done     *string   `yaml:"done" doc:"Every subscriber has the row."`
	Warning  *string   `yaml:"warning" doc:"Delivered through a backup, or a subscriber holds older values. If it is not listed, done is written."`
	Failed   *string   `yaml:"failed" doc:"A delivery failed."`
	Rejected *string   `yaml:"rejected" doc:"The data is at fault, or the message was terminated."`
}

var standardValues = &Values{
	Ready:    []*string{new("0")},
	Working:  new("1"),
	Done:     new("2"),
	Warning:  new("3"),
	Failed:   new("4"),
	Rejected: new("5"),
}

func (t Tracking) values() *Values {
	if t.Values == nil {
		return standardValues
	}
	return t.Values
}

func (t Tracking) columns() []string {
	return slices.DeleteFunc([]string{t.Status, t.Claim, t.Date, t.Retries, t.Error}, func(name string) bool {
		return name == ""
	})
}

func (s *SourceSettings) trackedKey() []string {
	if len(s.Tracking.Key) > 0 {
		return s.Tracking.Key
	}
	return s.Key
}

func (v *Values) claimed() *string { return cmp.Or(v.Working, v.Done) }

// of returns nil for an outcome that is never written.
func (v *Values) of(outcome message.Outcome) *string {
	switch outcome {
	case message.Undecided:
		return v.Working
	case message.OutcomeDone:
		return v.Done
	case message.OutcomeWarning:
		return cmp.Or(v.Warning, v.Done)
	case message.OutcomeRejected:
		return v.Rejected
	}
	return v.Failed
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func firstRepeated(names []string) (string, bool) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return name, true
		}
	}
	return "", false
}

// Validate implements setting.Validator.
func (s *SourceSettings) Validate(problems *setting.Problems) {
	switch {
	case s.Has("tracking") && s.Has("watermark"):
		problems.Add(s.Of("watermark"), "tracking and watermark both say which rows to take; remove one of them")
	case !s.Has("tracking") && s.Watermark == "":
		problems.Add(s.Start, "table needs tracking or, if Waybill may only read the table, watermark")
	case s.Has("start") && !s.Has("watermark"):
		problems.Add(s.Of("start"), "start applies only with watermark; remove it")
	}
	if s.Has("retry") && s.Tracking.Retries == "" {
		problems.Add(s.Of("retry"),
			"retry needs a column to count in: set tracking.retries, or put retry on the send port")
	}
	if n := len(s.Tracking.Key); n > 0 && n != len(s.Key) {
		problems.Add(s.Tracking.Of("key"), "tracking.key needs a column for each column of key")
	}
	for _, key := range s.trackedKey() {
		if hasName(s.Tracking.columns(), key) {
			problems.Add(s.Of("key"), "%s is a tracking column, which changes, so it cannot be the key", key)
		}
	}
	checkList(problems, s.At, "key", s.Key)
	checkList(problems, s.At, "columns", s.Columns)
}

func checkList(problems *setting.Problems, at setting.At, key string, columns []string) {
	if name, repeated := firstRepeated(columns); repeated {
		problems.Add(at.Of(key), "%s lists %s twice", key, name)
	}
	for _, name := range columns {
		if strings.Contains(name, ", ") {
			problems.Add(at.Of(key), "%s: put a list in brackets, as in [%s]", key, name)
		}
	}
}

// Validate implements setting.Validator.
func (t *Tracking) Validate(problems *setting.Problems) {
	if t.Status == "" && t.Claim == "" {
		problems.Add(t.Start, "tracking needs status or claim; without either, every poll would bring the same rows")
	}
	for _, key := range []string{"values", "retries", "error"} {
		if t.Has(key) && t.Status == "" {
			problems.Add(t.Of(key), "%s needs tracking.status", key)
		}
	}
	for _, key := range []string{"key", "missing"} {
		if t.Has(key) && t.Table == "" {
			problems.Add(t.Of(key), "%s needs tracking.table", key)
		}
	}
	if t.Retries != "" && t.Date == "" {
		problems.Add(t.Of("retries"), "retries needs tracking.date, to time the wait before each retry")
	}
	v := t.values()
	if t.Retries != "" && (v.Failed == nil || *v.Failed == *v.claimed() || (v.Done != nil && *v.Failed == *v.Done) ||
		(v.Warning != nil && *v.Failed == *v.Warning)) {
		problems.Add(t.Of("retries"), "retries needs a value for failed that no delivered or working row has")
	}
	if name, repeated := firstRepeated(t.columns()); repeated {
		problems.Add(t.Start, "tracking uses the column %s for two things", name)
	}
}

// Validate implements setting.Validator.
func (v *Values) Validate(problems *setting.Problems) {
	if v.claimed() == nil {
		problems.Add(v.Start, "values needs working or done, for the claim to write")
	}
	for key, value := range map[string]*string{"working": v.Working, "done": v.Done, "warning": v.Warning,
		"failed": v.Failed, "rejected": v.Rejected} {
		if value != nil && slices.ContainsFunc(v.Ready,
			func(ready *string) bool { return ready != nil && strings.EqualFold(*ready, *value) }) {
			problems.Add(v.Of(key), "%s is also a ready value, so a row would be polled for ever", key)
		}
	}
}
