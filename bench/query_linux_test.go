package bench

import (
	"regexp"
	"testing"
)

// BenchmarkQueryPort relays rows by a user's own INSERT, beside a table port that copies them in bulk.
func BenchmarkQueryPort(b *testing.B) {
	program, f, rows := buildWaybill(b), newFreight(b), shrunk(50_000)
	params := regexp.MustCompile(`\w+`).ReplaceAllString(freightColumns, ":$0")
	send := `send: {copy: {from: consignments, query: {connection: db, sql: "INSERT INTO copies VALUES (` +
		regexp.MustCompile(`\s+`).ReplaceAllString(params, " ") + `)"}}}`
	for b.Loop() {
		f.fill(rows)
		byQuery := drain(b, program, newApp(b, f.polling()+send))
		f.expectCopied()
		byTable := f.relay(b, program, "", rows, 1)
		b.ReportMetric(byQuery.took.Seconds()/byTable.took.Seconds(), "query/table")
		b.ReportMetric(float64(rows)/byQuery.took.Seconds(), "rows/s")
	}
}
