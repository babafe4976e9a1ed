// Package postgres is the dialect of PostgreSQL 12 or later.
// Values travel as the server's own text, which is exact for every type.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/message"
)

// Dialect is PostgreSQL.
var Dialect database.Dialect = dialect{}

type dialect struct{ kit.StandardSyntax }

var facts = database.Facts{
	Schemes:   []string{"postgres", "postgresql"},
	Lexicon:   database.Lexicon{DollarQuotes: true, NestedComments: true, Splits: true},
	MaxParams: 65535,
	Savepoint: kit.StandardSavepoint,
	ReceiptsDDL: `CREATE TABLE IF NOT EXISTS waybill_receipts (
    id      varchar(36) PRIMARY KEY,
    state   varchar(10) NOT NULL,
    created timestamptz NOT NULL
)`,
	DefaultSchema:       "public",
	IdentityStaysBehind: true,
	ChangesCannotCommit: true,
	ClaimsExactly:       true, // rows are locked after they are sorted, and only up to the limit
	// A table with no such index is still scanned, at a cost so high that the query would be compiled.
	PreferIndexes: &database.Switch{
		On:  "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)",
		Off: "SET LOCAL enable_seqscan TO DEFAULT",
	},
}

func (dialect) Facts() *database.Facts { return &facts }

func (dialect) Locate(written, _ string) (database.Address, error) {
	url, err := database.ParseURL(written)
	if err != nil {
		return database.Address{}, err
	}
	config, err := pgconn.ParseConfig(url.String())
	if err != nil {
		return database.Address{}, errors.New(
			"the URL has a port or an option that is not valid, or names a certificate that cannot be read")
	}
	location := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	// The driver gives its time-out to each host in turn, and to each address of one.
	timeout := cmp.Or(config.ConnectTimeout, database.ConnectTimeout) * time.Duration(2+len(config.Fallbacks))
	return database.Address{
		DSN:            url.String(),
		Location:       location,
		Password:       config.Password,
		ConnectTimeout: timeout,
		Warning:        warningOf(config),
	}, nil
}

func warningOf(config *pgconn.Config) string {
	// For verify-ca the driver skips the usual verification, and does its own.
	if tls := config.TLSConfig; tls != nil && (!tls.InsecureSkipVerify || tls.VerifyPeerCertificate != nil) {
		return ""
	}
	return kit.UnverifiedWarning(config.Host, "sslmode=verify-full")
}

func (dialect) Connect(ctx context.Context, at database.Address) (*database.Session, error) {
	config, err := pgconn.ParseConfig(at.DSN)
	if err != nil {
		return nil, errors.New("a file that the URL names can no longer be read")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = database.ConnectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "waybill"
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.DialFunc = database.DialFunc(config.DialFunc).DialContext
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &conn{pg: pg}
	c.params = kit.ParamChecker{Lexicon: facts.Lexicon, Describe: catalog{c}.describeWritten}
	userSQL := &scripts{conn: c}
	return &database.Session{
		Conn:     c,
		Catalog:  catalog{c},
		Writer:   writer{c},
		Scripts:  userSQL,
		Routines: routines{c},
		Samples:  c.samples,
		Evict:    c.evict,
		Rehearse: c.rehearse,
		Stream:   writer{c}.stream,
		Pipeline: userSQL.pipeline,
	}, nil
}

// These are SQLSTATEs.
const (
	readOnlyTransaction  = "25006"
	invalidTermination   = "2D000"
	serializationFailure = "40001"
	deadlock             = "40P01"
	limitExceeded        = "54000"
	lockNotAvailable     = "55P03"
)

func (dialect) Classify(err error) error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return message.Unreachable.Mark(err)
	}
	text := server.Message
	if server.Detail != "" {
		text += ". " + strings.TrimSuffix(server.Detail, ".")
	}
	err = fmt.Errorf("%s (SQLSTATE %s)", text, server.Code)
	if server.Code == lockNotAvailable {
		return message.Blocked(err)
	}
	return kindOf(server).Mark(err)
}

func kindOf(server *pgconn.PgError) message.Failure {
	class := server.Code[:min(2, len(server.Code))]
	switch {
	case server.Code == serializationFailure || server.Code == deadlock:
		return message.Contended
	case server.SeverityUnlocalized == "FATAL" || server.SeverityUnlocalized == "PANIC":
		return message.Unreachable
	case class == "08" || class == "53" || class == "58": // the connection, resources, the system
		return message.Unreachable
	case server.Code == readOnlyTransaction: // a standby
		return message.Unreachable
	case class == "22" || class == "23" || class == "44": // data, constraints, a view's check
		return message.Rejected
	case server.Code == limitExceeded:
		return message.Rejected
	}
	return message.Failed
}
