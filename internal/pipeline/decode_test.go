package pipeline

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

const schemaStart = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" ` +
	`xmlns:b="http://schemas.microsoft.com/BizTalk/2003">`

func annotation(inside string) string {
	return "<xs:annotation><xs:appinfo>" + inside + "</xs:appinfo></xs:annotation>"
}

func flatRecord(name, info, content string) string {
	return `<xs:element name="` + name + `>` + annotation(`<b:recordInfo structure="delimited" `+info+`/>`) +
		"<xs:complexType><xs:sequence>" + content + "</xs:sequence></xs:complexType></xs:element>"
}

// appFiles has a truck of pallets of boxes, where only the envelopes are global elements, and a flat file of scans.
var appFiles = map[string]string{
	"schemas/truck.xsd": schemaStart + annotation(`<b:schemaInfo is_envelope="yes"/>`) + `
		<xs:element name="Truck">` +
		annotation(`<b:recordInfo body_xpath="/*[local-name()='Truck']/*[local-name()='Load']"/>
			<b:properties><b:property name="p:Seal" xpath="/*[local-name()='Truck']/*[local-name()='Seal']"/>
			</b:properties>`) + `</xs:element>
		<xs:element name="Pallet">` + annotation(`<b:recordInfo body_xpath="/*[local-name()='Pallet']"/>
			<b:properties><b:property distinguished="true"
			xpath="/*[local-name()='Pallet']/@*[local-name()='Bay']"/></b:properties>`) + `
			<xs:complexType><xs:sequence><xs:element name="Box" type="xs:int" maxOccurs="unbounded"/>
			</xs:sequence><xs:attribute name="Bay"/></xs:complexType>
		</xs:element></xs:schema>`,
	"schemas/shelf.xsd": schemaStart + `<xs:include schemaLocation="truck.xsd"/>
		<xs:complexType name="Item"><xs:sequence>
		<xs:element name="Tag" minOccurs="0" maxOccurs="2"/></xs:sequence></xs:complexType>
		<xs:complexType name="Kit"><xs:complexContent><xs:extension base="Item">
			<xs:sequence><xs:element name="Part" maxOccurs="unbounded"/>
			</xs:sequence></xs:extension></xs:complexContent></xs:complexType>
		<xs:element name="Shelf"><xs:complexType><xs:sequence>
			<xs:element name="Item" type="Item" maxOccurs="unbounded"/>
			<xs:choice minOccurs="0"><xs:element name="Once"/><xs:sequence>
			<xs:element name="Twice"/><xs:element name="Once"/></xs:sequence></xs:choice>
			<xs:element name="Twice" minOccurs="0"/>
			<xs:choice minOccurs="0" maxOccurs="unbounded">
			<xs:element name="Either"/><xs:element ref="Pallet"/></xs:choice>
			<xs:any namespace="##other" minOccurs="0" maxOccurs="unbounded"/>
		</xs:sequence><xs:attribute name="Once"/></xs:complexType></xs:element></xs:schema>`,
	"scans.xsd": schemaStart + annotation(`<b:schemaInfo standard="Flat File" root_reference="Scans"/>`) +
		flatRecord(`Scans"`, `child_delimiter_type="hex" child_delimiter="0x0D 0x0A" child_order="postfix"`,
			flatRecord(`Scan" maxOccurs="unbounded"`,
				`child_delimiter_type="char" child_delimiter="," child_order="infix"`,
				`<xs:element name="Code" type="xs:string"/><xs:element name="Kg" type="xs:string"/>`)) + "</xs:schema>",
	"head.xsd": schemaStart + annotation(`<b:schemaInfo standard="Flat File" root_reference="Head"/>`) +
		flatRecord(`Head"`, `child_delimiter_type="hex" child_delimiter="0x0D 0x0A" child_order="postfix"`,
			`<xs:element name="Depot" type="xs:string"/>`) + "</xs:schema>",
}

