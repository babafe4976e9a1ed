package bench

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"
)

var rounds = flag.Int("rounds", 3, "how often Rivals and Growth run each job")

// A contest is one job, done by Waybill and by a rival. Each prepares its input and checks its result, untimed.
type contest struct {
	ours   func(size int) cost
	theirs func(size int) time.Duration
}

// A job is a row of the table that Rivals prints. Its work is a format of its size.
type job struct {
	name         string
	size         int
	work, beside string
	setUp        func(b *testing.B, program string) contest
}

// headlines are the jobs that Growth runs too.
var headlines = []job{
	{"relay", 200_000, "Relay %d rows, SQLite box", "A hand-written loop", relayOnSQLite},
	{"relay-postgres-box", 200_000, "Relay %d rows, PostgreSQL box", "A hand-written loop", relayOnPostgres},
	{"load", 1_000_000, "Load %d rows, verified", "`psql`, copying in and out", loadContest},
	{"orchestrations", 10_000, "Run %d orchestrations of three awaited sends", "DBOS, three empty steps", flowContest},
	{"xslt", 50_000, "Map %d records by XSLT", "`xsltproc`", xsltContest},
}

var awkward = []job{
	{"bad-rows", 10_000, "Relay %d rows, a tenth of them refused", "None refused", badRowsContest},
	{"subscribers", 2000, "Share %d rows among 100 subscribers", "10 subscribers", subscribersContest},
	{"large-rows", 60, "Relay %d rows of 2 MB", "A tenth as many", largeRowsContest},
	{"xml-parts", 48, "Debatch and filter %d MB of XML", "`xmllint --stream`, which only parses", xmlPartsContest},
	{"csv-parts", 60, "Debatch %d MB of CSV to JSON lines", "Miller", csvPartsContest},
	{"validation", 48, "Validate %d MB of XML", "`xmllint --stream --schema`", validationContest},
	{"one-field", 48, "Filter %d MB of XML on one field", "`xmllint`, building a tree", oneFieldContest},
	{"read-children", 50_000, "Poll %d orders of four lines", "Five times as many flat rows", readChildrenContest},
	{"hosts-relay", 200_000, "Relay %d rows on three hosts", "One host", relayOnThreeHosts},
	{"hosts-orchestrations", 10_000, "Run %d orchestrations on three hosts", "One host", flowsOnThreeHosts},
}

// BenchmarkRivals runs each job beside its rival, and ends with a table in Markdown. Settings are the defaults, and
// Waybill and PostgreSQL both sync.
func BenchmarkRivals(b *testing.B) {
	program := buildWaybill(b)
	table := []string{"| Work | Beside | Waybill | The other | Ratio | Memory |", "|---|---|---|---|---|---|"}
	for _, j := range append(headlines, awkward...) {
		b.Run(j.name, func(b *testing.B) {
			c, size := j.setUp(b, program), shrunk(j.size)
			for b.Loop() {
				ours, theirs, peak := c.compare(size)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours, "s")
				b.ReportMetric(ours/theirs, "of-rival")
				b.ReportMetric(peak, "peak-MB")
				table = append(table, fmt.Sprintf("| %s | %s | %.2f s | %.2f s | %.2f | %.0f MB |",
					fmt.Sprintf(j.work, size), j.beside, ours, theirs, ours/theirs, peak))
			}
		})
	}
	fmt.Printf("\n%s\n\n", strings.Join(table, "\n"))
}

// compare takes the two in turn, since only times from the same minutes on the same machine compare.
func (c contest) compare(size int) (ourSeconds, theirSeconds, ourPeakMB float64) {
	var ours, theirs []time.Duration
	for range *rounds {
		spent := c.ours(size)
		ours, ourPeakMB = append(ours, spent.took), max(ourPeakMB, spent.peakMB)
		theirs = append(theirs, c.theirs(size))
	}
	return median(ours).Seconds(), median(theirs).Seconds(), ourPeakMB
}

// BenchmarkGrowth runs each headline job at half its size, and at five times its size.
func BenchmarkGrowth(b *testing.B) {
	program := buildWaybill(b)
	for _, j := range headlines {
		b.Run(j.name, func(b *testing.B) {
			c, size := j.setUp(b, program), shrunk(j.size)
			for b.Loop() {
				var growth []float64
				peak := 0.0
				for range *rounds {
					small, large := c.ours(size/2), c.ours(5*size)
					growth, peak = append(growth, large.took.Seconds()/small.took.Seconds()), max(peak, large.peakMB)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(median(growth), "tenfold-time")
				b.ReportMetric(peak, "tenfold-peak-MB")
			}
		})
	}
}
