package odbc

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
)

// A product is what ODBC has no call or escape for, and servers spell in ways of their own.
type product struct {
	// savepoint has formats of a name.
	savepoint       database.Savepoint
	lacksFetchFirst bool
	// currentSchema, if set, is a query for the schema in which a name alone is looked for.
	currentSchema string
}

// productNamed takes the name that a driver gives its server.
func productNamed(name string) product {
	p := product{savepoint: database.Savepoint{
		Set: "SAVEPOINT %s", Undo: "ROLLBACK TO SAVEPOINT %s", Drop: "RELEASE SAVEPOINT %s",
	}}
	switch name = strings.ToLower(name); {
	case strings.HasPrefix(name, "db2"):
		p.savepoint.Set += " ON ROLLBACK RETAIN CURSORS"
		p.currentSchema = "SELECT RTRIM(CURRENT SCHEMA) FROM SYSIBM.SYSDUMMY1"
	case strings.HasPrefix(name, "informix"), strings.HasPrefix(name, "ids"), name == "sqlite":
		p.lacksFetchFirst = true
	case name == "ase", strings.Contains(name, "adaptive server"), strings.Contains(name, "sql server"):
		p.savepoint = database.Savepoint{Set: "SAVE TRANSACTION %s", Undo: "ROLLBACK TRANSACTION %s"}
		p.lacksFetchFirst = true
	}
	return p
}

var fetchFirst = regexp.MustCompile(` FETCH FIRST (\d+) ROWS ONLY($|\) \w+$)`)

// respell turns the standard SQL of the dialect, which does not know its server, into the product's. That is nothing
// for a step that the product does not need.
func (p product) respell(sql string) (_ string, mostRows int) {
	const name = "waybill_rows"
	switch standard := kit.StandardSavepoint; {
	case sql == standard.Set:
		return fmt.Sprintf(p.savepoint.Set, name), 0
	case sql == standard.Undo:
		return fmt.Sprintf(p.savepoint.Undo, name), 0
	case sql == standard.Drop:
		return strings.ReplaceAll(p.savepoint.Drop, "%s", name), 0
	case !p.lacksFetchFirst:
		return sql, 0
	}
	if found := fetchFirst.FindStringSubmatch(sql); found != nil {
		mostRows, _ = strconv.Atoi(found[1])
		sql = strings.TrimSuffix(sql, found[0]) + found[2]
	}
	return sql, mostRows
}
