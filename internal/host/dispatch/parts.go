package dispatch

import (
	"context"
	"fmt"
	"iter"
	"maps"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// A partReader reads the parts of a port's raw documents. It keeps its place in one from attempt to attempt.
type partReader struct {
	port            *app.ReceivePort
	router          *route.Router
	partsPerAttempt int
	// preview gives the same each time, which may be nil.
	preview func() *route.Preview

	// Of the document that is open: its id, and how many parts have been read.
	id    message.ID
	read  int
	parts *readAhead // nil while none is open
}

func (r *partReader) isOpen() bool { return r.parts != nil }

func (r *partReader) close() {
	if r.isOpen() {
		r.parts.close()
		r.parts = nil
	}
}

// prepare starts on the parts of the next attempt.
func (r *partReader) prepare() { r.parts.start() }

func (r *partReader) next() partRun {
	run := r.parts.next()
	r.read += len(run.entries)
	return run
}

// seek goes to the first of a document's parts that is not published yet.
func (r *partReader) seek(ctx context.Context, job box.Job) error {
	if r.isOpen() && r.id == job.Message.ID && r.read == job.Progress {
		return nil
	}
	r.close()
	if job.Digest != "" && !r.port.Decoder.Continues(job.Digest) {
		return message.Rejected.Errorf("the port's settings or schemas changed when %s of it had been published; "+
			"put them back and resume it, "+
			"or resume it with force, which skips that many parts as they are now split", counted(job.Progress))
	}
	if job.Progress == 0 && r.port.Decoder.IsWhole(job.Message.Body.(*message.Document)) {
		if err := r.checkEveryPart(ctx, job); err != nil {
			return err
		}
	}
	preview := r.preview()
	r.id, r.read = job.Message.ID, job.Progress
	r.parts = newReadAhead(runsOf(r.partsOf(job, preview.Fields()), r.partsPerAttempt, preview))
	return nil
}

// partsOf returns the parts that are not published yet. Fields is as in pipeline.Decoder.PartsToFilter.
func (r *partReader) partsOf(job box.Job, fields *codec.Selection) iter.Seq2[message.Entry, error] {
	key, parent := job.Batch.Entries[job.Entries[0]].Key, interchangeOf(job)
	props := parent.Show(map[string]string{})
	maps.Copy(props, job.Message.Props)
	return func(yield func(message.Entry, error) bool) {
		skipped := 0
		for entry, err := range r.port.Decoder.PartsToFilter(job.Message.Body.(*message.Document), props, fields) {
			if err == nil && skipped < job.Progress {
				skipped++
				continue
			}
			entry.Key, entry.Parent, entry.Fault = key, parent, box.Clip(entry.Fault)
			if job.Message.Notation.PointMayGroup { // a part that is unpacked again has that of its file
				entry.Provenance.PointMayGroup = true
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

// checkEveryPart reads a whole interchange once before any of it is published, and routes each part on trial.
func (r *partReader) checkEveryPart(ctx context.Context, job box.Job) error {
	path := r.router.PathOf(&message.Batch{Port: r.port.Name})
	number := 0
	for entry, err := range r.partsOf(job, nil) {
		if err != nil {
			return err
		}
		number++
		fault := entry.Fault
		if fault == "" {
			alone := &message.Batch{Port: r.port.Name, Entries: []message.Entry{entry}}
			routed, err := path.Route(ctx, new(alone.Message(job.Message.ID, []int{0})))
			if err != nil {
				return err
			}
			fault = route.FaultOf(routed)
		}
		if fault != "" {
			return message.Rejected.Errorf("part %d: %s. The interchange is whole, so no part was published",
				number, fault)
		}
	}
	return nil
}

// interchangeOf returns the file that a job's parts come from. A bad part that is unpacked again has that already.
func interchangeOf(job box.Job) *message.Parent {
	if parent := job.Batch.Entries[job.Entries[0]].Parent; parent != nil {
		return parent
	}
	return &message.Parent{ID: job.Message.ID, Relation: message.PartOf}
}

func counted(messages int) string {
	if messages == 1 {
		return "1 message"
	}
	return fmt.Sprint(messages, " messages")
}
