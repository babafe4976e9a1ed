package ledger_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/message"
)

var (
	firstSeed = flag.Uint64("ledger-seed", 1, "the seed of the first random run")
	runs      = flag.Uint64("ledger-runs", 1000, "how many random runs to make")
)

// TestRandomStepsAgreeWithTheModel plays the part of a store and its hosts. Each step loads ledgers from stored tasks,
// applies some operations to them and to their models, saves the changes, and checks what was saved.
func TestRandomStepsAgreeWithTheModel(t *testing.T) {
	const steps = 60
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.UnixMilli(1e12)}
		if failure := w.run(steps); failure != "" {
			t.Fatalf("%s\nafter these steps:\n%s\nrepeat it with -ledger-seed %d -ledger-runs 1",
				failure, zeroFields.ReplaceAllString(strings.Join(w.log, "\n"), "$1"), seed)
		}
	}
}

// zeroFields would bury the rest of a printed struct.
var zeroFields = regexp.MustCompile(`(?: [A-Z]\w*:(?:false|0|<nil>|\[\]|))+([ }])`)

// operations has each one as often as it is to be drawn.
var operations = []func(*world, *segment){
	hold, hold, hold, finish, finish, finish, finish, finish, finish, abandon, abandon, quarantine,
	reroute, reroute, readAgain, readAgain,
	resume, resume, resume, terminate, resend,
	correlate, correlate, save, save, save, changeSend, changeSend, changeSend, resumeFor, changeFailedSend,
}

// A world is a small box.
type world struct {
	*rand.Rand
	now      time.Time
	segments []*segment
	log      []string
}

// A segment is a model, beside what a store would have of the same segment.
type segment struct {
	*model
	// ledger is nil outside the steps that use it.
	ledger *ledger.Ledger
	stored []ledger.Task
	totals map[ledger.Counter]box.Counts
	// watched is the entries whose keys are watched for, and reread those whose keys have passed to a later poll.
	watched, reread map[int]bool
	// asked and concluded are what the store has taken from the ledger in the present step.
	asked     map[string]bool
	concluded []int
	sendsWere []ledger.SendState
}

// A mismatch ends a run.
type mismatch string

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(mismatch(fmt.Sprintf(format, args...)))
	}
}

func requireEqual[T any](what string, got, want T) {
	require(reflect.DeepEqual(got, want), "%s:\n got %+v\nwant %+v", what, got, want)
}

func (w *world) run(steps int) (failure string) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case mismatch:
			failure = string(r)
		default:
			failure = fmt.Sprintf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	publish(w, w.newSegment())
	w.endStep()
	// A run that leaves out some operations gets further with the others.
	drawn := slices.DeleteFunc(slices.Clone(operations), func(func(*world, *segment)) bool { return w.oneIn(2) })
	drawn = append(drawn, finish)
	for range steps {
		w.now = w.now.Add(time.Second)
		for range 1 + w.IntN(2) {
			pick(w, drawn)(w, w.open(pick(w, w.segments)))
			w.followUp()
		}
		w.endStep()
	}
	return ""
}

func pick[T any](w *world, among []T) T { return among[w.IntN(len(among))] }

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) logf(s *segment, format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf("  segment %d: ", s.Segment)+fmt.Sprintf(format, args...))
}

func (w *world) newSegment() *segment {
	header := ledger.Header{Port: "in", Size: 1 + w.IntN(3), ReofferAfter: 3 * time.Second}
	switch w.IntN(8) {
	case 0:
		header.Port, header.Sent = "sender", true
	case 1:
		header.Port = rawPort
	default:
		header.Whole, header.WantsOutcome, header.Reopens = w.oneIn(2), !w.oneIn(8), !w.oneIn(4)
	}
	return w.addSegment(header)
}

func (w *world) addSegment(header ledger.Header) *segment {
	header.Segment, header.Reoffered = int64(len(w.segments)+1), nil
	for entry := range header.Size {
		if header.WantsOutcome && !w.oneIn(3) {
			header.Reoffered = append(header.Reoffered, entry)
		}
	}
	s := &segment{
		model: &model{
			Header:     header,
			now:        &w.now,
			records:    map[slot]*record{},
			sends:      map[int][]ledger.SendState{},
			superseded: map[int]bool{},
		},
		totals:  map[ledger.Counter]box.Counts{},
		watched: map[int]bool{},
		reread:  map[int]bool{},
	}
	w.segments = append(w.segments, s)
	w.logf(s, "is %+v", header)
	return w.open(s)
}

func (s *segment) load() *ledger.Ledger { return ledger.New(s.Header, s.stored, *s.now) }

func (w *world) open(s *segment) *segment {
	if s.ledger == nil {
		s.ledger, s.asked, s.concluded, s.sendsWere = s.load(), map[string]bool{}, nil, nil
		s.events, s.followUps, s.writeBacks = map[int][]string{}, map[string]bool{}, map[int]int{}
		for entry := range s.Size {
			s.sendsWere = append(s.sendsWere, s.sendState(entry))
		}
	}
	return s
}

