package xml

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/waybill/waybill/internal/charset"
)

func TestCopyRootKeepsTheRootAsItIsSpelt(t *testing.T) {
	long := strings.Repeat("<b c='&#65;>' ></b><![CDATA[<]]>é\n", 9000)
	roots := []string{`<a/>`, `<p:a xmlns:p='urn:p' ><!--<--></p:a >`, "<a>" + long + "</a>",
		`<a b="` + strings.Repeat("x", 100_000) + `"/>`}
	for _, root := range roots {
		for _, around := range []string{"", "\n<!-- <a> -->\n<?p <?>", strings.Repeat(" ", 70_000)} {
			input := strings.ReplaceAll(`<?xml version="1.0"?>`+around+root+around, "\n", "\r\n")
			var copied strings.Builder
			err := CopyRoot(&copied, iotest.HalfReader(strings.NewReader(input)), Options{})
			if err != nil || copied.String() != root {
				t.Errorf("%.60q gives %d bytes, %.60q, want %d: %v", input, copied.Len(), &copied, len(root), err)
			}
		}
	}
}

func TestCopyRootFailures(t *testing.T) {
	for _, input := range []string{``, `<a>`, `<a><b></a>`, `<a/><b/>`, `<a/>text`} {
		err := CopyRoot(&strings.Builder{}, strings.NewReader(input), Options{})
		if _, isFault := errors.AsType[*Error](err); !isFault {
			t.Errorf("%q gives %v", input, err)
		}
	}
	var copied strings.Builder
	err := CopyRoot(&copied, strings.NewReader(`<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>`), Options{})
	if !errors.Is(err, ErrHasDoctype) || copied.Len() > 0 {
		t.Errorf("a DOCTYPE gives %q and %v", &copied, err)
	}
	reader, closed := io.Pipe()
	reader.Close()
	if err := CopyRoot(closed, strings.NewReader(`<a/>`), Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failure to write gives %v", err)
	}
}

func TestASpanCopiesWhatCopyRootWould(t *testing.T) {
	long := strings.Repeat("<b c='&#65;>' ></b><![CDATA[<]]>é\r\n", 9000)
	for _, root := range []string{`<a/>`, `<a b="é" ></a >`, "<a>" + long + "</a>"} {
		for _, around := range []string{"", "\r\n<!-- <a> é -->", strings.Repeat(" ", 300_000)} {
			text := around + root + around
			inUTF16, _ := charset.UTF16LE.Codec().NewEncoder().String("\uFEFF" + text)
			for _, input := range []string{text, "\uFEFF" + text, inUTF16} {
				tree, err := Excerpt(strings.NewReader(input), Options{}, func(int, Name) Decision { return Descend })
				if err != nil {
					t.Fatal(err)
				}
				var copied strings.Builder
				err = CopySpan(&copied, strings.NewReader(input), Options{}, RootSpan(tree))
				if err != nil || copied.String() != strings.ReplaceAll(root, "\r", "") {
					t.Errorf("%.60q gives %d bytes, %.60q: %v", input, copied.Len(), &copied, err)
				}
			}
		}
	}
	if span := RootSpan(mustParse(t, `<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>`)); span != (Span{}) {
		t.Errorf("a root that a DOCTYPE adds to has the span %v", span)
	}
	if err := CopySpan(io.Discard, strings.NewReader("<a>"), Options{}, Span{0, 7}); err == nil {
		t.Error("a document that was cut short was copied")
	}
}
