package box

import (
	"context"
	"iter"
	"time"

	"github.com/waybill/waybill/internal/message"
)

// Gathering is the deliveries that wait to go together, at a send port that has the setting batch. Next does not give
// them out, and they are no backlog.
type Gathering interface {
	// Gather has jobs wait for others, until that long after they came. One that is gathered already keeps its start.
	// It returns a Member for each, or ErrChanged if one is no longer to be done.
	Gather(ctx context.Context, jobs []Job, wait time.Duration) ([]Member, error)
	// Gathered returns a queue's members, in the order of their publication. It reads no bodies.
	Gathered(ctx context.Context, queue Queue) ([]Member, error)
	// JobsOf reads the first members: as many as it says, and at least one. It leaves out those that have moved on, and
	// suspends those that are damaged.
	JobsOf(ctx context.Context, queue Queue, members []Member) (_ Due, read int, _ error)
	// FirstUngathered returns what an ordered queue's later members have to wait for, or nil.
	FirstUngathered(ctx context.Context, want Want) (*Obstacle, error)
	// EndWait makes a queue's members due, apart from those that wait for a retry, and counts them.
	EndWait(ctx context.Context, queue Queue) (int, error)
	// Ungather makes ordinary jobs of a queue's members, for a port that gathers no longer.
	Ungather(ctx context.Context, queue Queue) error
}

// A Member is a job that is gathered.
type Member struct {
	Segment            int64
	Entries            []int
	Copy, Resend, Edit int
	Position           int64
	Backup             bool
	// Due is when it goes, however few others there are. It is zero if it is to wait no more.
	Due time.Time
	// Tried is the bundle that it has been tried in, or nil.
	Tried *TriedBundle
	// Warning, in a Bundle, is as in a Job.
	Warning string
}

// A TriedBundle is one that was not delivered, as far as is known.
type TriedBundle struct {
	ID   message.ID
	Size int
	// Sealed says that it is to be tried again as it was. Otherwise its members were suspended, and may come back one
	// by one.
	Sealed bool
}

// Job returns the member's job in a queue, without its message.
func (m *Member) Job(queue Queue) Job {
	return Job{
		Queue: queue, Segment: m.Segment, Entries: m.Entries, Copy: m.Copy, Resend: m.Resend, Edit: m.Edit,
		Position: m.Position, Backup: m.Backup, Warning: m.Warning,
	}
}

// Member returns what names the job among gathered ones.
func (j *Job) Member() Member {
	return Member{
		Segment: j.Segment, Entries: j.Entries, Copy: j.Copy, Resend: j.Resend, Edit: j.Edit,
		Position: j.Position, Backup: j.Backup, Warning: j.Warning,
	}
}

// A Bundle is members that are sent as one message. One job stands for them all, and its result is that of each.
type Bundle struct {
	ID      message.ID
	Members []Member
}

// Parts yields the job itself or, if it stands for a bundle, that of each member.
// With join, members that are alike come as one job.
func (j *Job) Parts(join bool) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		if j.Bundle == nil {
			yield(*j)
			return
		}
		for members := j.Bundle.Members; len(members) > 0; {
			part := members[0].Job(j.Queue)
			for members = members[1:]; join && len(members) > 0; members = members[1:] {
				if next := members[0].Job(j.Queue); !part.Join(&next) {
					break
				}
			}
			part.Bundle, part.Warning = j.Bundle, joinWarnings(part.Warning, j.Warning)
			if !yield(part) {
				return
			}
		}
	}
}

// ResultsOfParts yields a result for each of the Parts of each job.
func (f *Finish) ResultsOfParts() iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for i := range f.Results {
			result := f.Results[i]
			for result.Job = range f.Results[i].Job.Parts(result.Verdict == Succeeded) {
				if !yield(result) {
					return
				}
			}
		}
	}
}

// AppendSegments adds those that the job's Parts are in.
func (j *Job) AppendSegments(segments []int64) []int64 {
	if j.Bundle == nil {
		return append(segments, j.Segment)
	}
	for i := range j.Bundle.Members {
		if segment := j.Bundle.Members[i].Segment; i == 0 || segment != segments[len(segments)-1] {
			segments = append(segments, segment)
		}
	}
	return segments
}

func joinWarnings(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "; " + b
}

// An Obstacle is unfinished work in an ordered queue.
type Obstacle struct {
	Position int64
	// Suspended is its message, if it waits for an operator.
	Suspended *message.ID
}

// Gathered is how many members a port has, and when the first of them go at the latest.
type Gathered struct {
	Count int64     `json:"count"`
	Due   time.Time `json:"due"`
}