// followUp does what the ledgers ask of a store, as far as that leads back to them.
func (w *world) followUp() {
	for again := true; again; {
		again = false
		for _, s := range w.segments {
			if s.ledger == nil {
				continue
			}
			s.settle()
			s.concluded = append(s.concluded, s.ledger.TakeConcluded()...)
			for _, f := range s.ledger.TakeFollowUps() {
				again, s.asked[describeFollowUp(f.Kind, f.Ref)] = true, true
				switch f.Kind {
				case ledger.DropInstance:
					leave(s, f.Ref, nil)
				case ledger.MoveInstance:
					leave(w.segments[f.From.Segment-1], f.From, new(s.ID(f.Entry)))
				}
			}
		}
	}
}

func (w *world) endStep() {
	w.followUp()
	w.log = append(w.log, "commit")
	for _, s := range w.segments {
		if s.ledger == nil {
			continue
		}
		changes, before := s.ledger.Changes(), recordsOf(s.stored)
		s.commit(changes)
		after := recordsOf(s.stored)
		s.checkRecords(after)
		s.checkWriteBacks(before, after)
		s.checkCounts()
		s.checkEvents(changes.Events)
		s.checkFollowUps()
		s.checkReload()
		s.ledger = nil
	}
}

// commit saves as a store does, where most of a standing is JSON and tasks come back in the order of their queues.
func (s *segment) commit(changes ledger.Changes) {
	var tasks []ledger.Task
	for i, task := range s.stored {
		if !slices.Contains(changes.Removed, i) {
			tasks = append(tasks, task)
			continue
		}
		same := func(added ledger.Task) bool { return reflect.DeepEqual(added, task) }
		require(!slices.ContainsFunc(changes.Added, same), "a task that did not change is saved again: %+v", task)
	}
	for _, task := range changes.Added {
		data, err := json.Marshal(task.Standing)
		task.Standing = ledger.Standing{State: task.State, Due: task.Due, Backup: task.Backup}
		require(err == nil && json.Unmarshal(data, &task.Standing) == nil, "a task is not JSON: %+v", task)
		tasks = append(tasks, task)
	}
	slices.SortStableFunc(tasks, func(a, b ledger.Task) int {
		return cmp.Or(cmp.Compare(a.Work, b.Work), cmp.Compare(a.Port, b.Port), a.Copy-b.Copy)
	})
	s.stored = tasks
	for counter, difference := range changes.Counts {
		require(difference != box.Counts{}, "a total that did not change is saved again: %+v", counter)
		total := s.totals[counter]
		total.Add(difference, 1)
		s.totals[counter] = total
	}
	maps.DeleteFunc(s.totals, func(_ ledger.Counter, total box.Counts) bool { return total == box.Counts{} })
	for _, entry := range changes.Watch {
		s.watched[entry] = !s.reread[entry]
	}
	for _, entry := range changes.Unwatch {
		delete(s.watched, entry)
	}
}

// standingsOf also checks that no entry is in two states in one queue, and that alike entries share one task.
func standingsOf(tasks []ledger.Task) map[slot]ledger.Standing {
	standings := map[slot]ledger.Standing{}
	for i, task := range tasks {
		require(len(task.Entries) > 0 && slices.IsSorted(task.Entries), "a task has the entries %v", task.Entries)
		for _, other := range tasks[:i] {
			alike := other.Queue == task.Queue && other.Copy == task.Copy && other.Standing == task.Standing
			require(!alike, "entries %v and %v stand alike in two tasks", other.Entries, task.Entries)
		}
		for _, entry := range task.Entries {
			at := slot{entry, task.Port, task.Work, task.Copy}
			require(standings[at].State == "", "%v is both %s and %s", at, standings[at].State, task.State)
			standings[at] = task.Standing
		}
	}
	return standings
}

func recordsOf(tasks []ledger.Task) map[slot]record {
	records := map[slot]record{}
	for at, standing := range standingsOf(tasks) {
		records[at] = recordOf(standing)
	}
	return records
}

