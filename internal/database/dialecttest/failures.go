package dialecttest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/fence"
	"github.com/waybill/waybill/internal/message"
)

func errorsHaveTheirKinds(p *Probe) {
	parent := p.Table("id int NOT NULL PRIMARY KEY", "1")
	name := p.Table("id int NOT NULL PRIMARY KEY CHECK (id > 0), parent int, "+
		"FOREIGN KEY (parent) REFERENCES "+parent+" (id)", "1, 1")
	for fault, row := range map[string][]message.Value{
		"a duplicate":      Row("1", "1"),
		"a NULL":           Row("null", "1"),
		"a failed check":   Row("-1", "1"),
		"a missing parent": Row("2", "9"),
	} {
		if err := p.Insert(name, row); message.FailureOf(err) != message.Rejected {
			p.Errorf("%s is not rejected: %v", fault, err)
		}
	}
	_, _, err := p.Run("SELECT nothing FROM " + name)
	p.ExpectFailure(err, message.Failed, "")
	if p.Untrigger != "" {
		p.Cleanup(func() { p.Direct.Do(OnTable(name, p.Untrigger)) })
	}
	for _, statement := range p.Trigger {
		p.Direct.Do(OnTable(name, statement))
	}
	if len(p.Trigger) > 0 {
		p.ExpectFailure(p.Insert(name, Row("13", "1")), message.Failed, "")
	}
}

func aMissingDatabaseIsUnreachable(p *Probe) {
	if p.MissingURL == "" {
		p.Skip("only the project's own tests try other databases")
	}
	missing := p.connect(database.Settings{URL: p.MissingURL})
	p.ExpectFailure(missing.Read(p.Context(), func(*database.Tx) error { return nil }), message.Unreachable, "")
}

func aLockedRowBlocks(p *Probe) {
	p.needsServer()
	update := "UPDATE " + p.Table("id int NOT NULL PRIMARY KEY, n int", "1, 0") + " SET n = 1 WHERE id = 1"
	_, err := p.Begin().Exec(p.Context(), update)
	p.Check(err)
	// Without a limit of its own, the wait would never end.
	ctx, cancel := context.WithTimeout(p.Context(), database.StatementTimeout)
	defer cancel()
	second, err := p.DB.Begin(ctx, database.Mode{LockWait: 100 * time.Millisecond})
	p.Check(err)
	defer second.Rollback()
	if _, err := second.Exec(ctx, update); !message.IsBlocked(err) {
		p.Errorf("waiting for a locked row gave %v", err)
	}
}

func aStatementCanBeCancelled(p *Probe) {
	p.needsServer()
	name := p.Table("id int NOT NULL PRIMARY KEY, n int", "1, 0", "2, 0")
	update := func(id string) string { return "UPDATE " + name + " SET n = n + 1 WHERE id = " + id }
	holder := p.Begin()
	_, err := holder.Exec(p.Context(), update("1"))
	p.Check(err)
	waiter := p.Begin()
	_, err = waiter.Exec(p.Context(), update("2"))
	p.Check(err)
	ctx, cancel := context.WithTimeout(p.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = waiter.Exec(ctx, update("1"))
	p.ExpectFailure(err, message.Unreachable, "did not answer in time")
	waiter.Rollback()
	p.Check(holder.Commit(p.Context()))
	p.Check(p.DB.Do(p.Context(), update("2"))) // whose lock must be gone
	p.Expect("SELECT n FROM "+name+" ORDER BY id", "1 1")
}

func aRollbackUndoesAll(p *Probe) {
	name := p.Table("id int NOT NULL PRIMARY KEY, state int", "1, 0")
	tx := p.Begin()
	table := p.Describe(tx, name)
	_, err := p.Claim(tx, name, 1)
	p.Check(err)
	rowOf := func(id int64) [][]message.Value { return [][]message.Value{{message.OfInt(id), message.OfInt(0)}} }
	p.Check(tx.Writer().Insert(p.Context(), table, table.Columns, rowOf(2)))
	p.Check(tx.Writer().Upsert(p.Context(), table, table.Columns, 1, rowOf(3)))
	p.Check(tx.Writer().Append(p.Context(), table, table.Columns, rowOf(4), nil))
	tx.Rollback()
	p.Expect("SELECT id, state FROM "+name, "1|0")
}

func refusedWorkIsUndoneAlone(p *Probe) {
	name := p.Table("n int CHECK (n < 5)")
	tx := p.Begin()
	insert := func(n int) error {
		_, err := tx.Exec(p.Context(), fmt.Sprintf("INSERT INTO %s VALUES (%d)", name, n))
		return err
	}
	p.Check(insert(1))
	refusal, err := tx.Try(p.Context(), func() error { return cmp.Or(insert(2), insert(9)) })
	p.Check(err)
	p.ExpectFailure(refusal, message.Rejected, "")
	refusal, err = tx.Try(p.Context(), func() error { return insert(3) })
	p.Check(cmp.Or(refusal, err))
	p.Check(tx.Commit(p.Context()))
	p.Expect("SELECT n FROM "+name+" ORDER BY n", "1 3")
}

// A lease is a fence.Lease that is never lost.
type lease string

func (l lease) Holder() string { return string(l) }

func (lease) Check(context.Context) error { return nil }

func aLostHostIsEvicted(p *Probe) {
	p.needsServer()
	session, err := p.Dialect.Connect(p.Context(), p.DB.Address)
	p.Check(err)
	session.Conn.Close()
	if session.Evict == nil {
		p.Skip("the dialect does not evict")
	}
	name := p.Table("id int NOT NULL PRIMARY KEY, n int", "1, 0", "2, 0")
	lock := func(holder, id string) *database.Tx {
		ctx := fence.With(p.Context(), lease(p.id+holder))
		tx, err := p.DB.Begin(ctx, database.Mode{})
		p.Check(err)
		p.Cleanup(tx.Rollback)
		_, err = tx.Exec(ctx, "UPDATE "+name+" SET n = n + 1 WHERE id = "+id)
		p.Check(err)
		return tx
	}
	lock("lost", "1")
	alive := lock("alive", "2")
	p.Check(p.DB.Evict(p.Context(), p.id+"lost"))
	p.Check(alive.Commit(p.Context()))
	p.Check(lock("next", "1").Commit(p.Context()))
	p.Expect("SELECT n FROM "+name+" ORDER BY id", "1 1")
}
