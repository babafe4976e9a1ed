package postgres

import (
	"context"
	"strings"

	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

func (c *conn) samples(ctx context.Context) (sample.Set, error) {
	const firstWithNegativeScale = 15
	version, _, _ := strings.Cut(c.pg.ParameterStatus("server_version"), " ")
	major, _, _ := strings.Cut(version, ".")
	set := sample.Set{
		Server:    "PostgreSQL " + version,
		Identity:  "int GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		Rehearses: true,
		LongText:  "text",
		Trigger: []string{
			"CREATE FUNCTION {table}_raises() RETURNS trigger LANGUAGE plpgsql " +
				"AS $$ BEGIN RAISE 'out of order'; END $$",
			"CREATE TRIGGER raises BEFORE INSERT ON {table} FOR EACH ROW WHEN (new.id = 13) " +
				"EXECUTE FUNCTION {table}_raises()",
		},
		Untrigger:    "DROP FUNCTION IF EXISTS {table}_raises() CASCADE",
		AskIsolation: "SHOW transaction_isolation",
		SetIsolation: "SET default_transaction_isolation = serializable",
		Exactly:      "%s::text",
		Values:       sampleValues,
		Altered:      alteredTexts,
		Rounded:      roundedTexts,
		Respelt:      respeltTexts,
	}
	if kit.Int(message.OfText(major)) >= firstWithNegativeScale {
		set.Altered = set.Altered.With(sample.Texts{"numeric(5, -2)": {"150"}})
	}
	return set, ctx.Err()
}

var sampleValues = []sample.Value{
	sample.Holds("bigint", "-9223372036854775808", message.Number, "-9223372036854775808"),
	sample.Holds("numeric(18, 2)", "264.90", message.Number, "264.90"),
	sample.Holds("numeric", "0.000000000000000000000000000000000000000123",
		message.Number, "0.000000000000000000000000000000000000000123"),
	sample.Holds("numeric", "'NaN'", message.Text, "NaN"),
	sample.Holds("money", "92233720368547758.07", message.Number, "92233720368547758.07").WithoutEquals(),
	sample.Holds("real", "0.1", message.Float, "0.1").WithoutEquals(),
	sample.Holds("double precision", "1.7976931348623157e308", message.Float, "1.7976931348623157e+308"),
	sample.Holds("double precision", "'-Infinity'", message.Text, "-Infinity"),
	sample.Holds("boolean", "false", message.Bool, "false"),
	sample.Holds("text", `E'a\tb\\N\r\n\\. Müller 東京'`, message.Text, "a\tb\\N\r\n\\. Müller 東京"),
	sample.Holds("text", "''", message.Text, ""),
	sample.Holds("char(4)", "'ab'", message.Text, "ab  "),
	sample.Holds("bytea", `'\x00ff5c'`, message.Bytes, "AP9c"),
	sample.Holds("bytea", "''", message.Bytes, ""),
	sample.Holds("date", "'2024-02-29'", message.Date, "2024-02-29"),
	sample.Holds("date", "'0044-03-15 BC'", message.Text, "0044-03-15 BC"),
	sample.Holds("time", "'23:59:59.999999'", message.Time, "23:59:59.999999"),
	sample.Holds("timestamp", "'2024-03-31 02:30:00.5'", message.Timestamp, "2024-03-31T02:30:00.5"),
	sample.Holds("timestamp", "'infinity'", message.Text, "infinity"),
	sample.Holds("timestamptz", "'2024-03-01 10:00:00+00'", message.Instant, "2024-03-01T10:00:00Z").InAnyZone(),
	sample.Holds("timestamptz", "'1800-01-01 00:00:00+00'", message.Instant, "1800-01-01T00:00:00Z").InAnyZone(),
	sample.Holds("interval(0)", "'1 day 2 hours'", message.Text, "P1DT2H"),
	sample.Holds("uuid", "'00112233-4455-6677-8899-aabbccddeeff'",
		message.Text, "00112233-4455-6677-8899-aabbccddeeff"),
	sample.Holds("jsonb", `'{"a": 1.10}'`, message.Text, `{"a": 1.10}`),
	sample.Holds("numeric(4, 1)[]", "'{1.5,NULL}'", message.Text, "{1.5,NULL}"),
	sample.Holds("inet", "'192.0.2.0/24'", message.Text, "192.0.2.0/24"),
}

var alteredTexts = sample.Texts{
	"numeric(10, 2)":  {"1.005"},
	"money":           {"1.005"},
	"real":            {"16777217"},
	"varchar(3)":      {"abc   "},
	"timestamp(0)":    {"2024-01-01 00:00:00.6"},
	"timestamptz":     {"2024-01-01 00:00:00.1234567Z"},
	"date":            {"2024-01-01 10:00", "0044-03-15 10:00:00 BC"},
	"name":            {strings.Repeat("n", 64)},
	"numeric(4, 1)[]": {"{1.5,\"2.25\"}"},
	"interval(0)":     {"1.5 seconds"},
	"oid":             {"-1"},
	"interval":        {"7", "0.1234567 seconds"},
	"timetz":          {"2024-01-01 10:00"},
	"daterange":       {"[2024-01-01 10:00,)"},
	"daterange[]":     {`{"[2024-01-01 10:00,)"}`},
	"jsonb":           {`[{"a": {"b": 1, "\u0062": 2}}]`},
	"uuid":            {"X00112233-4455-6677-8899-aabbccddeeffX"},
}

var roundedTexts = sample.Texts{
	"numeric(10, 2)":  {"1.005"},
	"real":            {"16777217"},
	"varchar(3)":      {"abcd"},
	"numeric(4, 1)[]": {"{2.25}"},
	"interval(0)":     {"1.5 seconds"},
}

var respeltTexts = sample.Texts{
	"uuid":          {"{00112233-4455-6677-8899-AABBCCDDEEFF}"},
	"jsonb":         {`{"b":1,  "a":2}`},
	"interval":      {"36 hours"},
	"inet":          {"2001:DB8:0::1"},
	"int[]":         {"{ 1, 2 }"},
	"timestamptz":   {"2024-07-01 12:00", "2024-07-01T12:00:00-08:00"},
	"numeric(9, 4)": {"-0"},
	"char(5)":       {"ab "},
	"float8":        {"1E3"},
	"time":          {"08:30"},
	"boolean":       {"Y"},
}
