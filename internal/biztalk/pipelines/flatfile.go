package pipelines

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/biztalk/artifact"
	"github.com/waybill/waybill/internal/biztalk/difference"
	"github.com/waybill/waybill/internal/biztalk/draft"
	"github.com/waybill/waybill/internal/biztalk/model"
	"github.com/waybill/waybill/internal/biztalk/output"
	"github.com/waybill/waybill/internal/biztalk/report"
	"github.com/waybill/waybill/internal/format/flatfile"
	"github.com/waybill/waybill/internal/schema"
)

func frameOf(c component) model.Frame {
	return model.Frame{
		Header:  schema.TypeName(c.settings.Peek("HeaderSpecName")),
		Trailer: schema.TypeName(c.settings.Peek("TrailerSpecName")),
	}
}

// A flatFile is a port's key flatfile, and the schemas that it names. All is nil if they cannot be used.
type flatFile struct {
	keys            *draft.Keys
	document        *artifact.Schema
	header, trailer *flatfile.Schema // either may be nil
}

// setFlatFile writes flatfile, unless one of its schemas cannot be used.
func setFlatFile(app *model.Application, p *output.Port, c component, byDefault *artifact.Schema) flatFile {
	document, documentFits := takeFlatSchema(app, c, "DocumentSpecName", byDefault)
	header, headerFits := takeFlatSchema(app, c, "HeaderSpecName", nil)
	trailer, trailerFits := takeFlatSchema(app, c, "TrailerSpecName", nil)
	usable := documentFits && headerFits && trailerFits
	if usable && document.Schema == nil {
		c.notes.NeedsPerson("It names no flat-file schema. Set `flatfile.schema` to that of the port's messages.")
	}
	if !usable || document.Schema == nil {
		p.Lacks = "its flat-file schema"
		return flatFile{}
	}
	keys := p.Keys.Within("flatfile")
	keys.Text("schema", document.Path)
	if header.Schema != nil {
		keys.Text("header", header.Path)
	}
	if trailer.Schema != nil {
		keys.Text("trailer", trailer.Path)
	}
	c.notes.Note(difference.StrictFlatFiles)
	return flatFile{keys, document.Schema, header.compiled, trailer.compiled}
}

type flatSchema struct {
	*artifact.Schema
	compiled *flatfile.Schema
}

// takeFlatSchema returns the schema that a setting names, or else the default, and whether nothing is wrong with it.
func takeFlatSchema(app *model.Application, c component, setting string, s *artifact.Schema) (flatSchema, bool) {
	if typeName := c.settings.Take(setting); typeName != "" {
		found := app.Schemas.Named(typeName, c.notes)
		if found == nil {
			return flatSchema{}, false
		}
		s = found[0]
	}
	if s == nil {
		return flatSchema{}, true
	}
	compiled, err := flatfile.Compile(app.Out.Folder.Path(s.Path), app.Out.Folder.Dir)
	if err != nil {
		c.notes.NeedsPerson("%s cannot be used for a flat file: %s. Correct it, and set `flatfile`.",
			report.Code(s.Path), app.Out.ShowProblem(err.Error()))
		return flatSchema{}, false
	}
	return flatSchema{s, compiled}, true
}

// fillFrame has the port write what BizTalk's assembler did in the fields of a header and a trailer: the promoted
// property or the default, and else nothing. One that came with every message is written as it came.
func (e encoder) fillFrame(c component, frame model.Frame, made flatFile) {
	fields := &draft.Keys{}
	var empty []string
	fill := func(role string, by *flatfile.Schema, isRead func(*model.Receiver) bool) {
		if by == nil || e.port.TakesOnlyFrom(isRead) {
			return
		}
		if slices.ContainsFunc(e.app.Receivers, isRead) && by.FieldsWithoutDefault() != nil {
			c.notes.NeedsPerson("Some of its messages may come with a %s, which is then written as it came. "+
				"For the others, give the %[1]s's fields their values under `flatfile.fields`.", role)
			return
		}
		for _, field := range by.FieldsWithoutDefault() {
			if field.Property != "" {
				fields.Text(field.Path, draft.Member("props", field.Property)+` ?? ""`)
				continue
			}
			fields.Text(field.Path, `""`)
			empty = append(empty, report.Code(field.Path))
		}
	}
	fill("header", made.header, func(r *model.Receiver) bool { return r.Frame.Header == frame.Header })
	fill("trailer", made.trailer, func(r *model.Receiver) bool { return r.Frame.Trailer == frame.Trailer })
	if !fields.IsEmpty() {
		made.keys.Set("fields", fields)
	}
	if empty != nil {
		c.notes.Differs("Nothing gives a value to %s, so `flatfile.fields` leaves that empty. "+
			"A count or a sum can come from `flatfile.totals` instead.", strings.Join(empty, ", "))
	}
}
