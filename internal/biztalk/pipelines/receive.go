package pipelines

import (
	"cmp"
	"html"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/biztalk/artifact"
	"github.com/waybill/waybill/internal/biztalk/difference"
	"github.com/waybill/waybill/internal/biztalk/model"
	"github.com/waybill/waybill/internal/biztalk/report"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/xml"
)

// A decoder is a receive pipeline on its way to becoming a port's keys.
type decoder struct {
	app  *model.Application
	port *model.Receiver
	// format is the one that the components so far call for.
	format       string
	disassembles bool
}

// Receive converts a location's pipeline. Its adapter must have been converted.
func (c *Converter) Receive(r *model.Receiver) {
	d, p := &decoder{app: c.app, port: r}, c.find(r.Location.Pipeline)
	if d.takesRows() {
		r.Keys.Flag("debatch", false)
	}
	c.run(r.Port, p, r.Location.Pipeline, d.convert)
	switch {
	case d.takesRows() || r.Keys.Has("flatfile"):
	case d.format != "":
		r.Keys.Text("format", d.format)
	case !p.isKnown: // Each file's extension is the best guess.
	case r.Mapping.Maps != nil || slices.ContainsFunc(c.app.SubscribersOf(r), (*model.Sender).NeedsXML):
		r.Keys.Text("format", "xml")
		r.Item.Note(difference.PassedAsXML)
	default:
		r.Keys.Text("format", "bytes")
		r.IsOpaque = true
	}
	if !d.disassembles && p.isKnown && !r.IsOpaque && c.app.Schemas.Envelopes() != nil {
		r.Keys.Flag("debatch", false)
	}
}

func (d *decoder) takesRows() bool { return d.port.Poll != nil }

func (d *decoder) convert(c component) bool {
	switch {
	case c.name == "PartyRes":
		c.notes.Differs("Waybill has no parties, so none is resolved.")
	case c.name == "XmlValidator":
		d.format = cmp.Or(d.format, "xml")
		d.validate(c, d.app.Schemas.Named(c.settings.Take("DocumentSpecName"), c.notes))
		c.settings.Take("DocumentSpecTargetNamespaces", "RecoverableInterchangeProcessing")
	case c.name == "JsonDecoder" && !d.takesRows():
		d.decodeJSON(c)
	case (c.name == "XmlDasmComp" || c.name == "FFDasmComp") && d.disassembles:
		c.notes.NeedsPerson("BizTalk chose among several disassemblers for each message, and a port has one format. "+
			"The first is used; give %s a port and a mask of its own.", report.Code(c.name))
		for _, setting := range c.settings {
			c.settings.Take(setting.Name)
		}
	case c.name == "XmlDasmComp":
		d.disassembleXML(c)
	case c.name == "FFDasmComp" && !d.takesRows():
		d.disassembleFlatFile(c)
	default:
		return false
	}
	return true
}

func (d *decoder) validate(c component, against []*artifact.Schema) {
	isSetAside := func(s *artifact.Schema) bool { return !s.IsLoaded() }
	switch {
	case d.format == "json":
		c.notes.NeedsPerson("JSON is not validated against an XSD.")
	case d.app.Schemas.Loaded() == nil || slices.ContainsFunc(against, isSetAside):
		c.notes.NeedsPerson("It validated its messages. Put their schemas in `schemas/`, and set `validate: true`.")
	default:
		d.port.Keys.Flag("validate", true)
	}
}

func (d *decoder) setInterchange(c component, splits bool) {
	c.settings.Take("AtomicInterchangeProcessing")
	if !c.settings.Flag("RecoverableInterchangeProcessing", false) && splits && !d.takesRows() {
		d.port.Keys.Text("interchange", "whole")
	}
}

func (d *decoder) disassembleXML(c component) {
	schemas := d.app.Schemas
	d.format, d.disassembles = cmp.Or(d.format, "xml"), true
	schemas.Named(c.settings.Take("EnvelopeSpecNames"), c.notes)
	named := c.settings.Take("DocumentSpecNames")
	documents := schemas.Named(named, c.notes)
	c.settings.Take("EnvelopeSpecTargetNamespaces", "DocumentSpecTargetNamespaces")
	if named != "" {
		c.notes.Differs("BizTalk took only the types of document that the pipeline lists. This port takes any.")
	}
	if !c.settings.Flag("AllowUnrecognizedMessage", false) && !d.takesRows() {
		c.notes.Note(difference.UnknownTypes)
	}
	if c.settings.Flag("ValidateDocument", false) {
		d.validate(c, documents)
	}
	d.setInterchange(c, d.format == "xml" && (schemas.Envelopes() != nil || schemas.All == nil))
	if d.takesRows() && d.port.Poll.Root.Local != "" {
		d.debatchRows(c.notes)
	}
}

// The elements that hold the rows of a typed poll's first and second result set.
const (
	firstResultSet  = "TypedPollingResultSet0"
	secondResultSet = "TypedPollingResultSet1"
)

