package xml

import (
	"strings"
	"testing"
)

func TestATreeShowsNothingOfTheOneWhoseMemoryItHas(t *testing.T) {
	t.Parallel()
	earlier, err := ParseString(`<!DOCTYPE r><r xmlns:p="urn:p">` + strings.Repeat("<a>some text</a>", 500) + "</r>")
	if err != nil {
		t.Fatal(err)
	}
	kept := earlier.Root().FirstChild().StringValue()
	Edit(earlier.Root()).AppendElement(Name{Local: "late"}).Order()

	document := earlier.tree().empty().document
	root := Edit(document).AppendElement(Name{Local: "r"})
	large := root.AppendElement(Name{Local: "a"})
	large.AppendText(strings.Repeat("x", 1<<20))
	large.Remove()
	root.AppendText("new")
	written, _ := Append(nil, document)
	if string(written) != "<r>new</r>" || root.Doctype() != "" || kept != "some text" {
		t.Errorf("it is %s with the DOCTYPE %q, and the earlier text is %q", written, root.Doctype(), kept)
	}
}
