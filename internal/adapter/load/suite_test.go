package load_test

import (
	"testing"

	"github.com/waybill/waybill/internal/adapter/adaptertest"
	"github.com/waybill/waybill/internal/adapter/load"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

func TestALoadIntoOneDatabasePassesTheSuite(t *testing.T) {
	adaptertest.EachDatabase(t, func(t *testing.T, newDB func(testing.TB) *testdb.DB, hasReceipts bool) {
		adaptertest.Sender(t, &load.Settings{}, func(t *testing.T) adaptertest.Target {
			target := adaptertest.TableTarget(newDB(t), hasReceipts)
			target.Settings = "into: {connection: db, table: items}"
			target.Replies = true
			return target
		})
	})
}

// The suite looks at the children, each of which must have a parent of its own.
func TestALoadWithChildrenPassesTheSuite(t *testing.T) {
	t.Parallel()
	adaptertest.Sender(t, &load.Settings{}, func(t *testing.T) adaptertest.Target {
		db := testdb.SQLite(t)
		target := adaptertest.TableTarget(db, true)
		db.Exec("CREATE TABLE boxes (id "+db.Identity()+", item text UNIQUE)",
			"ALTER TABLE items ADD box int REFERENCES boxes")
		target.Settings = "into: {connection: db, table: boxes, " +
			"children: {name: items, columns: {box: parent.id, item: parent.item}}}"
		target.Replies = true
		return target
	})
}

// Only the second database refuses an item, which must then be in neither.
func TestALoadIntoTwoDatabasesPassesTheSuite(t *testing.T) {
	t.Parallel()
	adaptertest.Sender(t, &load.Settings{}, func(t *testing.T) adaptertest.Target {
		first, second := testdb.Postgres(t), testdb.SQLite(t)
		target := adaptertest.TableTarget(second, true)
		target.Connections += ", " + adaptertest.Connection("first", first, true)
		target.Settings = "into: [{connection: first, table: items}, {connection: db, table: items}]"
		target.OtherPlaces = append(target.OtherPlaces, adaptertest.TableTarget(first, true).Received)
		target.Leftovers = adaptertest.Receipts(first, second)
		target.Replies = true
		return target
	})
}
