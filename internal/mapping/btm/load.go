package btm

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/mapping/btm/compile"
	"github.com/waybill/waybill/internal/mapping/btm/mapfile"
	"github.com/waybill/waybill/internal/mapping/btm/outline"
	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xslt"
)

// Compile compiles a .btm file. The error joins a *Fault for each thing that is wrong or missing.
func Compile(name string, options Options) (*Map, error) {
	content, err := read(options.Files, name)
	if err != nil {
		return nil, errors.Join(err)
	}
	file, err := mapfile.Read(name, content)
	if err != nil {
		return nil, faultsOf(name, err)
	}
	b := newBinder(options)
	b.parts = countParts(file)
	if file.CustomXSLT != nil {
		return b.loadCustom(file)
	}
	source, target, err := loadSchemas(file, options)
	if err != nil {
		return nil, err
	}
	compiled, err := compile.Compile(file, source, target)
	if err != nil {
		return nil, err
	}
	b.compiled, b.foreign = compiled.Stylesheet, compiled.Foreign
	stripSpace(b.compiled.Root())
	return b.compile(name, b.compiled)
}

// CompileStylesheet compiles any stylesheet, and gives it the functions that BizTalk's expect.
// Errors are as for Compile.
func CompileStylesheet(name string, options Options) (*Map, error) {
	root, err := readXML(options.Files, name)
	if err != nil {
		return nil, errors.Join(err)
	}
	if namespace, _ := root.LookupPrefix("var"); namespace == compile.BizTalkNamespaces+"var" {
		stripSpace(root)
	}
	return newBinder(options).compile(name, root)
}

func read(files fs.FS, name string) ([]byte, error) {
	content, err := fs.ReadFile(files, name)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err != nil {
		return nil, &Fault{File: name, Message: "cannot read it: " + err.Error()}
	}
	return content, nil
}

func readXML(files fs.FS, name string) (*xml.Node, error) {
	content, err := read(files, name)
	if err != nil {
		return nil, err
	}
	root, err := mapfile.ParseXML(name, content)
	if err != nil {
		if mended, err := xml.ParseString(withoutXMLAlias(content)); err == nil {
			return mended.Root(), nil
		}
	}
	return root, err
}

var xmlAlias = regexp.MustCompile(`\sxmlns:((?:ns|s)\d+)="` + regexp.QuoteMeta(xml.XMLNamespace) + `"`)

// withoutXMLAlias mends the stylesheets in which BizTalk gives the namespace of xml:lang a second prefix.
// XML forbids that.
func withoutXMLAlias(content []byte) string {
	decoded := charset.FollowMark(content) // what is not text will not parse
	alias := xmlAlias.FindSubmatch(decoded)
	if alias == nil {
		return ""
	}
	text := strings.Replace(string(decoded), string(alias[0]), string(alias[0][:1]), 1)
	text = regexp.MustCompile(`\b`+string(alias[1])+`:`).ReplaceAllString(text, "xml:")
	return regexp.MustCompile(`(exclude-result-prefixes="[^"]*)\b`+string(alias[1])+`\b`).ReplaceAllString(text, "$1")
}

// stripSpace has a stylesheet drop text that is only white space, as BizTalk does when it reads a message.
func stripSpace(sheet *xml.Node) {
	rules := func(n *xml.Node) bool {
		return n.Name().Space == xslt.Namespace && strings.HasSuffix(n.Name().Local, "-space")
	}
	if sheet.Name().Space != xslt.Namespace || slices.ContainsFunc(slices.Collect(sheet.Elements()), rules) {
		return
	}
	rule := xml.Edit(sheet).AppendElement(xml.Name{Space: xslt.Namespace, Local: "strip-space"})
	rule.SetPrefix(sheet.Prefix())
	rule.SetAttribute(xml.Name{Local: "elements"}, "*")
}

// countParts counts the messages in the schema that a map with several sources holds.
func countParts(file *mapfile.Map) int {
	if file.Source.Inline == nil {
		return 0
	}
	parts := 0
	for _, name := range schema.FileOf(file.File, file.Source.Inline).Document().Names() {
		if strings.HasPrefix(name.Local, inputPartPrefix) {
			parts++
		}
	}
	return parts
}

