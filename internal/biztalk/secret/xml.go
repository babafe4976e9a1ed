package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

var (
	lastStep = regexp.MustCompile(`'([^']*)'\]$`)
	returned = regexp.MustCompile(`(?i)(\breturn\s+)@?"(?:[^"\\]|\\.)+"`)
	literal  = regexp.MustCompile(`^\s*(?:'[^']+'|"[^"]+")\s*$`)
)

// ScrubXML takes the secrets out of a schema, a map or a stylesheet, and returns the lines that had one.
func (k *Keeper) ScrubXML(document *xml.Node) (lines []int) {
	replace := func(n *xml.Node, value string, line int) {
		if n.Value() != value {
			xml.Edit(n).SetValue(value)
			lines = append(lines, max(line, 1))
		}
	}
	feeders := feedersOfSecrets(document)
	for n := document; n != nil; n = n.NextWithin(document) {
		if n.Kind() != xml.Element {
			if n.Kind() == xml.Text && n.Parent().Name().Local == "Script" &&
				feeders[attribute(n.Parent().Parent().Parent(), "FunctoidID")] {
				replace(n, returned.ReplaceAllString(n.Value(), `$1"`+Placeholder+`"`), n.Parent().Line())
			}
			if n.Kind() == xml.Text && strings.TrimSpace(n.Value()) != "" && holdsSecret(n.Parent()) {
				replace(n, Placeholder, n.Parent().Line())
			} else if n.Parent() != nil {
				replace(n, k.Scrub(n.Value()), n.Parent().Line())
			}
			continue
		}
		for a := range n.Attributes() {
			switch key := strings.ToLower(a.Name().Local); {
			case a.Value() == "":
			case IsName(key) && !strings.Contains(a.Value(), "{"),
				slices.Contains([]string{"value", "default", "fixed"}, key) && holdsSecret(n),
				key == "value" && isSecretInput(n, feeders):
				replace(a, Placeholder, n.Line())
			case key == "select" && literal.MatchString(a.Value()) && holdsSecret(n):
				replace(a, "'"+Placeholder+"'", n.Line())
			default:
				replace(a, k.Scrub(a.Value()), n.Line())
			}
		}
	}
	return slices.Compact(lines)
}

// holdsSecret reports whether an element is, declares or fills something with a secret's name.
func holdsSecret(n *xml.Node) bool {
	if n == nil || n.Kind() != xml.Element {
		return false
	}
	return IsName(n.Name().Local) || IsName(attribute(n, "name")) || endsAtSecret(attribute(n, "Query")) ||
		((n.Name().Local == "text" || n.Name().Local == "value-of") && holdsSecret(n.Parent()))
}

func attribute(n *xml.Node, name string) string {
	if n == nil {
		return ""
	}
	value, _ := n.AttributeValue(name)
	return value
}

func endsAtSecret(path string) bool {
	step := lastStep.FindStringSubmatch(path)
	return step != nil && IsName(step[1])
}

// feedersOfSecrets returns the ids of a map's functoids that are linked to a field with a secret's name.
func feedersOfSecrets(document *xml.Node) map[string]bool {
	feeders := map[string]bool{}
	for n := document; n != nil; n = n.NextWithin(document) {
		if n.Kind() == xml.Element && n.Name().Local == "Link" && endsAtSecret(attribute(n, "LinkTo")) && attribute(n,
			"LinkFrom") != "" {
			feeders[attribute(n, "LinkFrom")] = true
		}
	}
	return feeders
}

// passingText are the functoids whose result is their text: case, concatenate, trim and value mapping.
var passingText = []string{"103", "107", "108", "109", "110", "374", "375"}

// isSecretInput reports whether a functoid's constant ends up in a secret's field, or follows one such as "Password=".
func isSecretInput(n *xml.Node, feeders map[string]bool) bool {
	if n.Name().Local != "Parameter" || !strings.EqualFold(attribute(n, "Type"), "constant") {
		return false
	}
	before := n.PrevSibling()
	for before != nil && before.Kind() != xml.Element {
		before = before.PrevSibling()
	}
	label, isLabel := strings.CutSuffix(attribute(before, "Value"), "=")
	functoid := n.Parent().Parent()
	return slices.Contains(passingText, attribute(functoid, "Functoid-FID")) &&
		(feeders[attribute(functoid, "FunctoidID")] || (isLabel && IsName(label)))
}
