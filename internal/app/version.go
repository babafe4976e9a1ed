package app

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/setting"
)

// definitionFile finds the names of maps, scripts and schemas, in quotes or without.
var definitionFile = regexp.MustCompile(`(?i)"[^"\n]+\.(?:js|xslt?|xsd|btm)"|'[^'\n]+\.(?:js|xslt?|xsd|btm)'|[^\s"'\[\]{},:]+\.(?:js|xslt?|xsd|btm)\b`)

// Version digests an app's settings, its scripts, and the files that they name, and those in turn. It leaves out
// variables, which may rightly differ between hosts, and all other files, since ports write and take those.
func (a *App) Version() string {
	paths, digest, seen := []string{filepath.Join(a.Dir, File)}, sha256.New(), map[string]bool{}
	for _, name := range a.Scripts.Names() {
		paths = append(paths, filepath.Join(a.Dir, "scripts", name+".js"))
	}
	for ; len(paths) > 0; paths = paths[1:] {
		if seen[paths[0]] {
			continue
		}
		seen[paths[0]] = true
		text, err := setting.ReadText(paths[0])
		if err != nil { // it only looked like a name
			continue
		}
		fmt.Fprint(digest, len(text), " ", text)
		for _, name := range definitionFile.FindAllString(text, -1) {
			if name = strings.ReplaceAll(strings.Trim(name, `"'`), `\`, "/"); !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(paths[0]), name)
			}
			paths = append(paths, name)
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}

// likeness is the same for two copies of an app that take from the same databases by the same ports.
func (a *App) likeness() string {
	parts := a.ReceiveNames()
	for _, db := range a.Databases {
		parts = append(parts, db.Address.Location)
	}
	slices.Sort(parts)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
