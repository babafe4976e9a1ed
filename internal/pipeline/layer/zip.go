package layer

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/zipfile"
)

type zipLayer struct{}

func (zipLayer) Extension() string   { return ".zip" }
func (zipLayer) ContentType() string { return "application/zip" }

func (zipLayer) Open(outer *message.Document, _ Label, visit Visitor) error {
	archive, err := zipfile.Open(outer.ReaderAt(), outer.Size)
	if err != nil {
		return fmt.Errorf("it is not a whole zip archive (%w); have it sent again, or check the port's decode", err)
	}
	members := slices.DeleteFunc(archive.File, isClutter)
	if err := checkDirectory(members); err != nil {
		return err
	}
	for _, member := range members {
		content, err := member.Open()
		if err != nil {
			return fmt.Errorf("opening %s in it: %w; have it packed by the usual method, Deflate",
				message.OfText(nameOf(member)).Brief(), err)
		}
		if err := errors.Join(visit(Label{Name: nameOf(member)}, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// isClutter holds for folders, and for the hidden files that the Finder, Explorer and Office leave in them.
func isClutter(member *zip.File) bool {
	isFolder := strings.HasSuffix(member.Name, "/") || strings.HasSuffix(member.Name, `\`)
	base := strings.ToLower(path.Base(strings.ReplaceAll(member.Name, `\`, "/")))
	return (isFolder && member.UncompressedSize64 == 0) || strings.HasPrefix(member.Name, "__MACOSX/") ||
		strings.HasPrefix(base, "~$") || slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini"}, base)
}

// checkDirectory refuses at once what the archive says of itself.
func checkDirectory(members []*zip.File) error {
	const encrypted = 1
	if len(members) > MaxMembers {
		return errTooMany
	}
	room := uint64(MaxSize)
	for _, member := range members {
		if member.Flags&encrypted != 0 {
			return errors.New("it has a password, which Waybill cannot take; have it encrypted by OpenPGP instead")
		}
		if member.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("its member %s is a link, and not the file that it leads to; have that packed instead",
				message.OfText(nameOf(member)).Brief())
		}
		if member.UncompressedSize64 > room {
			return errTooLarge
		}
		room -= member.UncompressedSize64
	}
	return nil
}

// nameOf reads what is not UTF-8 as the format lays down.
func nameOf(member *zip.File) string {
	if utf8.ValidString(member.Name) {
		return member.Name
	}
	name, _ := charmap.CodePage437.NewDecoder().String(member.Name) // every byte is a character
	return name
}

// Wrap gives no real time, so that a message is the same bytes whenever it is written.
func (zipLayer) Wrap(w io.Writer, inner Label) (io.WriteCloser, error) {
	archive := zip.NewWriter(w)
	earliest := time.Date(1980, 1, 1, 12, 0, 0, 0, time.UTC)
	member, err := archive.CreateHeader(&zip.FileHeader{Name: inner.Name, Method: zip.Deflate, Modified: earliest})
	return closers{member, []io.Closer{archive}}, err
}
