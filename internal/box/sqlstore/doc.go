// Package sqlstore is the box in SQL that any engine runs. An [Engine] brings connections, transactions, and a way for
// one writer at a time: see the packages sqlite and postgres. The rules for what happens to a message are in the
// package ledger, which knows no SQL.
//
// # Sets in place of rows
//
// A row for each message and each delivery would cost as much as the work that Waybill is there to do. So the box
// stores a whole batch as one compressed value, a segment, and a message is an entry in it. A message's id is a tag,
// the segment's number and the entry's.
//
// What is to be done with the entries is stored as sets too. A task is all the entries of a segment that stand alike
// in one queue. A healthy poll of a thousand rows with one subscriber has one task for their delivery, and then one
// for their write-back. If row 7 fails, that task splits in two:
//
//	queue              state      entries
//	warehouse deliver  done       0-6, 8-999
//	warehouse deliver  suspended  7
//
// The tasks of a segment together are its ledger. History is kept the same way: an event is one thing that happened to
// a set of entries. The indexes that hosts use cover unfinished tasks only, so history does not slow them down.
//
// # Steps
//
// Each method of box.Box is a step: one transaction that takes effect wholly or not at all. A few, such as Prune, are a
// series of them. Every step that writes goes through database.commit, and does these things in order:
//
//  1. It checks that this process may write: see Fencing.
//  2. It opens the ledgers that it needs, and applies the ledger's rules to them in memory.
//  3. It runs follow-ups. A rule sees one segment, but a message that an instance sent is in another segment than the
//     instance. So a rule leaves a list of what has to happen elsewhere, and that may open more ledgers.
//  4. It saves the difference in each ledger, with the history and the counts that follow from it.
//  5. After the commit, it wakes the workers of the ports whose tasks have changed.
//
// Steps that write are serial, even among hosts. So none can deadlock, ids are in the order of their commits, and of
// two steps that look for each other, such as a wait and its arrival, the second always finds the first. What is slow
// and needs no lock, such as compressing a batch, is done before the step.
//
// Syncing is the slow part of a commit, so the steps that queue up meanwhile share the next transaction, each in a
// savepoint: see sqltx.WriteQueue. A step can therefore succeed and still be lost with its group, and a commit can
// succeed though its answer is lost. After an error the caller cannot know which, and reads its attempts again.
//
// On PostgreSQL a round trip is what costs most. Conn.Send holds a statement back until one needs an answer, so its
// error may come from a later call. Conn.Expect lets a query that is soon needed go along with an earlier one.
//
// # Attempts
//
// No transaction spans the box and a user's database or folder. So before an adapter commits, a step records an
// attempt as in doubt: Stage for a poll, and Hold for jobs. After the commit, Publish, Drop or Finish spends it, in the
// step that records what came of it. Those first clear the attempt's in_doubt, and do nothing if it was clear, so
// settling twice has one effect. A host that finds an attempt in doubt asks its adapter what happened. A spent attempt
// stays until Forget, because its receipt or temporary files have yet to be removed.
//
// # Fencing
//
// An SQLite box takes one host, by a file lock. In a shared box each host has a lease, a row of hosts that it renews by
// the engine's clock. A host that has frozen may wake after others have taken over its work, and must then change
// nothing. Two rules see to that: a lease is ended only by a step, and each step of a host first looks for its own
// lease. As steps are serial, none of that host's can commit after another host has seen that it is gone.
//
// An attempt and a duty each name their lease. Adopt gives a host the attempts of leases that have ended, so taking
// over is the same as recovering from a crash. Reservations only keep two hosts from preparing the same work. Hold and
// Save would refuse the second anyway.
//
// # Pruning
//
// A segment is finished when its last open task ends. Once that is longer ago than the app keeps messages, its row is
// deleted, and all that belongs to it follows by cascade. One suspended message must not keep a thousand others for
// ever, so in a segment that stays open the old entries are blanked. Their places and tasks stay, since ids and counts
// rest on them. What an instance may still need stays too.
//
// # Migrations
//
// The files in migrations are written once, in words that each engine translates. A box's format is the number of them
// that it has had. An engine applies those that are missing in one transaction, and refuses a newer format, or an
// upgrade under a running host. A released migration is never edited. A change to what codec writes needs a migration
// too, even one that changes no table, so that an earlier release refuses the box and does not misread it.
//
// # Where things are
//
// This package has the steps, a type for each part of box.Box. The packages below it each own some tables, and have
// small types that work in one transaction. The function newStep joins those together.
//
//	Package      Table               A row is
//
//	segments     segments            A stored batch
//	             chunks              Up to 1 MB of a batch, of an edited copy, or of mapped bodies
//	             edits               Which message an edited copy belongs to
//	             fingerprints        A content hash or idempotency key that a port has had
//	blobs        blobs, blob_chunks  A large document, which is read as a stream; a piece of it
//	             blob_uses           A segment that needs it
//	keyindex     key_filters         A Bloom filter of a large segment's keys and properties
//	             key_hashes          A small segment's hashes of those
//	             key_groups          One filter for each 256 small segments
//	ledgers      tasks               The entries of a segment that stand alike in one queue
//	             events              One thing that happened to some entries
//	             counts              A port's running totals
//	             causes              Suspended work that has the same kind of error
//	             suspensions         A segment that has some of it
//	             failed_keys         A key that has failed, and the latest message read for it
//	queues       attempts            Work in doubt, or whose evidence has yet to be removed
//	             suspects            A job that was in hand when a host ran out of memory
//	             target_keys         A key that an undelivered message writes to
//	             latest_loads        How new a load's last dataset was
//	             partial_deliveries  A dataset that only some of a port's databases have had
//	instances    instances           An instance that was saved before its end, or a group of them
//	             instance_parts      A large part of its memory
//	             plans               A version of its steps, before variables are filled in
//	             waits               A correlation key that it follows
//	             arrivals            A message that no instance has consumed yet
//	             sends               A message that an instance has sent, or a group of them
//	portrecords  port_records        What a port is recognised by under a new name
//	rename       renames             New names, for the batches that were stored before them
//	sqlstore     box                 The box's tag, the last request to reload, and where it has moved
//	             hosts, duties       A lease; work that one host does at a time
//	             ports               A port's state
//	             checkpoints         How far a port's schedule or watermark has come
//	             row_versions        How a row of a read-only table stood when it was published
//	             alerts, actions     What has been told of; something that an operator did
//
// The others have no table: sqltx is the transaction, codec the stored forms of values, reserve shares queues among
// hosts, search finds messages for operators, and prune deletes old ones.
package sqlstore
