package app

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/mapping"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/route"
)

// A ReceivePort is a source and its settings.
type ReceivePort struct {
	Name string
	ReceiveSettings
	Source  adapter.Source
	Decoder *pipeline.Decoder
	Mapper  *mapping.Map // or nil

	takesDocuments bool
}

// A SendPort is a sender and its settings.
type SendPort struct {
	Name string
	SendSettings
	Sender       adapter.Sender
	BackupSender adapter.Sender // or nil
	Mapper       *mapping.Map   // or nil
	// Bundler and BackupBundler are set if the port has a batch, unless their adapter takes each member as it is.
	Bundler, BackupBundler *pipeline.Bundler

	encoder, backupEncoder pipeline.Encoder
}

// Participants returns every adapter of every port.
func (a *App) Participants() (all []adapter.Participant) {
	for _, port := range a.Receive {
		all = append(all, port.Source)
	}
	for _, port := range a.Send {
		for _, sender := range port.Senders() {
			all = append(all, sender)
		}
	}
	return all
}

// TakesDocuments reports whether the port receives documents, and not rows.
func (p *ReceivePort) TakesDocuments() bool { return p.takesDocuments }

// IsWhole reports whether each of its polls of a database is one message.
func (p *ReceivePort) IsWhole() bool { return p.Debatch != nil && !p.Debatch.On }

// ReceivePort returns the named port, or nil.
func (a *App) ReceivePort(name string) *ReceivePort {
	if i := slices.IndexFunc(a.Receive, func(p *ReceivePort) bool { return p.Name == name }); i >= 0 {
		return a.Receive[i]
	}
	return nil
}

// SendPort returns the named port, or nil.
func (a *App) SendPort(name string) *SendPort {
	if i := slices.IndexFunc(a.Send, func(p *SendPort) bool { return p.Name == name }); i >= 0 {
		return a.Send[i]
	}
	return nil
}

// Senders returns the port's sender and its backup, if it has one.
func (p *SendPort) Senders() []adapter.Sender {
	return slices.DeleteFunc([]adapter.Sender{p.Sender, p.BackupSender}, func(s adapter.Sender) bool {
		return s == nil
	})
}

// Listens reports whether the port takes the messages of that receive port or orchestration, if they meet its filter.
func (p *SendPort) Listens(port string) bool {
	return p.Subscription().Listens(route.Publication{Port: port})
}

func (p *SendPort) canReply() bool {
	return slices.ContainsFunc(p.Senders(), func(s adapter.Sender) bool { return s.Traits().Replies })
}

// loads returns the traits of those of its adapters that load.
func (p *SendPort) loads() (loads []adapter.Traits) {
	for _, sender := range p.Senders() {
		if traits := sender.Traits(); traits.Load != nil {
			loads = append(loads, traits)
		}
	}
	return loads
}
