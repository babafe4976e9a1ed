package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/waybill/waybill/internal/selftest"
	"github.com/waybill/waybill/internal/setting"
)

type selftestVerb struct {
	reporting
	Connection string `arg:"" help:"The name of one of the app's connections. Its login must be able to create tables."`
}

func (v selftestVerb) Run(ctx context.Context, c *common) error {
	a, err := c.load()
	if err != nil {
		return err
	}
	defer a.Close()
	names := setting.Names(a.Settings.Connections)
	i := slices.Index(names, v.Connection)
	switch {
	case strings.Contains(v.Connection, ":"): // a URL, which is not to be shown
		return errors.New("selftest takes a connection's name; put the URL under connections")
	case i < 0:
		return fmt.Errorf("there is no connection %q%s", v.Connection, setting.Suggest(v.Connection, names))
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	show := printResult
	if v.JSON {
		show = func(selftest.Result) {}
	}
	started := time.Now()
	report, err := selftest.Run(ctx, a.Databases[i], a.Settings.Connections[i].Value.URL, a.Dir, show)
	switch {
	case ctx.Err() != nil:
		return errors.New("the test was interrupted; the next removes any scratch table that this one could not")
	case err != nil:
		return err
	case v.JSON:
		err = printJSON(struct {
			Waybill string `json:"waybill"`
			selftest.Report
		}{thisBuild().String(), report})
	default:
		fmt.Printf("\n%d passed, %d failed and %d skipped, in %.0f s.\nServer: %s\nProgram: %s\n"+
			"This report names no host, database or login, and can be shared.\n",
			report.Count(selftest.Passed), report.Count(selftest.Failed), report.Count(selftest.Skipped),
			time.Since(started).Seconds(), report.Server, thisBuild())
	}
	if err == nil && report.Count(selftest.Failed) > 0 {
		return exitStatus(exitError)
	}
	return err
}

func printResult(result selftest.Result) {
	word := map[selftest.Verdict]string{selftest.Passed: "ok", selftest.Failed: "FAIL", selftest.Skipped: "skip"}
	fmt.Printf("%-4s  %s\n", word[result.Verdict], result.Property)
	for _, note := range result.Notes {
		fmt.Println("        " + harmless(strings.Join(strings.Fields(note), " ")))
	}
}
