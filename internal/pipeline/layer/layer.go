// Package layer takes files out of what is around them, and puts them in: compression, archives, OpenPGP and MIME.
package layer

import (
	"bufio"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A Kind is a layer's word in settings.
type Kind string

// The kinds.
const (
	Gzip Kind = "gzip"
	Zip  Kind = "zip"
	PGP  Kind = "pgp"
	MIME Kind = "mime"
)

// A Label is what a file is known by. Either part may be empty.
type Label struct{ Name, ContentType string }

// A Layer is one of those kinds, with its keys.
type Layer interface {
	// Open gives visit each file inside, whose content can be read only meanwhile. That a file is damaged or wrongly
	// signed may show only at its end.
	Open(outer *message.Document, label Label, visit Visitor) error
	// Wrap returns what puts one file inside. Closing that leaves w open.
	Wrap(w io.Writer, inner Label) (io.WriteCloser, error)
	// Extension and ContentType are those of what Wrap writes.
	Extension() string
	ContentType() string
}

// A Visitor is given one file.
type Visitor func(label Label, content io.Reader) error

// DecodeKeys are a receive port's.
type DecodeKeys struct {
	Decode []Kind       `yaml:"decode" enum:"gzip,zip,pgp,mime" doc:"What to take a file out of, or a list from the outside in. Each member of an archive is a file."`
	PGP    *PGPSettings `yaml:"pgp" doc:"The keys for decode: pgp."`
}

// EncodeKeys are a send port's.
type EncodeKeys struct {
	Encode []Kind       `yaml:"encode" enum:"gzip,zip,pgp,mime" doc:"What to put each message in, or a list from the inside out. The backup does the same."`
	PGP    *PGPSettings `yaml:"pgp" doc:"The keys for encode: pgp."`
}

// Layers checks the keys, which stand at those of a port, and reads the files that they name.
func (k DecodeKeys) Layers(at setting.At, dir string, problems *setting.Problems) []Layer {
	return layersOf("decode", k.Decode, k.PGP, at, dir, problems)
}

// Layers is as that of DecodeKeys.
func (k EncodeKeys) Layers(at setting.At, dir string, problems *setting.Problems) []Layer {
	return layersOf("encode", k.Encode, k.PGP, at, dir, problems)
}

// Warnings says why nothing could be put in the layers now, as when a key has expired. That keeps no app from starting.
func (k EncodeKeys) Warnings(dir string) (warnings []string) {
	for _, l := range k.Layers(setting.At{}, dir, new(setting.Problems)) {
		if _, err := l.Wrap(io.Discard, Label{}); err != nil {
			warnings = append(warnings, err.Error())
		}
	}
	return warnings
}

func layersOf(
	key string, kinds []Kind, keys *PGPSettings, at setting.At, dir string, problems *setting.Problems,
) (layers []Layer) {
	if slices.Contains(kinds, PGP) != (keys != nil) {
		problems.Add(at.Of(key), "%s: pgp and the keys under pgp go together; add the one or remove the other", key)
		return nil
	}
	for _, kind := range kinds {
		switch kind {
		case Gzip:
			layers = append(layers, gzipLayer{})
		case Zip:
			layers = append(layers, zipLayer{})
		case MIME:
			layers = append(layers, mimeLayer{})
		case PGP:
			layers = append(layers, keys.layer(dir, problems))
		}
	}
	return layers
}

// without returns the label of the one file in a layer whose name ends in one of those extensions.
func (l Label) without(extensions ...string) Label {
	if extension := path.Ext(l.Name); slices.Contains(extensions, strings.ToLower(extension)) {
		return Label{Name: strings.TrimSuffix(l.Name, extension)}
	}
	return Label{Name: l.Name}
}

// orNamed goes by the name that a layer keeps for its file only where the outer one says less: that of a request has
// no extension, and export.2024 has none that is a word.
func (l Label) orNamed(kept string) Label {
	saysFormat := strings.ContainsFunc(path.Ext(l.Name), unicode.IsLetter)
	if kept != "" && !saysFormat && (l.Name == "" || path.Ext(kept) != "") {
		l.Name = kept
	}
	return l
}

// skipMark passes over the byte-order mark that an editor may have put before text.
func skipMark(source *bufio.Reader) {
	const mark = "\uFEFF"
	if start, _ := source.Peek(len(mark)); string(start) == mark { // an error comes again with the next read
		_, _ = source.Discard(len(mark))
	}
}

// skipAny reads up to the first byte that is none of those, and returns io.EOF if there is none.
func skipAny(source *bufio.Reader, bytes string) error {
	for {
		next, err := source.ReadByte()
		if err != nil {
			return err
		}
		if strings.IndexByte(bytes, next) < 0 {
			return source.UnreadByte()
		}
	}
}

// closers ends the writers of one layer, the innermost first.
type closers struct {
	io.Writer
	all []io.Closer
}

func (c closers) Close() error {
	for _, closer := range c.all {
		if err := closer.Close(); err != nil {
			return err
		}
	}
	return nil
}
