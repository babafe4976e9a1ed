package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

func (c *conn) samples(ctx context.Context) (sample.Set, error) {
	version, err := kit.FirstCell(c.Query(ctx, "SELECT VERSION()"))
	set := sample.Set{
		Server:   "MySQL " + version.Text,
		Identity: "int AUTO_INCREMENT PRIMARY KEY",
		LongText: "longtext",
		Trigger: []string{`CREATE TRIGGER {table}_raises BEFORE INSERT ON {table} FOR EACH ROW
			IF new.id = 13 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of order'; END IF`},
		AskIsolation: `SELECT count(*) FROM {table}; DO sleep(0.15);
			SELECT trx_isolation_level FROM information_schema.innodb_trx WHERE trx_mysql_thread_id = connection_id()`,
		SetIsolation: "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE",
		Values:       sampleValues,
		Altered:      alteredTexts,
		Rounded:      roundedTexts,
		Respelt:      respeltTexts,
	}
	if strings.Contains(version.Text, "MariaDB") {
		set.Server, set.Rehearses, set.Values = version.Text, true, slices.Concat(sampleValues, mariaDBValues)
	}
	// Both tables take the PROCESS privilege. Reading innodb_trx itself would keep the server from refreshing it.
	if _, err := c.Query(ctx, "SELECT count(*) FROM information_schema.innodb_buffer_pool_stats"); err != nil {
		set.AskIsolation = ""
	}
	return set, err
}

// mariaDBValues are not for MySQL, which lacks the one type and keeps the other's numbers as floats.
var mariaDBValues = []sample.Value{
	sample.Holds("inet6", "'2001:db8::1'", message.Text, "2001:db8::1"),
	sample.Holds("json", `'{"a": 1.10}'`, message.Text, `{"a": 1.10}`),
}

var sampleValues = []sample.Value{
	sample.Holds("bigint unsigned", "18446744073709551615", message.Number, "18446744073709551615"),
	sample.Holds("int(5) zerofill", "42", message.Number, "42"),
	sample.Holds("decimal(18, 2)", "264.90", message.Number, "264.90"),
	sample.Holds("decimal(65, 30)", "12345678901234567890.000000000000000000000000000001",
		message.Number, "12345678901234567890.000000000000000000000000000001"),
	sample.Holds("float", "1.2345678", message.Float, "1.2345678").WithoutEquals(),
	sample.Holds("double", "0.1", message.Float, "0.1"),
	sample.Holds("double(6, 2)", "1.14", message.Number, "1.14"),
	sample.Holds("bit(1)", "1", message.Bool, "true"),
	sample.Holds("bit(12)", "2050", message.Number, "2050"),
	sample.Holds("year", "2024", message.Number, "2024"),
	sample.Holds("varchar(20) character set utf8mb4", "concat('a', x'5c', 'b Müller 東京 😀')",
		message.Text, `a\b Müller 東京 😀`),
	sample.Holds("varchar(6) character set latin1", "'Müller'", message.Text, "Müller"),
	sample.Holds("text", "''", message.Text, ""),
	sample.Holds("enum('2', '1', 'it''s')", "'1'", message.Text, "1"),
	sample.Holds("set('a', 'b')", "'a,b'", message.Text, "a,b"),
	sample.Holds("blob", "x'00ff'", message.Bytes, "AP8="),
	sample.Holds("binary(2)", "x'00ff'", message.Bytes, "AP8="),
	sample.Holds("date", "'2024-02-29'", message.Date, "2024-02-29"),
	sample.Holds("datetime(6)", "'2024-03-31 02:30:00.000001'", message.Timestamp, "2024-03-31T02:30:00.000001"),
	sample.Holds("timestamp", "FROM_UNIXTIME(1709287200)", message.Instant, "2024-03-01T10:00:00Z").InAnyZone(),
	sample.Holds("time", "'23:59:59'", message.Time, "23:59:59"),
	sample.Holds("time", "'-838:59:59'", message.Text, "-838:59:59"),
}

var alteredTexts = sample.Texts{
	"decimal(10, 2)":                  {"1.005"},
	"int":                             {"1.5"},
	"tinyint":                         {"300"},
	"float":                           {"16777217"},
	"double(6, 2)":                    {"1.005"},
	"varchar(3)":                      {"abc   "},
	"varchar(9) character set latin1": {"東京"},
	"tinytext character set utf8mb4":  {strings.Repeat("ü", 128)},
	"datetime":                        {"2024-01-01 00:00:00.6"},
	"date":                            {"2024-01-01 10:00"},
	"enum('red')":                     {"1", "RED"},
	"year":                            {"24"},
	"timestamp NULL":                  {"2106-02-08 00:00:00Z"},
	"time":                            {"100:00:00.5"},
	"binary(3)":                       {"0x6162"},
}

var roundedTexts = sample.Texts{
	"binary(3)":                      {"0x6162"},
	"datetime":                       {"2024-01-01 00:00:00.6"},
	"double(6, 2)":                   {"1.005"},
	"tinytext character set utf8mb4": {strings.Repeat("ü", 128)},
}

var respeltTexts = sample.Texts{
	"timestamp":     {"2024-07-01T12:00:00-08:00"},
	"boolean":       {"true"},
	"json":          {`{"b":1,  "a":2}`},
	"char(5)":       {"ab "},
	"decimal(9, 4)": {"+1.5"},
	"time(3)":       {"100:00:00"},
	"datetime(3)":   {"2024-07-01"},
	"double(6, 2)":  {"1.5"},
}
