package xlsx_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/testkit/testexcel"
)

// A trial reads a workbook with those keys. It wants the names and then each row, or else part of a refusal.
type trial struct{ source, keys, want, refusal string }

var kindMarks = map[message.Kind]string{
	message.Null: "-", message.Text: "'", message.Bool: "?", message.Number: "#", message.Date: "D",
	message.Time: "T", message.Timestamp: "S",
}

func settingsOf(t *testing.T, keys string) (settings xlsx.Settings) {
	var decoder setting.Decoder
	decoder.Decode("", "{"+keys+"}", &settings)
	if err := decoder.Problems.Err(); err != nil {
		t.Fatal(err)
	}
	return settings
}

func read(t *testing.T, workbook, keys string) (string, error) {
	document, settings := message.NewDocument(message.XLSX, "", workbook), settingsOf(t, keys)
	settings.ForReading(codec.Place{}).Prepare(document)
	rows, err := format.Records(document)
	var lines []string
	for i, row := range rows {
		if i == 0 {
			lines = append(lines, strings.Join(row.Shape.Names(), "|"))
		}
		var cells []string
		for _, value := range row.Values {
			cells = append(cells, kindMarks[value.Kind]+value.Text)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " "), err
}

func (c trial) check(t *testing.T, name, workbook string) {
	t.Helper()
	got, err := read(t, workbook, c.keys)
	switch {
	case c.refusal == "" && (err != nil || got != c.want):
		t.Errorf("%s: %v\n got: %.400q\nwant: %q", name, err, got, c.want)
	case c.refusal != "" && (message.FailureOf(err) != message.Rejected || !strings.Contains(err.Error(), c.refusal)):
		t.Errorf("%s: got %.400q and %v, want a refusal with %q", name, got, err, c.refusal)
	}
}

// tryScripts is for trials whose sources are scripts for openpyxl.
func tryScripts(t *testing.T, trials map[string]trial) {
	t.Parallel()
	names := slices.Sorted(maps.Keys(trials))
	var scripts []string
	for _, name := range names {
		scripts = append(scripts, trials[name].source)
	}
	for i, workbook := range testexcel.Make(t, scripts...) {
		trials[names[i]].check(t, names[i], workbook)
	}
}

func TestCellsKeepTheirTypesAndDigits(t *testing.T) {
	const dates = `rows(["v"], [date(2024, 2, 29)], [datetime(2024, 2, 29, 23, 59, 59, 120000)], [time(8, 30)],
		[datetime(2024, 3, 1)], [date(9999, 12, 31)], [timedelta(hours=36, minutes=5)])`
	const asRead = "v D2024-02-29 S2024-02-29T23:59:59.12 T08:30:00 S2024-03-01T00:00:00 D9999-12-31 '36:05:00"
	const long = `column((1234567890123456789, "General"))`
	const faults = `rows(["id", "v"], [1, "#N/A"], [2, "x"])`
	tryScripts(t, map[string]trial{
		"dates from 1900": {source: dates, want: asRead},
		"dates from 1904": {source: "book.epoch = datetime(1904, 1, 1)\n" + dates, want: asRead},
		"ISO dates":       {source: `book.iso_dates = True; rows(["v"], [date(2024, 2, 29)])`, want: "v D2024-02-29"},
		"early dates":     {source: `column((59, "d/m/yy"), (61, "d/m/yy"))`, want: "v D1900-02-28 D1900-03-01"},
		"no leap day":     {source: `column((60, "d/m/yy"))`, refusal: `cell A2 holds "60": its format is for dates`},
		"no date":         {source: `column((-3, "d/m/yy"))`, refusal: "that number is none"},
		"custom dates": {
			source: `column((45351, '[$-407]d\\. mmmm yyyy;@'), (45351, "mmm"), (45351.5, "DD.MM.YYYY"),
				(0.75, "h:mm AM/PM"), (45351.25, "hh:mm"), (0.001, "mm:ss.0"), (45351, "[$-F800]dddd"),
				(45351, 'yyyy"年"m"月"d"日"'), (45351, "[$-x-sysdate]dddd, mmmm dd, yyyy"), (1.5, "[h]:mm"))`,
			want: "v D2024-02-29 D2024-02-29 S2024-02-29T12:00:00 T18:00:00 S2024-02-29T06:00:00 T00:01:26.4 " +
				"D2024-02-29 D2024-02-29 D2024-02-29 '36:00:00",
		},
		"formats that only look like dates": {
			source: `column((5, '0 "days"'), (5, "[Red]0.00"), (5, "0\\h"), (5, "#,##0.00 [$DKK]"), (5, "0.00E+00"),
				(5, '_-* #,##0.00\\ "€"_-;\\-* #,##0.00\\ "€"_-;_-* "-"??\\ "€"_-;_-@_-'), (5, "[$USD] 0"), (5, "@"),
				(5, "# ?/?"), (5, 'General "m"'), (5, "0.0 €"), (5, "[>=100]0;0.0"), (5, "[$kr.-406] #,##0"))`,
			want: "v" + strings.Repeat(" #5", 13),
		},
		"numbers": {
			source: `column((0.1 + 0.2, "General"), (19.99, "0"), (0.125, "0.0%"), (-1e-9, "General"),
				(123456789012345, "0"), (1 / 3, "0.00"), (6.02e23, "0.00E+00"), (1234567890123.456, "General"))`,
			want: "v #0.3 #19.99 #0.125 #-0.000000001 #123456789012345 #0.3333333333333333 " +
				"#602000000000000000000000 #1234567890123.456",
		},
		"codes": {
			source: `column((123, "00000"), (123456, "00000"), (1234567, "000\\-00\\-0000"), (7, '"INV-"0000'),
				(1.5, "000"), ("00123", "General"), ("12345678901234567890", "@"))`,
			want: "v '00123 '123456 '001-23-4567 'INV-0007 #1.5 '00123 '12345678901234567890",
		},
		"a long number":       {source: long, refusal: "cell A2 holds 1234567890123457000: its last digits"},
		"a long number, kept": {source: long, keys: "long_numbers: keep", want: "v #1234567890123457000"},
		"booleans and text": {
			source: `rows(["a", "b", "c"], [True, " x\ty\n\\n ", None], [False, "true", "NULL"])`,
			keys:   "null_text: 'NULL'", want: "a|b|c ?true|' x\ty\n\\n |- ?false|'true|-",
		},
		"an error":        {source: faults, refusal: `cell B2 holds "#N/A": that is an error`},
		"an error, empty": {source: faults, keys: "errors: empty", want: "id|v #1|- #2|'x"},
		"an error, kept":  {source: faults, keys: "errors: keep", want: "id|v #1|'#N/A #2|'x"},
		"no result":       {source: `rows(["a", "b"], [1, "=A2*2"])`, refusal: "cell B2 holds a formula: its result"},
	})
}

func TestATableIsFoundAsInACSV(t *testing.T) {
	const table = `rows(["id", "Net Amount"], [1, 2.5], [2, 4], [3, 1])` + "\n"
	const asRead = "id|Net Amount #1|#2.5 #2|#4 #3|#1"
	const titled = `rows(["Sales"], ["=TODAY()"], [])` + "\nsheet.merge_cells('A1:B1')\n" + table
	const merged = `rows(["region", "n"], ["North", 1], [None, 2], ["South", 3])` + "\nsheet.merge_cells('A2:A3')"
	const two = table + `book.create_sheet("Notes").append(["x"])` + "\n"
	tryScripts(t, map[string]trial{
		"a title":            {source: titled, refusal: "row 1: this looks like a title, not the header: rows below"},
		"a title, skipped":   {source: titled, keys: "skip: 2", want: asRead},
		"a title, passed":    {source: titled, keys: "columns: [ID]", want: "ID|Net Amount #1|#2.5 #2|#4 #3|#1"},
		"a column is absent": {source: table, keys: "columns: [id, net]", refusal: "correct the file or xlsx.columns"},
		"no header":          {source: `rows([1, 2], [3, 4])`, refusal: "set xlsx.header to false"},
		"named columns":      {source: `rows([1])`, keys: "header: false, columns: [a, b]", want: "a|b #1|-"},
		"the header again":   {source: table + `rows(["id", "Net Amount"], [4, 9])`, want: asRead + " #4|#9"},
		"totals":             {source: table + `rows(["Total", 7.5])`, refusal: "row 5: this is a row of totals"},
		"totals, skipped":    {source: table + `rows([], ["Total", 7.5])`, keys: "totals: skip", want: asRead},
		"a value aside":      {source: table + `sheet["E3"] = "note"`, refusal: `row 3 has "note", to the right`},
		"a formula as name":  {source: `rows(["id", "=A1"], [1, 2])`, refusal: "cell B1 holds a formula"},
		"away from the corner": {
			source: `rows([], [None, "id", None, "v"], [None, 1, None, "a"], [], [" "], [None, 2])` +
				"\nsheet['H9'].number_format = '0'\nsheet.row_dimensions[3].hidden = True" +
				"\nsheet.column_dimensions['D'].hidden = True",
			want: "id|v #1|'a #2|-",
		},
		"merged":          {source: merged, refusal: `cell A3 shows "North": it is merged`},
		"merged, filled":  {source: merged, keys: "merged: fill", want: "region|n 'North|#1 'North|#2 'South|#3"},
		"merged, empty":   {source: merged, keys: "merged: empty", want: "region|n 'North|#1 -|#2 'South|#3"},
		"one tall record": {source: table + "sheet.merge_cells('A4:A5')\nsheet.merge_cells('B4:B5')", want: asRead},
		"two sheets":      {source: two, refusal: `several sheets, "Sheet", "Notes"; name the one`},
		"a named sheet":   {source: two, keys: "sheet: sheet", want: asRead},
		"a wrong sheet":   {source: two, keys: "sheet: Note", refusal: `no sheet "Note"`},
		"a hidden sheet":  {source: two + `book["Notes"].sheet_state = "hidden"`, want: asRead},
		"an empty sheet":  {source: table + `book.create_sheet("First", 0)`, want: asRead},
		"nothing":         {source: "pass", refusal: "it is empty"},
		"only a header":   {source: `rows(["id", "v"])`},
	})
}

// packed returns a workbook that has been unzipped, changed and zipped again.
func packed(t *testing.T, workbook string, changes map[string]string) string {
	source, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	check(t, err)
	var changed bytes.Buffer
	archive := zip.NewWriter(&changed)
	for _, part := range source.File {
		if _, isChanged := changes[part.Name]; !isChanged {
			check(t, archive.Copy(part))
		}
	}
	for name, content := range changes {
		w, err := archive.Create(name)
		check(t, err)
		_, err = io.WriteString(w, content)
		check(t, err)
	}
	check(t, archive.Close())
	return changed.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const sheetPart = "xl/worksheets/sheet1.xml"

// sheetOf has a header v, and then those rows.
func sheetOf(rows string) string {
	return `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>` +
		`<row><c t="inlineStr"><is><t>v</t></is></c></row>` + rows + `</sheetData></worksheet>`
}

func TestWhatOtherProgramsStore(t *testing.T) {
	t.Parallel()
	base := testexcel.Make(t, `rows(["v"])`)[0]
	const links = "\uFEFF" + `<?xml version="1.0"?>` +
		`<Relationships><Relationship Id="rId1" Type="a/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="a/sharedStrings" Target="../xl/texts.xml"/></Relationships>`
	const shared = `<sst><si><r><rPr><b/></rPr><t>ri</t></r><r><t xml:space="preserve">ch </t></r>` +
		`<rPh><t>hint</t></rPh></si><si><t>a_x000D_b_x005F_x0041_</t></si><si><t/></si></sst>`
	for name, c := range map[string]trial{
		"17 digits":        {source: `<c><v>19.989999999999998</v></c>`, want: "v #19.99"},
		"a pasted sum":     {source: `<c><v>0.30000000000000004</v></c>`, want: "v #0.3"},
		"a result":         {source: `<c><f>A1</f><v>12345678901.230001</v></c>`, want: "v #12345678901.23"},
		"an exponent":      {source: `<c><v>1.4999999999999999E-2</v></c>`, want: "v #0.015"},
		"every digit":      {source: `<c><v>-9007199254740993</v></c>`, want: "v #-9007199254740993"},
		"a cut id":         {source: `<c><v>4111111111111110</v></c>`, refusal: "only 15 digits"},
		"a text result":    {source: `<c t="str"><f>A1</f><v>007</v></c>`, want: "v '007"},
		"an empty result":  {source: `<c t="str"><f>""</f><v></v></c>`},
		"no text result":   {source: `<c t="str"><f>A1</f></c>`, refusal: "its result was not saved"},
		"a stand-in zero":  {source: `<c><f>1+1</f><v>0</v></c>`, refusal: "its result was not saved"},
		"rich text":        {source: `<c t="s"><v>0</v></c>`, want: "v 'rich "},
		"escapes":          {source: `<c t="s"><v>1</v></c>`, want: "v 'a\rb_x0041_"},
		"inline runs":      {source: `<c t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r></is></c>`, want: "v 'ab"},
		"no such string":   {source: `<c t="s"><v>3</v></c>`, refusal: "damaged"},
		"no such style":    {source: `<c s="99"><v>3</v></c>`, refusal: "damaged"},
		"no number":        {source: `<c><v>NaN</v></c>`, refusal: "damaged"},
		"a cell twice":     {source: `<c r="A2"><v>1</v></c><c r="A2"><v>2</v></c>`, refusal: "out of order"},
		"a row twice":      {source: `</row><row r="2"><c><v>1</v></c>`, refusal: "out of order"},
		"too many rows":    {source: `</row><row r="1048577">`, refusal: "limit of 1048576 rows"},
		"too many columns": {source: `<c r="XFE2"/>`, refusal: "past the last column"},
		"a huge cell":      {source: `<c><v>` + strings.Repeat("1", 20<<20) + `</v></c>`, refusal: "limit of 1 MB"},
	} {
		changes := map[string]string{
			sheetPart:      sheetOf("<row>" + c.source + "</row>"),
			"xl/Texts.xml": shared, "xl/_rels/workbook.xml.rels": links,
		}
		c.check(t, name, packed(t, base, changes))
	}
}

// compoundFile returns a file of Excel 97's kind, with one empty stream.
func compoundFile(stream string) string {
	const sector, free, endOfChain = 512, 0xFFFFFFFF, 0xFFFFFFFE
	file := make([]byte, 3*sector)
	put := func(at int, numbers ...uint32) {
		for i, number := range numbers {
			binary.LittleEndian.PutUint32(file[at+4*i:], number)
		}
	}
	copy(file, "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
	put(24, 0x3003E, 0x9FFFE, 6, 0, 0, 1, 1, 0, 4096, endOfChain, 0, endOfChain, 0, 0, free)
	put(sector, 0xFFFFFFFD, endOfChain)
	for i, name := range []string{"Root Entry", stream} {
		entry := 2*sector + 128*i
		_, _ = binary.Encode(file[entry:], binary.LittleEndian, utf16.Encode([]rune(name)))
		put(entry+64, uint32(2*len(name)+2)|[]uint32{5, 2}[i]<<16, free, free, []uint32{1, free}[i])
		put(entry+116, endOfChain)
	}
	return string(file)
}

func TestWhatIsNoSoundWorkbookIsRefusedByName(t *testing.T) {
	t.Parallel()
	good := testexcel.Make(t, `rows(["v"], *[[n * 7919] for n in range(3000)])`)[0]
	whole := sheetOf("<row><c><v>1</v></c></row><row><c><v>2</v></c></row>")
	var huge, other bytes.Buffer
	liar, plain := zip.NewWriter(&huge), zip.NewWriter(&other)
	_, err := liar.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 3 << 30})
	check(t, err)
	check(t, liar.Close())
	check(t, plain.Close())
	middle := len(good) / 2
	for i, c := range []trial{
		{source: compoundFile("Workbook"), refusal: "old format, .xls"},
		{source: compoundFile("EncryptedPackage"), refusal: "with a password"},
		{source: "id,name\n", refusal: "not a whole .xlsx"},
		{source: good[:len(good)-40], refusal: "not a whole .xlsx"},
		{source: good[:middle] + string([]byte{good[middle] ^ 4}) + good[middle+1:], refusal: "damaged"},
		{source: packed(t, good, map[string]string{sheetPart: whole[:len(whole)-40]}), refusal: "cut short"},
		{source: huge.String(), refusal: "limit of 2 GB"},
		{source: other.String(), refusal: "no .xlsx workbook"},
	} {
		c.check(t, fmt.Sprint("file ", i), c.source)
	}
}
