package xslt

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

func TestOutputMethods(t *testing.T) {
	const bare = `omit-xml-declaration="yes" `
	for _, c := range []struct{ settings, body, want string }{
		{``, `<a b="&#10;&#9;&quot;&lt;">&#13;&lt;&amp;></a>`,
			`<?xml version="1.0" encoding="UTF-8"?><a b="&#10;&#9;&quot;&lt;">&#13;&lt;&amp;&gt;</a>`},
		{`standalone="yes" doctype-public="p" doctype-system="s"`, `<p:a/>`,
			`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` +
				`<!DOCTYPE p:a PUBLIC "p" "s"><p:a xmlns:p="urn:p"/>`},
		{bare + `doctype-public="p"`, `<a/>`, `<a/>`},
		{bare + `doctype-system='a"b'`, `<xsl:comment>c</xsl:comment><a/>`, `<!--c--><!DOCTYPE a SYSTEM 'a"b'><a/>`},
		{`indent="yes"`, `<a><b><c/></b><xsl:comment/><d>t<e><f/></e></d><g xml:space="preserve"><h/></g></a>`,
			"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<a>\n  <b>\n    <c/>\n  </b>\n  <!---->\n  <d>t<e><f/></e>" +
				"</d>\n  <g xml:space=\"preserve\"><h/></g>\n</a>"},
		{bare + `cdata-section-elements="a p:b"`,
			`<a>&lt;]<xsl:value-of select="']>'"/><c>&lt;</c><p:b>x&#13;</p:b></a>`,
			`<a><![CDATA[<]]]]><![CDATA[>]]><c>&lt;</c><p:b xmlns:p="urn:p"><![CDATA[x]]>&#13;</p:b></a>`},
		{`encoding="ISO-8859-1" cdata-section-elements="b"`, `<a c="€">é𝄞<b>x€</b></a>`,
			"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><a c=\"&#8364;\">\xE9&#119070;<b>" +
				"<![CDATA[x]]>&#8364;</b></a>"},
		{`method="text" encoding="windows-1252"`,
			`<a b="c">€&lt;<xsl:comment>no</xsl:comment>;&#13;&#10;</a>`, "\x80<;\r\n"},
		{`method="text" encoding="utf-16"`, `a€`, "\xFF\xFEa\x00\xAC\x20"},
		{`method="text" encoding="Shift_JIS"`, `日`, "\x93\xFA"},
		{`method="text"`, ``, ``},
		{``, `<xsl:comment>c</xsl:comment><HTML><head><title>&lt;</title>` +
			`</head><body><p>a<br/><b>b</b></p><pre><p/></pre></body></HTML>`,
			"<!--c-->\n<HTML>\n  <head>\n    <meta http-equiv=\"Content-Type\" content=\"text/html; " +
				"charset=UTF-8\">\n    <title>&lt;</title>\n  </head>\n" +
				"  <body>\n    <p>a<br><b>b</b></p>\n    <pre><p></p></pre>\n  </body>\n</HTML>"},
		{`method="html" indent="no" doctype-public="p"`,
			`<a href="é &amp;" title="&lt;&amp;{{x}}"><input CHECKED="checked" value="value"/>` +
				`<script>a &lt; b</script><p:br/>` +
				`<xsl:processing-instruction name="i">d</xsl:processing-instruction></a>`,
			`<!DOCTYPE html PUBLIC "p"><a href="%C3%A9 &amp;" title="<&{x}">` +
				`<input CHECKED value="value"><script>a < b</script><p:br xmlns:p="urn:p"/><?i d></a>`},
		{bare, `x<html><br/></html>`, `x<html><br/></html>`},
	} {
		result, err := mustCompile(t, sheet(`<xsl:output `+c.settings+`/>`+root(c.body)), Options{}).
			Transform(t.Context(), Input{Document: mustParse(t, "<a/>")})
		if err != nil || result.Data != c.want {
			t.Errorf("%s %s\ngot  %q, %v\nwant %q", c.settings, c.body, result.Data, err, c.want)
		}
	}
}

func TestResultDescribesItself(t *testing.T) {
	compiled := mustCompile(t,
		sheet(`<xsl:output encoding="UTF-16"/><xsl:output media-type="application/x"/>`+root(`<p:a>é</p:a>`)),
		Options{})
	result, err := compiled.Transform(t.Context(), Input{Document: mustParse(t, "<a/>")})
	if err != nil || result.Encoding != "UTF-16" || result.Method != "xml" || result.MediaType != "application/x" ||
		result.Root.String() != "{urn:p}a" {
		t.Fatalf("got %+v, %v", result, err)
	}
	if read, err := xml.Parse(strings.NewReader(result.Data), xml.Options{}); err != nil || read.StringValue() != "é" {
		t.Errorf("%q cannot be read back: %v", result.Data, err)
	}
}

func TestLargeResultIsWhole(t *testing.T) {
	document := longList(20_000)
	if transform(t, sheet(identity), document) != document {
		t.Error("the copy differs")
	}
	got := transform(t,
		sheet(`<xsl:output cdata-section-elements="a"/>`+
			root(`<a>`+each("//order", strings.Repeat("]", 20)+"&gt;")+`</a>`)), document)
	if mustParse(t, got).StringValue() != strings.Repeat(strings.Repeat("]", 20)+">", 20_000) {
		t.Error("the CDATA sections differ")
	}
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for _, c := range []struct{ settings, body, parameter, want string }{
		{`encoding="us-ascii"`, `<é/>`, "", "a name has the character 'é', which us-ascii lacks"},
		{`encoding="us-ascii"`, `<a><xsl:comment>é</xsl:comment></a>`, "", "a comment has the character 'é'"},
		{`encoding="us-ascii" method="text"`, `é`, "", "the result has the character 'é'"},
		{``, `<a b="{$v}"/>`, "\x01", "the character U+0001, which XML cannot hold"},
		{``, `<a>` + values("$v") + `</a>`, "\xFF", "not valid UTF-8"},
	} {
		compiled := mustCompile(t, sheet(`<xsl:param name="v"/><xsl:output `+c.settings+`/>`+root(c.body)), Options{})
		_, err := compiled.Transform(t.Context(),
			Input{
				Document:   mustParse(t, "<a/>"),
				Parameters: map[xml.Name]xpath.Value{{Local: "v"}: xpath.String(c.parameter)},
			})
		wantError(t, err, c.want)
	}
}

func TestTreesBuiltInCodeNeedNoDeclarations(t *testing.T) {
	document := xml.NewDocument()
	row := document.AppendElement(xml.Name{Space: "urn:rows", Local: "Row"})
	row.AppendElement(xml.Name{Local: "Id"}).SetAttribute(xml.Name{Space: xml.InstanceNamespace, Local: "nil"},
		"true").SetPrefix("xsi")
	const want = `<Row xmlns="urn:rows"><Id xmlns="" xmlns:xsi="` + xml.InstanceNamespace + `" xsi:nil="true"/></Row>`
	compiled, err := Compile("main.xsl", mustParse(t, sheet(identity)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := mustTransform(t, compiled, Input{Document: document.Node}); got != want {
		t.Errorf("got %s", got)
	}
}
