package xml

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func allNodes(top *Node) []*Node {
	var nodes []*Node
	for n := top; n != nil; n = n.NextWithin(top) {
		nodes = slices.AppendSeq(append(nodes, n), n.Attributes())
	}
	return nodes
}

// describe lists what a tree means, leaving out prefixes and declarations.
func describe(top *Node) string {
	var text strings.Builder
	for _, n := range allNodes(top) {
		depth := 0
		for above := n; above != top; above = above.Parent() {
			depth++
		}
		fmt.Fprintf(&text, "%d %d %q %q\n", depth, n.Kind(), n.Name(), n.Value())
	}
	return text.String()
}

func TestPathsAndPositions(t *testing.T) {
	document := mustParse(t, "<Order>\n<Line/><Line é='1'\n qty='2'>x<![CDATA[y]]></Line><!--c--><?p?></Order>")
	var got []string
	for _, n := range allNodes(document) {
		got = append(got, fmt.Sprintf("%s %d:%d", n.Path(), n.Line(), n.Column()))
	}
	want := []string{
		"/ 0:0", "/Order 1:1", "/Order/text() 1:8", "/Order/Line[1] 2:1", "/Order/Line[2] 2:8",
		"/Order/Line[2]/@é 2:14",
		"/Order/Line[2]/@qty 3:2", "/Order/Line[2]/text() 3:10", "/Order/comment() 3:31",
		"/Order/processing-instruction('p') 3:39",
	}
	if !slices.Equal(got, want) || document.StringValue() != "\nxy" {
		t.Errorf("got %q with the text %q", got, document.StringValue())
	}
}