func portOf(t testing.TB, receive, send string) (*Decoder, Encoder) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range appFiles {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var decode DecodeSettings
	var encode EncodeSettings
	var reader setting.Decoder
	reader.Decode("receive", "{"+receive+"}", &decode)
	reader.Decode("send", "{"+send+"}", &encode)
	decoder := NewDecoder(decode, setting.At{}, dir, ReadAppSchemas(dir, &reader.Problems), &reader.Problems)
	encoder := NewEncoder(encode, setting.At{}, dir, lang.Environment{}, &reader.Problems)
	if err := reader.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	return decoder, encoder.WithSchemasOf(decoder)
}

// relay returns each message as it is written, followed by its promoted properties; "! " starts a fault and "!! " an
// error.
func relay(decoder *Decoder, encoder Encoder, name, content string) (results []string) {
	for entry, err := range decoder.Parts(&message.Document{Raw: true, Size: int64(len(content)), Data: content},
		map[string]string{"file": name}) {
		var out strings.Builder
		m := (&message.Batch{Entries: []message.Entry{entry}}).Message(message.ID{}, []int{0})
		if err == nil && entry.Fault == "" {
			err = encoder.Write(&out, &m, codec.Alone)
		}
		text := strings.TrimSuffix(out.String(), "\n")
		for _, prop := range slices.Sorted(maps.Keys(m.Props)) {
			if prop != "file" && prop != "header" {
				text += " " + prop + "=" + m.Props[prop]
			}
		}
		switch {
		case err != nil && message.FailureOf(err) != message.Rejected:
			text = "not rejected: " + err.Error()
		case err != nil:
			text = "!! " + err.Error()
		case entry.Fault != "":
			text = "! " + entry.Fault
		}
		results = append(results, text)
	}
	return results
}

