package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/message"
)

// A receiptsOpener gets a database's receipts table ready, once for all who need it.
type receiptsOpener struct {
	db      *DB
	opened  atomic.Pointer[Receipts]
	opening chan struct{} // is full meanwhile
}

func newReceiptsOpener(db *DB) *receiptsOpener {
	return &receiptsOpener{db: db, opening: make(chan struct{}, 1)}
}

func (o *receiptsOpener) get(ctx context.Context) (Receipts, error) {
	if opened := o.opened.Load(); opened != nil {
		return *opened, nil
	}
	select {
	case o.opening <- struct{}{}:
		defer func() { <-o.opening }()
	case <-ctx.Done():
		return Receipts{}, o.db.explain(interruption(ctx))
	}
	if opened := o.opened.Load(); opened != nil {
		return *opened, nil
	}
	receipts, err := o.open(ctx)
	switch {
	case err == nil:
		o.opened.Store(&receipts)
		return receipts, nil
	case message.FailureOf(err) == message.Failed:
		return Receipts{}, fmt.Errorf("%w\nWaybill needs the table %s, with the rights to select, insert and delete. "+
			"Ask a DBA to run:\n\n%s;", err, receiptsTable, o.db.Dialect.Facts().ReceiptsDDL)
	}
	return Receipts{}, err
}

// reset is for a table that may have been emptied or dropped. The next to need it opens it again.
func (o *receiptsOpener) reset() { o.opened.Store(nil) }

func (o *receiptsOpener) open(ctx context.Context) (Receipts, error) {
	table, err := o.describeOrCreate(ctx)
	if err != nil {
		return Receipts{}, err
	}
	r := Receipts{db: o.db, table: table, created: table.Find("created")}
	// Neither step touches any other row, as that may be the mark of another app's slow SQL.
	err = o.db.Write(ctx, func(tx *Tx) (err error) {
		if err := pruneTombstones(ctx, tx, r); err != nil {
			return err
		}
		r.Identity, err = identify(ctx, tx, r)
		return err
	})
	return r, err
}

func (o *receiptsOpener) describeOrCreate(ctx context.Context) (*Table, error) {
	table, err := o.describe(ctx)
	if _, missing := errors.AsType[NotFoundError](err); !missing {
		return table, err
	}
	createErr := o.db.Do(ctx, o.db.Dialect.Facts().ReceiptsDDL)
	table, err = o.describe(ctx) // even after an error, as another connection may have created it first
	if err != nil {
		return nil, cmp.Or(createErr, err)
	}
	return table, nil
}

func (o *receiptsOpener) describe(ctx context.Context) (table *Table, err error) {
	err = o.db.Read(ctx, func(tx *Tx) (err error) {
		table, err = tx.Catalog().Describe(ctx, receiptsTable)
		if err != nil {
			return err
		}
		_, err = table.Column("created")
		return cmp.Or(err, table.Durable())
	})
	return table, err
}

func pruneTombstones(ctx context.Context, tx *Tx, r Receipts) error {
	const isTombstone = "state = '" + stateTombstone + "'"
	isOld := r.db.Dialect.OlderThan(r.created, tombstoneLife)
	old, err := tx.Query(ctx, "SELECT id FROM "+r.table.WithoutLocks()+" WHERE "+isTombstone+" AND "+isOld)
	if err != nil {
		return err
	}
	ids := []string{""} // which no row has: the statement shows early whether the right to delete is there
	for _, row := range old {
		ids = append(ids, row[0].Text)
	}
	return r.delete(ctx, tx, ids, isTombstone)
}

// identify returns the table's identity, and gives it one if it has none.
func identify(ctx context.Context, tx *Tx, r Receipts) (string, error) {
	rows, err := tx.Query(ctx, "SELECT min(id) FROM "+r.table.WithoutLocks()+" WHERE state = '"+stateIdentity+"'")
	if err != nil {
		return "", err
	}
	if identity := rows[0][0].Text; identity != "" {
		return identity, nil
	}
	identity := uuid.NewString()
	_, err = r.insert(ctx, tx, identity, stateIdentity, "")
	return identity, err
}
