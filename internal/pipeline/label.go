package pipeline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline/layer"
)

// FixedExtension returns the Extension of every message, or "" if that depends on the message.
func (e Encoder) FixedExtension() string {
	if e.format == "" || e.format == message.Binary {
		return ""
	}
	return format.Named(e.format).Written.Extension + e.layers.extension()
}

var plainExtension = regexp.MustCompile(`\.[A-Za-z0-9]{1,8}$`)

// Extension returns the usual ending of the message's file name, with its dot.
// Bytes, and a workbook that is passed on, keep that of the file that they came in.
func (e Encoder) Extension(m *message.Message) string {
	usual := e.label(m.Body).Extension
	if to := e.formatOf(m.Body); to.IsBinary && e.Copies(m.Body) || to.Name == message.Binary {
		own := plainExtension.FindString(m.Props["file"])
		if to.Name == message.Binary || slices.Contains(to.Extensions, strings.ToLower(own)) {
			usual = cmp.Or(own, usual)
		}
	}
	return usual + e.layers.extension()
}

// innerLabel is that of the file inside the layers. Its name is the outer one's, without their extensions.
func (e Encoder) innerLabel(m *message.Message) layer.Label {
	name := m.ID.String()
	if e.fileName != "" {
		name = path.Base(e.fileName)
	}
	for _, l := range slices.Backward(e.layers) {
		if extension := path.Ext(name); strings.EqualFold(extension, l.Extension()) || extension == ".gpg" {
			name = strings.TrimSuffix(name, extension)
		}
	}
	bare := e.Inside(nil)
	if !plainExtension.MatchString(name) {
		name += bare.Extension(m)
	}
	return layer.Label{Name: name, ContentType: bare.ContentType(m)}
}

func (e *Encoder) label(body message.Body) format.Label {
	to := e.formatOf(body)
	if e.keepsLines(body) {
		return cmp.Or(to.WrittenAsLines, to.Written)
	}
	return to.Written
}

// ContentType returns the media type of what Write writes.
func (e Encoder) ContentType(m *message.Message) string {
	if n := len(e.layers); n > 0 {
		return e.layers[n-1].ContentType()
	}
	media := e.label(m.Body).ContentType
	encoding := cmp.Or(e.encoding, charset.UTF8)
	if document := e.unchanged(m.Body, codec.Alone); document != nil {
		encoding = charset.Name(document.Encoding)
	}
	if encoding == "" || e.formatOf(m.Body).IsBinary {
		return media
	}
	return media + "; charset=" + encoding.Label()
}

// WritesLines reports whether the message, when appended, must start on a line of its own.
func (e Encoder) WritesLines(m *message.Message) bool {
	to := e.formatOf(m.Body)
	return !to.IsBinary && !to.OwnsLineEnds
}

// LineEnd returns a line end in the port's encoding.
func (e Encoder) LineEnd() string {
	end, _ := e.encoding.Unmarked().Codec().NewEncoder().String("\n")
	return end
}

// Written returns what the Encoder wrote of a message as a document, which says how to read it back.
func (e Encoder) Written(m *message.Message, data string) *message.Document {
	to := e.formatOf(m.Body)
	written := message.NewDocument(to.Name, "", data)
	written.Encoding, written.Lines = string(e.encoding), e.keepsLines(m.Body)
	if source := e.unchanged(m.Body, codec.Alone); source != nil {
		written.Encoding = cmp.Or(written.Encoding, source.Encoding)
		written.Options = source.Options
	}
	if describer, ok := e.writerOf(to).(codec.Describer); ok {
		describer.Describe(written)
	}
	return written
}
