package file

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocateFindsTheMountPointThroughALink(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("/proc/self/task", link); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{link: "/proc", "/proc": "/proc", "/": "/"} {
		if locus, err := (disk{}).Locate(path); err != nil || locus.Mount != want {
			t.Errorf("%s lies at %+v, %v; want under %s", path, locus, err, want)
		}
	}
}

func TestAPinnedAppendWritesNothingOnceTheEndHasMoved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for _, content := range []string{"", "old\ntheirs\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		err := disk{}.Append(path, int64(len("old\n")), true, strings.NewReader("ours\n"))
		if now, _ := os.ReadFile(path); err == nil || string(now) != content {
			t.Errorf("%q became %q, with the error %v", content, now, err)
		}
	}
}
