package bench

import (
	"testing"
	"time"
)

// A contest is one job, done by Waybill and by a rival. Each prepares its input and checks its result, untimed.
type contest struct {
	size   int
	ours   func(size int) cost
	theirs func(size int) time.Duration
}

// hold takes the two in turn, since only times from the same minutes on the same machine compare.
func (c contest) hold(b *testing.B) {
	const rounds, tenfoldRounds = 5, 3
	for b.Loop() {
		var ours, theirs []time.Duration
		peak := 0.0
		for range rounds {
			spent := c.ours(c.size)
			ours, theirs, peak = append(ours, spent.took), append(theirs, c.theirs(c.size)), max(peak, spent.peakMB)
		}
		var growth []float64
		largePeak := 0.0
		for range tenfoldRounds {
			small, large := c.ours(c.size/2), c.ours(5*c.size)
			growth, largePeak = append(growth, large.took.Seconds()/small.took.Seconds()), max(largePeak, large.peakMB)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(ours).Seconds(), "s")
		b.ReportMetric(median(ours).Seconds()/median(theirs).Seconds(), "of-rival")
		b.ReportMetric(peak, "peak-MB")
		b.ReportMetric(median(growth), "tenfold-time")
		b.ReportMetric(largePeak, "tenfold-peak-MB")
	}
}

// BenchmarkRivals gives the headline figures. Settings are the defaults, and Waybill and PostgreSQL both sync.
func BenchmarkRivals(b *testing.B) {
	program := buildWaybill(b)
	b.Run("relay", func(b *testing.B) { relayContest(b, program, false).hold(b) })
	b.Run("relay-postgres-box", func(b *testing.B) { relayContest(b, program, true).hold(b) })
	b.Run("load", func(b *testing.B) { loadContest(b, program).hold(b) })
	b.Run("orchestrations", func(b *testing.B) { workflowContest(b, program).hold(b) })
	b.Run("xslt", func(b *testing.B) { xsltContest(b, program).hold(b) })
}
