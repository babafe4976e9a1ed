package xmldoc

import (
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

// TagsOf returns those of an element with a valid name.
// It gives a namespace a prefix, so that what stands between the tags does not inherit it.
func TagsOf(name xml.Name) (start, end string) {
	element := xml.NewDocument().AppendElement(name)
	if name.Space != "" {
		element.Declare("ns0", name.Space)
	}
	element.AppendText("\n")
	text, _ := xml.Append(nil, element.Node)
	start, end, _ = strings.Cut(string(text), "\n")
	return start, end
}