func (s *segment) checkRecords(stored map[slot]record) {
	for _, at := range s.slots() {
		if stored[at] != s.get(at) {
			requireEqual(fmt.Sprintf("segment %d, %v", s.Segment, at), stored[at], s.get(at))
		}
	}
	for at, r := range stored {
		require(s.records[at] != nil, "segment %d, %v should have no record, and has %+v", s.Segment, at, r)
	}
	for entry := range s.Size {
		require(s.has(entry, func(at slot, _ *record) bool { return at.decides() }), "entry %d is lost", entry)
	}
	for _, task := range s.stored {
		require(task.State != ledger.Suspended || task.Error != "", "a task is suspended for no cause: %+v", task)
		failed := task.Outcome >= message.OutcomeRetry && slot{work: task.Work}.decides()
		require(!failed || task.Error != "", "a task has failed for no cause: %+v", task)
		allSent := task.Work == box.Sending && task.Outcome == message.OutcomeDone
		require(!allSent || task.Error == "", "sends that are done have an error: %+v", task)
		require(!task.Stale || task.Holder != "", "stale values are from no message: %+v", task)
		require((task.State == ledger.Doubt) == (task.Attempt != ""), "doubt goes with an attempt: %+v", task)
		require(task.State != ledger.Ready || (task.Copy > 0) == (task.Resend > 0), "a resend has a number: %+v", task)
	}
}

// checkWriteBacks holds the stored write-backs to the promise itself, whatever the model made of them.
func (s *segment) checkWriteBacks(before, after map[slot]record) {
	for entry := range s.Size {
		at, worst := s.own(entry, box.WritingBack), s.worst(entry)
		was, is := before[at], after[at]
		if worst >= message.OutcomeRetry && !is.Detached && !s.reread[entry] {
			require(s.watched[entry], "the key of entry %d, which has failed, is not watched for", entry)
		}
		if is.Detached || worst.Succeeded() && (!s.WantsOutcome || is.is(ledger.Done) && !s.superseded[entry]) {
			require(!s.watched[entry], "the key of entry %d, which is done with, is still watched for", entry)
		}
		if !s.WantsOutcome {
			require(is.State == "", "entry %d has a write-back that its source does not want", entry)
			continue
		}
		if worst != message.Undecided && !is.Detached && !is.is(ledger.Doubt) {
			require(is.Outcome == worst, "entry %d came to %q, and its write-back says %q", entry, worst, is.Outcome)
		}
		queued := is.is(ledger.Ready) && is.Outcome != message.Undecided && (was.is(ledger.Done) || was.State == "")
		if queued {
			require(is.Outcome == message.OutcomeDone || s.writeBackText(entry) != "", "entry %d has no cause", entry)
			require(s.writeBacks[entry] > 0, "entry %d has a write-back though it has no new outcome", entry)
		}
	}
}

func (s *segment) writeBackText(entry int) string {
	return standingsOf(s.stored)[s.own(entry, box.WritingBack)].Report
}

func (s *segment) checkCounts() {
	requireEqual("the running totals", s.totals, s.counts())
	view := s.load().View()
	requireEqual("the messages", slices.Collect(view.Messages()), s.messages())
	for _, entries := range s.messages() {
		status := s.status(entries)
		requireEqual("a message's status", view.Status(entries), status)
		steps := view.Steps(entries)
		shown := slices.ContainsFunc(steps, func(step box.Step) bool { return step.Status.IsOpen() })
		require(shown == status.IsOpen(), "entries %v are %s, and show %+v", entries, status, steps)
		if len(entries) == 1 {
			for i := range steps {
				steps[i].Error = ""
			}
			requireEqual("a message's steps", steps, s.steps(entries[0], standingsOf(s.stored)))
		}
		requireEqual("being raw", view.IsRaw(entries[0]), s.Port == rawPort)
	}
}

// checkEvents leaves out their order, which among one entry's queues is not laid down.
func (s *segment) checkEvents(events []*ledger.Event) {
	got := map[int][]string{}
	for _, event := range events {
		require(len(event.Details) == 1 || len(event.Details) == len(event.Entries), "it lacks details: %+v", event)
		for _, entry := range event.Entries {
			got[entry] = append(got[entry], event.Port+" "+event.What)
		}
	}
	for entry := range s.Size {
		slices.Sort(got[entry])
		slices.Sort(s.events[entry])
	}
	requireEqual("the history", got, s.events)
}

func (s *segment) checkFollowUps() {
	requireEqual("the follow-ups", s.asked, s.followUps)
	if !s.Sent {
		require(len(s.concluded) == 0, "entries %v are not sends", s.concluded)
		return
	}
	for entry, was := range s.sendsWere {
		got, want := s.ledger.Sends().StateOf(entry), s.sendState(entry)
		got.Error = ""
		requireEqual("a send", got, want)
		isNew := was == ledger.SendState{}
		told := slices.Contains(s.concluded, entry)
		same := want.Outcome == was.Outcome && want.Open == was.Open
		require(isNew || told || same, "the instance that sent entry %d is not told of it", entry)
	}
}

func (s *segment) checkReload() {
	requireEqual("the saved tasks", standingsOf(s.stored), standingsOf(s.ledger.Tasks()))
	reloaded := s.load()
	requireEqual("the loaded tasks", standingsOf(reloaded.Tasks()), standingsOf(s.stored))
	idle := reloaded.Changes()
	require(len(idle.Added)+len(idle.Removed)+len(idle.Counts) == 0, "loading alone changes %+v", idle)
}
