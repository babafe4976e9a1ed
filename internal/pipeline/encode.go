// Package pipeline makes messages of what arrives, and bytes of messages. It applies a port's settings: it chooses the
// format and the character set, validates and promotes. How each format is split and written is in package format.
package pipeline

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline/layer"
	"github.com/waybill/waybill/internal/schema/validation"
	"github.com/waybill/waybill/internal/setting"
)

// An Encoder writes messages for one send port. The zero one writes each in its own format.
type Encoder struct {
	// format is empty if each message keeps its own.
	format   message.Format
	encoding charset.Name
	hasKeys  bool
	files    []string
	schemas  []*validation.Set
	// writer replaces the usual one of writerFormat, for the sake of the port's keys or of a file that is appended to.
	writer       codec.Writer
	writerFormat message.Format

	layers stack
	// fileName is that of the outermost layer, if it has one.
	fileName string
}

// NewEncoder checks the settings, which stand at the given keys, against the app's files.
// Their expressions are compiled in the environment.
func NewEncoder(
	settings EncodeSettings, at setting.At, dir string, environment lang.Environment, problems *setting.Problems,
) Encoder {
	chosen, keys := format.Choose(settings.Format, settings.WriteKeys, at, problems)
	e := Encoder{format: chosen, encoding: settings.Encoding}
	if keys != nil {
		place := codec.Place{Dir: dir, Encoding: settings.Encoding, Problems: problems}
		place.Compile = func(source string) (codec.Expression, error) {
			compiled, err := expr.PortScope(environment).Compile(source)
			return compiled.Value, err
		}
		own := keys.ForWriting(place)
		e.hasKeys, e.files = true, own.Files
		e.writer, e.writerFormat = own.Writer, chosen
		e.encoding = cmp.Or(e.encoding, own.Encoding)
	}
	return e
}

// EncoderOf returns an Encoder for a format that needs no settings.
func EncoderOf(f message.Format) Encoder { return Encoder{format: f} }

// WithSchemasOf returns the Encoder knowing the schemas by which messages arrive, which say what is an array in JSON.
func (e Encoder) WithSchemasOf(decoders ...*Decoder) Encoder {
	for _, decoder := range decoders {
		for _, set := range decoder.schemaSets() {
			if !slices.Contains(e.schemas, set) {
				e.schemas = append(slices.Clip(e.schemas), set)
			}
		}
	}
	return e
}

// Inside returns the Encoder that puts what it writes in those layers, from the inside out.
func (e Encoder) Inside(layers []layer.Layer) Encoder {
	e.layers = layers
	return e
}

// Named returns the Encoder for a file of that name, which the file inside an archive takes after.
func (e Encoder) Named(name string) Encoder {
	e.fileName = name
	return e
}

// Frozen returns an Encoder and a message that give the same bytes each time that they are written.
// Encryption does not, so a message with layers is written here, in memory.
func (e Encoder) Frozen(m *message.Message) (Encoder, *message.Message, error) {
	if len(e.layers) == 0 {
		return e, m, nil
	}
	if document, ok := m.Body.(*message.Document); ok {
		if err := codec.CheckSize(document); err != nil {
			return e, m, err
		}
	}
	var content strings.Builder
	err := e.WriteOrReject(&content, m, codec.Alone)
	frozen := *m
	frozen.Body = message.NewDocument(message.Binary, "", content.String())
	return Encoder{}, &frozen, err
}

// Files returns the paths of the files that its format's keys name.
func (e Encoder) Files() []string { return e.files }

func (e *Encoder) formatOf(body message.Body) *format.Format {
	return format.Named(cmp.Or(e.format, format.Own(body)))
}

func (e *Encoder) writerOf(f *format.Format) codec.Writer {
	if f.Name == e.writerFormat {
		return e.writer
	}
	return f.Writer
}

func (e *Encoder) output(body message.Body, at codec.Position) codec.Output {
	return codec.Output{
		At:         at,
		Encoding:   e.encoding,
		KeepsLines: e.keepsLines(body),
		Schemas:    e.schemas,
		Bodies:     format.Bodies{},
	}
}

// keepsLines reports whether the body is JSON Lines, and is written as that. A port that asks for JSON gets an array.
func (e *Encoder) keepsLines(body message.Body) bool {
	document, isDocument := body.(*message.Document)
	return isDocument && document.Lines && e.format == ""
}

