// Package compile turns a drawn BizTalk map into an XSLT 1.0 stylesheet that does what the mapper's own would.
//
// A planner first sorts the links by the target nodes that they reach. A nodeWriter then walks the target schema in
// order, and makes each node that a link, a constant or a default reaches. Most loops are not drawn: a loopFinder
// infers them from where the links start.
package compile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/mapping/btm/mapfile"
	"github.com/waybill/waybill/internal/mapping/btm/outline"
	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
)

// A Result is a compiled map. The lines in its stylesheet are those of the map.
type Result struct {
	Stylesheet *xml.Node
	// Foreign says, for the namespace of each function that is not in the stylesheet, whose it is.
	Foreign map[string]string
}

// Compile compiles a map between two schemas. The error joins a *mapfile.Fault for each thing that is wrong.
func Compile(m *mapfile.Map, source, target *outline.Schema) (*Result, error) {
	faults := &faultList{file: m}
	graph, plans := newGraph(source, faults), plans{}
	presets := &presets{file: m, faults: faults, known: map[*schema.Type]bool{}}
	loops := &loopFinder{file: m, graph: graph, plans: plans}

	planner := planner{
		file: m, faults: faults, target: target, graph: graph, presets: presets, loops: loops, plans: plans,
	}
	planner.planLinks()
	planner.planConstants()
	if err := faults.err(); err != nil {
		return nil, err
	}
	planner.planLevels()

	sheet := block{node: xml.NewDocument(), line: m.Target.Line}.xsl("stylesheet", "version", "1.0")
	prefixes := &prefixes{sheet: sheet.node, byNamespace: map[string]string{xml.XMLNamespace: "xml"}}
	scripts := &scripts{file: m, faults: faults, prefixes: prefixes, foreign: map[string]string{}}
	chooser := prefixChooser{
		file: m, faults: faults, source: source, target: target, prefixes: prefixes, scripts: scripts,
	}
	chooser.declareNamespaces()

	writer := nodeWriter{
		file: m, faults: faults, graph: graph, plans: plans, presets: presets, loops: loops,
		prefixes: prefixes, scripts: scripts,
		code: &emitter{file: m, faults: faults, graph: graph, prefixes: prefixes, scripts: scripts},
	}
	writeOutput(m, sheet)
	writer.writeNode(target.Root, writeStart(m, sheet, source.Root, prefixes.absolute(source.Root)))
	scripts.writeScripts(sheet)

	stylesheet := xml.NewDocument()
	copyXSLT(stylesheet, sheet.node.Node)
	return &Result{Stylesheet: stylesheet.Node, Foreign: scripts.foreign}, faults.err()
}

// A faultList has each fault once, though a node may be written many times.
type faultList struct {
	file *mapfile.Map
	list []*mapfile.Fault
}

func (f *faultList) add(line int, format string, arguments ...any) {
	fault := f.file.Faultf(line, format, arguments...)
	if !slices.ContainsFunc(f.list, func(other *mapfile.Fault) bool { return *other == *fault }) {
		f.list = append(f.list, fault)
	}
}

func (f *faultList) err() error {
	slices.SortStableFunc(f.list, func(a, b *mapfile.Fault) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, fault := range f.list {
		all = append(all, fault)
	}
	return errors.Join(all...)
}

// writeStart writes the templates that lead to the source's root, whose path is given, and returns the place in them.
func writeStart(m *mapfile.Map, sheet block, sourceRoot *outline.Node, root string) scope {
	start := sheet.xsl("template", "match", "/")
	if m.Enabled("CopyPIs") {
		start.xsl("copy-of", "select", "processing-instruction()")
	}
	// BizTalk chooses a map by the message's type. Given another, its stylesheet would yield nothing, and say nothing.
	wrong := quote("the map is for " + sourceRoot.Name.String() + ", but the message is {")
	start.failIf("not("+root+")", "concat("+wrong+", namespace-uri(*), '}', local-name(*))")
	start.xsl("apply-templates", "select", root)

	top := scope{block: sheet.xsl("template", "match", root), context: sourceRoot}
	return top.withPreamble(nil)
}

func writeOutput(m *mapfile.Map, sheet block) {
	output := sheet.xsl("output", "method", cmp.Or(strings.ToLower(m.Setting("method")), "xml"))
	set := func(name, value string) {
		if value != "" {
			output.node.SetAttribute(xml.Name{Local: name}, value)
		}
	}
	if m.Enabled("OmitXmlDeclaration") || m.Setting("OmitXmlDeclaration") == "" {
		set("omit-xml-declaration", "yes")
	}
	for _, name := range []string{"indent", "standalone"} {
		set(name, strings.ToLower(m.Setting(name)))
	}
	for _, name := range []string{"cdata-section-elements", "doctype-public", "doctype-system", "media-type"} {
		set(name, m.Setting(name))
	}
	if encoding := m.Setting("XsltEncoding"); !strings.EqualFold(encoding, "none") {
		set("encoding", encoding)
	}
}
