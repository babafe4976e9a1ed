package xlsx

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/waybill/waybill/internal/xml"
)

// maxTextBytes is far more than the 32,767 characters that Excel allows in a cell.
const maxTextBytes = 1 << 20

var errLongText = fmt.Errorf("a cell or a tag is longer than the limit of %d MB", maxTextBytes>>20)

// A tokenReader streams the XML of a large part.
type tokenReader struct {
	scanner *xml.Scanner
	source  io.Reader
	// sinceToken is how much the scanner has read for its next token, all of which it holds in memory.
	sinceToken int
}

func newTokenReader(source io.Reader) *tokenReader {
	t := &tokenReader{source: source}
	t.scanner = xml.NewScanner(t, xml.Options{})
	return t
}

// Read is for the scanner.
func (t *tokenReader) Read(p []byte) (int, error) {
	if t.sinceToken > 4*maxTextBytes {
		return 0, errLongText
	}
	n, err := t.source.Read(p)
	t.sinceToken += n
	return n, err
}

func (t *tokenReader) next() (*xml.Token, error) {
	t.sinceToken = 0
	return t.scanner.Next()
}

// nextElement returns the next start tag at any depth, or io.EOF.
func (t *tokenReader) nextElement() (*xml.Token, error) {
	for {
		if token, err := t.next(); err != nil || token.Kind == xml.StartToken {
			return token, err
		}
	}
}

// nextChild returns the next start tag in the element that is open, or nil at that one's end. The caller reads each
// child to its end.
func (t *tokenReader) nextChild() (*xml.Token, error) {
	for {
		switch token, err := t.next(); {
		case err != nil || token.Kind == xml.EndToken:
			return nil, err
		case token.Kind == xml.StartToken:
			return token, nil
		}
	}
}

// skip reads to the end of the element that is open.
func (t *tokenReader) skip() error {
	for depth := t.scanner.Depth(); t.scanner.Depth() >= depth; {
		if _, err := t.next(); err != nil {
			return err
		}
	}
	return nil
}

// appendText reads to the end of the element that is open, which has only text.
func (t *tokenReader) appendText(text []byte) ([]byte, error) {
	for {
		switch token, err := t.next(); {
		case err != nil || token.Kind == xml.EndToken:
			return text, err
		case token.Kind == xml.StartToken:
			return text, errors.New("a value has an element in it")
		case len(text)+len(token.Text) > maxTextBytes:
			return text, errLongText
		case token.Kind == xml.TextToken:
			text = append(text, token.Text...)
		}
	}
}

// appendRichText reads to the end of the string that is open. It joins the runs of one in several fonts, and leaves
// out phonetic hints.
func (t *tokenReader) appendRichText(text []byte) ([]byte, error) {
	for {
		child, err := t.nextChild()
		switch {
		case child == nil:
			return text, err
		case child.Name.Local == "t":
			text, err = t.appendText(text)
		case child.Name.Local == "r":
			text, err = t.appendRichText(text)
		default:
			err = t.skip()
		}
		if err != nil {
			return text, err
		}
	}
}

func attribute(token *xml.Token, name string) []byte {
	for i := range token.Attributes {
		if token.Attributes[i].Name.Local == name {
			return token.Attributes[i].Value
		}
	}
	return nil
}

// escapes stand for units of UTF-16 that XML cannot hold, such as _x000D_ for a carriage return.
var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)

func unescaped(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has matched
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
