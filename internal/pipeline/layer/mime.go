package layer

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	mail "github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"

	"github.com/waybill/waybill/internal/message"
)

type mimeLayer struct{}

func (mimeLayer) Extension() string   { return ".eml" }
func (mimeLayer) ContentType() string { return "message/rfc822" }

var sealedTypes = []string{
	"multipart/signed", "multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime",
}

// Open gives the attachments or, if there is none, the first text.
func (mimeLayer) Open(outer *message.Document, label Label, visit Visitor) error {
	attached, hasHTML := false, false
	err := walk(outer, label, func(p part) error {
		hasHTML = hasHTML || (p.isText() && p.media == "text/html")
		if p.isText() || (hasHTML && p.isPicture()) {
			return nil
		}
		attached = true
		return visit(p.Label, p.content)
	})
	if attached || err != nil {
		return err
	}
	done := false
	return walk(outer, label, func(p part) error {
		if done {
			return nil
		}
		done = true
		return visit(p.Label, p.content)
	})
}

// A part is one that has no parts of its own.
type part struct {
	Label
	content io.Reader
	media   string
	// isAttached and hasID are what its header says. HTML shows a picture by that id.
	isAttached, hasID bool
}

func (p part) isText() bool {
	return p.Name == "" && !p.isAttached && (p.media == "text/plain" || p.media == "text/html")
}

func (p part) isPicture() bool {
	return p.hasID && !p.isAttached && strings.HasPrefix(p.media, "image/")
}

// walk leaves each part in its own character set, which its content type goes on saying.
func walk(outer *message.Document, label Label, visit func(part) error) error {
	whole, err := mail.Read(withHeader(outer, label))
	if err != nil && !mail.IsUnknownCharset(err) {
		return fmt.Errorf("it is not MIME (%w); check the port's decode and its mask", err)
	}
	if !slices.ContainsFunc([]string{"Content-Type", "MIME-Version", "From", "Subject"}, whole.Header.Has) {
		return errors.New("it is not MIME, as it has none of a mail's headers; check the port's decode and its mask")
	}
	var refusal error
	err = whole.Walk(func(_ []int, entity *mail.Entity, err error) error {
		p := partOf(entity)
		switch {
		case err != nil && !mail.IsUnknownCharset(err):
			return err
		case slices.Contains(sealedTypes, p.media):
			refusal = errors.New("it is signed or encrypted as MIME, which Waybill cannot check; " +
				"have the file itself sealed by OpenPGP")
		case entity.MultipartReader() == nil:
			refusal = visit(p)
		}
		return refusal
	})
	if err != nil && refusal == nil {
		return fmt.Errorf("it is cut short, or damaged as MIME (%w); have it sent again", err)
	}
	return err
}

// withHeader returns a document from its first header on.
func withHeader(outer *message.Document, label Label) io.Reader {
	source := bufio.NewReader(outer.Reader())
	if strings.HasPrefix(strings.ToLower(label.ContentType), "multipart/") { // a request has that header apart
		return io.MultiReader(strings.NewReader("Content-Type: "+label.ContentType+"\r\n\r\n"), source)
	}
	skipMark(source)
	return source
}

func partOf(entity *mail.Entity) part {
	contentType, disposition := entity.Header.Get("Content-Type"), entity.Header.Get("Content-Disposition")
	firstWord := func(header string) string {
		word, _, _ := strings.Cut(header, ";")
		return strings.ToLower(strings.TrimSpace(word))
	}
	return part{
		Label:      Label{cmp.Or(fileNameIn(disposition, "filename"), fileNameIn(contentType, "name")), contentType},
		content:    entity.Body,
		media:      cmp.Or(firstWord(contentType), "text/plain"),
		isAttached: firstWord(disposition) == "attachment",
		hasID:      entity.Header.Has("Content-ID"),
	}
}

func (mimeLayer) Wrap(w io.Writer, inner Label) (io.WriteCloser, error) {
	var header mail.Header
	header.SetContentDisposition("attachment", map[string]string{"filename": inner.Name})
	header.Set("Content-Transfer-Encoding", "base64")
	header.Set("Content-Type", inner.ContentType)
	header.Set("MIME-Version", "1.0")
	if err := textproto.WriteHeader(w, header.Header); err != nil {
		return nil, err
	}
	lines := &lineBreaker{to: w}
	encoded := base64.NewEncoder(base64.StdEncoding, lines)
	return closers{encoded, []io.Closer{encoded, lines}}, nil
}

// A lineBreaker keeps to the length of line that MIME allows. The library's writer takes no text but UTF-8.
type lineBreaker struct {
	to     io.Writer
	column int
}

func (l *lineBreaker) Write(text []byte) (int, error) {
	const longest = 76
	var lines []byte
	for _, c := range text {
		if l.column == longest {
			lines, l.column = append(lines, "\r\n"...), 0
		}
		lines, l.column = append(lines, c), l.column+1
	}
	_, err := l.to.Write(lines)
	return len(text), err
}

func (l *lineBreaker) Close() error {
	_, err := io.WriteString(l.to, "\r\n")
	return err
}
