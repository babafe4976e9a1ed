package compile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/mapping/btm/dotnet"
	"github.com/waybill/waybill/internal/mapping/btm/mapfile"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xslt"
)

// scripts writes the code of scripting functoids, and the calls of it.
type scripts struct {
	file     *mapfile.Map
	faults   *faultList
	prefixes *prefixes
	classes  []string          // of external assemblies; each has a namespace of its own
	foreign  map[string]string // as in Result
}

// A language of inline code, as a stylesheet names it.
type language struct{ name, prefix string }

var languages = map[string]language{
	mapfile.CSharp:      {"C#", "userCSharp"},
	mapfile.VisualBasic: {"VB", "userVB"},
	mapfile.JScript:     {"JScript", "userJScript"},
}

// callScript calls the function of a scripting functoid.
func (s *scripts) callScript(f *mapfile.Functoid, arguments []string) string {
	script := f.Scripts[0]
	if script.Language == mapfile.Assembly {
		if !xml.IsNCName(script.Function) {
			s.faults.add(f.Line, "%s names no method of its assembly", describe(f))
		}
		return call(s.classPrefix(script), script.Function, arguments...)
	}
	l, known := languages[script.Language]
	if !known {
		s.faults.add(script.Line, "%s is in the language %q, which is not known", describe(f), script.Language)
		return "''"
	}
	methods := dotnet.Methods(l.name, script.Source)
	if len(methods) == 0 {
		s.faults.add(script.Line, "%s is linked, but its script declares no function", describe(f))
		return "''"
	}
	// Any other methods are helpers.
	chosen := max(0, slices.IndexFunc(methods, func(m dotnet.Method) bool {
		return m.Public && len(m.Parameters) == len(arguments)
	}))
	if wanted := len(methods[chosen].Parameters); wanted != len(arguments) {
		s.faults.add(f.Line, "%s has %s, but its function %s takes %d", describe(f), inputCount(len(arguments)),
			methods[chosen].Name, wanted)
	}
	return call(l.prefix, methods[chosen].Name, arguments...)
}

// DescribeClass names a class of an external assembly in a message.
func DescribeClass(class, assembly string) string {
	assembly, _, _ = strings.Cut(assembly, ",")
	return fmt.Sprintf("the class %s in the assembly %s", class, assembly)
}

func (s *scripts) classPrefix(script mapfile.Script) string {
	class := DescribeClass(script.Class, script.Assembly)
	if !slices.Contains(s.classes, class) {
		s.classes = append(s.classes, class)
	}
	prefix := "ScriptNS" + strconv.Itoa(slices.Index(s.classes, class))
	s.foreign[BizTalkNamespaces+prefix] = class
	s.prefixes.declare(prefix, BizTalkNamespaces+prefix, true)
	return prefix
}

// callCustom calls the function that stands in for a functoid which BizTalk itself does not have.
func (s *scripts) callCustom(f *mapfile.Functoid, arguments []string) string {
	name := "functoid" + strconv.Itoa(f.Type)
	namespace := StockNamespace + ":" + strconv.Itoa(f.Type)
	s.foreign[namespace] = strings.TrimSpace(fmt.Sprintf("the unknown functoid %d %s", f.Type, f.Name))
	s.prefixes.declare(name, namespace, true)
	return call(name, name, arguments...)
}

// parseXSLT reads a script's XSLT as if it stood in the stylesheet, and gives the element around it.
func (s *scripts) parseXSLT(f *mapfile.Functoid) *xml.Node {
	script := f.Scripts[0]
	wrapper := "<script"
	for _, binding := range s.prefixes.sheet.Declarations() {
		wrapper += fmt.Sprintf(` xmlns:%s="%s"`, binding.Prefix, attributeEscaper.Replace(binding.URI))
	}
	document, err := xml.ParseString(wrapper + ">" + script.Source + "</script>")
	if syntax, ok := errors.AsType[*xml.Error](err); ok {
		s.faults.add(script.Line+syntax.Line-1, "the XSLT in %s is not well-formed: %s", describe(f), syntax.Cause)
	}
	if err != nil {
		return xml.NewDocument().Node
	}
	for n := document.Root(); n != nil; n = n.NextWithin(nil) {
		xml.Edit(n).SetLine(n.Line() + script.Line - 1)
		for attribute := range n.Attributes() {
			xml.Edit(attribute).SetLine(attribute.Line() + script.Line - 1)
		}
	}
	return document.Root()
}

var attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")

// copyXSLT copies XSLT into a stylesheet, with only the declarations that were written on it.
func copyXSLT(into xml.Builder, original *xml.Node) {
	switch {
	case original.Kind() == xml.Text:
		into.AppendText(original.Value()).SetLine(original.Line())
	case original.Name() == preambleName:
		for child := range original.Children() {
			copyXSLT(into, child)
		}
	case original.Kind() == xml.Element:
		n := block{into, original.Line()}.element(original.Prefix(), original.Name()).node
		for _, binding := range original.Declarations() {
			n.Declare(binding.Prefix, binding.URI)
		}
		for attribute := range original.Attributes() {
			added := n.SetAttribute(attribute.Name(), attribute.Value())
			added.SetPrefix(attribute.Prefix())
			added.SetLine(attribute.Line())
		}
		for child := range original.Children() {
			copyXSLT(n, child)
		}
	}
}

func isXSL(n *xml.Node, name string) bool {
	return n.Name() == xml.Name{Space: xslt.Namespace, Local: name}
}

// writeXSLT writes inline XSLT, or the call of a template, in place of a target node.
func (s *scripts) writeXSLT(f *mapfile.Functoid, e *evaluator) {
	parsed := s.parseXSLT(f)
	if f.Scripts[0].Language == mapfile.XSLT {
		for child := range parsed.Children() {
			copyXSLT(e.node, child)
		}
		return
	}
	for template := range parsed.Elements() {
		name, named := template.AttributeValue("name")
		if !named || !isXSL(template, "template") {
			continue
		}
		parameters := slices.DeleteFunc(slices.Collect(template.Elements()), func(n *xml.Node) bool {
			return !isXSL(n, "param")
		})
		if len(parameters) < len(f.Inputs) {
			s.faults.add(f.Line, "%s has %s, but its template %s takes %d", describe(f), inputCount(len(f.Inputs)),
				name, len(parameters))
			return
		}
		arguments := e.arguments(f.Inputs)
		called := e.xsl("call-template", "name", name)
		for i, argument := range arguments {
			parameter, _ := parameters[i].AttributeValue("name")
			called.xsl("with-param", "name", parameter, "select", argument)
		}
		return
	}
	if parsed.Kind() == xml.Element {
		s.faults.add(f.Line, "%s is linked, but has no xsl:template with a name", describe(f))
	}
}

// writeScripts adds the templates and code of all scripting functoids. Those without links hold what others share.
func (s *scripts) writeScripts(sheet block) {
	written := map[string]bool{}
	for _, f := range s.file.Functoids {
		if f.Type != scripting || len(f.Scripts) == 0 {
			continue
		}
		script := f.Scripts[0]
		if l, ok := languages[script.Language]; ok {
			code := block{sheet.node, script.Line}.element("msxsl",
				xml.Name{Space: xslt.MicrosoftNamespace, Local: "script"}).node
			code.SetAttribute(xml.Name{Local: "language"}, l.name)
			code.SetAttribute(xml.Name{Local: "implements-prefix"}, l.prefix)
			if script.Source != "" {
				code.AppendText(script.Source).SetLine(script.Line)
			}
		}
		if script.Language != mapfile.XSLTTemplate {
			continue
		}
		for declaration := range s.parseXSLT(f).Elements() {
			// Copies of a functoid share the first one's template.
			name, named := declaration.AttributeValue("name")
			if key := declaration.Name().Local + " " + name; !named || !written[key] {
				written[key] = true
				copyXSLT(sheet.node, declaration)
			}
		}
	}
	sheet.node.SetAttribute(xml.Name{Local: "exclude-result-prefixes"}, strings.Join(s.prefixes.excluded, " "))
}
