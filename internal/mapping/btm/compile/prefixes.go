package compile

import (
	"strconv"

	"github.com/waybill/waybill/internal/xml"
)

const (
	// StockNamespace holds the functions of BizTalk's own functoids, apart from any script of the same name.
	StockNamespace = "urn:waybill:functoids"
	// BizTalkNamespaces is how the namespaces start that BizTalk gives to scripts and assemblies.
	BizTalkNamespaces = "http://schemas.microsoft.com/BizTalk/2003/"

	stockPrefix = "functoid"
)

// prefixes are those of the stylesheet. The paths into the source are written with them.
type prefixes struct {
	sheet       xml.Builder // on which they are declared
	byNamespace map[string]string
	excluded    []string
}

// declare binds a prefix on the stylesheet, unless it is taken. A private one is kept out of the output.
func (p *prefixes) declare(prefix, namespace string, private bool) {
	if _, taken := p.sheet.LookupPrefix(prefix); taken || namespace == xml.XMLNamespace {
		return
	}
	p.sheet.Declare(prefix, namespace)
	if p.byNamespace[namespace] == "" {
		p.byNamespace[namespace] = prefix
	}
	if private {
		p.excluded = append(p.excluded, prefix)
	}
}

func (p *prefixes) prefixFor(namespace, stem string, private bool) string {
	for i := 0; namespace != "" && p.byNamespace[namespace] == ""; i++ {
		p.declare(stem+strconv.Itoa(i), namespace, private)
	}
	return p.byNamespace[namespace]
}

func (p *prefixes) sourcePrefix(namespace string) string { return p.prefixFor(namespace, "s", true) }

func (p *prefixes) targetPrefix(namespace string) string {
	if namespace == xml.InstanceNamespace {
		p.declare("xsi", namespace, false)
	}
	return p.prefixFor(namespace, "ns", false)
}
