// Package survey looks at the tables, folders and servers that an app uses. It changes nothing.
package survey

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/watchdog"
)

// A Finding is what one adapter of an enabled port found outside.
type Finding struct {
	Port        string
	Participant adapter.Participant
	adapter.Findings
	Err error

	// One of these is its port.
	receiver *app.ReceivePort
	sender   *app.SendPort
}

// IsUnreachable reports whether nothing could be found out just now.
func (f Finding) IsUnreachable() bool { return message.FailureOf(f.Err) == message.Unreachable }

// Open has the adapter make what it needs, and notes any error.
func (f *Finding) Open(ctx context.Context) {
	_, f.Err = within(ctx, func() (struct{}, error) { return struct{}{}, f.Participant.Open(ctx) })
}

// within takes whatever has not answered by the end of ctx for unreachable.
func within[T any](ctx context.Context, ask func() (T, error)) (none T, _ error) {
	if ctx.Err() != nil {
		return none, errLate
	}
	var answer T
	var err error
	leftBehind := watchdog.Run(ctx, time.Second, func() { answer, err = ask() }) != nil
	if leftBehind || (err != nil && ctx.Err() != nil) {
		return none, errLate
	}
	return answer, err
}

var errLate = message.Unreachable.Errorf("it did not answer in time")

// A Survey is the findings of a whole app.
type Survey []*Finding

// Of checks every adapter of every enabled port, many at once.
func Of(ctx context.Context, a *app.App) Survey {
	var survey Survey
	for _, port := range a.Receive {
		if port.Enabled {
			survey = append(survey, &Finding{Port: port.Name, Participant: port.Source, receiver: port})
		}
	}
	for _, port := range a.Send {
		for _, sender := range port.Senders() {
			if port.Enabled {
				survey = append(survey, &Finding{Port: port.Name, Participant: sender, sender: port})
			}
		}
	}
	survey.each(func(f *Finding) {
		f.Findings, f.Err = within(ctx, func() (adapter.Findings, error) { return f.Participant.Check(ctx) })
	})
	survey.each(func(f *Finding) {
		if f.receiver != nil {
			f.Warnings = append(f.Warnings, previewReceiving(f.receiver, f.Fields)...)
		} else if f.Err == nil {
			fields := fieldsFor(a, f.sender, survey)
			f.Warnings = append(f.Warnings, previewSending(ctx, f.sender, f.Participant, fields)...)
		}
		if f.sender != nil && f.Participant == f.sender.Sender {
			f.Warnings = append(f.Warnings, f.sender.Warnings(a.Dir)...)
		}
	})
	survey.warnOfConnections()
	return survey
}

// each visits many findings at once.
func (s Survey) each(visit func(*Finding)) {
	const mostAtOnce = 16
	var group sync.WaitGroup
	slots := make(chan struct{}, mostAtOnce)
	for _, f := range s {
		slots <- struct{}{}
		group.Go(func() {
			visit(f)
			<-slots
		})
	}
	group.Wait()
}

// warnOfConnections tells what is unsafe about a connection once, at the first port that uses it.
func (s Survey) warnOfConnections() {
	seen := map[*database.DB]bool{}
	for _, f := range s {
		for _, use := range f.Participant.Traits().Databases {
			if db := use.DB; db.Address.Warning != "" && !seen[db] {
				seen[db] = true
				f.Warnings = append(f.Warnings, "connection "+db.Name+": "+db.Address.Warning)
			}
		}
	}
}

// Err returns what is wrong for good. Being unreachable is not.
func (s Survey) Err() error {
	var errs []error
	for _, f := range s {
		_, one := errors.AsType[setting.Problem](f.Err)
		_, many := errors.AsType[setting.Problems](f.Err)
		switch {
		case f.Err == nil || f.IsUnreachable():
		case one || many:
			errs = append(errs, f.Err)
		default:
			errs = append(errs, fmt.Errorf("port %s: %w", f.Port, f.Err))
		}
	}
	return errors.Join(errs...)
}
