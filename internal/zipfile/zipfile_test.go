package zipfile_test

import (
	"archive/zip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/zipfile"
)

// archiveOf stores its members as they are, as packers do with what will not shrink.
func archiveOf(t *testing.T, comment string, members ...string) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, content := range members {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: "a", Method: zip.Store})
		if err == nil {
			_, err = io.WriteString(member, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.SetComment(comment), archive.Close()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func opens(file string) bool {
	_, err := zipfile.Open(strings.NewReader(file), int64(len(file)))
	return err == nil
}

func TestOnlyOneWholeArchiveOpens(t *testing.T) {
	one, zip64 := archiveOf(t, "", "one"), archiveOf(t, "", slices.Repeat([]string{""}, 1<<16)...)
	for name, c := range map[string]struct {
		file  string
		opens bool
	}{
		"plain":                 {one, true},
		"empty":                 {archiveOf(t, ""), true},
		"with a long comment":   {archiveOf(t, strings.Repeat("c", 1<<16-1), "one"), true},
		"padded":                {one + "\r\n\x1a\x00\x00", true},
		"nested":                {archiveOf(t, "", one), true},
		"Zip64":                 {zip64, true},
		"two":                   {one + archiveOf(t, "", "another"), false},
		"two of one size":       {one + archiveOf(t, "", "two"), false},
		"two of Zip64":          {zip64 + zip64, false},
		"one and part of a two": {one + one[:40], false},
	} {
		if opens(c.file) != c.opens {
			t.Errorf("%s: opens is %v", name, !c.opens)
		}
	}
}

func TestAnArchiveThatIsCutShortDoesNotOpenAsOneOfItsMembers(t *testing.T) {
	whole := archiveOf(t, "", archiveOf(t, "", "January"), archiveOf(t, "", "February"))
	for size := range len(whole) {
		if opens(whole[:size]) {
			t.Fatalf("the first %d bytes of %d open", size, len(whole))
		}
	}
}
