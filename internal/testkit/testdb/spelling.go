package testdb

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that no test depends on the machine's zones
)

// A spelling is how a product writes what tests need beyond standard SQL.
type spelling struct {
	timestamp string
	// These are formats: of a name; of a column; of an event, a table and a condition; and of a table.
	quote, exactly, createTrigger, dropTrigger string
	// inZone, if set, returns what a URL needs at its end to have sessions in that zone.
	inZone func(*DB, *time.Location) string
}

// Pick returns the text for the database's product, or else the one under "".
func (db *DB) Pick(texts map[string]string) string {
	if text, ok := texts[db.Product]; ok {
		return text
	}
	return texts[""]
}

// Timestamp is the product's type for a date and time without a zone.
func (db *DB) Timestamp() string { return cmp.Or(db.spelling.timestamp, "timestamp") }

// Quote makes a name with no quotes in it an identifier.
func (db *DB) Quote(name string) string { return fmt.Sprintf(cmp.Or(db.spelling.quote, `"%s"`), name) }

// Exactly is an expression that shows a column's stored value, unchanged by the driver.
func (db *DB) Exactly(column string) string {
	return fmt.Sprintf(cmp.Or(db.spelling.exactly, "%s"), column)
}

// RaiseOn adds a trigger that raises "out of order" for a new row that meets the condition, in which the row is "new".
func (db *DB) RaiseOn(event, table, condition string) {
	db.t.Helper()
	db.Do(fmt.Sprintf(db.spelling.createTrigger, event, table, condition))
}

// StopRaising drops the trigger of RaiseOn.
func (db *DB) StopRaising(table string) {
	db.t.Helper()
	db.Do(strings.ReplaceAll(cmp.Or(db.spelling.dropTrigger, "DROP TRIGGER raises"), "%s", table))
}

// InZone gives Waybill's sessions a zone whose clocks change, and returns it. The test's own sessions keep theirs.
func (db *DB) InZone(name string) *time.Location {
	db.t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		db.t.Fatal(err)
	}
	if db.spelling.inZone == nil {
		db.t.Fatalf("the sessions of %s have no zone", db.Product)
	}
	db.URL += db.spelling.inZone(db, zone)
	return zone
}

// Identity declares a primary key that the database numbers from 1.
func (db *DB) Identity() string {
	return db.Pick(map[string]string{
		"sqlite":    "integer PRIMARY KEY",
		"postgres":  "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		"mariadb":   "int AUTO_INCREMENT PRIMARY KEY",
		"sqlserver": "int IDENTITY PRIMARY KEY",
	})
}
