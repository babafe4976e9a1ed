package flatfile

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
)

func TestAFileThatIsStreamedGivesTheXMLOfItsWholeTree(t *testing.T) {
	kinds := group("choice"+optional+many, rec("H", tag("H")+by("|"), fld("id")),
		rec("I"+many, tag("I")+by("|"), fld("sku"), fld("n"+optional)))
	roots := []string{
		pairs, orders, rec("R", infixLines, rec("L"+many, by(","), pair...)), rec("R", lines, kinds),
		rec("R", infixLines, kinds),
	}
	for _, kind := range []struct{ namespaces, info string }{
		{},
		{namespaces: `targetNamespace="urn:r"`},
		{namespaces: `targetNamespace="urn:r" elementFormDefault="qualified"`},
		{info: `suppress_empty_nodes="true"`},
	} {
		for _, root := range roots {
			schema, err := loadFiles(t, map[string]string{"app/main.xsd": xsd(kind.namespaces, flat(kind.info), root)})
			if err != nil || !schema.isListOfLines() {
				t.Fatalf("%s is no list of lines: %v", root, err)
			}
			some := []string{"H|1", "H|<", "H|2", "I|a|2", "I|b", "Nabc", "", " ", "x"}
			if strings.Contains(root, `name="L"`) {
				some = []string{"1,2", "&,", ",", "3,4", "", " ", "x"}
			}
			compared := 0
			rapid.Check(t, func(t *rapid.T) {
				text := some[0] + "\r\n" +
					strings.Join(rapid.SliceOfN(rapid.SampledFrom(some), 0, 5).Draw(t, "lines"), "\r\n")
				document, _ := streamed(message.NewDocument(message.Flatfile, "", text), Options{Schema: schema})
				if document == nil {
					return
				}
				compared++
				got, _ := io.ReadAll(document.Reader())
				whole, outlines, err := readAll(text, Options{Schema: schema})
				if err != nil || len(whole) != 1 {
					t.Fatalf("%q gives %s when streamed, and else %s, %v", text, got, outlines, err)
				}
				want, _ := xmldoc.DocumentOf(whole[0].Root())
				if string(got) != want.Data || document.Size != want.Size || document.DocType != want.DocType {
					t.Fatalf("%q gives %s when streamed, and else %s", text, got, want.Data)
				}
			})
			if compared == 0 {
				t.Errorf("no file of %s was streamed", root)
			}
		}
	}
}

func TestRecordsThatAreCountedAreNotStreamed(t *testing.T) {
	for _, occurs := range []string{` maxOccurs="9"`, ` minOccurs="2"` + many} {
		if load(t, "", rec("R", lines, rec("L"+occurs, by(","), pair...))).isListOfLines() {
			t.Errorf("records with%s could be streamed past that", occurs)
		}
	}
}

func TestARunOfRecordsThatAnotherCouldCutShortIsNotStreamed(t *testing.T) {
	first := rec("H", tag("HI")+by("|"), fld("id"))
	for _, run := range []string{
		rec("L"+many, by("|"), fld("text")),
		rec("L"+many, tag("H")+by("|"), fld("text")),
		rec("L"+many, tag("I")+`tag_offset="1" `+positional, fld("text", wide(4))),
		group("sequence"+many, rec("L", by("|"), fld("text"))),
	} {
		if load(t, "", rec("R", lines, group("choice"+many, first, run))).isListOfLines() {
			t.Errorf("a line in a run of %s could be streamed as another record", run)
		}
	}
}
