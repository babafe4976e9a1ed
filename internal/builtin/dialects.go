package builtin

import (
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/database/mysql"
	"github.com/waybill/waybill/internal/database/odbc"
	"github.com/waybill/waybill/internal/database/postgres"
	"github.com/waybill/waybill/internal/database/sqlite"
	"github.com/waybill/waybill/internal/database/sqlserver"
)

var dialects = []database.Dialect{
	sqlite.Dialect,
	postgres.Dialect,
	mysql.Dialect,
	sqlserver.Dialect,
	odbc.Dialect,
}
