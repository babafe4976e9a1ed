package sqlstore

import (
	"context"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/box/sqlstore/codec"
	"github.com/waybill/waybill/internal/box/sqlstore/ledgers"
	"github.com/waybill/waybill/internal/box/sqlstore/queues"
	"github.com/waybill/waybill/internal/box/sqlstore/sqltx"
)

// portSteps implements box.Ports, with the table ports.
type portSteps struct{ db *database }

func (p portSteps) SetStopped(ctx context.Context, port string, stopped bool) error {
	const upsert = `INSERT INTO ports (name, stopped, since) VALUES (?, ?, ?) ON CONFLICT (name) DO UPDATE
		SET stopped = excluded.stopped, since = excluded.since WHERE ports.stopped <> excluded.stopped`
	return p.db.writeTx(ctx, "stop", func(tx *sqltx.Tx) error {
		tx.NoteGeneralChange()
		return tx.Send(upsert, port, stopped, tx.NowMillis())
	})
}

func (p portSteps) SetConditions(ctx context.Context, byPort map[string]box.Condition) error {
	const upsert = `INSERT INTO ports (name, state, since, last_error) VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
		SET state = excluded.state, since = excluded.since, last_error = excluded.last_error`
	return p.db.writeTx(ctx, "condition", func(tx *sqltx.Tx) error {
		for port, c := range byPort {
			if err := tx.Send(upsert, port, c.State, c.Since.UnixMilli(), c.LastError); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p portSteps) KnownPorts(ctx context.Context) ([]box.KnownPort, error) {
	return read(ctx, p.db, func(s *step) ([]box.KnownPort, error) {
		records, err := s.portRecords.All()
		if err != nil {
			return nil, err
		}
		return s.portRecords.Known(records)
	})
}

func (p portSteps) PortStatus(ctx context.Context, detail box.PortDetail) (map[string]box.Port, error) {
	return read(ctx, p.db, func(s *step) (map[string]box.Port, error) {
		ports, err := readStates(s.tx, detail)
		if err == nil && detail >= box.WithCounts {
			err = addCounts(ports, s.counts)
		}
		if err == nil && detail >= box.WithOldest {
			err = addOldest(ports, s.tasks)
		}
		if err == nil && detail >= box.WithOldest {
			err = addGathered(ports, s.members)
		}
		return ports, err
	})
}

func readStates(conn sqltx.Conn, detail box.PortDetail) (map[string]box.Port, error) {
	type namedPort struct {
		name string
		box.Port
	}
	fields := func(p *namedPort) []any {
		return []any{&p.name, &p.Stopped, &p.Condition.State, codec.Time(&p.Condition.Since), &p.Condition.LastError}
	}
	query := "SELECT name, stopped, state, since, last_error FROM ports"
	if detail == box.StoppedOnly {
		query += " WHERE stopped"
	}
	rows, err := sqltx.All(conn, fields, query)
	ports := map[string]box.Port{}
	for _, row := range rows {
		ports[row.name] = row.Port
	}
	return ports, err
}

func addCounts(ports map[string]box.Port, counts ledgers.Counts) error {
	totals, err := counts.All()
	for _, total := range totals {
		port := ports[total.Port]
		if total.Delivery {
			port.Deliveries = total.Counts
		} else {
			port.Messages = total.Counts
		}
		ports[total.Port] = port
	}
	return err
}

func addOldest(ports map[string]box.Port, tasks ledgers.Tasks) error {
	oldest, err := tasks.OldestPending()
	for name, at := range oldest {
		port := ports[name]
		port.OldestPending = at
		ports[name] = port
	}
	return err
}

func addGathered(ports map[string]box.Port, members queues.Members) error {
	byPort, err := members.ByPort()
	for name, gathered := range byPort {
		port := ports[name]
		port.Gathered = gathered
		ports[name] = port
	}
	return err
}
