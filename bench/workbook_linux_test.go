package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/waybill/waybill/internal/testkit/testdb"
)

const salesColumns = " (id int, customer varchar(8), placed date, total decimal(10, 2), paid boolean, remark text)"

// BenchmarkWorkbook loads the same 200,000 rows from a CSV and from two workbooks. One has its texts in its cells, and
// the other shares them, as Excel does. No two rows have the same text.
func BenchmarkWorkbook(b *testing.B) {
	program, dir, rows := buildWaybill(b), b.TempDir(), shrunk(200_000)
	inline, shared, csv := filepath.Join(dir, "a.xlsx"), filepath.Join(dir, "b.xlsx"), filepath.Join(dir, "c.csv")
	writeSales(b, inline, rows, false)
	writeSales(b, shared, rows, true)
	text, err := os.Create(csv)
	check(b, err)
	convert := exec.Command(program, "convert", inline, "--to", "csv")
	convert.Stdout = text
	check(b, errors.Join(convert.Run(), text.Close()))
	for b.Loop() {
		db := testdb.Postgres(b).Exec("CREATE TABLE sales" + salesColumns)
		loadSales := func(path string) cost {
			app := newApp(b, fmt.Sprintf(loadApp, db.Exec("TRUNCATE sales").URL, "sales"))
			check(b, os.Link(path, filepath.Join(app, "in", filepath.Base(path))))
			defer db.Expect("SELECT count(DISTINCT id), count(*) FROM sales", fmt.Sprintf("%d|%[1]d", rows))
			return drain(b, program, app)
		}
		asText := loadSales(csv)
		b.ReportMetric(asText.took.Seconds(), "s-csv")
		b.ReportMetric(asText.peakMB, "peak-MB-csv")
		for name, path := range map[string]string{"inline": inline, "shared": shared} {
			spent := loadSales(path)
			b.ReportMetric(spent.took.Seconds()/asText.took.Seconds(), name+"/csv")
			b.ReportMetric(spent.peakMB, "peak-MB-"+name)
		}
	}
}

func writeSales(b *testing.B, path string, rows int, sharesTexts bool) {
	const sheet, dateFormat = "Sheet1", 14
	file := excelize.NewFile()
	dates, err := file.NewStyle(&excelize.Style{NumFmt: dateFormat})
	check(b, err)
	check(b, file.SetColStyle(sheet, "C", dates))
	write := func(at string, row []any) error { return file.SetSheetRow(sheet, at, &row) }
	end := func() error { return nil }
	if !sharesTexts {
		stream, err := file.NewStreamWriter(sheet)
		check(b, err)
		write, end = func(at string, row []any) error { return stream.SetRow(at, row) }, stream.Flush
	}
	check(b, write("A1", []any{"id", "customer", "placed", "total", "paid", "remark"}))
	for n := range rows {
		check(b, write(fmt.Sprint("A", n+2), []any{
			n, fmt.Sprintf("C%07d", n*7919%9999991), 45000 + n%900, float64(n%500000) / 100, n%3 == 0,
			fmt.Sprint(remark, " ", n),
		}))
	}
	check(b, errors.Join(end(), file.SaveAs(path), file.Close()))
}
