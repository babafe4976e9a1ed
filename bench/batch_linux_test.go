package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// BenchmarkBatches compares sending 200,000 parts of a file in batches with appending them to one file.
func BenchmarkBatches(b *testing.B) {
	const members, groups = 200_000, 5000
	program := buildWaybill(b)
	sends := []struct{ name, keys string }{
		{"append", "file: {dir: out, name: parts.txt, exists: append}"},
		{"500", "batch: {count: 500, wait: 1s}, file: {dir: out}"},
		{"one", "batch: {count: " + strconv.Itoa(shrunk(members)) + ", max_size: 60MB, wait: 1h}, file: {dir: out}"},
		{"groups", "batch: {count: " + strconv.Itoa(shrunk(members/groups)) + ", wait: 1h, by: body.total}, " +
			"file: {dir: out}"},
	}
	for _, l := range layouts {
		b.Run(l.extension, func(b *testing.B) {
			for b.Loop() {
				var appending cost
				for i, send := range sends {
					spent := l.measureSend(b, program, shrunk(members), send.keys)
					if i == 0 {
						appending = spent
					} else {
						b.ReportMetric(spent.took.Seconds()/appending.took.Seconds(), send.name+"/append")
					}
					b.ReportMetric(spent.peakMB, "peak-MB-"+send.name)
				}
			}
		})
	}
}

func (l layout) measureSend(b *testing.B, program string, parts int, keys string) cost {
	dir := newApp(b, "receive: {in: {debatch: true, file: {dir: in, settle: 0s, archive: false}}}\n"+
		"send: {out: {from: in, format: "+l.extension+", "+keys+"}}\n")
	defer os.RemoveAll(dir)
	text := []byte(l.start)
	for n := range parts {
		text = fmt.Appendf(text, l.record, n, n, n*7919%5000)
	}
	check(b, os.WriteFile(filepath.Join(dir, "in", "orders."+l.extension), append(text, l.end...), 0o666))
	spent := costOf(b, drainCommand(program, dir))
	files, _ := filepath.Glob(filepath.Join(dir, "out", "[^.]*"))
	sent := 0
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(b, err)
		sent += bytes.Count(content, []byte(remark))
	}
	if sent != parts {
		b.Fatalf("%d of %d messages were sent", sent, parts)
	}
	return spent
}
