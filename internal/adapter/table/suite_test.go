package table_test

import (
	"testing"

	"github.com/waybill/waybill/internal/adapter/adaptertest"
	"github.com/waybill/waybill/internal/adapter/table"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestTheSenderPassesTheSuite(t *testing.T) {
	adaptertest.EachDatabase(t, func(t *testing.T, newDB func(testing.TB) *testdb.DB, hasReceipts bool) {
		adaptertest.Sender(t, &table.SenderSettings{}, func(t *testing.T) adaptertest.Target {
			target := adaptertest.TableTarget(newDB(t), hasReceipts)
			target.Settings = "connection: db, name: items"
			return target
		})
	})
}

// The suite looks at the children, each of which must have a parent of its own.
func TestTheSenderOfChildrenPassesTheSuite(t *testing.T) {
	adaptertest.Sender(t, &table.SenderSettings{}, func(t *testing.T) adaptertest.Target {
		db := testdb.SQLite(t)
		target := adaptertest.TableTarget(db, true)
		db.Exec("CREATE TABLE boxes (id "+db.Identity()+", label text UNIQUE)",
			"ALTER TABLE items ADD box int REFERENCES boxes")
		target.Settings = "connection: db, name: boxes, columns: {label: body.item}, " +
			"children: {name: items, columns: {box: parent.id, item: parent.label}}"
		return target
	})
}

func TestTheSourcePassesTheSuite(t *testing.T) {
	for name, tracking := range map[string]string{
		"with a claim":    "{status: status, claim: claim}",
		"without a claim": "{status: status}",
	} {
		t.Run(name, func(t *testing.T) {
			adaptertest.EachDatabase(t, func(t *testing.T, newDB func(testing.TB) *testdb.DB, hasReceipts bool) {
				adaptertest.Source(t, &table.SourceSettings{}, func(t *testing.T) adaptertest.Origin {
					origin := adaptertest.TableOrigin(newDB(t), hasReceipts)
					origin.Settings = "connection: db, name: items, key: item, batch: 2, tracking: " + tracking
					return origin
				})
			})
		})
	}
}
