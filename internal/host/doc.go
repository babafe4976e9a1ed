// Package host runs an app: it receives, routes, sends, writes back, and recovers after a crash.
//
// # Workers
//
// The box holds all work in queues, and each queue has one goroutine, a worker. A worker makes passes over its queue
// until there is nothing to do, and sleeps until the box wakes it or a retry is due. Workers never hand each other
// messages. They meet only in the box. The packages below this one are the kinds of worker, and what they share:
//
//	receive   polls a source, and publishes what it brings
//	dispatch  sends, writes outcomes back, unpacks documents and makes error messages
//	gather    decides which deliveries of a port with a batch go together
//	instance  runs orchestrations
//	sweep     routes resumed messages, and suspends the work of ports that have left the app
//	worker    the loop, sleeping and waking
//	link      a worker's calls of one adapter: opening it, backing off, and calls that hang
//	lease     this host's place among several, and duties
//	alert     tells operators of trouble
//	room      has workers with large batches take turns, which bounds memory
//	oom       finds the message that hosts keep running out of memory on
//
// This package puts them together, and does what concerns them all: starting, stopping, reloading and draining.
//
// # Doubt
//
// Work outside the box is done in attempts. An adapter prepares what can still be undone, the box records the attempt,
// the adapter commits, and the box records the results. From the first record to the second the attempt is in doubt.
// Nothing may be retried, split, resumed or given to a backup while it is, because its commit may have happened. The
// only way out is to ask the adapter to settle it.
//
// A worker keeps nothing that the box does not. That gives three troubles one cure. After a crash, after any error of
// the box (whose step may or may not have been stored), and on taking over from another host, a worker reads its
// attempts again and settles them before it begins a new one. The flag for this is Worker.MustRecover.
//
// # Sessions
//
// A session is one version of the app under one lease. A reload, a lost lease and a newer version on another host
// each end the session, and the host begins another. So no worker ever sees its app or its lease change, and whatever
// the old workers held is let go of together. A session begins on standby, and gets workers when the box says that its
// version is the one to run. Only the record of calls that hang outlives it, since such a call may yet take effect.
//
// # Knowing when all is done
//
// A drain, and a test that steps through time, must know that nothing more can happen. All workers being asleep is
// sound as far as the box goes, because a step wakes the workers that it gives work before it returns to its own.
// It is not enough for sources: a send may fill the table that a port has just found empty. So the pool counts effects
// outside the box, and a source counts as empty only if its last poll began after the latest effect.
//
// # Stopping
//
// Polls end at once. Other workers go on for a few seconds, so that rows which are claimed get their outcome. Then no
// attempt begins, and those in hand have a further while. One that is cut short is in doubt, as after a crash.
package host
