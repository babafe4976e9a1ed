package selftest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/dialecttest"
	"github.com/waybill/waybill/internal/database/sample"
)

// removeLeftovers drops the scratch tables of a run that was killed. It leaves those of one that may still be going.
func removeLeftovers(ctx context.Context, db *database.DB, samples sample.Set) error {
	var tables []database.TableName
	err := db.Read(ctx, func(tx *database.Tx) (err error) {
		tables, err = tx.Catalog().Tables(ctx)
		return err
	})
	slices.SortFunc(tables, func(a, b database.TableName) int { return strings.Compare(b.Name, a.Name) })
	for _, table := range tables { // a later one may refer to an earlier
		made, isScratch := dialecttest.MadeAt(table.Name)
		if err != nil || !isScratch || !table.Visible || time.Since(made) < 2*propertyTimeout {
			continue
		}
		if samples.Untrigger != "" {
			err = db.Do(ctx, dialecttest.OnTable(table.Name, samples.Untrigger))
		}
		if err == nil {
			err = db.Do(ctx, "DROP TABLE "+table.SQL(db.Dialect))
		}
	}
	return err
}

// checkRights spares a login that cannot create tables a failure of every property.
func checkRights(ctx context.Context, db *database.DB) error {
	ctx, name := context.WithoutCancel(ctx), dialecttest.ScratchName(time.Now(), uuid.NewString()[:8])
	if err := db.Do(ctx, "CREATE TABLE "+name+" (n int)"); err != nil {
		return fmt.Errorf("%w\nThe test works in scratch tables. Give it a connection whose login may create tables, "+
			"such as one to a test database on the same server", err)
	}
	return db.Do(ctx, "DROP TABLE "+name)
}
