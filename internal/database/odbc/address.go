package odbc

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
)

// attribute is KEY=VALUE or KEY={VALUE}, in which a closing brace is doubled.
var attribute = regexp.MustCompile(`^[\s;]*([^=;]+?)\s*=\s*(?:\{((?:[^}]|\}\})*)\}\s*|([^;{][^;]*)?)(?:;[\s;]*|$)`)

// locating are the keys by which drivers are told where a database is. Any other may hold a secret.
var locating = strings.Fields(`dsn filedsn driver server servername system host hostname networkaddress addr address
	port service database db dbname dbq dbalias defaultlibraries currentschema`)

var errNoConnectionString = errors.New("after odbc: comes a connection string, such as DSN=erp;UID=me;PWD=secret or " +
	"Driver=NAME;Server=HOST; put braces around a value that has a semicolon")

func locate(text string) (database.Address, error) {
	address := database.Address{DSN: text}
	var places []string
	namesDriver := false
	for rest := text; rest != ""; {
		found := attribute.FindStringSubmatch(rest)
		if found == nil {
			return database.Address{}, errNoConnectionString
		}
		rest = rest[len(found[0]):]
		key, value := strings.ToLower(found[1]), strings.ReplaceAll(found[2], "}}", "}")+strings.TrimSpace(found[3])
		namesDriver = namesDriver || key == "dsn" || key == "filedsn" || key == "driver"
		if key == "pwd" || key == "password" {
			address.Password = value
		}
		if slices.Contains(locating, key) {
			places = append(places, key+"="+value)
		}
	}
	if !namesDriver {
		return database.Address{}, errNoConnectionString
	}
	slices.Sort(places)
	address.Location = "odbc:" + strings.Join(places, ";")
	return address, nil
}

// Attribute spells one part of a connection string, so that any value stays a value.
func Attribute(key, value string) string {
	if strings.ContainsAny(value, ";{}= ") {
		value = "{" + strings.ReplaceAll(value, "}", "}}") + "}"
	}
	return key + "=" + value + ";"
}
