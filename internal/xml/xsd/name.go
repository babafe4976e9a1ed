package xsd

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/xml"
)

const schemaNamespace = "http://www.w3.org/2001/XMLSchema"

func isNameToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !nameChars.contains(r) })
}

func isName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isNameToken(text) && nameStartChars.contains(first)
}

func resolveQName(text string, scope *xml.Node) (xml.Name, bool) {
	prefix, local, valid := xml.SplitName(text)
	space, declared := scope.LookupPrefix(prefix)
	return xml.Name{Space: space, Local: local}, valid && declared
}

func compareNames(a, b xml.Name) int {
	return cmp.Or(cmp.Compare(a.Space, b.Space), cmp.Compare(a.Local, b.Local))
}
