package console

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/waybill/waybill/internal/operate"
)

// A sheet is a CSV download that a spreadsheet may open.
type sheet struct {
	*csv.Writer
	download download
}

func startSheet(r *request, name string, header ...string) sheet {
	d := startDownload(r, "text/csv; charset=utf-8", name)
	fmt.Fprint(d, "\uFEFF") // or Excel takes it for its own code page
	s := sheet{csv.NewWriter(d), d}
	s.UseCRLF = true
	s.row(header...)
	return s
}

var (
	plainNumber = regexp.MustCompile(`^[-+][0-9]+(\.[0-9]+)?$`)
	// formula also matches after a semicolon or a line end, where a spreadsheet that splits at semicolons begins a
	// cell.
	formula = regexp.MustCompile(`(^|[;\n])([\s"]*[-=+@＝＋－＠])`)
)

// row leaves an error for the writer to report at its end.
func (s sheet) row(cells ...string) {
	for i, cell := range cells {
		if !plainNumber.MatchString(cell) {
			cells[i] = formula.ReplaceAllString(operate.Harmless(cell), "$1'$2")
		}
	}
	_ = s.Write(cells)
}

func exportSearch(r *request) error {
	search, err := r.parameters().search()
	if err == nil {
		err = r.operator.CheckPort(r.Context(), search.Port)
	}
	if err != nil {
		return err
	}
	search.Limit = largestPage
	s := startSheet(r, "messages.csv", "id", "received", "source", "key", "state", "port", "error")
	for m, err := range r.operator.FindAll(r.Context(), search) {
		s.download.abortOn(err)
		s.row(m.ID.String(), m.Received.Format(time.RFC3339), m.Source, m.Key, string(m.Status), m.Port, m.Error)
	}
	s.Flush()
	return nil
}

func exportProblems(r *request) error {
	story, err := r.story()
	if err != nil {
		return err
	}
	report := operate.ReportIn(story.Body)
	if report == nil {
		return refusal{http.StatusNotFound, "this message is not the report of a load"}
	}
	s := startSheet(r, story.ID.String()+"-problems.csv",
		"line", "record", "target", "column", "sent", "stored", "reason")
	for _, p := range report.Problems {
		if p.Member != "" {
			p.Reason = "in message " + p.Member + ": " + p.Reason
		}
		s.row(fmt.Sprint(p.Line), fmt.Sprint(p.Record), p.Target, p.Column, orEmpty(p.Sent),
			orEmpty(p.Stored), p.Reason)
	}
	s.Flush()
	return nil
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
