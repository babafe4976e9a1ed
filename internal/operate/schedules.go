package operate

import (
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/setting"
)

// Fire asks for one run of a port that has a schedule, or for the sending of what a port with a batch has gathered.
// The request waits in the box until a host can do it.
func (o Operator) Fire(ctx context.Context, name string) error {
	if port := o.App.SendPort(name); port != nil {
		return o.endWait(ctx, port)
	}
	port := o.App.ReceivePort(name)
	if port == nil {
		return Mistake("there is no receive port %q%s", name, setting.Suggest(name, o.App.ReceiveNames()))
	}
	if port.Schedule == nil {
		return Mistake("port %s has no schedule, so it takes whatever is ready without being fired", name)
	}
	if err := o.record(ctx, box.Action{What: "fired", Port: name}); err != nil {
		return err
	}
	return o.Box.Fire(context.WithoutCancel(ctx), name)
}

func (o Operator) endWait(ctx context.Context, port *app.SendPort) error {
	if port.Batch == nil {
		return Mistake("port %s has no batch, so it sends each message without being fired", port.Name)
	}
	count, err := o.Box.EndWait(ctx, box.Queue{Port: port.Name, Work: box.Delivering})
	if err != nil {
		return err
	}
	if count == 0 {
		return Mistake("port %s has no batch that waits to be filled", port.Name)
	}
	return o.record(ctx, box.Action{What: "fired", Port: port.Name, Detail: Counted(count, "message")})
}

// RemarkOnFiring says when a port that has just been fired will run.
func (s Status) RemarkOnFiring(port string) string {
	switch state := s.Ports[port].State; {
	case !s.HostRunning:
		return fmt.Sprintf("Fired %s. It runs once a host does.", port)
	case state != box.Running:
		return fmt.Sprintf("Fired %s. It is %s, and runs when that ends.", port, state)
	}
	return fmt.Sprintf("Fired %s.", port)
}

// An Outlook is the next times at which a port's schedule is due.
type Outlook struct {
	Port string      `json:"port"`
	Next []time.Time `json:"next"`
}

// Outlooks has that many times for each enabled port that has a schedule.
func Outlooks(a *app.App, count int) (outlooks []Outlook) {
	for _, port := range a.Receive {
		if port.Schedule == nil || !port.Enabled {
			continue
		}
		outlook, at := Outlook{Port: port.Name}, clock.Now()
		for range count {
			at = port.Schedule.Next(at)
			outlook.Next = append(outlook.Next, at)
		}
		outlooks = append(outlooks, outlook)
	}
	return outlooks
}
