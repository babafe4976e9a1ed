// Package format has the one table of formats, and reads any body in the way that its user needs: as an XML tree, or as
// rows. A new format is a folder that implements package codec, and a row in this file.
package format

import (
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/format/flatfile"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/format/plain"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
)

var table = []Format{
	{
		Name:          message.XML,
		Extensions:    []string{".xml"},
		Written:       Label{".xml", "application/xml"},
		SplitsByXPath: true,
		Fields:        xmldoc.Fields{},
		Split:         xmldoc.Split,
		Writer:        xmldoc.Encoder{},
	},
	{
		Name:            message.JSON,
		Extensions:      []string{".json"},
		LinesExtensions: []string{".jsonl", ".ndjson"},
		Written:         Label{".json", "application/json"},
		WrittenAsLines:  Label{".jsonl", "application/x-ndjson"},
		Fields:          json.Fields{},
		Split:           json.Split,
		Writer:          json.Encoder{},
	},
	{
		Name:       message.CSV,
		Extensions: []string{".csv", ".tsv"},
		Written:    Label{".csv", "text/csv"},
		IsTable:    true,
		Fields:     csv.Fields{},
		Split:      csv.Split,
		Writer:     csv.Encoder{},
	},
	{
		Name:         message.XLSX,
		Extensions:   append([]string{".xlsx"}, xlsx.OtherExtensions...),
		ContentTypes: []string{xlsx.ContentType},
		Written:      Label{".xlsx", xlsx.ContentType},
		IsTable:      true,
		IsBinary:     true,
		Fields:       xlsx.Fields{},
		Split:        xlsx.Split,
		Writer:       xlsx.Encoder{},
	},
	{
		Name:         message.Flatfile,
		Written:      Label{".txt", "text/plain"},
		OwnsLineEnds: true,
		NeedsKeys:    "a flat file needs its schema, as in flatfile: {schema: schemas/Orders.xsd}",
		Fields:       plain.Fields{}, // its messages are XML; only a bad line stays a flat file
		Split:        flatfile.Split,
		Writer:       flatfile.Encoder{},
	},
	{
		Name:         message.PlainText,
		Extensions:   []string{".txt"},
		ContentTypes: []string{"text/plain"},
		Written:      Label{".txt", "text/plain"},
		IsOpaque:     true,
		Fields:       plain.Fields{},
		Split:        plain.Split,
		Writer:       plain.Encoder{Format: message.PlainText},
	},
	{
		Name:     message.Binary,
		Written:  Label{".bin", "application/octet-stream"},
		IsOpaque: true,
		IsBinary: true,
		Fields:   plain.Fields{},
		Split:    plain.Split,
		Writer:   plain.Encoder{Format: message.Binary},
	},
}

// ReadKeys are the keys that formats have on a receive port. Each has its format's name, and is a codec.Settings.
type ReadKeys struct {
	CSV      *csv.Settings      `yaml:"csv" doc:"How CSV is read. It implies that format."`
	XLSX     *xlsx.Settings     `yaml:"xlsx" doc:"How an Excel workbook is read. It implies that format."`
	Flatfile *flatfile.Settings `yaml:"flatfile" doc:"BizTalk flat-file schemas, by which text becomes XML. It implies that format."`
}

// WriteKeys are the same for a send port.
type WriteKeys struct {
	CSV      *csv.Settings      `yaml:"csv" doc:"How CSV is written. It implies that format."`
	XLSX     *xlsx.Settings     `yaml:"xlsx" doc:"How an Excel workbook is written. It implies that format."`
	Flatfile *flatfile.Settings `yaml:"flatfile" doc:"BizTalk flat-file schemas, by which XML becomes text. It implies that format."`
}
