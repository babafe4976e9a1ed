package ledger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/box"
)

// Gathering is what becomes of deliveries that wait to go together.
//
// Which of them go together is not stored until that has been tried and has not ended in their delivery. So members
// stand alike however many groups they are of, and a healthy segment still takes one task.
type Gathering struct{ l *Ledger }

// Membership is the part of a Standing that only the queue of a port that gathers has. The JSON names are stored.
type Membership struct {
	// Since is when its wait began, in Unix milliseconds.
	Since int64 `json:"since,omitempty"`
	// Bundle is the id of the one that it has been tried in. The others are as in box.TriedBundle.
	Bundle     string `json:"bundle,omitempty"`
	BundleSize int32  `json:"bundle_size,omitempty"`
	Sealed     bool   `json:"sealed,omitempty"`
}

// longAgo is the Since of a member that is to wait no more.
const longAgo = 1

// Gather has a job wait for others, and returns how it then stands. Received is when its segment was.
func (g Gathering) Gather(job *box.Job, received time.Time, wait time.Duration) (Standing, error) {
	l := g.l
	if !l.Jobs().IsReady(*job) {
		return Standing{}, box.ErrChanged
	}
	in := l.table.queue(keyOfJob(*job))
	var s Standing
	for _, entry := range job.Entries {
		s = *l.row(entry).in(in).Standing
		if s.State == Ready {
			s.State, s.Since = Gathered, g.startOfWait(&s, received)
			l.history.note(entry, in.Port, "gathered", "")
		}
		if !s.Sealed {
			s.Due = dueAfter(s.Since, wait)
		}
		l.table.set(in, entry, s)
	}
	return s, nil
}

func (g Gathering) startOfWait(ready *Standing, received time.Time) int64 {
	switch {
	case ready.Since == longAgo || ready.Due != 0 || ready.Backup: // it has had its wait
		return longAgo
	case ready.Manual: // others may be resumed in a moment
		return g.l.now.UnixMilli()
	}
	return received.UnixMilli()
}

func dueAfter(since int64, wait time.Duration) int64 {
	if since == longAgo {
		return 0
	}
	return since + wait.Milliseconds()
}

// EndWait makes a queue's members due, apart from those that wait for a retry. It counts the messages.
func (g Gathering) EndWait(queue box.Queue) int {
	return g.change(queue, func(s *Standing) bool {
		s.Since, s.Due = longAgo, 0
		return !s.Sealed
	})
}

// Ungather makes a queue's members ready.
func (g Gathering) Ungather(queue box.Queue) {
	g.change(queue, func(s *Standing) bool {
		s.State, s.Due, s.Membership = Ready, 0, Membership{}
		return true
	})
}

// change gives each member the standing that edit makes of its own, if that reports true. It counts the messages.
func (g Gathering) change(queue box.Queue, edit func(*Standing) bool) (changed int) {
	l := g.l
	for entry := range l.Size {
		for group := range l.row(entry).all {
			if group.State != Gathered || group.Queue != queue {
				continue
			}
			if s := *group.Standing; edit(&s) {
				l.table.set(group.queue, entry, s)
				changed++
			}
		}
	}
	if l.Whole {
		return min(changed, 1)
	}
	return changed
}

// endTry prepares the standing of a member whose result is about to be recorded. One that was tried in a bundle stays
// with it, so that a retry has the same members under the same id. One that was tried alone waits no more.
func (g Gathering) endTry(s *Standing, bundle *box.Bundle) {
	if !s.Sealed {
		s.Due = 0
	}
	if !s.Sealed && bundle != nil {
		s.Failures = 0 // or its members could run out of attempts one by one, and part under one id
	}
	s.Since, s.Sealed = longAgo, bundle != nil
	if bundle != nil {
		s.State, s.Bundle, s.BundleSize = Gathered, g.worded(bundle).id, int32(len(bundle.Members))
	}
}

// noteBundle tells the history which bundle some entries have been tried in, unless it knows.
func (g Gathering) noteBundle(in *queue, entries []int, s *Standing, bundle *box.Bundle) {
	if words := g.worded(bundle); s.Bundle != words.id {
		g.l.history.noteAll(entries, in.Port, "batched", words.detail)
	}
}

func (g Gathering) worded(bundle *box.Bundle) *wordedBundle {
	last := &g.l.lastBundle
	if last.Bundle != bundle {
		last.Bundle, last.id = bundle, bundle.ID.String()
		last.detail = fmt.Sprintf("as one of %d in %s", len(bundle.Members), last.id)
	}
	return last
}

// A wordedBundle has the texts that all its members share.
type wordedBundle struct {
	*box.Bundle
	id, detail string
}

// MemberOf returns the member that some entries of a segment are, given how they stand in their queue.
func MemberOf(key QueueKey, s *Standing, segment int64, entries []int) (box.Member, error) {
	member := box.Member{
		Segment: segment, Entries: entries, Copy: key.Copy, Resend: cmp.Or(s.Resend, key.Copy), Edit: s.Edit,
		Position: s.Position(segment, entries[0]), Backup: s.Backup,
	}
	if s.Due != 0 {
		member.Due = time.UnixMilli(s.Due)
	}
	if s.Bundle == "" {
		return member, nil
	}
	member.Tried = &box.TriedBundle{Size: int(s.BundleSize), Sealed: s.Sealed}
	return member, member.Tried.ID.UnmarshalText([]byte(s.Bundle))
}
