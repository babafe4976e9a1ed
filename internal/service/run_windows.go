package service

import (
	"cmp"
	"context"
	"time"

	manager "github.com/kardianos/service"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// IsManaged reports whether the process has to work through Run, and has no standard error: it was given
// a service's name, or else the service manager started it.
func IsManaged(name string) bool { return name != "" || !manager.Interactive() }

// Run runs work until the service manager ends its context, and waits for it. The library's own Run would
// not ask for time to stop, nor notice work that ends by itself.
func Run(ctx context.Context, name string, work func(context.Context) error) error {
	name = cmp.Or(name, "waybill")
	return svc.Run(name, handler{ctx, name, work})
}

type handler struct {
	ctx  context.Context
	name string
	work func(context.Context) error
}

// timeToStop is what systemd allows too.
const timeToStop = 90 * time.Second

func (h handler) Execute(_ []string, requests <-chan svc.ChangeRequest, changes chan<- svc.Status) (bool, uint32) {
	ctx, stop := context.WithCancel(h.ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- h.work(ctx) }()
	status := svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown | svc.AcceptShutdown}
	for {
		changes <- status
		select {
		case request := <-requests:
			if request.Cmd == svc.Stop || request.Cmd == svc.PreShutdown || request.Cmd == svc.Shutdown {
				status = svc.Status{State: svc.StopPending, WaitHint: uint32(timeToStop.Milliseconds())}
				stop()
			}
		case err := <-ended:
			if err != nil {
				h.tell(err)
			}
			if ctx.Err() != nil || err == nil {
				return false, 0 // any other code has it restarted
			}
			return true, 1
		}
	}
}

func (h handler) tell(failure error) {
	if events, err := eventlog.Open(h.name); err == nil {
		defer events.Close()
		_ = events.Error(1, "Waybill cannot go on: "+failure.Error())
	}
}
