package sqlite

import (
	"context"

	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

func (c *conn) samples(ctx context.Context) (sample.Set, error) {
	version, err := kit.FirstCell(c.Query(ctx, "SELECT sqlite_version()"))
	return sample.Set{
		Server:   "SQLite " + version.Text,
		Identity: "integer PRIMARY KEY",
		LongText: "text",
		Trigger: []string{`CREATE TRIGGER {table}_raises BEFORE INSERT ON {table} WHEN new.id = 13
			BEGIN SELECT RAISE(ABORT, 'out of order'); END`},
		Exactly: "quote(%s)",
		Values:  sampleValues,
		Altered: alteredTexts,
		Rounded: roundedTexts,
		Respelt: respeltTexts,
	}, err
}

var sampleValues = []sample.Value{
	sample.Holds("integer", "9223372036854775807", message.Number, "9223372036854775807"),
	sample.Holds("numeric(18, 2)", "0.29", message.Float, "0.29"),
	sample.Holds("real", "1e300", message.Float, "1e+300"),
	sample.Holds("boolean", "1", message.Bool, "true"),
	sample.Holds("varchar(2)", "'007 Müller'", message.Text, "007 Müller"),
	sample.Holds("text", "''", message.Text, ""),
	sample.Holds("blob", "x'00ff'", message.Bytes, "AP8="),
	sample.Holds("blob", "x''", message.Bytes, ""),
	sample.Holds("", "'1.0'", message.Text, "1.0"),
	sample.Holds("date", "'2024-02-29'", message.Date, "2024-02-29"),
	sample.Holds("datetime", "'2024-03-31 02:30:00.500'", message.Timestamp, "2024-03-31T02:30:00.500").
		LoadedAs(message.Text, "2024-03-31 02:30:00.500"),
	sample.Holds("timestamp", "'2024-03-01T10:00:00+05:30'", message.Instant, "2024-03-01T10:00:00+05:30"),
	sample.Holds("timestamp", "1709287200", message.Number, "1709287200").LoadedAs(message.Number, "1709287200"),
}

var alteredTexts = sample.Texts{
	"numeric(19, 4)": {"922337203685477.5807"},
	"integer":        {"18446744073709551615"},
	"real":           {"9007199254740993"},
	"string":         {"007"},
}

var roundedTexts = sample.Texts{
	"numeric":  {"0.12345678901234567890"},
	"whatever": {"007"},
}

var respeltTexts = sample.Texts{
	"numeric":  {"1.50", "0.00000000001"},
	"integer":  {"true"},
	"real":     {"2"},
	"datetime": {"13.04.2024 08:30"},
}
