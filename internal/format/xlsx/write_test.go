package xlsx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/testkit/testexcel"
)

func written(writer codec.Writer, body message.Body) (string, error) {
	var workbook strings.Builder
	err := writer.Write(&workbook, &message.Message{Body: body}, codec.Output{Bodies: format.Bodies{}})
	return workbook.String(), err
}

func columnOf(values ...message.Value) (rows message.Rows) {
	shape := &message.Shape{Fields: []message.Field{{Name: "v"}}}
	for _, value := range values {
		rows = append(rows, message.Row{Shape: shape, Values: []message.Value{value}})
	}
	return rows
}

func TestEachValueIsWrittenUnaltered(t *testing.T) {
	t.Parallel()
	values, seen, readBack := []message.Value{}, "Sheet1\ns:v", "v"
	for _, c := range []struct {
		kind             message.Kind
		text, seen, read string
	}{
		{message.Text, "=1+1", "s:=1+1", "'=1+1"},
		{message.Text, "007", "s:007", "'007"},
		{message.Text, "#N/A", "s:#N/A", "'#N/A"},
		{message.Text, " <å>\r\n😀 ", "s: <å>\r\n😀 ", "' <å>\r\n😀 "},
		{message.Bool, "true", "b:True", "?true"},
		{message.Number, "-264.90", "n:-264.9", "#-264.9"},
		{message.Number, "123456789012345", "n:123456789012345", "#123456789012345"},
		{message.Number, "9007199254740993", "s:9007199254740993", "'9007199254740993"},
		{message.Number, "1000000000000000000", "s:1000000000000000000", "'1000000000000000000"},
		{message.Number, "0.12345678901234567890", "s:0.12345678901234567890", "'0.12345678901234567890"},
		{message.Float, "1.5e-09", "n:1.5e-09", "#0.0000000015"},
		{message.Float, "0.30000000000000004", "s:0.30000000000000004", "'0.30000000000000004"},
		{message.Date, "2024-02-29", "d:2024-02-29 00:00:00", "D2024-02-29"},
		{message.Date, "1899-01-01", "s:1899-01-01", "'1899-01-01"},
		{message.Time, "23:59:59", "d:23:59:59", "T23:59:59"},
		{message.Timestamp, "9999-12-31 23:59:59.997", "d:9999-12-31 23:59:59.997000", "S9999-12-31T23:59:59.997"},
		{message.Timestamp, "2024-01-01 08:00:00.0001", "s:2024-01-01T08:00:00.0001", "'2024-01-01T08:00:00.0001"},
		{message.Instant, "2024-01-01 08:00:00+01", "s:2024-01-01T08:00:00+01:00", "'2024-01-01T08:00:00+01:00"},
		{message.Bytes, "\x00\xFF", "s:AP8=", "'AP8="},
	} {
		values = append(values, message.Value{Kind: c.kind, Text: c.text})
		seen, readBack = seen+"\n"+c.seen, readBack+" "+c.read
	}
	workbook, err := written(xlsx.Encoder{}, columnOf(values...))
	check(t, err)
	if got := testexcel.Read(t, workbook); got != seen {
		t.Errorf("openpyxl reads\n%s\nand not\n%s", got, seen)
	}
	trial{want: readBack}.check(t, "read back", workbook)
	if again, _ := written(xlsx.Encoder{}, columnOf(values...)); again != workbook {
		t.Error("the same message gave other bytes, so its size could not be known beforehand")
	}
	workbook, err = written(xlsx.Encoder{}, columnOf(message.OfText("a_x0041_"), message.OfText("_x005F_")))
	check(t, err)
	trial{want: "v 'a_x0041_ '_x005F_"}.check(t, "text like an escape", workbook)
}

func TestTheColumnsOfADocumentAreFound(t *testing.T) {
	t.Parallel()
	list := message.NewDocument(message.JSON, "", `[{"id": 1}, {"id": 2, "Full Name": "b"}]`)
	for keys, want := range map[string]string{
		"":                                      "Sheet1\ns:id|s:Full Name\nn:1|n:None\nn:2|s:b",
		"sheet: Ours, columns: [full_name, id]": "Ours\ns:full_name|s:id\nn:None|n:1\ns:b|n:2",
	} {
		settings := settingsOf(t, keys)
		workbook, err := written(settings.ForWriting(codec.Place{}).Writer, list)
		check(t, err)
		if got := testexcel.Read(t, workbook); got != want {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
	workbook, err := written(xlsx.Encoder{}, format.NoRows(&message.Shape{Fields: []message.Field{{Name: "id"}}}))
	check(t, err)
	if got := testexcel.Read(t, workbook); got != "Sheet1\ns:id" {
		t.Errorf("no rows gave %q", got)
	}
}

func TestWhatASheetCannotHoldIsRefused(t *testing.T) {
	t.Parallel()
	wide := message.Row{Shape: &message.Shape{}}
	for i := range int64(16_385) {
		wide.Shape.Fields = append(wide.Shape.Fields, message.Field{Name: message.OfInt(i).Text})
		wide.Values = append(wide.Values, message.OfInt(i))
	}
	for want, body := range map[string]message.Body{
		"the 32767 characters": columnOf(message.OfText(strings.Repeat("😀", 16_384))),
		"control character":    columnOf(message.OfText("a\x01")),
		"code of a character":  columnOf(message.OfText("_x0041_x0042_")),
		"only NULL":            columnOf(message.Value{}),
		"16385 columns":        wide,
		"the 1048576 rows":     slices.Repeat(columnOf(message.OfBool(true)), 1<<20),
		"parts of its own":     message.NewDocument(message.JSON, "", `{"a": 1, "b": {"c": [1]}}`),
	} {
		workbook, err := written(xlsx.Encoder{}, body)
		if message.FailureOf(err) != message.Rejected || !strings.Contains(err.Error(), want) || workbook != "" {
			t.Errorf("got %d bytes and %v, want a refusal with %q", len(workbook), err, want)
		}
	}
}
