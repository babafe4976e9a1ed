package boxtest

import (
	"math/rand/v2"
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/message"
)

func editKeepsOriginal(f *fixture) {
	id := f.publish(batchOf(1, 1), "a", "b")
	f.work(toA, box.Rejected)
	edited, err := f.box.ResumeEdited(f.Context(), box.Selection{ID: &id}, batchOf(9, 9).Entries[0].Row, "test")
	f.check(err)
	first := func(body message.Body) string { return message.RowsOf(body)[0].Values[0].Text }
	if a, b := first(f.next(toA)[0].Message.Body), first(f.next(toB)[0].Message.Body); a != "9" || b != "1" {
		f.Errorf("a gets %s and b gets %s; only the suspended delivery is to get the edit", a, b)
	}
	for id, want := range map[message.ID]string{id: "1", edited: "9"} {
		story, err := f.box.Show(f.Context(), id)
		f.check(err)
		if first(story.Body) != want {
			f.Errorf("%s has the body %v", id, story.Body)
		}
	}
}

func resendHasNoSay(f *fixture) {
	id := f.publish(batchOf(1, 1), "a")
	f.work(toA, box.Succeeded)
	f.work(reports, box.Succeeded)
	for range 2 {
		f.check(f.box.Resend(f.Context(), id, "a", "test"))
	}
	if n := len(f.next(toA)); n != 2 {
		f.Errorf("two resends gave %d jobs", n)
	}
	f.work(toA, box.Rejected)
	if len(f.next(reports)) > 0 {
		f.Error("a resend's failure is written back")
	}
	_, err := f.box.Terminate(f.Context(), box.Selection{}, "test")
	f.check(err)
	f.expectCounts(box.Counts{Received: 1, Delivered: 1})
}

func manyFailedKeys(f *fixture) {
	f.publish(batchOf(1, 600), "a", "b")
	f.work(toA, box.Succeeded)
	f.work(toB, box.Rejected)
	renamed := batchOf(301, 900)
	renamed.Origin.Connection = "renamed"
	f.publish(renamed, "a", "b")
	elsewhere := batchOf(1, 1)
	elsewhere.Origin.Table = "other"
	f.publish(elsewhere, "a", "b")
	// Each new read has the place of its failed message, and one look takes only so many places.
	deliverAll := func(queue box.Queue) (delivered int) {
		for jobs := f.next(queue); len(jobs) > 0; jobs = f.next(queue) {
			f.finish(f.hold(jobs), box.Succeeded)
			delivered += len(jobs)
		}
		return delivered
	}
	if a, b := deliverAll(toA), deliverAll(toB); a != 301 || b != 601 {
		f.Errorf("a gets %d and b gets %d", a, b)
	}
	found := f.list(box.Query{Key: "7", Status: box.Suspended})
	if len(found) != 1 || found[0].Error != "detail 6" || found[0].Port != "b" {
		f.Errorf("key 7: %+v", found)
	}
}

func orderIsKept(f *fixture) {
	f.publish(batchOf(1, 5), "a")
	f.publish(batchOf(6, 7), "a")
	jobs := f.next(toA)
	f.finish(f.hold([]box.Job{jobs[1], jobs[3]}), box.Rejected)
	expect := func(passSuspended bool, want string) {
		f.Helper()
		due, err := f.box.Next(f.Context(), box.Want{
			Queue:         toA,
			Limit:         6,
			Primary:       true,
			Ordered:       true,
			PassSuspended: passSuspended,
		})
		f.check(err)
		if keysOf(due.Jobs) != want {
			f.Errorf("next: %s, want %s", keysOf(due.Jobs), want)
		}
	}
	expect(false, "[1]")
	expect(true, "[1 3 5 6 7]")
	f.publish(batchOf(2, 2), "a")
	expect(false, "[1 2 3]")
	_, err := f.box.Resume(f.Context(), box.Selection{}, "test")
	f.check(err)
	expect(false, "[1 2 3 4 5 6]")
}

// countsAddUp takes seeded random steps, and then compares the running totals with the messages themselves.
func countsAddUp(f *fixture) {
	chance, received := rand.New(rand.NewPCG(1, 2)), int64(0)
	for range 150 {
		var err error
		switch queue := []box.Queue{toA, toB, reports}[chance.IntN(3)]; chance.IntN(8) {
		case 0, 1:
			first := chance.IntN(12)
			batch := batchOf(first, first+3)
			for i := range batch.Entries {
				batch.Entries[i].Reoffered = chance.IntN(2) == 0
			}
			f.publish(batch, []string{"a", "b"}[chance.IntN(3):]...)
			received += 4
		case 2:
			_, err = f.box.Resume(f.Context(), box.Selection{Port: queue.Port}, "test")
		case 3:
			_, err = f.box.Terminate(f.Context(), box.Selection{Port: queue.Port}, "test")
		default:
			if jobs := f.next(queue); len(jobs) > 0 {
				verdicts := []box.Verdict{
					box.Succeeded, box.Succeeded, box.Failed, box.Rejected, box.Untried, box.Unknown,
				}
				f.finish(f.hold(jobs[:1+chance.IntN(len(jobs))]), verdicts[chance.IntN(len(verdicts))])
			}
		}
		f.check(err)
	}
	statuses := map[message.ID]box.Status{}
	for _, listing := range f.list(box.Query{}) {
		old, seen := statuses[listing.ID]
		if !seen || slices.Index(box.Statuses, listing.Status) < slices.Index(box.Statuses, old) {
			statuses[listing.ID] = listing.Status
		}
	}
	want := box.Counts{Received: received}
	for _, status := range statuses {
		*want.Of(status)++
	}
	f.expectCounts(want)
	if int64(len(statuses)) != received || want.Replaced == 0 || want.Terminated == 0 {
		f.Errorf("%d messages are listed: %+v", len(statuses), want)
	}
}
