// Package selftest runs the suite that every dialect passes on a user's own server, and reports on it.
package selftest

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/dialecttest"
)

// A Verdict is what became of a property.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "passed"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// A Result is that of one property. Its notes say why it failed or was skipped, and are safe to share.
type Result struct {
	Property string   `json:"property"`
	Verdict  Verdict  `json:"verdict"`
	Notes    []string `json:"notes,omitempty"`
}

// A Report names no host, database or login.
type Report struct {
	Server  string   `json:"server"`
	Results []Result `json:"results"`
}

// Count returns how many properties have that verdict.
func (r Report) Count(verdict Verdict) (n int) {
	for _, result := range r.Results {
		if result.Verdict == verdict {
			n++
		}
	}
	return n
}

// propertyTimeout is for a property that hangs. On a server nearby, none takes more than seconds.
const propertyTimeout = 3 * time.Minute

// Run checks the properties one after another, and tells show of each. If the context ends, it removes the scratch
// tables and returns what it has so far. The URL and the folder are those that db was made with.
func Run(ctx context.Context, db *database.DB, url, dir string, show func(Result)) (report Report, _ error) {
	samples, err := db.Samples(ctx)
	if err != nil {
		return report, err
	}
	if err := checkRights(ctx, db); err != nil {
		return report, err
	}
	if err := removeLeftovers(ctx, db, samples); err != nil {
		return report, fmt.Errorf("removing the scratch tables of an earlier test: %w", err)
	}

	report.Server = samples.Server
	hide := newHider(url, db.Address)
	for _, property := range dialecttest.Properties {
		t := newTrial(ctx)
		result := t.run(property.Name, func() {
			property.Check(dialecttest.Open(t, dialecttest.Target{
				Dialect: db.Dialect, URL: url, Dir: dir, LacksReceipts: !db.HasReceipts,
				Direct: direct{t, db}, Set: samples,
			}))
		})
		if ctx.Err() != nil {
			return report, context.Cause(ctx)
		}
		for i, note := range result.Notes {
			result.Notes[i] = hide(note)
		}
		report.Results = append(report.Results, result)
		show(result)
	}
	return report, nil
}