// debatchRows splits a poll where its envelope schema did. A poll can be split only into its rows.
func (d *decoder) debatchRows(notes *report.Item) {
	r, poll := d.port, d.port.Poll
	whole := xmldoc.TypeOf(poll.Root)
	row := xmldoc.TypeOf(xml.Name{Space: poll.Root.Space, Local: firstResultSet})
	depthOfRows := 1
	if poll.IsTyped() {
		depthOfRows = 2
	}
	in, envelope := d.app.Schemas.RootOf(whole)
	switch {
	case envelope == nil && poll.IsTyped() && d.app.IsExpected(r, row):
		r.Keys.Flag("debatch", true)
		r.Mapping.OnlyType = row
	case envelope == nil && !d.app.IsExpected(r, whole):
		notes.NeedsPerson("The schema of %s was not found, so each poll is one message. "+
			"If that schema is an envelope, set `debatch: true`.", d.app.Out.Show(whole))
	case envelope == nil || envelope.BodyXPath == "":
		r.Mapping.OnlyType = whole
	case len(artifact.StepsOf(envelope.BodyXPath)) != depthOfRows:
		notes.NeedsPerson("Its envelope's body XPath does not lead to the poll's rows, " +
			"which is all that a poll can be split into. Each poll is one message.")
	default:
		r.Keys.Flag("debatch", true)
		if envelope.Promotions != nil {
			notes.NeedsPerson("Its rows do not get the properties that their envelope promotes. " +
				"Select those as columns, and use `promote`.")
		}
		if poll.IsTyped() && hasOneResultSet(in, envelope) {
			r.Mapping.OnlyType = row
		} else if poll.IsTyped() {
			r.Mapping.OnlyType = ""
			notes.NeedsPerson("The rows of every result set are published, where BizTalk took those of one. " +
				"Have the SQL return only that one.")
		}
	}
}

func hasOneResultSet(in *artifact.Schema, envelope *artifact.Root) bool {
	hasSecond := slices.ContainsFunc(in.Roots, func(r *artifact.Root) bool { return r.Name.Local == secondResultSet })
	return !hasSecond && artifact.StepsOf(envelope.BodyXPath)[1] == firstResultSet
}

func (d *decoder) disassembleFlatFile(c component) {
	d.format, d.disassembles = "bytes", true
	d.port.Frame = frameOf(c)
	document := setFlatFile(d.app, d.port.Port, c, nil).document
	validates := c.settings.Flag("ValidateDocumentStructure", false)
	d.setInterchange(c, document != nil)
	if c.settings.Flag("PreserveHeader", false) {
		c.notes.Differs("The header is kept as XML in `props.header`.")
	}
	if document == nil {
		return
	}
	d.port.Mapping.OnlyType = document.Main.MessageType()
	if validates {
		d.validate(c, []*artifact.Schema{document})
	}
}

func (d *decoder) decodeJSON(c component) {
	d.format = "json"
	name := xml.Name{Space: c.settings.Take("RootNodeNamespace"), Local: c.settings.Take("RootNode")}
	if name.Local == "" {
		c.notes.NeedsPerson("It names no root for the XML. The messages stay JSON, and have no type.")
		return
	}
	name.Local = rowxml.EscapeName(name.Local)
	qualified := name.Local
	if name.Space != "" {
		qualified = "ns0:" + qualified
	}
	inAttribute := strings.NewReplacer("{", "{{", "}", "}}").Replace(html.EscapeString(name.Space))
	helper := d.app.Maps.Helper("from-json", name.Local+"-from-json", "$ROOT", qualified, "$NAMESPACE", inAttribute)
	d.port.Mapping.Before, d.port.Mapping.OnlyType = helper, xmldoc.TypeOf(name)
	c.notes.Differs("%s gives the JSON its root. A member that is `null` is left out, "+
		"and the items of an array at the top are called `Row`.", report.Code(helper))
	if _, root := d.app.Schemas.RootOf(xmldoc.TypeOf(name)); root != nil {
		d.applyToJSON(root, c.notes)
	}
}

// applyToJSON does what a root's annotations would have done after the JSON had become XML.
func (d *decoder) applyToJSON(root *artifact.Root, notes *report.Item) {
	if root.BodyXPath != "" {
		notes.NeedsPerson("Its root is an envelope, and the JSON is not split by it. " +
			"If the JSON is an array, set `debatch: true` and adapt the map.")
	}
	if root.Promotions == nil {
		return
	}
	promote := d.port.Keys.Within("promote")
	for _, p := range root.Promotions {
		if steps := artifact.StepsOf(p.XPath); len(steps) > 1 {
			promote.Text(p.Property, strings.Join(steps[1:], "/"))
		} else {
			notes.NeedsPerson("The property %s has an XPath that is not a plain path. Set it under `promote`.",
				report.Code(p.Property))
		}
	}
}
