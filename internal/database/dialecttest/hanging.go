package dialecttest

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/message"
)

// A hang is a network that passes some of a client's writes, and drops all that follow.
type hang struct {
	left atomic.Int64
	// begun is closed at the first that it drops.
	begun chan struct{}
}

type hangingSocket struct {
	net.Conn
	hang *hang
}

func (s hangingSocket) Write(data []byte) (int, error) {
	left := s.hang.left.Add(-1)
	if left >= 0 {
		return s.Conn.Write(data)
	}
	if left == -1 {
		close(s.hang.begun)
	}
	return len(data), nil
}

// noCallOutlastsItsContext has the server hang at the client's first write, then at its second, and so on.
func noCallOutlastsItsContext(p *Probe) {
	const fewestStages = 8
	p.needsServer()
	name := p.Table("n int")
	script := p.Parse("SELECT count(*) FROM " + name)
	db := p.connect(database.Settings{URL: p.URL, MaxConnections: 1})
	failures := 0
	for writes := int64(0); ; writes++ {
		h := &hang{begun: make(chan struct{})}
		h.left.Store(writes)
		ctx, cancel := context.WithCancel(
			database.WrapSockets(p.Context(), func(socket net.Conn) net.Conn { return hangingSocket{socket, h} }))
		ended := make(chan error)
		go func() { ended <- workAtEveryStage(ctx, db, name, script) }()
		select {
		case err := <-ended:
			cancel()
			db.Close()
			if err == nil && writes == 0 {
				p.Skip("its driver opens its own sockets")
			}
			if err != nil || failures < fewestStages {
				p.Errorf("after %d stages that failed, it ended with %v", failures, err)
			}
			return
		case <-h.begun:
		}
		cancel()
		if err := <-ended; err != nil {
			p.ExpectFailure(err, message.Unreachable, "")
			failures++
		}
		db.Close()
	}
}

// workAtEveryStage logs in, reads, writes, runs a user's SQL, commits and rolls back.
func workAtEveryStage(ctx context.Context, db *database.DB, name string, script *database.Script) error {
	err := db.Write(ctx, func(tx *database.Tx) error {
		table, err := tx.Catalog().Describe(ctx, name)
		if err != nil {
			return err
		}
		if err := tx.Writer().Insert(ctx, table, table.Columns, [][]message.Value{{message.OfInt(1)}}); err != nil {
			return err
		}
		_, _, err = tx.Scripts().Run(ctx, script, nil)
		return err
	})
	if err != nil {
		return err
	}
	return db.Read(ctx, func(tx *database.Tx) error {
		return tx.Scan(ctx, "SELECT n FROM "+name, nil, func([]message.Value) {})
	})
}
