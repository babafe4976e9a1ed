package flatfile

import (
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

// Compile reads the flat-file schema at path. What it imports or includes must lie inside the folder root.
// A fault in a schema is a setting.Problem, with its file and line.
func Compile(path, root string) (*Schema, error) {
	model, err := assemble(path, root)
	if err != nil {
		return nil, err
	}
	if err := checkGlobals(model); err != nil {
		return nil, err
	}
	top := model.Documents[0]
	info := annotationOf("schemaInfo", top)
	if !top.Info().IsFlatFile {
		return nil, errorAt(top,
			`this is not a flat-file schema: it has no schemaInfo annotation with standard="Flat File"`)
	}
	s := &Schema{}
	c := compiler{model: model, defaults: s.readInfo(info), used: map[*schema.Document]bool{}}
	if info.err != nil {
		return nil, info.err
	}
	declaration, err := rootOf(model, info.text("root_reference"))
	if err != nil {
		return nil, err
	}
	if s.root, err = c.element(declaration, nil); err != nil {
		return nil, err
	}
	for _, d := range model.Documents {
		if !model.IsImplied(d) || c.used[d] {
			s.files = append(s.files, d.File.Path)
		}
	}
	s.parts = c.parts
	s.settleDelimiters()
	s.perRecord = s.root.withOneRecord()
	s.fields = s.partsOf(field)
	s.findPromoted(declaration.Info().Properties)
	return s, nil
}

// Files returns the path of each XSD that the schema is made of.
func (s *Schema) Files() []string { return s.files }

func assemble(path, root string) (*schema.Schema, error) {
	disk, err := schema.NewDisk(root)
	if err != nil {
		return nil, fmt.Errorf("finding the folder of the schemas: %w", err)
	}
	top, err := disk.OpenAnywhere(path)
	if err != nil {
		return nil, err
	}
	if top.Err != nil {
		return nil, errorOfFile(top)
	}
	model := schema.Assemble(disk, top)
	switch {
	case len(model.BrokenLinks) > 0 && model.BrokenLinks[0].File != nil:
		return nil, errorOfFile(model.BrokenLinks[0].File)
	case len(model.BrokenLinks) > 0:
		return nil, errorAt(model.BrokenLinks[0].Link, "%s", model.BrokenLinks[0].Fault().Message)
	case len(model.Conflicts) > 0:
		return nil, errorAt(model.Conflicts[0].Second, "%s", model.Conflicts[0].Fault().Message)
	}
	return model, nil
}

// checkGlobals refuses even a faithful copy of a declaration, since its annotations may differ.
func checkGlobals(model *schema.Schema) error {
	if len(model.Duplicates) > 0 {
		first, second := model.Duplicates[0].First, model.Duplicates[0].Second
		return errorAt(second, "the %s %s is also declared at %s; remove one",
			second.Kind(), second.Declared().Name.Local, first.Where().Place())
	}
	for _, d := range model.Documents {
		if model.IsImplied(d) {
			continue
		}
		for _, member := range d.Members {
			if _, ok := member.(*schema.Unknown); ok {
				return errUnsupported(member)
			}
			if e, ok := member.(*schema.Element); ok && e.SubstitutionGroup.IsSet() {
				return errorAt(e, "substitutionGroup is not supported in a flat-file schema; use xs:choice")
			}
		}
	}
	return nil
}

func rootOf(model *schema.Schema, reference string) (*schema.Element, error) {
	top := model.Documents[0]
	var names []string
	for _, e := range top.Elements() {
		names = append(names, e.Name.Local)
	}
	if reference == "" && len(names) == 1 {
		reference = names[0]
	}
	name := xml.Name{Space: top.Namespace, Local: reference}
	root := schema.Find[*schema.Element](model, schema.Reference{Name: name})
	if root == nil {
		return nil, errorAt(top, "root_reference in schemaInfo must name the root element%s",
			setting.Suggest(reference, names))
	}
	return root, nil
}

func errorAt(at schema.Member, format string, args ...any) error {
	path, line, column := at.Where().Position()
	return setting.Position{File: path, Line: line, Column: column}.Errorf(format, args...)
}

func errorOfFile(f *schema.File) error {
	if wrong, ok := errors.AsType[*schema.RootError](f.Err); ok {
		at := setting.Position{File: f.Path, Line: wrong.Root.Line(), Column: wrong.Root.Column()}
		return at.Errorf("this is not an XSD: its root is %s, not xs:schema", wrong.Root.QualifiedName())
	}
	return fmt.Errorf("%s: %w", f.Path, f.Err)
}

func errUnsupported(at schema.Member) error {
	return errorAt(at, "%s is not supported here in a flat-file schema; use records, fields, sequences and choices",
		at.Where().QualifiedTag())
}
