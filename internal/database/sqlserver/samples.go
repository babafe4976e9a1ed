package sqlserver

import (
	"context"
	"strings"

	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

func (c *conn) samples(ctx context.Context) (sample.Set, error) {
	version, err := kit.FirstCell(c.Query(ctx, "SELECT @@VERSION"))
	firstLine, _, _ := strings.Cut(version.Text, "\n")
	return sample.Set{
		Server:   strings.TrimSpace(firstLine),
		Identity: "int IDENTITY PRIMARY KEY",
		LongText: "varchar(max)",
		// CREATE TRIGGER has to be a batch of its own.
		Trigger: []string{`EXEC ('CREATE TRIGGER {table}_raises ON {table} AFTER INSERT
			AS IF EXISTS (SELECT 1 FROM inserted WHERE id = 13) THROW 50001, ''out of order'', 1;')`},
		AskIsolation: "SELECT transaction_isolation_level FROM sys.dm_exec_sessions WHERE session_id = @@SPID",
		SetIsolation: "SELECT 1; SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
		Values:       sampleValues,
		Altered:      alteredTexts,
		Rounded:      roundedTexts,
		Respelt:      respeltTexts,
	}, err
}

const western = " COLLATE Latin1_General_CI_AS"

var sampleValues = []sample.Value{
	sample.Holds("bigint", "-9223372036854775807", message.Number, "-9223372036854775807"),
	sample.Holds("tinyint", "255", message.Number, "255"),
	sample.Holds("decimal(18, 2)", "0.29", message.Number, "0.29"),
	sample.Holds("decimal(38, 10)", "1234567890123456789012345678.0123456789",
		message.Number, "1234567890123456789012345678.0123456789"),
	sample.Holds("money", "922337203685477.5807", message.Number, "922337203685477.5807").WithoutEquals(),
	sample.Holds("real", "0.1", message.Float, "0.1").WithoutEquals(),
	sample.Holds("float", "1.5e300", message.Float, "1.5e+300").WithoutEquals(),
	sample.Holds("bit", "0", message.Bool, "false"),
	sample.Holds("uniqueidentifier", "'00112233-4455-6677-8899-aabbccddeeff'",
		message.Text, "00112233-4455-6677-8899-aabbccddeeff"),
	sample.Holds("varchar(6)"+western, "N'Müller'", message.Text, "Müller"),
	sample.Holds("nvarchar(max)", "N'東京 😀'", message.Text, "東京 😀"),
	sample.Holds("nchar(2)", "N'東京'", message.Text, "東京"),
	sample.Holds("nvarchar(5)", "''", message.Text, ""),
	sample.Holds("char(4)", "'ab'", message.Text, "ab  "),
	sample.Holds("text", "'old'", message.Text, "old").WithoutEquals(),
	sample.Holds("xml", "'<a>1</a>'", message.Text, "<a>1</a>").WithoutEquals(),
	sample.Holds("varbinary(4)", "0x00ff", message.Bytes, "AP8="),
	sample.Holds("date", "'2024-02-29'", message.Date, "2024-02-29"),
	sample.Holds("time(3)", "'23:59:59.999'", message.Time, "23:59:59.999"),
	sample.Holds("datetime", "'2024-03-31T02:30:00.123'", message.Timestamp, "2024-03-31T02:30:00.123"),
	sample.Holds("smalldatetime", "'2024-03-01T10:01:00'", message.Timestamp, "2024-03-01T10:01:00"),
	sample.Holds("datetime2(6)", "'0001-01-01T00:00:00.000001'", message.Timestamp, "0001-01-01T00:00:00.000001"),
	sample.Holds("datetimeoffset(6)", "'2024-03-01 10:00:00.123456 +05:30'",
		message.Instant, "2024-03-01T10:00:00.123456+05:30"),
}

var alteredTexts = sample.Texts{
	"decimal(10, 2)":       {"1.005"},
	"money":                {"0.00001"},
	"tinyint":              {"300"},
	"varchar(9)" + western: {"東京", "Dvořák"},
	"nvarchar(2)":          {"a😀"},
	"varchar(3)":           {"abc   "},
	"datetime":             {"2024-01-01 12:00:00.124"},
	"smalldatetime":        {"2024-01-01 12:00:01"},
	"binary(3)":            {"0x6162"},
	"datetime2(0)":         {"2024-01-01 12:00:00.6"},
	"uniqueidentifier":     {"00112233-4455-6677-8899-aabbccddeeff00"},
}

var roundedTexts = sample.Texts{
	"datetime":      {"2024-01-01 00:00:00.001", "2024-01-01 00:00:00.005", "2024-01-01 23:59:59.999"},
	"smalldatetime": {"2024-01-01 10:00:30"},
	"binary(3)":     {"0x6162"},
}

var respeltTexts = sample.Texts{
	"uniqueidentifier":  {"00112233-4455-6677-8899-AABBCCDDEEFF"},
	"datetimeoffset(3)": {"2024-07-01 12:00"},
	"datetime":          {"2024-07-01"},
	"nchar(5)":          {"ü"},
	"money":             {"5"},
	"bit":               {"yes"},
	"float":             {"1e-9"},
}
