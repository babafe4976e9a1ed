package xml

import (
	"bytes"
	"errors"
	"io"
)

// ErrHasDoctype is why CopyRoot has written nothing: a DOCTYPE can give attributes that the root's own text lacks.
var ErrHasDoctype = errors.New("the document has a DOCTYPE")

// CopyRoot reads a whole document, and writes its root element as it is spelt there, in UTF-8 with LF for line ends.
// It builds no tree. A fault in the document may be found when some has been written.
func CopyRoot(to io.Writer, r io.Reader, options Options) error {
	s := NewScanner(r, options)
	defer s.Release()
	if _, err := s.Root(); err != nil {
		return err
	}
	if s.doctype.text != "" {
		return ErrHasDoctype
	}
	var err, writeErr error
	from := bytes.LastIndexByte(s.in.passed(), '<') // a start tag has only one
	write := func() {
		if writeErr == nil {
			_, writeErr = to.Write(s.in.passed()[from:])
		}
		from = 0
	}
	s.in.beforeWidening = write
	for s.Depth() > 0 && err == nil && writeErr == nil {
		_, err = s.Next()
	}
	s.in.beforeWidening = nil
	if err == nil {
		write()
	}
	if writeErr != nil {
		return writeErr
	}
	return s.skipRest()
}

// A Span is a stretch of a document, in bytes of its text as UTF-8 with LF for line ends.
type Span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// RootSpan gives what CopyRoot would write of the document that n was read from, or the zero Span if that is nothing.
func RootSpan(n *Node) Span {
	if t := n.Document().tree(); t.doctype == "" {
		return t.rootSpan
	}
	return Span{}
}

// CopySpan is CopyRoot for a document that has been read before, and so need not be checked.
func CopySpan(to io.Writer, r io.Reader, options Options, span Span) error {
	in := source{reader: r, decoded: options.Decoded, buffer: make([]byte, steadyBufferBytes)}
	text := make([]byte, 4*steadyBufferBytes)
	for offset := int64(0); offset < span.End; {
		size, err := in.read(text)
		within := func(at int64) int64 { return min(max(at-offset, 0), int64(size)) }
		if _, err := to.Write(text[within(span.Start):within(span.End)]); err != nil {
			return err
		}
		if offset += int64(size); offset < span.End && isEnd(err) {
			return io.ErrUnexpectedEOF
		} else if offset < span.End && err != nil {
			return err
		}
	}
	return nil
}