func wide(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const truck = `<Truck><Load><Pallet Bay="7"><Box>1</Box>
<Box>x</Box></Pallet><Pallet Bay="8"><Box>3</Box></Pallet></Load><Seal>S1</Seal></Truck>`

func TestWhatArrivesAndWhatLeaves(t *testing.T) {
	const flat = "flatfile: {schema: scans.xsd, header: head.xsd}"
	for _, c := range []struct {
		receive, send, name, content string
		want                         []string // a fault or an error need only hold the rest of its text
	}{
		{"", "", "a.XML", wide("<a>é</a> "), []string{wide("<a>é</a> ")}},
		{"", "encoding: windows-1252", "a.xml", wide("<?xml version='1.0' encoding='UTF-16'?><a>é</a>"),
			[]string{"<?xml version=\"1.0\" encoding=\"windows-1252\"?><a>\xe9</a>"}},
		{"", "encoding: iso-8859-1", "a.txt", "東", []string{"!! iso-8859-1 cannot hold"}},
		{"", "", "a.bin", "\xff\x00", []string{"\xff\x00"}},
		{"", "format: json", "a.bin", "x", []string{"!! set format on its receive port"}},
		{"", "", "a.txt", "caf\xe9", []string{"!! 0xE9 at offset 3 is not valid UTF-8; set encoding"}},
		{"encoding: cp1252", "encoding: utf-8", "a.txt", "caf\xe9", []string{"café"}},
		{"encoding: windows-1252", "", "a.txt", "ab\x81", []string{"!! at offset 2"}},
		{"encoding: ascii", "", "a.txt", "é", []string{"!! at offset 0"}},
		{"encoding: utf-8", "", "a.xml", wide("<a/>"), []string{"!! byte-order mark says UTF-16LE"}},
		{"", "encoding: utf-8", "a.txt", wide("a\uFFFDb"), []string{"a\uFFFDb"}},
		{"", "", "a.txt", "\xff\xfea\x00\x00\xd8b\x00", []string{"!! at offset 4"}},

		{"debatch: true", "", "a.xml", "<a><b>1</b>\n<b>2</c></a>", []string{"!! line 2, column"}},
		{"debatch: /a/list, promote: {n: /a/@n, v: '@v'}", "", "a.xml",
			`<a xmlns="urn:x" n="1"><list><b v="2"/></list></a>`, []string{`<b xmlns="urn:x" v="2"/> n=1 v=2`}},
		{"debatch: '/a/list[2]'", "format: json", "a.xml",
			`<a><list><b/></list><list><c k="1"><d>x</d><d>y</d></c></list></a>`, []string{`{"k":"1","d":["x","y"]}`}},
		{"debatch: /a/lists", "", "a.xml", "<a><list/></a>", []string{"!! matches nothing"}},
		{"debatch: /a/b", "", "a.xml", "<a><b>1</b></a>", []string{"!! belongs to no message"}},
		{"debatch: /a/b", "", "a.xml", `<a><b n="1"/></a>`, []string{"!! gives no message"}},
		{"debatch: /a/b", "", "a.xml", `<a><b n="1"/>` + strings.Repeat(" ", xmldoc.MaxSplitInMemory) + "</a>",
			[]string{"!! gives no message"}},
		{"debatch: /a", "", "a.xml", `<a n="0"/>`, nil},
		{"", "format: csv", "a.xml", `<r><x u="kg">5</x><x u="g">6</x></r>`, []string{"u,#text\r\nkg,5\r\ng,6\r"}},
		{"", "", "a.csv", wide("a,b\n1,2")[2:], []string{"!! set encoding"}},
		{"encoding: utf-16le", "format: json", "a.csv", wide("a,b\n1,2")[2:], []string{`[{"a":"1","b":"2"}]`}},
		{"", "format: xml", "a.json", `{"a": "\ud800x"}`, []string{"!! half of a surrogate pair"}},
		{"", "format: xml", "a.json", `{"a": "\ud83d\ude9a\\ud800"}`, []string{`<Row><a>🚚\ud800</a></Row>`}},
		{"validate: true", "", "a.xml", truck,
			[]string{"<Box>1</Box> Bay=7 Seal=S1", "! line 2", "<Box>3</Box> Bay=8 Seal=S1"}},
		{"debatch: false", "", "a.xml", truck, []string{truck + " Seal=S1"}},
		{"validate: true", "", "a.xml", "<Other/>", []string{"!! no schema declares"}},
		{"", "format: csv", "a.xml", "<r><x><a>1</a></x><x><a>2</a><b>3</b></x></r>", []string{"a,b\r\n1,\r\n2,3\r"}},

		{"debatch: true", "", "a.json", `[{"n": 1.10}, 2]`, []string{`{"n": 1.10}`, "2"}},
		{"debatch: true", "", "a.jsonl", "{\"n\":1}\r\n\r\n{\"n\":2}", []string{`{"n":1}`, `{"n":2}`}},
		{"debatch: true", "", "a.json", "[]", nil},
		{"", "", "a.json", "{}{}", []string{"{}{}"}},
		{"", "format: json", "a.jsonl", "{\"n\": 1.10}\n\n{\"n\": 2}\n", []string{`[{"n":1.10},{"n":2}]`}},
		{"", "format: xml", "a.NDJSON", `{"n": 1}`, []string{"<Rows><Row><n>1</n></Row></Rows>"}},
		{"", "format: csv", "a.json", "{\"n\": 1}\n{\"m\": 2}", []string{"n,m\r\n1,\r\n,2\r"}},
		{"", "format: csv", "a.jsonl", "{\"n\": 1}\n7", []string{"!! line 2: a row must be"}},
		{"", "encoding: utf-8", "a.jsonl", "{\"n\": 1}\r\n{\"n\": 2}", []string{"{\"n\":1}\n{\"n\":2}"}},
		{"", "", "a.json", "[1,\n 2,,]", []string{"!! line 2, column 4"}},
		{"debatch: true", "", "a.json", "[1, 2", []string{"!! not valid JSON"}},
		{"", "", "a.json", "[1]]", []string{"!! not valid JSON"}},
		{"", "", "a.json", " ", []string{"!! not valid JSON"}},
		{"", "format: xml", "a.json", `{"a b": [1, null], "c": {"d": 18446744073709551615}, "e": null}`,
			[]string{
				`<Row><a_x0020_b>1</a_x0020_b>` +
					`<a_x0020_b xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"/>` +
					`<c><d>18446744073709551615</d></c></Row>`,
			}},
		{"", "format: csv", "a.json", `[{"a": {"b": 1}}]`, []string{"!! a cannot be a column"}},

		{"", "format: json", "a.csv", "\uFEFF\"id\";\"n\"\r\n1;\r\n\r\n2;\"\"",
			[]string{`[{"id":"1","n":""},{"id":"2","n":""}]`}},
		{"debatch: true", "", "a.csv", "id,n\n1,a\n2,b,c\n3,12\" pipe",
			[]string{"<Row><id>1</id><n>a</n></Row>", "! line 3", "<Row><id>3</id><n>12\" pipe</n></Row>"}},
		{"", "", "a.csv", "id,n\n2,b,c\n", []string{"!! line 2"}},
		{"debatch: true", "", "a.csv", "id,n\n1,a\n2,\"b\n3,c", []string{"!! line 3"}},
		{"csv: {columns: [id], null_text: NULL_}", "format: json", "a.dat", "Orders of May\nid\tn\n1\tNULL_",
			[]string{`[{"id":"1","n":null}]`}},
		{"", "csv: {delimiter: ';'}, encoding: utf-8-bom", "a.csv", "a,b\n1,x;y", []string{"\uFEFFa;b\r\n1;\"x;y\"\r"}},

		{flat, flat, "a.txt", "Oslo\nA,1\nB,2", []string{"Oslo\r\nA,1\r\nB,2\r"}},
		{flat + ", debatch: true, promote: {depot: /Head/Depot}", "", "a.txt", "Oslo\nA,1\nB,2,3\n",
			[]string{"<Scan><Code>A</Code><Kg>1</Kg></Scan> depot=Oslo", "! line 3"}},
		{"", flat, "a.xml", "<Scans/>", []string{"!! the header's field Depot has no value"}},
	} {
		decoder, encoder := portOf(t, c.receive, c.send)
		got := relay(decoder, encoder, c.name, c.content)
		if !slices.EqualFunc(got, c.want, func(got, want string) bool {
			mark, cause, _ := strings.Cut(want, " ")
			return got == want ||
				(strings.HasPrefix(want, "!") && strings.HasPrefix(got, mark+" ") && strings.Contains(got, cause))
		}) {
			t.Errorf("{%s} to {%s} of %q\n got: %q\nwant: %q", c.receive, c.send, c.content, got, c.want)
		}
	}
}

func TestALargeEnvelopeIsStreamedToTheSameEnd(t *testing.T) {
	decoder, encoder := portOf(t, "validate: true", "")
	padded := strings.Replace(truck, "<Load>", "<Load>"+strings.Repeat(" ", xmldoc.MaxSplitInMemory), 1)
	if got, want := relay(decoder, encoder, "a.xml", padded), relay(decoder, encoder, "a.xml",
		truck); !slices.Equal(got, want) {
		t.Errorf("streamed: %q\nin memory: %q", got, want)
	}
	decoder, _ = portOf(t, "debatch: /Truck/Seal", "")
	if got := relay(decoder, encoder, "a.xml", padded); len(got) != 1 || !strings.Contains(got[0],
		"belongs to no message") {
		t.Errorf("a streamed body of text gave %q", got)
	}
}

func TestABadPartCanBeMendedAndIsCheckedAgain(t *testing.T) {
	for _, c := range [][4]string{
		{"validate: true", "a.xml", truck, "<Box>2</Box>"}, {"debatch: true", "a.csv", "a;b\n1;2;3", "a;b\r\n1;2"},
		{"debatch: true", "a.csv", "a;b\n1;x\n2,5\n3;z", "a;b\r\n2,5;y"},
		{"flatfile: scans.xsd, debatch: true", "a.txt", "A,1,2\nB,1", "A,1"},
	} {
		decoder, _ := portOf(t, c[0], "")
		var bad *message.Document
		for entry, err := range decoder.Parts(message.NewDocument("", "", c[2]), map[string]string{"file": c[1]}) {
			if err != nil {
				t.Fatal(err)
			}
			if entry.Fault != "" {
				bad = entry.Body.(*message.Document)
			}
		}
		mended, err := ReadEdit(strings.NewReader(c[3]), bad)
		if err != nil {
			t.Fatal(err)
		}
		for document, wantBad := range map[*message.Document]bool{bad: true, mended.(*message.Document): false} {
			parts := 0
			for entry, err := range decoder.Parts(document, nil) {
				parts++
				if (err != nil || entry.Fault != "") != wantBad {
					t.Errorf("%q gave %v %s", document.Data, err, entry.Fault)
				}
			}
			if parts != 1 {
				t.Errorf("%q gave %d parts", document.Data, parts)
			}
		}
	}
}

func TestABadLineIsMendedByTheSettingThatItsErrorNames(t *testing.T) {
	for _, c := range [][3]string{
		{"a,b\n1,2\n3\n", "short_rows: fill", `{"a":"3","b":""}`},
		{"a,b\n1,2\n\"3,4\"\n", "quote: none", `{"a":"\"3","b":"4\""}`},
	} {
		before, _ := portOf(t, "debatch: true", "")
		after, encoder := portOf(t, "debatch: true, csv: {"+c[1]+"}", "format: json")
		var out strings.Builder
		for bad, err := range before.Parts(message.NewDocument("", "", c[0]), map[string]string{"file": "a.csv"}) {
			if err != nil {
				t.Fatal(err)
			} else if bad.Fault == "" {
				continue
			}
			for entry, err := range after.Parts(bad.Body.(*message.Document), nil) {
				if err != nil || encoder.Write(&out, &message.Message{Body: entry.Row}, codec.Alone) != nil {
					t.Fatal(err)
				}
			}
		}
		if out.String() != c[2]+"\n" {
			t.Errorf("%q with %s gave %s", c[0], c[1], &out)
		}
	}
}

func TestTextSurvivesEveryFormatAndEncoding(t *testing.T) {
	type hop struct {
		decoder *Decoder
		encoder Encoder
	}
	var hops []hop
	for _, keys := range []string{"format: xml", "format: json", "format: csv"} {
		for _, encoding := range []string{"utf-8", "utf-8-bom", "utf-16", "gb18030"} {
			settings := keys + ", encoding: " + encoding
			// Unless it is told the quote, a reader refuses a file whose quoted lines could each be a row.
			decoder, encoder := portOf(t,
				strings.Replace(settings, "format: csv", `csv: {quote: '"'}`, 1)+", debatch: true",
				strings.Replace(settings, "format: csv", "csv: {formulas: keep}", 1))
			hops = append(hops, hop{decoder, encoder})
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -~\t\r\né東😀]{1,20}`).Draw(t, "text")
		row := rowOf([]string{"a", "b"}, message.OfText("x"), message.OfText(text))
		h := rapid.SampledFrom(hops).Draw(t, "hop")
		var file strings.Builder
		if err := h.encoder.Write(&file, &message.Message{Body: message.Rows{row, row}}, codec.Alone); err != nil {
			t.Fatal(err)
		}
		var want strings.Builder
		_ = EncoderOf(message.JSON).Write(&want, &message.Message{Body: row}, codec.Alone)
		got := relay(h.decoder, EncoderOf(message.JSON), "", file.String())
		if fmt.Sprint(got) != fmt.Sprint(slices.Repeat([]string{strings.TrimSpace(want.String())}, 2)) {
			t.Fatalf("%q is read back as %q", file.String(), got)
		}
	})
}

func FuzzAnyBytesGiveMessagesOrARejection(f *testing.F) {
	for _, seed := range []string{truck, `[{"a": [1, {"b": null}]}]`, "a;b\n1;\"2\"", wide("{}"), "\xef\xbb\xbf"} {
		f.Add(seed)
	}
	decoder, encoder := portOf(f, "debatch: true, promote: {a: a}", "format: xml, encoding: utf-16")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.xml", "a.json", "a.csv"} {
			for _, result := range relay(decoder, encoder, name, content) {
				if strings.HasPrefix(result, "not rejected") {
					t.Errorf("%s: %s", name, result)
				}
			}
		}
	})
}
