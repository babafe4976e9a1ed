package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/waybill/waybill/internal/host"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/service"
)

type runVerb struct {
	Drain bool          `help:"End when the sources are empty and no retry is due within --wait. The exit status is 3 if anything is suspended or stayed unreachable."`
	Wait  time.Duration `default:"30s" help:"With --drain: how long to wait for a retry or for an unreachable port."`
	// Service is the name that `service install` gave it.
	Service string `hidden:""`
	listening
}

func (v runVerb) Run(ctx context.Context, c *common) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	if !service.IsManaged(v.Service) {
		return v.run(ctx, c, slog.LevelInfo)
	}
	c.LogFile = cmp.Or(c.LogFile, filepath.Join(c.Dir, service.LogFile))
	return service.Run(ctx, v.Service, func(ctx context.Context) error { return v.run(ctx, c, slog.LevelInfo) })
}

// untilStopped ends at the first Ctrl-C or SIGTERM. A second one kills the process, which is safe too.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (v runVerb) run(ctx context.Context, c *common, level slog.Level) (err error) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	logs, err := c.openLog()
	if err != nil {
		return err
	}
	defer func() { c.logFailure(logs, err) }()
	a, err := c.load()
	if err != nil {
		return err
	}
	return withBox(context.WithoutCancel(ctx), a, func(o operate.Operator) error {
		h := &host.Host{App: a, Box: o.Box, Reload: c.load, Hangups: hangups, Drain: v.Drain, Wait: v.Wait}
		endProgress := func() {}
		if v.Drain && c.LogFormat == "text" && c.LogFile == "" && term.IsTerminal(int(os.Stderr.Fd())) {
			bar := startProgress(ctx, o)
			logs, endProgress = bar, bar.end
		}
		h.Log = c.logger(logs, level)
		if !v.Drain {
			closeConsole, err := v.serve(c, h, o.Name)
			if err != nil {
				return err
			}
			defer closeConsole()
		}
		before, began := operate.Status{}, time.Now()
		if v.Drain {
			if before, err = o.Status(ctx); err != nil {
				endProgress()
				return err
			}
		}
		ending, err := h.Run(ctx)
		endProgress()
		if err != nil {
			return err
		}
		status, err := o.Status(context.WithoutCancel(ctx))
		if err != nil {
			return err
		}
		failed := false
		if v.Drain && status.Terminated > before.Terminated {
			if failed, err = o.FailedSince(context.WithoutCancel(ctx), began); err != nil {
				return err
			}
		}
		return v.conclude(ctx, h.Log, ending, status, failed)
	})
}

func (v runVerb) conclude(
	ctx context.Context, log *slog.Logger, ending host.Ending, status operate.Status, failed bool,
) error {
	counts := []any{
		"received", status.Received, "delivered", status.Delivered, "pending", status.Pending,
		"suspended", status.Suspended,
	}
	for name, port := range status.Ports {
		if port.Gathered != nil && v.Drain {
			log.Info("a batch is not due yet; run again later, or after `waybill fire "+name+"`",
				"port", name, "gathered", port.Gathered.Count, "due", port.Gathered.Due.Local().Format(dueLayout))
		}
	}
	switch {
	case !v.Drain || ctx.Err() != nil:
		log.Info("stopped", counts...)
		return nil
	case len(ending.Unreachable) > 0:
		log.Warn("gave up waiting; nothing is lost, so run again when it can be reached",
			append(counts, "unreachable", strings.Join(ending.Unreachable, ", "))...)
	case status.Suspended > 0:
		log.Warn("drained, with suspended messages; see `waybill list --state suspended`", counts...)
	case failed:
		log.Warn("drained, with messages that ended as failed; see `waybill list --state terminated`", counts...)
	default:
		log.Info("drained", counts...)
		return nil
	}
	return exitStatus(exitAttention)
}