func loadSchemas(file *mapfile.Map, options Options) (source, target *outline.Schema, err error) {
	project, folder := &schema.Project{Files: options.Files}, path.Dir(file.File)
	if options.SchemaFiles != nil {
		project = &schema.Project{Files: options.SchemaFiles, Volume: true}
		folder = path.Join(options.SchemaDir, folder)
	}
	var faults []error
	load := func(tree mapfile.Tree, end func(*mapfile.Link) mapfile.End) *outline.Schema {
		// Older maps name their roots only in their links.
		for _, link := range file.Links {
			tree.Root = cmp.Or(tree.Root, outline.RootOf(end(link).Path))
		}
		side, err := outline.Read(project, folder, tree)
		if err != nil {
			faults = append(faults, file.Faultf(tree.Line, "%v", err))
		}
		return side
	}
	source = load(file.Source, func(link *mapfile.Link) mapfile.End { return link.From })
	target = load(file.Target, func(link *mapfile.Link) mapfile.End { return link.To })
	return source, target, errors.Join(faults...)
}

func (b *binder) loadCustom(file *mapfile.Map) (*Map, error) {
	custom := file.CustomXSLT
	find := func(windowsPath string) (string, bool) {
		if name, found := xml.Follow(b.Files, path.Dir(file.File), windowsPath); found {
			return name, true
		}
		return xml.Follow(b.Files, path.Dir(file.File), path.Base(strings.ReplaceAll(windowsPath, `\`, "/")))
	}
	name, found := find(custom.Path)
	if !found {
		return nil, errors.Join(file.Faultf(custom.Line,
			"the map's XSLT is in %s; put that file beside the map", custom.Path))
	}
	sheet, err := readXML(b.Files, name)
	if err != nil {
		return nil, errors.Join(err)
	}
	// Functions are bound by name, so the list of extensions serves only to say whose a missing one is.
	if list, found := find(custom.Extensions); found && custom.Extensions != "" {
		extensions, err := readXML(b.Files, list)
		if err != nil {
			return nil, errors.Join(err)
		}
		for object := range extensions.Elements() {
			namespace, _ := object.AttributeValue("Namespace")
			class, _ := object.AttributeValue("ClassName")
			assembly, _ := object.AttributeValue("AssemblyName")
			b.foreign[namespace] = compile.DescribeClass(class, assembly)
		}
	}
	stripSpace(sheet)
	return b.compile(name, sheet)
}

func (b *binder) compile(name string, sheet *xml.Node) (*Map, error) {
	unmatched := b.nameConnections(name, sheet)
	var err error
	b.stylesheet, err = xslt.Compile(name, sheet, xslt.Options{Files: b.Files, Functions: b.bind})
	b.loaded = true
	if err := errors.Join(unmatched, err); err != nil {
		return nil, faultsOf(name, err)
	}
	return b.Map, nil
}

// faultsOf turns errors into one flat join of faults. A missing function is named once, however often it is called.
func faultsOf(name string, err error) error {
	var faults []error
	seen := map[string]bool{}
	for queue := []error{err}; len(queue) > 0; queue = queue[1:] {
		if joined, ok := queue[0].(interface{ Unwrap() []error }); ok {
			queue = append(queue, joined.Unwrap()...)
			continue
		}
		fault := &Fault{File: name, Message: queue[0].Error()}
		if placed, ok := errors.AsType[*xslt.Error](queue[0]); ok {
			fault = &Fault{File: placed.File, Line: placed.Line, Message: placed.Err.Error()}
		}
		if missing, ok := errors.AsType[*xslt.MissingFunctionError](queue[0]); ok {
			fault.MissingFunction = missing.Name.Local
		}
		key := fault.Error()
		if own, ok := errors.AsType[*Fault](queue[0]); ok {
			key = own.Error()
			placed := *own
			placed.File, placed.Line = cmp.Or(own.File, fault.File), cmp.Or(own.Line, fault.Line)
			fault = &placed
		}
		if !seen[key] {
			seen[key] = true
			faults = append(faults, fault)
		}
	}
	return errors.Join(faults...)
}
