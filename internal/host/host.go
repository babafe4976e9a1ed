package host

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/app/lineup"
	"github.com/waybill/waybill/internal/app/survey"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/worker"
)

// A Host runs one app on one box.
type Host struct {
	App *app.App
	Box box.Box
	Log *slog.Logger
	// Reload reads the app again.
	Reload func() (*app.App, error)
	// ReloadToo, if set, reads whatever else a reload renews. That is used only if the app is reloaded.
	ReloadToo func() (use func(), err error)
	// Drain ends the run when nothing is left to do within Wait.
	Drain bool
	Wait  time.Duration
	// Hangups, if set, asks for a reload with each signal.
	Hangups <-chan os.Signal
	// Admitted, if set, is called once the box has taken this host, before any work. Its error ends the run.
	Admitted func() error
	// Drive, if set, says when things happen, and the run ends when it returns.
	Drive func(context.Context, Stepper)
	// SilentAfter, if set, is how long a target may be silent before its port shows as paused.
	SilentAfter time.Duration

	began   time.Time
	session atomic.Pointer[session]
}

// Ending says how a run ended.
type Ending struct {
	// Unreachable is the ports that still had work to do and could not do it.
	Unreachable []string
}

// flushFor is how long a stopping host goes on delivering and writing back what it has already claimed.
const flushFor = 5 * time.Second

// Run runs until ctx ends or the app is drained, and then finishes the work in hand. It closes the app.
func (h *Host) Run(ctx context.Context) (Ending, error) {
	defer func() { h.App.Close() }()
	paceCollector()
	h.began = clock.Now()
	if err := h.admit(ctx); err != nil {
		return Ending{}, err
	}
	s := &supervisor{host: h, news: worker.NewSignal(), calls: link.NewCalls(h.silentAfter())}
	s.reloader = &reloader{host: h}
	err := s.reloader.skipEarlierRequests(ctx)
	if err == nil {
		err = h.prepare(ctx, h.App, nil)
	}
	if ctx.Err() != nil {
		return Ending{}, nil
	}
	if err != nil {
		return Ending{}, err
	}

	h.Box.Watch(s.onChange)
	err = s.reconcile(context.WithoutCancel(ctx))
	if h.session.Load() == nil {
		return Ending{}, err
	}
	if h.Drive != nil {
		h.Drive(ctx, Stepper{h.session.Load().workers.Load()})
	} else {
		s.supervise(ctx)
	}

	ctx = context.WithoutCancel(ctx)
	last := h.session.Load()
	ending := Ending{Unreachable: last.stuckPorts()}
	last.end(flushFor)
	h.leave(ctx)
	h.prune(ctx)
	return ending, nil
}

// Ready reports whether the host is working under a lease: not starting, cut off from its box, or on standby.
// Any goroutine may call it.
func (h *Host) Ready() bool {
	s := h.session.Load()
	return s != nil && s.isWorking() && s.lease.IsHeld()
}

// Current returns the app that is running, or nil while the host starts. Any goroutine may call it.
func (h *Host) Current() *app.App {
	if s := h.session.Load(); s != nil {
		return s.app
	}
	return nil
}

func (h *Host) silentAfter() time.Duration { return cmp.Or(h.SilentAfter, link.SilentAfter) }

func (h *Host) admit(ctx context.Context) error {
	if err := h.Box.Admit(ctx); err != nil || h.Admitted == nil {
		return err
	}
	return h.Admitted()
}

// prepare refuses an app with a missing table or column before it makes anything. A port that cannot be reached is
// left for its worker to keep trying. Upcoming is the plans that may get instances before the app runs.
func (h *Host) prepare(ctx context.Context, a *app.App, upcoming []box.Plan) error {
	plans, err := h.plansFor(ctx, a, upcoming)
	if err != nil {
		return err
	}
	if err := a.KeepRepliesFor(plans); err != nil {
		return err
	}
	// A target that hangs must not keep the other ports from starting.
	ctx, cancel := context.WithTimeout(ctx, h.silentAfter())
	defer cancel()
	findings := survey.Of(ctx, a)
	if err := findings.Err(); err != nil {
		return err
	}
	for _, finding := range findings {
		for _, warning := range finding.Warnings {
			h.Log.Warn(warning, "port", finding.Port)
		}
		if finding.Err != nil {
			continue
		}
		finding.Open(ctx)
		if err := (survey.Survey{finding}).Err(); err != nil {
			return err
		}
	}
	return nil
}

// plansFor returns the stored and the upcoming plans, with the names that an app gives their ports. It refuses an app
// that leaves unclear what has become of a port.
func (h *Host) plansFor(ctx context.Context, a *app.App, upcoming []box.Plan) ([]box.Plan, error) {
	plans, err := h.Box.Plans(ctx)
	if err != nil {
		return nil, err
	}
	known, err := h.Box.KnownPorts(ctx)
	if err != nil {
		return nil, err
	}
	return lineup.RenamedPlans(a, known, append(plans, upcoming...))
}

// leave hands this host's work to the others at once.
func (h *Host) leave(ctx context.Context) {
	const leaveFor = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, leaveFor)
	defer cancel()
	if err := h.Box.Leave(ctx); err != nil {
		h.Log.Warn("the box could not be told that this host has stopped; others take over when its lease runs out",
			"error", err)
	}
}

func (h *Host) prune(ctx context.Context) {
	if _, err := h.Box.Prune(ctx, time.Now().Add(-h.App.Settings.Keep)); err != nil && ctx.Err() == nil {
		h.Log.Warn("old messages could not be deleted; this is tried again later", "error", err)
	}
}
