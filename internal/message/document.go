package message

import (
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

// Format is how a body is written. The words are stored.
type Format string

// The formats.
const (
	XML       Format = "xml"
	JSON      Format = "json"
	CSV       Format = "csv"
	XLSX      Format = "xlsx"
	Flatfile  Format = "flatfile"
	PlainText Format = "text"
	Binary    Format = "bytes"
)

// A Document is a body that is kept as its bytes.
type Document struct {
	Format  Format `json:"format"`
	DocType string `json:"type,omitempty"`
	Size    int64  `json:"-"`
	// Encoding is empty if the bytes say it themselves, or are UTF-8. Options is what a table is read with.
	Encoding string `json:"encoding,omitempty"`
	Options  string `json:"options,omitempty"`
	// Lines says that JSON is a list of values one after another, as JSON Lines is.
	Lines bool `json:"lines,omitempty"`
	// Bare says that Data is one XML element just as xml.Append writes it, so that it need not be read to be written.
	Bare bool `json:"bare,omitempty"`
	// Root is where the root element of a large XML document stands, if that has been found well-formed.
	Root xml.Span `json:"root,omitzero"`
	// Attributes are the members of a map's JSON that were copied from attributes, and are written as those in XML.
	Attributes []Attribute `json:"attributes,omitempty"`
	// Header is set if the document stands for a result that has no rows, and has its columns.
	Header *Shape `json:"header,omitempty"`
	// Raw says that it has yet to go through its port's pipeline; Part, that it is one bad part of a file that has.
	// Ancestors are the elements that any part stood inside, where a schema may need them.
	Raw       bool       `json:"raw,omitempty"`
	Part      bool       `json:"part,omitempty"`
	Ancestors []xml.Name `json:"ancestors,omitempty"`

	// Layers is how many of its port's layers a raw one has been taken out of.
	Layers int `json:"layers,omitempty"`

	// The bytes are Data or, for a large one, are read from the box's Blob through Open.
	Data string           `json:"-"`
	Blob int64            `json:"blob,omitempty"`
	Open func() io.Reader `json:"-"`
	// Parsed is where the format package keeps what it has read, so that each message is parsed once.
	Parsed any `json:"-"`
}

// An Attribute is the local names of an element and of one of its attributes.
type Attribute struct {
	Element string `json:"element"`
	Name    string `json:"name"`
}

// NewDocument returns a document that is in memory.
func NewDocument(format Format, docType, data string) *Document {
	return &Document{Format: format, DocType: docType, Size: int64(len(data)), Data: data}
}

// Type implements Body.
func (d *Document) Type() string { return d.DocType }

// Reader returns the document's bytes.
func (d *Document) Reader() io.Reader {
	if d.Open != nil {
		return d.Open()
	}
	return strings.NewReader(d.Data)
}

// ReaderAt is for a document that is in memory or in the box, whose readers both can do that.
func (d *Document) ReaderAt() io.ReaderAt { return d.Reader().(io.ReaderAt) }

// IsLike reports whether two documents differ only in their Data and Size.
func (d *Document) IsLike(other *Document) bool {
	return d.Format == other.Format && d.DocType == other.DocType && d.Encoding == other.Encoding &&
		d.Options == other.Options && d.Bare == other.Bare && d.Header == other.Header &&
		d.Lines == other.Lines && slices.Equal(d.Attributes, other.Attributes) &&
		d.Layers == other.Layers && d.Root == other.Root &&
		d.Raw == other.Raw && d.Part == other.Part && d.Blob == other.Blob && slices.Equal(d.Ancestors, other.Ancestors)
}
