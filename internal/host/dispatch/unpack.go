package dispatch

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/host/link"
	"github.com/waybill/waybill/internal/host/worker"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

const (
	documentsPerAttempt = 250
	bytesPerAttempt     = 1 << 20
	memoryPerAttempt    = 4 << 20
	// The parts of an attempt are one segment, and each step of a subscriber works through all of that.
	leastPartsPerAttempt = 2000
)

// AddUnpacker adds the worker that makes messages of a receive port's raw documents, if the port has those.
func AddUnpacker(env Env, port *app.ReceivePort) {
	if !port.TakesDocuments() {
		return
	}
	d := newDispatcher(env, port.Name, box.Decoding)
	parts := &partReader{port: port, router: env.Router, partsPerAttempt: partsPerAttempt(env, port)}
	parts.preview = sync.OnceValue(func() *route.Preview { return env.Router.PreviewOf(port.Name) })
	u := &unpacker{dispatcher: d, port: port, parts: parts}
	task := d.task()
	task.Pass = u.pass
	task.OnStop = func(ctx context.Context) {
		u.parts.close()
		d.stop(ctx)
	}
	d.worker = env.Pool.Add(task)
	d.diverts = port.OnError == app.Route
	d.holdBack = u.holdBack
	d.setPrimary(&target{Link: link.Inside(d.worker.Log), handler: u.prepare, batchSize: documentsPerAttempt})
}

// An unpacker is the handler for raw documents. A large one takes many attempts, and each records how many parts are
// published; after a crash, that many are skipped.
type unpacker struct {
	dispatcher *dispatcher
	port       *app.ReceivePort
	parts      *partReader
}

// partsPerAttempt is as many as all the port's subscribers take in one step.
func partsPerAttempt(env Env, port *app.ReceivePort) int {
	audience := env.Router.AudienceOf(route.Publication{Port: port.Name})
	if len(audience.Orchestrations) > 0 || len(audience.Ports) == 0 {
		return leastPartsPerAttempt
	}
	parts := port.Backlog / 2 // so that one segment is made while another is sent
	for _, send := range env.App.Send {
		if slices.ContainsFunc(audience.Ports, func(p route.SendPort) bool { return p.Name == send.Name }) {
			parts = min(parts, send.Sender.Traits().BatchSize)
		}
	}
	return max(parts, leastPartsPerAttempt)
}

// pass reserves a half-read document, which another host would have to read from its start, and no other.
func (u *unpacker) pass(ctx context.Context) (*worker.Idle, error) {
	d := u.dispatcher
	keepsPlace := d.worker.MustReserve() && u.parts.isOpen()
	d.want.Limit = documentsPerAttempt
	if keepsPlace {
		d.want.Limit = 1
	}
	idle, err := d.pass(ctx)
	if idle != nil {
		idle.KeepsReserved = keepsPlace && idle.Stuck.IsZero()
	}
	return idle, err
}

// holdBack has the documents wait while their subscribers are far behind.
func (u *unpacker) holdBack(ctx context.Context) (held bool, until time.Time, err error) {
	backlog, err := u.dispatcher.Box.Backlog(ctx, u.port.Name)
	delete(backlog.Ready, u.port.Name)
	return u.dispatcher.Pool.IsBackedUp(backlog.Ready, u.port.Backlog), time.Time{}, err
}

// unpacked is how far one document has come: the number of its parts that are read, and whether that is all.
type unpacked struct {
	parts int
	ended bool
}

func (u *unpacker) prepare(ctx context.Context, a *attempt, jobs []box.Job) (*prepared, error) {
	var all partRun
	var results []adapter.Result
	var documents []unpacked
	for _, job := range jobs {
		before := all
		document, err := u.unpack(ctx, job, &all)
		if err != nil {
			all = before
		}
		results, documents = append(results, adapter.Result{Err: err}), append(documents, document)
		if !document.ended || all.isFull(u.parts.partsPerAttempt) || message.FailureOf(err) == message.Unreachable {
			break
		}
	}
	work := a.publishing(&message.Batch{Port: u.port.Name, Origin: jobs[0].Batch.Origin, Entries: all.entries}, results)
	work.matches = all.matches
	work.amend = func(place int, result *box.Result) {
		document := documents[place]
		if document.ended {
			result.Detail, result.Empty = "into "+counted(document.parts), document.parts == 0
			return
		}
		result.Verdict = box.Progressed
		result.Job.Progress, result.Job.Digest = document.parts, u.port.Decoder.Digest()
	}
	return work, nil
}

// unpack adds a document's next parts to those of the attempt, until there are enough.
func (u *unpacker) unpack(ctx context.Context, job box.Job, all *partRun) (unpacked, error) {
	if err := u.parts.seek(ctx, job); err != nil {
		return unpacked{ended: true}, err
	}
	for {
		run := u.parts.next()
		if run.err == nil && len(run.entries) > 0 {
			run.err = u.storeLast(ctx, &run)
		}
		all.add(run)
		if run.isLast || run.err != nil {
			u.parts.close()
			return unpacked{parts: u.parts.read, ended: true}, run.err
		}
		if all.isFull(u.parts.partsPerAttempt) {
			u.parts.prepare()
			return unpacked{parts: u.parts.read}, nil
		}
	}
}

// storeLast deals with the one part of a run that may be large.
func (u *unpacker) storeLast(ctx context.Context, run *partRun) error {
	document, ok := run.entries[len(run.entries)-1].Body.(*message.Document)
	if !ok || document.Open == nil {
		return nil
	}
	err := storeStream(ctx, link.Store(u.dispatcher.Box, u.dispatcher.worker), document)
	if document.Blob == 0 || u.port.Mapper != nil { // it, or what is made of it, will be in memory
		run.size += int(document.Size)
	}
	return err
}

// storeStream puts into the box a document that is made as it is read.
func storeStream(ctx context.Context, store adapter.StoreFunc, document *message.Document) error {
	if document.Blob != 0 {
		return nil
	}
	stored, err := store(ctx, document.Reader())
	if err != nil {
		return err
	}
	document.Size, document.Data = stored.Size, stored.Data
	document.Blob, document.Open = stored.Blob, stored.Open
	return nil
}
