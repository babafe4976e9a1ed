package expr

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
)

const nestedOrders = `<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance" id="7" a="first">own
	<h><kind>x</kind><Net_x0020_Kg>4</Net_x0020_Kg></h>
	<a/><a n="1"><b>1</b><b i:nil="true"/><b>3</b><c>4</c></a><other><b>0</b></other>
	<a n="2">text<b>5</b><b><d>6</d></b></a><a><b>7</b></a><a/></r>`

// withExcerpt returns the message as a large one, which cannot be read again.
func withExcerpt(fields codec.Selection) *message.Message {
	document := &message.Document{Format: message.XML}
	document.Open = func() io.Reader { return strings.NewReader(nestedOrders) }
	if xmldoc.ReadExcerpt(document, fields); document.Parsed != nil {
		document.Open = func() io.Reader { return strings.NewReader("") }
	}
	return &message.Message{Body: document}
}

func TestAnExcerptGivesWhatTheWholeDocumentWould(t *testing.T) {
	steps := []string{"", ".a", ".b", ".h", "[0]", "[1]", "[3]", "[-1]", `["@n"]`, `["#text"]`}
	sources := []string{
		`body.h["Net Kg"] + body.id`, `body.a[1] > 0`, `body.a[2].c + body.a[3].b[0]`, `body.h.kind ?: body.id`,
		`body?.h?.kind`, `len(body.a) + body.a[2].n`, `body.a[1 + 1].b`, `filter(body.a, .n == 2)[0].b`,
		`let h = body.h; h.kind`, `body.a[1:3]`, `"kind" in body.h`, `xpath("count(//b)") + body.id`,
	}
	for _, first := range steps {
		for _, second := range steps {
			for _, third := range steps {
				sources = append(sources, "body"+first+second+third)
			}
		}
	}
	for _, source := range sources {
		fields := compileFor(t, source, false).Uses().Body
		want := fmt.Sprint(evaluate(source, messageOf(message.XML, nestedOrders)))
		if got := fmt.Sprint(evaluate(source, withExcerpt(fields))); got != want {
			t.Errorf("%s = %s, and of the whole document %s", source, got, want)
		}
	}
}

func TestAnExcerptServesOnlyThoseWhoseFieldsItHas(t *testing.T) {
	m := withExcerpt(compileFor(t, `body.a[1].b == body.h.kind`, false).Uses().Body)
	for source, serves := range map[string]bool{
		`body.a[0].b.d`: true, `body.h.kind`: true,
		`body.a[2].b`: false, `body.a.b`: false, `body.a[1].c`: false, `body.h`: false, `body`: false,
	} {
		if _, err := evaluate(source, m); serves != (err == nil) {
			t.Errorf("%s gives %v", source, err)
		}
	}
}
