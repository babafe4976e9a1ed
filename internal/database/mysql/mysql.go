// Package mysql is the dialect of MySQL 8.0.17 and MariaDB 10.6, or later: those that have SKIP LOCKED and a cast
// to FLOAT.
package mysql

import (
	"cmp"
	"context"
	"errors"
	"net"
	"regexp"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
)

// Dialect is MySQL and MariaDB.
var Dialect database.Dialect = dialect{}

type dialect struct{ kit.StandardSyntax }

var facts = database.Facts{
	Schemes: []string{"mysql", "mariadb"},
	Lexicon: database.Lexicon{
		Backticks:        true,
		BackslashEscapes: true,
		HashComments:     true,
		Splits:           true,
		Block:            regexp.MustCompile(`(?i)^\s*BEGIN\s+NOT\s+ATOMIC\b`),
	},
	MaxParams: 65535,
	Savepoint: kit.StandardSavepoint,
	ReceiptsDDL: `CREATE TABLE IF NOT EXISTS waybill_receipts (
    id      varchar(36) PRIMARY KEY,
    state   varchar(10) NOT NULL,
    created datetime NOT NULL
) ENGINE = InnoDB`,
	ChangesCannotCommit: true,
}

func (dialect) Facts() *database.Facts { return &facts }

func (dialect) Locate(text, _ string) (database.Address, error) {
	parsed, err := database.ParseURL(text)
	if err != nil {
		return database.Address{}, err
	}
	config, err := driver.ParseDSN("/?" + parsed.RawQuery)
	if err != nil {
		return database.Address{}, errors.New(
			"the URL has an option that is not valid; the options are those of go-sql-driver/mysql, such as tls=true")
	}
	config.Net = "tcp"
	host := cmp.Or(parsed.Hostname(), "localhost")
	config.Addr = net.JoinHostPort(host, cmp.Or(parsed.Port(), "3306"))
	config.DBName = strings.TrimPrefix(parsed.Path, "/")
	config.User = parsed.User.Username()
	config.Passwd, _ = parsed.User.Password()
	if config.DBName == "" {
		return database.Address{}, errors.New(
			"the URL must end in the database's name, as in mysql://USER:PASSWORD@HOST/DATABASE")
	}
	// Whatever the URL says: dates stay as written, parameters are bound, and an update counts the rows that it
	// matches.
	config.ParseTime = false
	config.InterpolateParams = false
	config.MultiStatements = false
	config.ClientFoundRows = true
	config.Timeout = cmp.Or(config.Timeout, database.ConnectTimeout)
	config.TLSConfig = cmp.Or(config.TLSConfig, "preferred")
	config.MaxAllowedPacket = 0 // the server's
	address := database.Address{
		DSN:            config.FormatDSN(),
		Location:       "mysql://" + config.Addr + "/" + config.DBName,
		Password:       config.Passwd,
		ConnectTimeout: config.Timeout,
	}
	if config.TLS == nil || config.TLS.InsecureSkipVerify {
		address.Warning = kit.UnverifiedWarning(host, "tls=true")
	}
	return address, nil
}

func (dialect) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	c, err := open(ctx, at)
	if err != nil {
		return nil, err
	}
	w := writer{kit.StandardWriter{Dialect: Dialect, Conn: c}, c}
	return &database.Session{
		Conn:     c,
		Catalog:  catalog{c},
		Writer:   w,
		Scripts:  scripts{c},
		Routines: routines{c},
		Samples:  c.samples,
		Evict:    c.holderLock.evict,
		Rehearse: rehearser{w}.rehearse,
	}, nil
}
