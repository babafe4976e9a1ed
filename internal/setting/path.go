package setting

import (
	"path/filepath"
	"strings"
)

// Path returns where a path in the settings leads. A backslash in a relative one is read as a slash, so that an app
// written on Windows runs anywhere.
func Path(appDir, written string) string {
	if filepath.IsAbs(written) {
		return written
	}
	return filepath.Join(appDir, strings.ReplaceAll(written, `\`, "/"))
}
