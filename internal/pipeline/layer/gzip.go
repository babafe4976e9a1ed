package layer

import (
	"bufio"
	"fmt"
	"io"
	"mime"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/message"
)

type gzipLayer struct{}

func (gzipLayer) Extension() string   { return ".gz" }
func (gzipLayer) ContentType() string { return "application/gzip" }

func (gzipLayer) Open(outer *message.Document, label Label, visit Visitor) error {
	source := bufio.NewReader(outer.Reader())
	content, err := gzip.NewReader(source)
	if err != nil {
		return fmt.Errorf("it is not gzip (%w); check the port's decode and its mask", err)
	}
	content.Multistream(false)
	inner := label.without(".gz", ".gzip").orNamed(nameInHeader(content.Name))
	if media, _, _ := mime.ParseMediaType(label.ContentType); format.OfContentType(media) != "" {
		inner.ContentType = label.ContentType // as in a request whose Content-Encoding is gzip
	}
	return visit(inner, &gzipMembers{member: content, source: source})
}

// nameInHeader undoes the library's reading as Latin-1, which the format lays down but gzip itself does not write.
func nameInHeader(name string) string {
	if own, err := charmap.ISO8859_1.NewEncoder().String(name); err == nil && utf8.ValidString(own) {
		return own
	}
	return name
}

// gzipMembers reads files that were joined as one, and passes over the zeros that fill a last block, as gzip does.
type gzipMembers struct {
	member *gzip.Reader
	source *bufio.Reader
	ending error
}

func (g *gzipMembers) Read(p []byte) (n int, _ error) {
	for n == 0 && g.ending == nil && len(p) > 0 {
		if n, g.ending = g.member.Read(p); g.ending == io.EOF { //nolint:errorlint // a failure may wrap it
			g.ending = g.next()
		}
	}
	return n, g.ending
}

func (g *gzipMembers) next() error {
	if err := skipAny(g.source, "\x00"); err != nil {
		return err
	}
	if err := g.member.Reset(g.source); err != nil {
		return fmt.Errorf("something that is not gzip follows its end (%w)", err)
	}
	g.member.Multistream(false)
	return nil
}

func (gzipLayer) Wrap(w io.Writer, _ Label) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }
