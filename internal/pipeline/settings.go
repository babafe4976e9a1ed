package pipeline

import (
	"errors"
	"strings"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline/layer"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// DecodeSettings are a receive port's keys for reading what arrives.
type DecodeSettings struct {
	Format   message.Format `yaml:"format" enum:"xml,json,csv,xlsx,flatfile,text,bytes" doc:"What arrives. By default its extension or content type says, and else it is bytes. What is not well-formed is suspended."`
	Encoding charset.Name   `yaml:"encoding" doc:"If set, it is enforced. By default the byte-order mark or the XML declaration says, and else it is UTF-8."`
	format.ReadKeys
	layer.DecodeKeys
	Debatch     *Debatch               `yaml:"debatch" doc:"true: a message for each row, record or item. An XPath: one for each child element of that node. false: one message. By default true for SQL, what an envelope or flat-file schema says, and else false."`
	Interchange string                 `yaml:"interchange" default:"recoverable" enum:"recoverable,whole" doc:"Whether a bad part is suspended alone, or its whole file is."`
	Validates   bool                   `yaml:"validate" default:"false" doc:"Check each message against the XSD in schemas/ for its type."`
	Promote     []setting.Named[XPath] `yaml:"promote" doc:"An XPath for each property to set. A name without a prefix matches in any namespace."`
}

// EncodeSettings are a send port's keys for writing.
type EncodeSettings struct {
	Format   message.Format `yaml:"format" enum:"xml,json,csv,xlsx,flatfile,text,bytes" doc:"How a message is written. By default in its own format, which for a row is XML."`
	Encoding charset.Name   `yaml:"encoding" doc:"By default a document keeps its own bytes, and anything else is UTF-8. utf-8-bom and utf-16 write a byte-order mark."`
	format.WriteKeys
}

// An XPath is a compiled setting.
type XPath struct{ *xpath.Expr }

// UnmarshalText reads a setting.
func (x *XPath) UnmarshalText(text []byte) (err error) {
	x.Expr, err = format.CompileXPath(string(text))
	return err
}

// Debatch is true, false or an XPath.
type Debatch codec.Debatch

// UnmarshalText reads a setting.
func (d *Debatch) UnmarshalText(text []byte) (err error) {
	switch written := strings.ToLower(string(text)); written {
	case "true", "yes", "on":
		d.On = true
	case "false", "no", "off":
	default:
		if !strings.HasPrefix(written, "/") {
			return errors.New(
				"write true, false, or the XPath of the element whose children are the messages, such as /Orders")
		}
		d.On = true
		d.Path, err = format.CompileXPath(string(text))
	}
	return err
}

func (d *Debatch) isOn() bool { return d != nil && d.On }

func (d *Debatch) hasPath() bool { return d.isOn() && d.Path != nil }
