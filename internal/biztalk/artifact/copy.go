// Package artifact brings a project's schemas and maps into the app, and tells the ports' converters what is in them.
package artifact

import (
	"path"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/biztalk/draft"
	"github.com/waybill/waybill/internal/biztalk/lists"
	"github.com/waybill/waybill/internal/biztalk/output"
	"github.com/waybill/waybill/internal/biztalk/project"
	"github.com/waybill/waybill/internal/biztalk/report"
	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
)

// Convert copies the project's schemas to schemas/ and its maps to maps/, and makes sure that the app loads with them.
func Convert(p *project.Project, out *output.App) (*Schemas, *Maps) {
	c := &copier{project: p, out: out, byFile: map[*project.File]*copied{}, included: map[*project.File]bool{}}
	c.place()
	c.write()
	schemas := &Schemas{project: p, out: out}
	maps := newMaps(p, out, schemas)
	for _, one := range c.files {
		switch {
		case one.file.Kind == project.Schema:
			schemas.add(one)
		case !c.included[one.file]:
			maps.add(one)
		}
	}
	schemas.load()
	maps.load()
	return schemas, maps
}

// A copier gathers files in two folders. A file keeps its bytes unless it holds a secret, or names another in a way
// that would not find it there.
type copier struct {
	project *project.Project
	out     *output.App
	files   []*copied
	byFile  map[*project.File]*copied
	// included is the files that others name.
	included map[*project.File]bool
}

// A copied is a file of the project, with its path in the app. Files that are the same share one.
type copied struct {
	file       *project.File
	path       string
	item       *report.Item
	references []reference
}

// A reference is how one file names another.
type reference struct {
	location string
	relocate func(location string)
	target   *project.File
	// mayBeTypeName says that a .NET name would do as its location.
	mayBeTypeName bool
}

func (c *copier) place() {
	originals := map[string]*copied{}
	for _, file := range c.project.Files {
		kind, folder := report.Map, "maps/"
		switch file.Kind {
		case project.Schema:
			kind, folder = report.Schema, "schemas/"
		case project.Map, project.Stylesheet:
		default:
			continue
		}
		item := c.out.Report.Add(kind, file.Path)
		if file.Err != nil {
			item.NeedsPerson("It cannot be read, and was not copied: %s.", c.out.Show(file.Err.Error()))
			continue
		}
		one := &copied{file: file, item: item, references: c.referencesOf(file)}
		identity := strings.ToLower(path.Base(file.Path)) + string(file.Content)
		for _, r := range one.references {
			c.included[r.target] = true
			identity += string(r.target.Content)
		}
		if original := originals[identity]; original != nil {
			one.path = original.path
			item.Remark("It is the same as %s.", report.Code(original.file.Path))
		} else {
			originals[identity] = one
			one.path = c.out.Folder.Claim(folder+draft.FileName(file.Stem()), strings.ToLower(path.Ext(file.Path)))
		}
		item.Becomes(one.path)
		c.files = append(c.files, one)
		c.byFile[file] = one
	}
}

// referencesOf returns those that lead to a file that can be read. A map may have a schema of its own inside it.
func (c *copier) referencesOf(file *project.File) (all []reference) {
	follow := func(kind project.Kind, r reference) {
		if r.location == "" {
			return
		}
		r.target = c.project.Follow(file, kind, r.location)
		if r.target != nil && r.target.Err == nil {
			all = append(all, r)
		}
	}
	for n := file.Root; n != nil; n = n.NextWithin(file.Root) {
		switch n.Name().Local {
		case "schema":
			for _, link := range schema.FileOf(file.Path, n).Document().Links {
				follow(project.Schema, reference{location: link.Location, relocate: link.Relocate})
			}
		case "import", "include":
			follow(project.Stylesheet, referenceIn(n, "href"))
		case "CustomXSLT":
			follow(project.Stylesheet, referenceIn(n, "XsltPath"))
		case "Reference":
			r := referenceIn(n, "Location")
			r.mayBeTypeName = true
			follow(project.Schema, r)
		}
	}
	return all
}

func referenceIn(n *xml.Node, attribute string) reference {
	a := n.Attribute(xml.Name{Local: attribute})
	if a == nil {
		return reference{}
	}
	return reference{location: a.Value(), relocate: func(location string) { xml.Edit(a).SetValue(location) }}
}

func (c *copier) write() {
	written := map[string]bool{}
	for _, one := range c.files {
		content := c.adapt(one)
		if !written[one.path] {
			written[one.path] = true
			c.out.Folder.Write(one.path, content)
		}
	}
}

// adapt returns a file's content as the app is to have it.
func (c *copier) adapt(one *copied) string {
	changed := false
	for _, r := range one.references {
		if target := c.byFile[r.target]; !c.stillFinds(one.file, r, target) {
			r.relocate(strings.TrimPrefix("../"+target.path, "../"+path.Dir(one.path)+"/"))
			changed = true
		}
	}
	var lines []string
	for _, line := range c.out.Secrets.ScrubXML(one.file.Root.Document()) {
		lines = append(lines, strconv.Itoa(line))
	}
	if lines != nil {
		one.item.NeedsPerson("What looked like a password or a key is now `change-me` (near line %s of the original). "+
			"A database look-up does not need it; for anything else, put the right value back.",
			strings.Join(lines, ", "))
	}
	if !changed && lines == nil {
		return string(one.file.Content)
	}
	content, _ := xml.Append(nil, one.file.Root.Document()) // It holds only what was read as XML.
	return string(content) + "\n"
}

// stillFinds reports whether a reference leads to its target in the app too. A map also looks by a file's name alone.
func (c *copier) stillFinds(from *project.File, r reference, target *copied) bool {
	written, name := strings.ReplaceAll(r.location, `\`, "/"), path.Base(target.path)
	if from.Kind != project.Map {
		return strings.EqualFold(path.Clean(written), name)
	}
	return strings.EqualFold(path.Base(written), name) || (r.mayBeTypeName && c.isOnlyOneCalled(target, written))
}

func (c *copier) isOnlyOneCalled(target *copied, typeName string) bool {
	stem := schema.Identifier(target.file.Stem())
	namesakes := lists.Where(c.project.Of(project.Schema), func(f *project.File) bool {
		return schema.Identifier(f.Stem()) == stem
	})
	keepsName := strings.EqualFold(path.Base(target.path), path.Base(target.file.Path))
	return keepsName && len(namesakes) == 1 && schema.Identifier(schema.LastPart(schema.TypeName(typeName))) == stem
}