func TestPrefixLookup(t *testing.T) {
	inner := mustParse(t, `<a xmlns="urn:a" xmlns:p="urn:old"><b xmlns:p="urn:p"/></a>`).Root().FirstChild()
	for written, want := range map[string]Name{"x": {"urn:a", "x"}, "p:x": {"urn:p", "x"},
		"xml:x": {XMLNamespace, "x"}} {
		if got, err := inner.ResolveName(written); got != want {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
	_, err := inner.ResolveName("q:x")
	wantError(t, err, "not declared")
	if got := inner.InScope(); !slices.Equal(got, []Binding{{"", "urn:a"}, {"p", "urn:p"}, {"xml", XMLNamespace}}) {
		t.Errorf("in scope: %v", got)
	}
}

func TestWriteDeclaresNamespaces(t *testing.T) {
	document := NewDocument()
	root := document.AppendElement(Name{"urn:a", "root"})
	root.Declare("p", "urn:p")
	root.AppendElement(Name{Local: "plain"}).SetAttribute(Name{"urn:a", "x"}, "1")
	root.AppendElement(Name{"urn:p", "known"}).SetAttribute(Name{"urn:q", "y"}, "2").SetPrefix("p")
	want := `<root xmlns:p="urn:p" xmlns="urn:a">` +
		`<plain xmlns="" xmlns:ns0="urn:a" ns0:x="1"/><p:known xmlns:ns0="urn:q" ns0:y="2"/></root>`
	if got := outcome(document.Node, nil); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSubtreeTakesTheDeclarationsItNeeds(t *testing.T) {
	inner := mustParse(t, `<a xmlns:i="urn:i" xmlns:t="urn:t" xmlns:unused="urn:u"><b i:type="t:T"/></a>`).
		Root().FirstChild()
	duplicate := NewDocument()
	duplicate.AppendCopy(inner)
	for _, n := range []*Node{inner, duplicate.Node} {
		if got, err := Append([]byte("|"), n); string(got) != `|<b xmlns:i="urn:i" xmlns:t="urn:t" i:type="t:T"/>` {
			t.Errorf("got %s, %v", got, err)
		}
	}
}

func TestRemoveJoinsText(t *testing.T) {
	root := mustParse(t, `<a x="1" y="2">l<b/>r</a>`).Root()
	Edit(root.FirstChild().NextSibling()).Remove()
	Edit(root.FirstAttribute()).Remove()
	if got := outcome(root, nil); got != `<a y="2">lr</a>` || root.FirstChild() != root.LastChild() {
		t.Errorf("got %s", got)
	}
}

func TestWriteRefusesWhatXMLCannotHold(t *testing.T) {
	for message, spoil := range map[string]func(Builder){
		"/a/text() as XML: XML cannot hold the character U+0000": func(n Builder) { n.AppendText("\x00") },
		"/a/@b as XML: the value is not valid UTF-8": func(n Builder) {
			n.SetAttribute(Name{Local: "b"}, "\xff")
		},
		`"unit price" is not a valid XML name`: func(n Builder) {
			n.AppendElement(Name{Local: "unit price"})
		},
		"a comment cannot": func(n Builder) { n.AppendComment("a--b") },
		"a processing instruction cannot": func(n Builder) {
			n.AppendProcessingInstruction("p", "?>")
		},
		"xmlns is not an attribute": func(n Builder) {
			n.SetAttribute(Name{Local: "xmlns"}, "urn:a")
		},
		"empty namespace": func(n Builder) { n.Declare("p", "") },
	} {
		root := NewDocument().AppendElement(Name{Local: "a"})
		spoil(root)
		_, err := Append(nil, root.Node)
		wantError(t, err, message)
	}
}

// builtTree adds nodes in any order, with prefixes and declarations that contradict each other.
var builtTree = rapid.Custom(func(t *rapid.T) *Node {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	name := func() Name { return Name{pick("", "urn:a", "urn:b", "urn:c"), pick("a", "b", "é-1")} }
	prefix := func() string { return pick("", "", "p", "q", "ns0") }
	text := rapid.StringOf(rapid.SampledFrom([]rune("ap: \t\r\n<>&\"']é😀\uFFFD\u0085")))
	document := NewDocument()
	elements := []Builder{document.AppendElement(name())}
	for range rapid.IntRange(0, 40).Draw(t, "changes") {
		switch at := elements[rapid.IntRange(0, len(elements)-1).Draw(t, "at")]; pick("element", "attribute", "text",
			"declare", "comment") {
		case "element":
			elements = append(elements, at.AppendElement(name()))
			Edit(at.LastChild()).SetPrefix(prefix())
		case "attribute":
			at.SetAttribute(name(), text.Draw(t, "value")).SetPrefix(prefix())
		case "text":
			at.AppendText(text.Draw(t, "text"))
		case "declare":
			at.Declare(prefix(), pick("urn:a", "urn:b", "urn:z"))
		case "comment":
			at.AppendComment(pick("", "<&>", "- x"))
		}
	}
	return document.Node
})

func TestBuiltTreesRoundTrip(t *testing.T) {
	for seed := range 300 {
		nodes := allNodes(builtTree.Example(seed))
		for i, n := range nodes {
			if i > 0 && Compare(nodes[i-1], n) >= 0 {
				t.Fatalf("seed %d: %s is out of order", seed, n.Path())
			}
			if n.Kind() != Element {
				continue
			}
			duplicate := NewDocument()
			duplicate.AppendCopy(n)
			for _, written := range []string{outcome(n, nil), outcome(duplicate.Node, nil)} {
				if back, err := ParseString(written); err != nil || describe(back.Root()) != describe(n) {
					t.Fatalf("seed %d: %s does not read back the same: %v", seed, written, err)
				}
			}
		}
	}
}

func TestTreeThatKeepsChangingStaysSmall(t *testing.T) {
	root := mustParse(t, `<a xmlns:p="urn:p" p:x="1"><kept>text</kept></a>`).Root()
	kept, text := root.FirstChild(), root.StringValue()
	first := Edit(root).AppendElement(Name{Local: "first"})
	first.Remove()
	for i := range 50_000 {
		passing := Edit(root).AppendElement(Name{Local: fmt.Sprint("n", i)})
		passing.SetAttribute(Name{Local: "v"}, strings.Repeat("v", i%3000))
		Edit(root).SetAttribute(Name{Local: "count"}, fmt.Sprint(i))
		if passing == first || i%1000 == 0 && Compare(kept, passing.Node) >= 0 {
			t.Fatalf("round %d: the new element is mistaken for an earlier one", i)
		}
		passing.Remove()
	}
	const want = `<a xmlns:p="urn:p" p:x="1" count="49999"><kept>text</kept></a>`
	if got := outcome(root, nil); got != want || root.FirstChild() != kept || text != "text" {
		t.Errorf("got %s", got)
	}
	if tree := root.tree(); len(tree.pages) > 50 || len(tree.labels.all) > 500 || tree.texts.bytes > 100<<10 {
		t.Errorf("it has %d pages, %d labels and %d bytes of text", len(tree.pages), len(tree.labels.all),
			tree.texts.bytes)
	}
}

func TestDeclarationChangesOneElement(t *testing.T) {
	root := mustParse(t, `<a><b xmlns:p="urn:p"/><b xmlns:p="urn:p"/><b/></a>`).Root()
	Edit(root.FirstChild()).Declare("p", "urn:other")
	Edit(root.LastChild()).Declare("q", "urn:q")
	Edit(root).AppendElement(Name{Local: "b"})
	const want = `<a><b xmlns:p="urn:other"/><b xmlns:p="urn:p"/><b xmlns:q="urn:q"/><b/></a>`
	if got := outcome(root, nil); got != want {
		t.Errorf("got %s", got)
	}
}

func TestValuesAndNamesOfEverySize(t *testing.T) {
	var input strings.Builder
	for size := 1; size < 5*longText; size += 1 + size/8 {
		fmt.Fprintf(&input, `<e%d v="%s">%s</e%[1]d>`, size, strings.Repeat("v", size), strings.Repeat("t", size))
	}
	whole := "<a>" + strings.Repeat(input.String(), 3) + "</a>"
	document, duplicate := mustParse(t, whole), NewDocument()
	duplicate.AppendCopy(document)
	if outcome(document, nil) != whole || outcome(duplicate.Node, nil) != whole {
		t.Error("the document does not read back the same")
	}
}

func TestCopyThatSharesValuesChangesApart(t *testing.T) {
	const whole = `<a xmlns:p="urn:p" p:x="1"> <b>text</b> <!--c--></a>`
	document := mustParse(t, whole)
	Edit(document.Root()).Declare("q", "urn:q")
	duplicate := CopyWithoutSpace(document, func(*Node) bool { return true })
	Edit(document.Root()).Declare("q", "urn:first")
	Edit(document.Root()).AppendText("first")
	Edit(duplicate.Root()).Declare("p2", "urn:second")
	Edit(duplicate.Root()).AppendElement(Name{Local: "b"}).AppendText("second")
	for got, want := range map[string]string{
		outcome(document, nil): `<a xmlns:p="urn:p" xmlns:q="urn:first" p:x="1"> <b>text</b> <!--c-->first</a>`,
		outcome(duplicate, nil): `<a xmlns:p="urn:p" xmlns:q="urn:q" xmlns:p2="urn:second" p:x="1">` +
			`<b>text</b><!--c--><b>second</b></a>`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestVeryLargeTree(t *testing.T) {
	const elements = (largeTreePages + 3*pagesAtOnce) * pageNodes / 2
	root, line := mustParse(t, "<a>"+strings.Repeat("\n<b/>", elements)+"</a>").Root(), 1
	for element := range root.Elements() {
		if line++; element.Line() != line || element.Parent() != root || Compare(element.PrevSibling(), element) >= 0 {
			t.Fatalf("the element of line %d is misplaced", line)
		}
	}
	if line != elements+1 {
		t.Errorf("there are %d elements, want %d", line-1, elements)
	}
}
