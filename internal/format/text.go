package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/waybill/waybill/internal/message"
)

// Encoding is the checked name of a character encoding. The empty one is UTF-8, or what a byte-order mark says.
type Encoding string

// UnmarshalText reads a setting.
func (e *Encoding) UnmarshalText(text []byte) error {
	if *e = Encoding(strings.ToLower(string(text))); len(text) == 0 || e.Codec() == nil {
		return errors.New("this encoding is not known; the usual ones are utf-8, utf-8-bom, utf-16, windows-1252 and iso-8859-1")
	}
	return nil
}

// Codec returns nil for an unknown name.
func (e Encoding) Codec() encoding.Encoding {
	switch e {
	case "", "utf-8", "utf8":
		return unicode.UTF8
	case "utf-8-bom", "utf-8-sig":
		return unicode.UTF8BOM
	case "utf-16", "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	// The web's index is asked last, because it takes ascii and latin1 to mean windows-1252.
	if codec, _ := ianaindex.IANA.Encoding(strings.NewReplacer("latin-1", "latin1", "us-ascii", "us-ascii", "ascii", "us-ascii").Replace(string(e))); codec != nil {
		return codec
	}
	codec, _ := htmlindex.Get(string(e))
	return codec
}

// IsUTF8 reports whether the encoding is UTF-8, with a byte-order mark or without.
func (e Encoding) IsUTF8() bool { return e.Codec() == unicode.UTF8 || e.Codec() == unicode.UTF8BOM }

var marks = map[Encoding]string{"utf-8": "\xEF\xBB\xBF", "utf-16le": "\xFF\xFE", "utf-16be": "\xFE\xFF"}

// Text returns a document's text as UTF-8 with no byte-order mark. Invalid bytes reject it, with their offset.
func Text(document *message.Document) io.Reader {
	source, declared := bufio.NewReader(document.Reader()), Encoding(document.Encoding)
	decoder := &strictDecoder{name: cmp.Or(declared, "utf-8")}
	start, err := source.Peek(3)
	if err != nil && !errors.Is(err, io.EOF) {
		return failingReader{err}
	}
	for marked, mark := range marks {
		if !bytes.HasPrefix(start, []byte(mark)) {
			continue
		}
		agrees := declared == "" || declared == marked || (marked.IsUTF8() && declared.IsUTF8()) || (!marked.IsUTF8() && strings.HasSuffix(string(declared), "16"))
		if !agrees {
			return failingReader{message.Rejected.Errorf("its byte-order mark says %s, but encoding says %s; change the one or the other", strings.ToUpper(string(marked)), declared)}
		}
		decoder.name = marked
		decoder.offset, _ = source.Discard(len(mark))
	}
	if declared == "" && decoder.offset == 0 && bytes.IndexByte(start, 0) >= 0 {
		return failingReader{message.Rejected.Errorf("it has a zero byte at its start, as UTF-16 without a byte-order mark does; set encoding, such as to utf-16le")}
	}
	if strings.HasSuffix(string(decoder.name), "16") {
		decoder.name = "utf-16le"
	}
	if decoder.Transformer = decoder.name.Codec().NewDecoder(); decoder.name.IsUTF8() {
		decoder.Transformer = quickValidator{encoding.UTF8Validator}
	}
	return transform.NewReader(source, decoder)
}

// A quickValidator leaves to its library, which goes byte by byte, only the end of each piece and a piece that is not valid.
type quickValidator struct{ transform.Transformer }

func (v quickValidator) Transform(to, from []byte, atEnd bool) (written, read int, err error) {
	whole := max(0, min(len(to), len(from))-1)
	for whole > 0 && !utf8.RuneStart(from[whole]) {
		whole--
	}
	if !utf8.Valid(from[:whole]) {
		whole = 0
	}
	copy(to, from[:whole])
	written, read, err = v.Transformer.Transform(to[whole:], from[whole:], atEnd)
	return whole + written, whole + read, err
}

// A strictDecoder fails where its library would write U+FFFD.
type strictDecoder struct {
	transform.Transformer
	name   Encoding
	offset int
}

func (d *strictDecoder) Transform(to, from []byte, atEnd bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(to, from, atEnd)
	bad := -1
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		bad = read
	}
	for done := 0; !d.name.IsUTF8() && bad < 0 && bytes.ContainsRune(to[done:written], utf8.RuneError); {
		done += bytes.IndexRune(to[done:written], utf8.RuneError)
		before, _ := d.name.Codec().NewEncoder().Bytes(to[:done])
		genuine, _ := d.name.Codec().NewEncoder().String(string(utf8.RuneError))
		if at := min(len(before), len(from)-1); genuine == "" || !bytes.HasPrefix(from[at:], []byte(genuine)) {
			bad, written = at, done
		}
		done += utf8.RuneLen(utf8.RuneError)
	}
	if bad >= 0 {
		err = message.Rejected.Errorf("the byte 0x%02X at offset %d is not valid %s; set encoding to what the file was saved in, such as windows-1252",
			from[bad], d.offset+bad, strings.ToUpper(string(d.name)))
	}
	d.offset += read
	return written, read, err
}

// ReadAll returns the text of a document that has to fit in memory.
func ReadAll(document *message.Document) ([]byte, error) {
	if err := CheckSize(document); err != nil {
		return nil, err
	}
	return io.ReadAll(Text(document))
}

// MaxInMemory is the size of the largest document that can be looked into as a whole. One of any size can be split or passed on.
const MaxInMemory = 64 << 20

// CheckSize rejects a document that is too large to be looked into as a whole.
func CheckSize(document *message.Document) error {
	if document.Size > MaxInMemory {
		return message.Rejected.Mark(fmt.Errorf("this needs the whole document in memory, and its %d MB are over the limit of %d; split it with debatch",
			document.Size>>20, MaxInMemory>>20))
	}
	return nil
}

// HasMark reports whether a document starts with a byte-order mark.
func HasMark(document *message.Document) bool {
	start, _ := io.ReadAll(io.LimitReader(document.Reader(), 3))
	return slices.ContainsFunc(slices.Collect(maps.Values(marks)), func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) })
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
