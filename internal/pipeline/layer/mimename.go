package layer

import (
	"fmt"
	"io"
	"mime"
	"regexp"
	"strings"

	"github.com/waybill/waybill/internal/charset"
)

var (
	// labelled is the start of a parameter that names its character set. The library takes only UTF-8 there.
	labelled = regexp.MustCompile(`(?i)name\*(?:0\*)?="?([^'";]+)'`)
	// unquoted is a name that should have had quotes, as one with a space should.
	unquoted = regexp.MustCompile(`(?i)(name=)([^";]*[^";\s])`)

	words = mime.WordDecoder{CharsetReader: func(label string, text io.Reader) (io.Reader, error) {
		name, known := charset.Lookup(label)
		if !known {
			return nil, fmt.Errorf("the character set %s is not known", label)
		}
		return name.Codec().NewDecoder().Reader(text), nil
	}}
)

// fileNameIn returns that parameter of a header, in whichever way a mail program has spelt it, or "".
func fileNameIn(header, parameter string) string {
	set := charset.UTF8
	if at := labelled.FindStringSubmatchIndex(header); at != nil {
		if name, known := charset.Lookup(header[at[2]:at[3]]); known {
			set = name
		}
		header = header[:at[2]] + "utf-8" + header[at[3]:]
	}
	_, parameters, err := mime.ParseMediaType(header)
	if err != nil {
		_, parameters, _ = mime.ParseMediaType(unquoted.ReplaceAllString(header, `$1"$2"`)) // or it has no name
	}
	name, _ := set.Codec().NewDecoder().String(parameters[parameter]) // which replaces what is invalid
	if decoded, err := words.DecodeHeader(name); err == nil {
		name = decoded
	}
	return strings.TrimSpace(name)
}
