package dispatch

import (
	"iter"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/route"
)

// A partRun is some parts that follow each other in a document.
type partRun struct {
	entries []message.Entry
	// matches has one for each entry, or nil for one that has yet to be routed.
	matches []*route.Match
	// size is how many bytes of text they hold, and overhead how many they take besides.
	size, overhead int
	// isLast says that the document has no more, and err why, if that is a fault.
	isLast bool
	err    error
}

func (r *partRun) isFull(mostParts int) bool {
	return len(r.entries) >= mostParts || r.size >= bytesPerAttempt || r.size+r.overhead >= memoryPerAttempt
}

func (r *partRun) add(more partRun) {
	if len(r.entries) == 0 {
		r.entries, r.matches = more.entries, more.matches
	} else {
		r.entries, r.matches = append(r.entries, more.entries...), append(r.matches, more.matches...)
	}
	r.size, r.overhead = r.size+more.size, r.overhead+more.overhead
}

// runsOf cuts parts into runs that each fill an attempt. The preview may be nil.
func runsOf(parts iter.Seq2[message.Entry, error], mostParts int, preview *route.Preview) iter.Seq[partRun] {
	return func(yield func(partRun) bool) {
		var run partRun
		for entry, err := range parts {
			if run.err = err; err != nil {
				break
			}
			run.entries = append(run.entries, entry)
			added := &run.entries[len(run.entries)-1]
			run.matches, run.size = append(run.matches, preview.Match(added)), run.size+added.Size()
			run.overhead += message.Overhead(run.entries, len(run.entries)-1)
			// A large document may be made as it is read, and only until the next is pulled.
			document, isDocument := entry.Body.(*message.Document)
			if !run.isFull(mostParts) && (!isDocument || document.Open == nil) {
				continue
			}
			likely := min(len(run.entries)+len(run.entries)/16, mostParts)
			if !yield(run) {
				return
			}
			run = partRun{entries: make([]message.Entry, 0, likely), matches: make([]*route.Match, 0, likely)}
		}
		run.isLast = true
		yield(run)
	}
}

// A readAhead pulls the runs of one document. It can split off the next while the last is stored and routed.
type readAhead struct {
	pull func() (partRun, bool)
	stop func()
	// coming is nil unless a goroutine has been started, which owns pull until it has sent its run.
	coming chan partRun
}

func newReadAhead(runs iter.Seq[partRun]) *readAhead {
	r := &readAhead{}
	r.pull, r.stop = iter.Pull(runs)
	return r
}

// start begins on the next run.
func (r *readAhead) start() {
	coming := make(chan partRun, 1)
	r.coming = coming
	go func() {
		run, _ := r.pull()
		coming <- run
	}()
}

// next must not be called after the last run.
func (r *readAhead) next() (run partRun) {
	if r.coming == nil {
		run, _ = r.pull()
	} else {
		run, r.coming = <-r.coming, nil
	}
	return run
}

func (r *readAhead) close() {
	if r.coming != nil {
		r.next()
	}
	r.stop()
}
