package queues

import (
	"slices"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/ledger"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/portrecords"
	"github.com/waybill/waybill/internal/box/sqlstore/segments"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
	"github.com/waybill/waybill/internal/message"
)

// Loads keeps a dataset from overwriting a newer one, and remembers which have reached only some of their targets.
type Loads struct {
	Tx      *sqltx.Tx
	Parts   segments.Parts
	Ledgers *ledgers.Set
	Ports   *portrecords.Table
}

// A datasetAge says how new a dataset is. Of one that an early release loaded, only the segment is known.
type datasetAge struct{ segment, arrival int64 }

// ageOf counts from a part's file, which may have been unpacked long after it came.
func ageOf(batch *message.Batch, segment int64, entry int) datasetAge {
	if parent := batch.Entries[entry].Parent; parent != nil && parent.Relation == message.PartOf {
		return datasetAge{segment, ledger.Position(parent.ID.Segment, parent.ID.Ordinal)}
	}
	return datasetAge{segment, ledger.Position(segment, entry)}
}

func (a datasetAge) isAfter(other datasetAge) bool {
	if a.arrival == 0 {
		return a.segment > other.segment
	}
	return a.arrival > other.arrival
}

// NoteLoaded keeps that one of a load's tables has a job's dataset.
func (l Loads) NoteLoaded(job box.Job) error {
	const upsert = `INSERT INTO latest_loads (port, segment, arrival) VALUES (?, ?, ?) ON CONFLICT (port) DO UPDATE
		SET segment = excluded.segment, arrival = excluded.arrival WHERE latest_loads.arrival < excluded.arrival`
	batch, err := l.Parts.Batch(job.Segment)
	if err != nil {
		return err
	}
	newest := job.Entries[len(job.Entries)-1] // of the members of a bundle, which come joined
	if batch.Whole {
		newest = job.Entries[0]
	}
	age := ageOf(batch, job.Segment, newest)
	return l.Tx.Send(upsert, job.Queue.Port, age.segment, age.arrival)
}

// IsOutdated reports whether an entry's work in a queue would overwrite a dataset that came after it.
func (l Loads) IsOutdated(in ledger.QueueKey, segment int64, entry int) (bool, error) {
	if in.Copy > 0 || in.Work == box.WritingBack || in.Work == box.Diverting { // a resend is meant to go back
		return false, nil
	}
	record, err := l.Ports.Named(in.Port)
	if err != nil || len(record.Overwrites) == 0 {
		return false, err
	}
	batch, err := l.Parts.Batch(segment)
	if err != nil {
		return false, err
	}
	if batch.Origin.Table != "" && !batch.Whole { // a later read of the row would have replaced it
		return false, nil
	}
	own := ageOf(batch, segment, entry)
	for _, port := range record.Overwrites {
		var latest datasetAge
		row := sqltx.Row(l.Tx, "SELECT segment, arrival FROM latest_loads WHERE port = ?", port)
		if err := row.ScanOr(nil, &latest.segment, &latest.arrival); err != nil {
			return false, err
		}
		if latest.isAfter(own) {
			return true, nil
		}
	}
	return false, nil
}

// MarkOutdated finds the resumed jobs that a newer dataset has passed since, as one may that was being loaded then.
func (l Loads) MarkOutdated(jobs []box.Job) (err error) {
	var loaded *ledgers.Loaded
	for i, job := range jobs {
		if loaded == nil || loaded.Segment != job.Segment {
			if loaded, err = l.Ledgers.Read(job.Segment); err != nil {
				return err
			}
		}
		if !loaded.Jobs().IsResumedUnforced(job) {
			continue
		}
		in := ledger.QueueKey{Queue: job.Queue, Copy: job.Copy}
		jobs[i].Outdated, err = l.IsOutdated(in, job.Segment, job.Entries[0])
		if err != nil {
			return err
		}
	}
	return nil
}

// NotePartial keeps, for as long as the message, that some of its port's targets have it.
func (l Loads) NotePartial(job box.Job) error {
	const insert = "INSERT INTO partial_deliveries (segment, port, entries) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
	return l.Tx.Send(insert, job.Segment, job.Queue.Port, codec.Entries(job.Entries))
}

// PartlyAt returns the ports that have ever delivered one of the entries to only some of their targets.
func (l Loads) PartlyAt(segment int64, entries []int) ([]string, error) {
	const query = "SELECT port, entries FROM partial_deliveries WHERE segment = ?"
	type delivery struct {
		port    string
		entries codec.Entries
	}
	fields := func(d *delivery) []any { return []any{&d.port, &d.entries} }
	deliveries, err := sqltx.All(l.Tx, fields, query, segment)
	var ports []string
	for _, d := range deliveries {
		if slices.Contains(entries, d.entries[0]) {
			ports = append(ports, d.port)
		}
	}
	return ports, err
}
