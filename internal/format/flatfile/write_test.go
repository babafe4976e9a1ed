package flatfile

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

func write(t *testing.T, root, text string) (string, error) {
	t.Helper()
	document, err := xml.ParseString(text)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err = load(t, "", root).Write(&out, document)
	return out.String(), err
}

func TestDelimitersOfEmptyFields(t *testing.T) {
	for flags, want := range map[[2]bool]string{{true, false}: "K;;7;", {true, true}: "K;;7", {false, true}: "K;7",
		{false, false}: "K;7;"} {
		info := fmt.Sprintf(`preserve_delimiter_for_empty_data="%t" suppress_trailing_delimiters="%t"`,
			flags[0], flags[1])
		got, err := write(t, rec("R", tag("K")+by(";")+info, fld("a"), fld("b"), fld("c")), "<R><b>7</b></R>")
		if err != nil || got != want {
			t.Errorf("%v: got %q, %v; want %q", flags, got, err, want)
		}
	}
}

func TestAbsentPartsKeepTheirPlace(t *testing.T) {
	root := rec("R", positional, rec("P"+optional, positional, widths...), fld(`c default="x"`, wide(2)),
		fld("d", wide(1)))
	if got, err := write(t, root, "<R><d>1</d></R>"); err != nil || got != "    x 1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatDoesNotFitIsRejected(t *testing.T) {
	for _, c := range []struct{ root, document, want string }{
		{pairs, "<R>\n<L><a>x,y</a></L></R>",
			`line 2, column 4: /R/L/a: the value "x,y" of field a holds the delimiter ","`},
		{pairs, "<R><L><a>x\ny</a></L></R>", "wrap_char"},
		{pairs, "<R><L><b/><a/></L></R>", "/R/L/a: record L has no place"},
		{pairs, `<R><L c="1"/></R>`, "/R/L/@c"},
		{pairs, "<R><L><a><x/></a></L></R>", "only text"},
		{pairs, "<R><L>x</L></R>", "text of its own"},
		{pairs, "<R/>", "required record L"},
		{pairs, "<Q/>", "the root is Q"},
		{rec("R", by("||"), pair...), "<R><a>x|</a></R>", "holds the delimiter"},
		{rec("R", positional, widths...), "<R><a>abc</a></R>", "too long"},
		{rec("R", positional, widths...), "<R><a>a\n</a></R>", "line end"},
		{rec("R", positional+tag("T"), widths...), "<R><a>U</a></R>", "its tag"},
		{rec("R", lines, rec("L", positional, widths...)), "<R><L/></R>", "empty line"},
		{rec("R", by(","), fld(`d type="xs:date"`, `datetime_format="yyyyMMdd"`)), "<R><d>today</d></R>", "ISO 8601"},
	} {
		got, err := write(t, c.root, c.document)
		if got != "" || message.FailureOf(err) != message.Rejected || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want %s", c.document, got, err, c.want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("4180"); err != nil {
			t.Fatal(err)
		}
	}
	schema := load(t, "", rec("R", lines, group("choice"+many,
		rec("A", tag("A")+by("||")+backslash, fld("a"), fld("b", quoted)),
		rec("B", tag("B")+by(",")+`child_order="postfix"`, fld("a", quoted), fld("b", quoted)),
		rec("C", positional+tag("C"), fld("a", `pos_offset="2"`, wide(5)), fld("b", wide(5))))))
	textOf := func(characters string) *rapid.Generator[string] {
		// Trailing spaces are padding.
		return rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune(characters)), 0, 5, -1), func(s string) string {
			return strings.TrimRight(s, " ")
		})
	}
	anyText := textOf("Aé|,'\\ \r\n")
	values := map[string]*rapid.Generator[string]{"A": anyText, "B": anyText, "C": textOf("Aé|,'\\ ")}
	rapid.Check(t, func(t *rapid.T) {
		document := xml.NewDocument()
		root := document.AppendElement(xml.Name{Local: "R"})
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C"}), 1, 6).Draw(t, "records") {
			line := root.AppendElement(xml.Name{Local: name})
			for _, name := range []string{"a", "b"} {
				line.AppendElement(xml.Name{Local: name}).AppendText(values[line.Name().Local].Draw(t, name))
			}
		}
		var text strings.Builder
		if err := schema.Write(&text, document.Node); err != nil {
			t.Fatal(err)
		}
		if _, got, err := readAll(text.String(), Options{Schema: schema}); err != nil || got != outline(document.Node) {
			t.Fatalf("%q gave %q, %v; want %q", text.String(), got, err, outline(document.Node))
		}
	})
}
