package pipelines

import (
	"cmp"
	"regexp"

	"github.com/waybill/waybill/internal/biztalk/artifact"
	"github.com/waybill/waybill/internal/biztalk/difference"
	"github.com/waybill/waybill/internal/biztalk/lists"
	"github.com/waybill/waybill/internal/biztalk/model"
	"github.com/waybill/waybill/internal/charset"
)

// An encoder is a send pipeline on its way to becoming a port's keys.
type encoder struct {
	app  *model.Application
	port *model.Sender
}

// Send converts a send port's pipeline.
func (c *Converter) Send(s *model.Sender) {
	use := s.Original.Pipeline
	c.run(s.Port, c.find(use), use, encoder{c.app, s}.convert)
}

// writesBytes reports whether the port's target gets the message as it is written, which a database does not.
func (e encoder) writesBytes() bool { return e.port.Original.Dynamic || !e.port.Primary.NeedsXML }

func (e encoder) convert(c component) bool {
	switch {
	case c.name == "XmlAsmComp":
		e.assembleXML(c)
	case c.name == "FFAsmComp" && e.writesBytes():
		e.assembleFlatFile(c)
	case c.name == "JsonEncoder" && e.writesBytes():
		e.port.Keys.Text("format", "json")
		c.notes.Note(difference.WritingJSON)
		if !c.settings.Flag("RemoveOuterEnvelope", false) {
			e.port.Mapping.After = e.app.Maps.Helper("keep-root", "keep-root")
		}
	case c.name == "XmlValidator":
		c.settings.Take("DocumentSpecName", "DocumentSpecTargetNamespaces", "RecoverableInterchangeProcessing")
		c.notes.NeedsPerson("A send port does not validate. " +
			"Set `validate: true` where the messages arrive, or test what its map makes.")
	default:
		return false
	}
	return true
}

func (e encoder) assembleXML(c component) {
	if c.settings.Take("EnvelopeDocSpecNames") != "" {
		c.notes.NeedsPerson("It wrapped each message in an envelope. Add a map that does.")
	}
	if c.settings.Take("XmlAsmProcessingInstructions") != "" {
		c.notes.NeedsPerson("It added processing instructions. Add a stylesheet that does.")
	}
	if c.settings.Take("DocumentSpecNames") != "" {
		c.notes.Differs("BizTalk sent only the types of document that the pipeline lists. This port sends any.")
	}
	c.settings.Take("EnvelopeSpecTargetNamespaces", "DocumentSpecTargetNamespaces")
	c.settings.Take("ProcessingInstructionsOptions", "ProcessingInstructionsScope", "AddXmlDeclaration")
	e.setEncoding(c, c.settings.Flag("PreserveBom", true))
	if e.writesBytes() {
		c.notes.Note(difference.WritingXML)
	}
}

func (e encoder) assembleFlatFile(c component) {
	frame := frameOf(c)
	if made := setFlatFile(e.app, e.port.Port, c, e.flatSchema()); made.document != nil {
		e.fillFrame(c, frame, made)
	}
	marked := c.settings.Flag("PreserveBom", false)
	e.setEncoding(c, marked)
	if marked && !e.port.Keys.Has("encoding") {
		c.notes.Differs("No byte-order mark is written. For one, set `encoding: utf-8-bom`.")
	}
}

// flatSchema finds the schema that BizTalk chose by each message's type, if only one can be meant.
func (e encoder) flatSchema() *artifact.Schema {
	messageType := e.port.Mapping.OnlyType
	for i, m := range e.port.Mapping.Maps {
		if i > 0 && m.Target != messageType {
			return nil
		}
		messageType = m.Target
	}
	if in, _ := e.app.Schemas.RootOf(messageType); in != nil && in.IsFlat {
		return in
	}
	flat := lists.Where(e.app.Schemas.All, func(s *artifact.Schema) bool { return s.IsFlat })
	if messageType == "" && len(flat) == 1 {
		return flat[0]
	}
	return nil
}

var codePageInName = regexp.MustCompile(`\((\d+)\)`)

func (e encoder) setEncoding(c component, marked bool) {
	name, page := c.settings.Take("TargetCharset"), c.settings.Take("TargetCodePage")
	if inName := codePageInName.FindStringSubmatch(name); inName != nil {
		page = inName[1]
	} else if name == "" && cmp.Or(page, "0") == "0" {
		return
	}
	for _, written := range []string{page, name} {
		var encoding charset.Name
		if encoding.UnmarshalText([]byte(written)) != nil {
			continue
		}
		if encoding.IsUTF8() && marked {
			encoding = "utf-8-bom"
		}
		e.port.Keys.Text("encoding", string(encoding))
		return
	}
	c.notes.NeedsPerson("Its character set %s is not known. Set `encoding`.", e.app.Out.Show(cmp.Or(name, page)))
}
