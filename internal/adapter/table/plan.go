package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A plan is a source's settings matched with its table as it is now.
type plan struct {
	*SourceSettings
	dialect database.Dialect
	// table has the tracking columns and key. data has the fields and dataKey, and is often the same.
	table, data  *database.Table
	key, dataKey []*database.Column
	fields       []*database.Column
	// Each of these is nil if it is not tracked.
	status, claim, date, retries, errorText, watermark *database.Column
	// literals are the status values as SQL. They are never parameters, or a partial index would go unused.
	literals map[string]string
}

// A columnFinder gathers every missing column, so that all are named at once.
type columnFinder struct {
	table    *database.Table
	problems setting.Problems
}

func (f *columnFinder) one(name string, at setting.Position) *database.Column {
	if name == "" {
		return nil
	}
	column, err := f.table.Column(name)
	if err != nil {
		f.problems.Add(at, "%v", err)
	}
	return column
}

func (f *columnFinder) all(names []string, at setting.Position) (columns []*database.Column) {
	for _, name := range names {
		if column := f.one(name, at); column != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

func (s *SourceSettings) plan(ctx context.Context, tx *database.Tx) (*plan, error) {
	data, err := tx.Catalog().DescribeAt(ctx, s.Name, s.Of("name"))
	table := data
	if err == nil && s.Tracking.Table != "" {
		table, err = tx.Catalog().DescribeAt(ctx, s.Tracking.Table, s.Tracking.Of("table"))
	}
	if err != nil {
		return nil, err
	}
	return s.planOf(tx.DB.Dialect, data, table)
}

// read runs work in a transaction that changes nothing.
func (s *SourceSettings) read(ctx context.Context, db *database.DB, work func(*database.Tx, *plan) error) error {
	return db.Read(ctx, func(tx *database.Tx) error {
		p, err := s.plan(ctx, tx)
		if err != nil {
			return err
		}
		return work(tx, p)
	})
}

func (s *SourceSettings) planOf(dialect database.Dialect, data, table *database.Table) (*plan, error) {
	t, keyAt := s.Tracking, s.Of("key")
	if t.Table != "" {
		keyAt = t.Of("key")
	}
	find := &columnFinder{table: data}
	p := &plan{
		SourceSettings: s, dialect: dialect, table: table, data: data, literals: map[string]string{},
		dataKey: find.all(s.Key, s.Of("key")), fields: find.all(s.Columns, s.Of("columns")),
	}
	find.all(s.Volatile, s.Of("volatile"))
	find.table = table
	p.key = find.all(s.trackedKey(), keyAt)
	p.watermark = find.one(s.Watermark, s.Of("watermark"))
	p.status = find.one(t.Status, t.Of("status"))
	p.claim = find.one(t.Claim, t.Of("claim"))
	p.date = find.one(t.Date, t.Of("date"))
	p.retries = find.one(t.Retries, t.Of("retries"))
	p.errorText = find.one(t.Error, t.Of("error"))
	if len(s.Columns) == 0 {
		p.fields = slices.DeleteFunc(slices.Clone(data.Columns), func(c *database.Column) bool {
			return slices.Contains([]*database.Column{p.status, p.claim, p.date, p.retries, p.errorText}, c)
		})
	}
	switch {
	case s.Watermark != "":
		p.checkWatermark(&find.problems)
	case table.NoTransactions:
		find.problems.Add(s.Of("name"), "table %s has no transactions, so a claim could not be undone; "+
			"make it InnoDB, or keep the tracking columns in an InnoDB table under tracking.table", table.Name)
	case table.Durable() != nil:
		find.problems.Add(s.Of("name"), "%v", table.Durable())
	case table != data && table.Quoted == data.Quoted:
		find.problems.Add(t.Of("table"), "this is the polled table itself; remove tracking.table")
	}
	p.checkTypes(&find.problems)
	return p, find.problems.Err()
}

func (p *plan) checkWatermark(problems *setting.Problems) {
	mark := p.watermark
	if mark == nil || mark.Loose || mark.Type == "" { // the first is reported already
		return
	}
	if mark.Incomparable || mark.Family == database.Boolean || mark.Family == database.Time {
		problems.Add(p.Of("watermark"), "column %s (%s) cannot keep rising; choose a number, a date with or without "+
			"a time, or a rowversion", mark.Name, mark.Type)
	}
}

func (p *plan) checkTypes(problems *setting.Problems) {
	try := func(key string, column *database.Column, sample message.Value) message.Value {
		if column == nil {
			return sample
		}
		fitted, err := column.Fit(sample, database.Reading{})
		if err != nil {
			problems.Add(p.Tracking.Of(key), "column %s (%s) cannot hold a value such as %s; change its type",
				column.Name, column.Type, sample.Brief())
		}
		return fitted
	}
	try("claim", p.claim, message.OfText(uuid.Max.String()))
	try("retries", p.retries, message.OfInt(givenUp))
	try("error", p.errorText, message.OfText("?"))
	if p.date != nil && p.retries != nil && p.date.Family == database.Date && !p.date.Loose &&
		p.Retry.Interval < 24*time.Hour {
		problems.Add(p.Tracking.Of("date"),
			"column %s (%s) has no time of day, so it cannot time retries; change its type", p.date.Name, p.date.Type)
	}
	if p.status == nil {
		return
	}
	v := p.Tracking.values()
	for _, value := range append([]*string{v.Working, v.Done, v.Warning, v.Failed, v.Rejected}, v.Ready...) {
		if value != nil {
			p.literals[*value] = p.literal(try("status", p.status, message.OfText(*value)))
		}
	}
	for _, value := range []*string{v.Working, v.Done, v.Warning, v.Failed, v.Rejected} {
		if value != nil && slices.ContainsFunc(v.Ready,
			func(ready *string) bool { return ready != nil && sameLiteral(p.literals[*ready], p.literals[*value]) }) {
			problems.Add(p.Tracking.Of("values"),
				"in column %s, %s is also a ready value, so a row would be polled for ever", p.status.Name, *value)
		}
	}
}

func sameLiteral(a, b string) bool {
	return message.Compare(message.Value{Kind: message.Number, Text: a},
		message.Value{Kind: message.Number, Text: b}) == 0
}

func (p *plan) literal(v message.Value) string {
	_, notInteger := strconv.Atoi(v.Text)
	switch {
	case v.Kind == message.Bool && v.Text == "true":
		return "'1'" // which every product reads as true
	case v.Kind == message.Bool:
		return "'0'"
	case v.IsNumeric(), p.status.Type == "" && notInteger == nil:
		return v.Text
	}
	return p.dialect.Literal(v.Text)
}

// statusIn is the condition that the status is one of the values, among which nil is NULL.
func (p *plan) statusIn(values ...*string) string {
	var terms []string
	for _, value := range values {
		term := p.status.Quoted + " IS NULL"
		if value != nil {
			term = p.status.Quoted + " = " + p.literals[*value]
		}
		if !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}

func (p *plan) isReady() string {
	if p.status == nil {
		return p.claim.Quoted + " IS NULL"
	}
	return p.statusIn(p.Tracking.values().Ready...)
}

func (p *plan) isDueForRetry() string {
	return p.awaitsRetry() + " AND " + p.isOlderThan(p.Retry.Interval)
}

func (p *plan) awaitsRetry() string {
	return fmt.Sprintf("%s AND COALESCE(%s, 0) <= %d", p.statusIn(p.Tracking.values().Failed), p.retries.Quoted,
		p.Retry.Count)
}

func (p *plan) isOlderThan(age time.Duration) string {
	return fmt.Sprintf("(%s IS NULL OR %s)", p.date.Quoted, p.dialect.OlderThan(p.date, age))
}

// userCondition is what a row of the tracking table must also meet.
func (p *plan) userCondition() string {
	if p.data == p.table {
		return p.where()
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s AND %s)", p.data.Quoted, p.joined(), p.where())
}

func (p *plan) where() string {
	if p.Where == "" {
		return "1 = 1"
	}
	return enclosed(p.Where)
}

// enclosed ends a user's condition on a new line, in case it ends in a comment.
func enclosed(condition string) string { return "(" + strings.TrimRight(condition, "; \n") + "\n)" }

// hasKey leaves out rows that no write-back could find again.
func (p *plan) hasKey() string {
	terms := []string{"1 = 1"}
	for _, column := range p.key {
		if column.Nullable {
			terms = append(terms, column.Quoted+" IS NOT NULL")
		}
	}
	return strings.Join(terms, " AND ")
}

// assignments is the SET list of an UPDATE.
type assignments struct{ columns, values []string }

// add does nothing for a column that is not tracked.
func (a *assignments) add(column *database.Column, sql string) {
	if column != nil {
		a.columns = append(a.columns, column.Quoted)
		a.values = append(a.values, sql)
	}
}

func (a assignments) String() string {
	pairs := make([]string, len(a.columns))
	for i, column := range a.columns {
		pairs[i] = column + " = " + a.values[i]
	}
	return strings.Join(pairs, ", ")
}

// change starts the assignments that every change of a row has. A nil status is not written.
func (p *plan) change(status *string) (set assignments) {
	if status != nil {
		set.add(p.status, p.literals[*status])
	}
	if p.date != nil {
		set.add(p.date, p.dialect.Now(p.date))
	}
	return set
}

func (p *plan) count(ctx context.Context, tx *database.Tx, where string, params ...message.Value) (int64, error) {
	return count(ctx, tx, p.table.Quoted+" WHERE "+where, params...)
}

func count(ctx context.Context, tx *database.Tx, from string, params ...message.Value) (int64, error) {
	rows, err := tx.Query(ctx, "SELECT count(*) FROM "+from, params...)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0].Text, 10, 64)
}
