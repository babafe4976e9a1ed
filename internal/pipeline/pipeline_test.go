package pipeline

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

func rowOf(names []string, values ...message.Value) message.Row {
	row := message.Row{Shape: &message.Shape{Root: "Row", ListRoot: "Rows"}, Values: values}
	for i, name := range names {
		row.Shape.Fields = append(row.Shape.Fields, message.Field{Name: name, Kind: values[i].Kind})
	}
	return row
}

var sample = rowOf([]string{"Net Kg", "1st", "note", "none", "empty", "sent", "raw", "paid"},
	message.Value{Kind: message.Number, Text: "922337203685477.5800"}, message.OfInt(1),
	message.OfText("A & <B>\r\n\"ü\""), message.Value{},
	message.OfText(""), message.Value{Kind: message.Instant, Text: "2024-03-01 10:00:00.120+05"},
	message.Value{Kind: message.Bytes, Text: "\x00\xff"}, message.OfBool(true))

func TestARowInEachFormat(t *testing.T) {
	for format, want := range map[message.Format]string{
		message.XML: `<Row><Net_x0020_Kg>922337203685477.5800</Net_x0020_Kg>` +
			`<_x0031_st>1</_x0031_st><note>A &amp; &lt;B&gt;&#xD;&#xA;"ü"</note>` +
			`<empty></empty><sent>2024-03-01T10:00:00.120+05:00</sent><raw>AP8=</raw><paid>true</paid></Row>`,
		message.JSON: `{"Net Kg":922337203685477.5800,"1st":1,"note":"A & ` +
			`<B>\u000d\n\"ü\"","none":null,"empty":"","sent":"2024-03-01T10:00:00.120+05:00","raw":"AP8=","paid":true}`,
	} {
		var out bytes.Buffer
		if err := EncoderOf(format).Write(&out, &message.Message{Body: sample}, codec.Alone); err != nil ||
			out.String() != want+"\n" {
			t.Errorf("got %s, %v\nwant %s", &out, err, want)
		}
		rows, err := readRows(&out, sample)
		if err != nil || !slices.Equal(rows[0].Values, sample.Values) {
			t.Errorf("%s is read back as %v, %v", format, rows, err)
		}
	}
}

func TestAnyNameAndTextComeBackOrAreRejected(t *testing.T) {
	names := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`(_x|00[2-5]0|_| |:){1,6}`))
	rapid.Check(t, func(t *rapid.T) {
		row := rowOf([]string{names.Draw(t, "name")}, message.OfText(rapid.String().Draw(t, "text")))
		for _, format := range []message.Format{message.XML, message.JSON} {
			var out bytes.Buffer
			if err := EncoderOf(format).Write(&out, &message.Message{Body: message.Rows{row, row}},
				codec.Alone); format == message.XML && message.FailureOf(err) == message.Rejected {
				continue
			}
			rows, err := readRows(&out, message.Rows{row})
			if err != nil || len(rows) != 2 || !slices.Equal(rows[1].Shape.Fields, row.Shape.Fields) ||
				!slices.Equal(rows[1].Values, row.Values) {
				t.Fatalf("%s is read back as %v, %v", format, rows, err)
			}
		}
	})
}

func TestEdits(t *testing.T) {
	for edit, want := range map[string]string{
		"\uFEFF<?xml version=\"1.0\"?>\r\n<Row>\r\n  <_x0031_st> 2.50 </_x0031_st>\r\n</Row>\r\n": `"1st":2.50`,
		"<?xml version='1.0' encoding='windows-1252'?><Row><note>caf\xe9</note></Row>":            `"note":"café"`,
		`{"added": 1e3}`:                         `{"added":1000}`,
		`{"1st": "007"}`:                         `{"1st":"007"}`,
		`{"raw": "not base64!"}`:                 "must be base64",
		`{"a": 1, "a": 2}`:                       "must appear once",
		`{"a": {"b": 1}}`:                        "must be text",
		"{\n\"a\": 1,\n}":                        "line 3",
		`[{"a": 1}]`:                             "must be an object",
		`<Row><a>1</a></Row><Row><a>2</a></Row>`: "one message",
		`<Row id="1"><a>1</a></Row>`:             "nothing else",
		"<Row><note>caf\xe9</note></Row>":        "UTF-8",
	} {
		var out bytes.Buffer
		rows, err := readRows(strings.NewReader(edit), sample)
		if err == nil {
			err = EncoderOf(message.JSON).Write(&out, &message.Message{Body: rows[0]}, codec.Alone)
		}
		if err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q gave %s, want %s", edit, &out, want)
		}
	}
}
