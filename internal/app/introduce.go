package app

import (
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/setting"
)

// introducePorts tells each port what it must know of the others, since some defaults depend on that.
func introducePorts(a *App, problems *setting.Problems) {
	for _, port := range a.Send {
		for _, load := range port.loads() {
			orderLoad(a, port, load)
		}
	}
	for _, source := range a.Receive {
		for _, port := range a.Flow().portsReachedFrom(source.Name) {
			for _, load := range port.loads() {
				feedLoad(source, port, load.Load, problems)
			}
		}
		announceReaders(a, source)
	}
}

// orderLoad keeps a dataset that is tried again from overwriting a later one, of its own port or of another.
func orderLoad(a *App, port *SendPort, load adapter.Traits) {
	if !load.Load.Appends && !port.Has("ordered") {
		port.Ordered, port.StopOnFailure = true, false
	}
	for _, other := range a.Send {
		if other != port && slices.ContainsFunc(other.loads(), load.SharesPlace) {
			load.Load.WaitFor(other.Name)
		}
	}
}

func feedLoad(source *ReceivePort, port *SendPort, load *adapter.Load, problems *setting.Problems) {
	if duplicates := source.Source.Traits().Duplicates; duplicates != nil && load.Appends {
		duplicates.SuspendByDefault()
	}
	source.Decoder.FeedLoad()
	splits := source.Decoder.MaySplit() || (!source.TakesDocuments() && !source.IsWhole())
	if splits && load.Replaces {
		problems.Add(port.Of("load"), "port %s can make several messages of one batch, and with mode: "+
			"replace each would delete the one before; set debatch: false on it", source.Name)
	}
}

// announceReaders tells a receive port if the fields of all its files are read, and not only passed on.
func announceReaders(a *App, source *ReceivePort) {
	if source.Mapper != nil {
		source.Decoder.ExpectReader()
	}
	for _, port := range a.Send {
		if !port.Listens(source.Name) {
			continue
		}
		traits := port.Sender.Traits()
		switch {
		case port.Filter != nil && len(port.Filter.Fields()) == 0: // it may pass over some files unread
		case port.Filter == nil && port.Mapper == nil && traits.Load != nil:
			source.Decoder.ExpectLoad()
		case port.Filter != nil || len(traits.Databases) > 0 || port.Mapper != nil:
			source.Decoder.ExpectReader()
		default:
			source.Decoder.ExpectWriter(port.encoder)
		}
	}
}
