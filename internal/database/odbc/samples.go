package odbc

import (
	"context"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/database/kit"
	"github.com/waybill/waybill/internal/database/odbc/cli"
	"github.com/waybill/waybill/internal/database/sample"
	"github.com/waybill/waybill/internal/message"
)

// standardValues have %s for the product's name of the type. Their literals are ODBC's escapes.
var standardValues = []struct {
	sqlType cli.Type
	value   sample.Value
}{
	{cli.SmallInt, sample.Holds("%s", "-32767", message.Number, "-32767")},
	{cli.Integer, sample.Holds("%s", "2147483647", message.Number, "2147483647")},
	{cli.BigInt, sample.Holds("%s", "9223372036854775807", message.Number, "9223372036854775807")},
	{cli.Decimal, sample.Holds("%s(19, 4)", "922337203685477.5807", message.Number, "922337203685477.5807")},
	{cli.Numeric, sample.Holds("%s(28, 20)", "-0.00000000000000000001", message.Number, "-0.00000000000000000001")},
	{cli.Real, sample.Holds("%s", "0.1", message.Float, "0.1").WithoutEquals()},
	{cli.Double, sample.Holds("%s", "0.30000000000000004", message.Float, "0.30000000000000004").WithoutEquals()},
	{cli.Char, sample.Holds("%s(2)", "'ab'", message.Text, "ab")},
	{cli.VarChar, sample.Holds("%s(20)", `'it''s a \ Müller'`, message.Text, `it's a \ Müller`)},
	{cli.Date, sample.Holds("%s", "{d '2024-02-29'}", message.Date, "2024-02-29")},
	{cli.Time, sample.Holds("%s", "{t '23:59:59'}", message.Time, "23:59:59")},
	{cli.Timestamp, sample.Holds("%s", "{ts '2024-03-31 02:30:00.123'}", message.Timestamp, "2024-03-31T02:30:00.123")},
}

// samples has the standard's types that the driver says the product has.
func (c *Conn) samples(ctx context.Context) (sample.Set, error) {
	const name, sqlType = 0, 1
	rows, err := catalog{c}.ask(ctx, cli.Types(), sqlType+1)
	names := map[cli.Type]string{}
	for _, row := range rows {
		if given := cli.Type(kit.Int(row[sqlType])); names[given] == "" && !zonedName.MatchString(row[name].Text) {
			names[given] = strings.ToLower(row[name].Text)
		}
	}
	set := sample.Set{
		Server:   c.Server(),
		LongText: names[cli.LongVarChar],
		Altered:  sample.Texts{"decimal(10, 2)": {"1.005"}, "varchar(3)": {"abc   "}, "int": {"1.5"}},
		Rounded:  sample.Texts{"decimal(10, 2)": {"1.005"}, "varchar(3)": {"abcd"}},
		Respelt:  sample.Texts{"decimal(9, 4)": {"+1.5"}, "char(5)": {"ab "}},
	}
	for _, standard := range standardValues {
		if value := standard.value; names[standard.sqlType] != "" {
			value.Type = fmt.Sprintf(value.Type, names[standard.sqlType])
			set.Values = append(set.Values, value)
		}
	}
	return set, err
}

// Server names the product and the driver, with their versions.
func (c *Conn) Server() string {
	return fmt.Sprintf("%s %s, through %s %s", c.Info.Product, c.Info.Version, c.Info.Driver, c.Info.DriverVersion)
}
