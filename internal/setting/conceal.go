package setting

import (
	"cmp"
	"slices"
	"strings"
)

// A use is a variable's value in a setting, whose text is given as it was filled in.
type use struct{ name, value, text string }

func (d *Decoder) noteUses(written, filled string) {
	for _, ref := range reference.FindAllString(written, -1) {
		if parts := wellFormedRef.FindStringSubmatch(ref); parts != nil {
			d.uses = append(d.uses, use{parts[1], d.Variables[parts[1]], filled})
		}
	}
}

// Concealer puts ${NAME} back for each variable's value in a setting, or in a part of one, since any may be a secret.
// A long value is also known in other text, such as the earlier steps that an instance follows.
func (d *Decoder) Concealer(text string) *strings.Replacer {
	const shortest, unmistakable = 4, 12
	var found []use
	for _, u := range d.uses {
		if len(u.value) >= shortest && strings.Contains(text, u.value) && (len(u.value) >= unmistakable || strings.Contains(u.text, text)) {
			found = append(found, u)
		}
	}
	slices.SortFunc(found, func(a, b use) int { return cmp.Compare(len(b.value), len(a.value)) })
	var pairs []string
	for _, u := range found {
		pairs = append(pairs, u.value, "${"+u.name+"}")
	}
	return strings.NewReplacer(pairs...)
}
