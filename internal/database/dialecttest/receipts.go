package dialecttest

import "github.com/waybill/waybill/internal/database"

// receipts opens the table, which stays. The rows of the probe's attempts are deleted at the end.
func (p *Probe) receipts() database.Receipts {
	p.Helper()
	if p.LacksReceipts {
		p.Skip("the connection has no receipts")
	}
	receipts, err := p.DB.Receipts(p.Context())
	p.Check(err)
	p.Cleanup(func() {
		for _, id := range p.attempts { // one by one, so as to come past no row of a running app
			p.Direct.Do("DELETE FROM waybill_receipts WHERE id = '" + id + "'")
		}
	})
	return receipts
}

// attempt returns an id that no real attempt has.
func (p *Probe) attempt(name string) string {
	p.attempts = append(p.attempts, "test-"+p.id+"-"+name)
	return p.attempts[len(p.attempts)-1]
}

// addOldReceipt adds a row that is years old.
func (p *Probe) addOldReceipt(id, state string) {
	p.Helper()
	p.Check(p.Insert("waybill_receipts", Row(id, state, "2001-01-01")))
}

func settlingWaits(p *Probe) {
	ctx := p.Context()
	receipts := p.receipts()
	for id, commits := range map[string]bool{p.attempt("commits"): true, p.attempt("aborts"): false} {
		tx := p.Begin()
		p.Check(receipts.Write(ctx, tx, id))
		settled := make(chan bool, 1)
		go func() {
			committed, err := receipts.Settle(ctx, id, receipts.Identity)
			if err != nil {
				p.Errorf("settling %s: %v", id, err)
			}
			settled <- committed
		}()
		for range 20 { // lets the other reach the lock
			_, err := tx.Query(ctx, "SELECT state FROM waybill_receipts WHERE id = '"+id+"'")
			p.Check(err)
		}
		if commits {
			p.Check(tx.Commit(ctx))
		}
		tx.Rollback()
		if <-settled != commits {
			p.Errorf("%s is settled the other way", id)
		}
		if again, err := receipts.Settle(ctx, id, receipts.Identity); again != commits || err != nil {
			p.Errorf("settling %s again gave %v, %v", id, again, err)
		}
	}
}

func aTombstoneRefusesALateReceipt(p *Probe) {
	ctx := p.Context()
	receipts := p.receipts()
	done, frozen := p.attempt("done"), p.attempt("frozen")
	p.Check(p.DB.Write(ctx, func(tx *database.Tx) error { return receipts.Write(ctx, tx, done) }))
	_, err := receipts.Settle(ctx, frozen, receipts.Identity)
	p.Check(err)
	p.Check(receipts.Forget(ctx, []string{done, frozen}))
	p.Expect("SELECT id FROM waybill_receipts WHERE id IN ('"+done+"', '"+frozen+"')", frozen)
	if receipts.Write(ctx, p.Begin(), frozen) == nil {
		p.Errorf("an attempt got its receipt after it was settled as not committed")
	}
}

func openSQLHoldsUpNoReceipts(p *Probe) {
	p.needsServer()
	ctx := p.Context()
	receipts := p.receipts()
	p.Check(receipts.Begin(ctx, p.Begin(), p.attempt("slow")))
	old, done := p.attempt("old"), p.attempt("taken")
	p.addOldReceipt(old, "tombstone")
	p.addOldReceipt(done, "receipt")

	others, err := p.connect(database.Settings{URL: p.URL}).Receipts(ctx) // which prunes old tombstones
	p.Check(err)
	p.Check(others.Forget(ctx, []string{p.attempt("a"), old, done, p.attempt("z")}))
	for _, id := range []string{old, done} {
		p.Expect("SELECT count(*) FROM waybill_receipts WHERE id = '"+id+"'", "0")
	}
}