// unchanged returns the body if its own bytes are to be written.
func (e *Encoder) unchanged(body message.Body, at codec.Position) *message.Document {
	document, isDocument := body.(*message.Document)
	if !isDocument {
		return nil
	}
	to := e.formatOf(body)
	if to.Name == message.Binary {
		return document
	}
	isSame := to.Name == document.Format && document.Lines == e.keepsLines(body)
	if !isSame || at != codec.Alone || (e.encoding != "" && !to.IsBinary) || e.hasKeys {
		return nil
	}
	if rewriter, ok := to.Writer.(codec.Rewriter); ok && rewriter.Rewrites(document, e.schemas) {
		return nil
	}
	return document
}

// Copies reports whether a body is written alone with its own bytes, so that it cannot be rejected.
func (e Encoder) Copies(body message.Body) bool { return e.unchanged(body, codec.Alone) != nil }

// Converts reports whether a document of that format has its fields read in order to be written.
func (e Encoder) Converts(from message.Format) bool {
	document := &message.Document{Format: from}
	return e.unchanged(document, codec.Alone) == nil && !e.formatOf(document).IsOpaque
}

// ReadsOnto reports whether Onto has anything to do for the message.
func (e *Encoder) ReadsOnto(m *message.Message) bool {
	appender, ok := e.writerOf(e.formatOf(m.Body)).(codec.Appender)
	return ok && !appender.KnowsFile()
}

// Onto returns the Encoder for a file that the message, and others after it, are appended to.
// open gives nil if there is no file yet.
func (e Encoder) Onto(open func() (io.Reader, error), m *message.Message) (Encoder, error) {
	to := e.formatOf(m.Body)
	appender, ok := e.writerOf(to).(codec.Appender)
	if !ok {
		return e, nil
	}
	writer, err := appender.Onto(open, m, e.output(m.Body, codec.Later))
	if err == nil {
		e.writer, e.writerFormat = writer, to.Name
	}
	return e, err
}

// Size returns how many bytes Write would write, or why the message is rejected.
func (e Encoder) Size(m *message.Message, at codec.Position) (int64, error) {
	if document := e.unchanged(m.Body, at); document != nil && len(e.layers) == 0 {
		return document.Size, nil
	}
	counter := &countingWriter{to: io.Discard}
	err := e.Write(counter, m, at)
	return counter.size, err
}

// Write streams a message. A document that needs no change keeps its very bytes; anything else ends in a line end.
// A message can be rejected when some of it has been written, so call Size first where that matters.
func (e Encoder) Write(w io.Writer, m *message.Message, at codec.Position) error {
	if len(e.layers) == 0 {
		return e.write(w, m, at)
	}
	return e.layers.write(w, e.innerLabel(m), func(w io.Writer) error { return e.write(w, m, at) })
}

func (e *Encoder) write(w io.Writer, m *message.Message, at codec.Position) error {
	if document := e.unchanged(m.Body, at); document != nil {
		_, err := io.Copy(w, document.Reader())
		return err
	}
	to := e.formatOf(m.Body)
	writer, out := e.writerOf(to), e.output(m.Body, at)
	if e.encoding == "" || to.IsBinary {
		return writer.Write(w, m, out)
	}
	encoding := e.encoding
	if at == codec.Later {
		encoding = encoding.Unmarked()
	}
	destination := &countingWriter{to: w}
	encoded := transform.NewWriter(destination, encoding.Codec().NewEncoder())
	err := cmp.Or(writer.Write(encoded, m, out), encoded.Close())
	if err != nil && destination.err == nil && message.FailureOf(err) == message.Failed {
		return message.Rejected.Errorf("it has a character that %s cannot hold; correct it, or choose another encoding",
			e.encoding)
	}
	return err
}

// WriteOrReject is Write, but no error other than those of w is of the kind Failed, so the two can be told apart.
func (e Encoder) WriteOrReject(w io.Writer, m *message.Message, at codec.Position) error {
	destination := &countingWriter{to: w}
	err := e.Write(destination, m, at)
	if destination.err == nil && message.FailureOf(err) == message.Failed && e.unchanged(m.Body, at) == nil {
		return message.Rejected.Mark(err)
	}
	return err
}

// A countingWriter knows how much has gone through it, and whether that failed.
type countingWriter struct {
	to   io.Writer
	size int64
	err  error
}

func (w *countingWriter) Write(p []byte) (int, error) {
	if w.err != nil { // or a later, shorter write could hide the failure
		return 0, w.err
	}
	n, err := w.to.Write(p)
	w.size += int64(n)
	w.err = err
	return n, err
}
