package selftest

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
)

var (
	// urlWord is a part of a URL or of a connection string, with the sign that makes it an option's name.
	urlWord = regexp.MustCompile(`[^:/\\@?&=;,{}]+=?`)
	// suggestion names the user's own tables.
	suggestion = regexp.MustCompile(`(did you mean|choose from) .*`)
	// address is one that a host's name may have led to.
	address = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b|\[[0-9a-fA-F]*:[0-9a-fA-F:.%\w]*\]`)
)

// newHider returns a function that takes out of a text whatever the URL says: drivers' errors quote hosts and logins.
func newHider(connection string, at database.Address) func(string) string {
	const mask, short = "***", 4
	_, rest, _ := strings.Cut(connection, ":")
	words := []string{at.Password, at.File}
	for _, word := range urlWord.FindAllString(rest, -1) {
		if !strings.HasSuffix(word, "=") {
			decoded, _ := url.PathUnescape(word)
			words = append(words, strings.TrimSpace(word), decoded)
		}
	}
	slices.SortFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pattern := address.String() + "|" + suggestion.String()
	for _, word := range slices.Compact(words) {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(word, ""))
		switch {
		case len(word) > short:
			pattern += "|" + quoted
		case word != "": // which is part of many other words
			pattern += `|\b` + quoted + `\b`
		}
	}
	private := regexp.MustCompile("(?i)" + pattern)
	return func(text string) string { return private.ReplaceAllLiteralString(text, mask) }
}
