// Package ledger holds the rules of the message box, free of any storage. It says where each entry of one segment
// stands in each queue, and what each step makes of that.
//
// A segment is what was stored at once, such as one poll, and an entry is one of its rows or documents. Each entry is
// a message, unless the segment is whole: then all its entries are one message, though each row still has an outcome
// of its own. A queue is one port's work of one kind. What is known of an entry in a queue is its [Standing], and
// entries that stand alike in a queue are stored as one [Task], so a healthy batch takes one task for each subscriber.
//
// # A step
//
// Inside one transaction, a store calls [New] with a segment's tasks, applies operations, and saves [Ledger.Changes].
// The operations are grouped by job:
//
//	[Routing]    puts a new message into its subscribers' queues
//	[Jobs]       holds a job for an attempt, and records its result
//	[Gathering]  has a delivery wait for others, with which it is to go as one message
//	[Operator]   resumes, terminates and resends
//	[Instances]  records how far an orchestration's instance and its sends have come
//	[Arrivals]   holds a message until an instance takes it
//	[Sends]      deals with the messages that instances have sent, in their own segment
//	[Rereads]    lets a new read of a failed row take over from the old one
//	[View]       tells users where a message stands
//
// An operation changes only its own segment. What it means for others, it leaves as a [FollowUp] or a concluded send,
// which the store takes and carries out before the step ends.
//
// Loading and saving each pass once over the segment's entries. In between, an operation costs as much as the entries
// that it touches and the queues that those are in, however many subscribers the rest of the segment has.
//
// # States
//
// A delivery, a write-back, a raw document and an error message go through these:
//
//	ready -> doubt -> done
//	  ^        |----> ready       settled as not committed, or due for a retry
//	  |        |----> awaiting    failed, and its source will offer the row again: then replaced, or else suspended
//	  '--------'----> suspended   until it is resumed, replaced or terminated
//
// At a port that gathers, a delivery goes from ready to gathered before it is tried. If its bundle is to be tried
// again, it goes back to gathered.
//
// An orchestration has three queues:
//
//	run        the instance that the entry started:  ready -> live -> done, with awaiting and suspended as above
//	send       the sum of that instance's sends:      live -> done, or stalled while one of them is suspended
//	correlate  the entry as an arrival:               ready -> held -> done, or suspended if no instance takes it
//
// What an instance knows is stored beside the ledger, so that instances which wait stand alike.
//
// # Invariants
//
//   - An entry has at most one standing in a queue. Once published it has one in some queue that decides its outcome,
//     which is any but those of write-backs, error messages and resends. A message that nobody takes is suspended or
//     discarded in its receive port's routing queue.
//   - An entry is in doubt exactly while it names an attempt, and only that attempt's result changes it. A job that
//     has moved on since a host read it is left alone.
//   - An entry's outcome is the worst of its deciding standings, and is undecided while any of those is. The step
//     that decides it also queues its write-back, so no crash can fall between the two. It is queued again only if
//     the outcome changes.
//   - A message has exactly one status, and the running totals are what counting them afresh would give.
//   - The box watches for the key of a row from its first failure until its success is written back.
//
// # Hard cases
//
// An outcome can change while its write-back is in doubt, for instance by a resume. The write-back then stays as it
// is, because nobody knows yet what the source has. Settling it queues the new outcome.
//
// A source that offers failed rows again does its own retries, so such a failure is awaiting and not suspended. The
// wait starts when the failure has been written back, and [Jobs.Abandon] ends it. If another subscriber fails for good,
// the row will not come again, and the awaiting delivery is suspended at once.
//
// When the row does come again it is a new message, which must not go twice to a port that already has it.
// [Rereads.Replace] ends the old message's unfinished work, and [Rereads.TakeOver] marks those ports as had. If the
// values have changed, the port holds stale ones, and the outcome is a warning. An instance that has had an effect
// moves to the new message and goes on from where it was. One that has had none gives way to a new instance, if it
// has not been saved, has ended in failure, or failed on values that have since been corrected.
//
// A write-back may find that the row has changed. If nothing had been written before, the row's application has moved
// on: the entry is detached, gets no further write-back, and a later read of its key is a message of its own.
//
// In a whole segment only some rows may come again, or be resumed. The rows of one instance or arrival therefore name
// their first as their leader, and those that are left behind by a move end with a warning.
//
// The test in machine_test.go holds all this to a simple model, under seeded random steps.
package ledger
