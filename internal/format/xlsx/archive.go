package xlsx

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/richardlehane/mscfb"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/zipfile"
)

// The limits of a workbook, unpacked.
const (
	maxBytes       = 2 << 30
	maxParts       = 10_000
	maxSharedBytes = 256 << 20
	maxIndexBytes  = 32 << 20 // of a part that lists sheets or styles
)

// An archive is the zip file that a workbook is. It is for one goroutine.
type archive struct {
	parts map[string]*zip.File // by their names in lower case
}

func openArchive(document *message.Document) (*archive, error) {
	if err := refuseOldContainer(document); err != nil {
		return nil, err
	}
	reader, err := zipfile.Open(document.ReaderAt(), document.Size)
	if err != nil {
		return nil, reject(fmt.Errorf("it is not a whole .xlsx workbook (%w); have it sent again or, "+
			"if it is text or HTML under that name, save it as a workbook in Excel", err))
	}
	reader.RegisterDecompressor(zip.Deflate, flate.NewReader)
	if len(reader.File) > maxParts {
		return nil, message.Rejected.Errorf("it has more than the limit of %d parts; split it", maxParts)
	}
	a, room := &archive{parts: map[string]*zip.File{}}, uint64(maxBytes)
	for _, part := range reader.File {
		if part.UncompressedSize64 > room { // and no part is read past the size that it states
			return nil, message.Rejected.Errorf("unpacked, it is over the limit of %d GB; split it", maxBytes>>30)
		}
		room -= part.UncompressedSize64
		a.parts[keyOf(part.Name)] = part
	}
	return a, nil
}

func keyOf(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// refuseOldContainer knows the compound file of Excel 97, in which today's Excel also keeps what it encrypts.
func refuseOldContainer(document *message.Document) error {
	const signature = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"
	start, err := io.ReadAll(io.LimitReader(document.Reader(), int64(len(signature))))
	if err != nil || string(start) != signature {
		return err
	}
	if isEncrypted(document) {
		return message.Rejected.Errorf("it is a workbook with a password, which Waybill cannot take; " +
			"have it saved without one, and encrypted by OpenPGP instead")
	}
	return message.Rejected.Errorf("it is in Excel's old format, .xls, which Waybill does not read; " +
		"have it saved as .xlsx")
}

// check reads every part, and so tests its checksum.
func (a *archive) check() error {
	for name := range a.parts {
		content, err := a.open(name, maxBytes)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return damaged(name, err)
		}
	}
	return nil
}

// open returns a part's content, which holds nothing that needs closing.
func (a *archive) open(name string, limit uint64) (io.Reader, error) {
	part := a.parts[keyOf(name)]
	if part == nil {
		return nil, damaged(name, errors.New("it is missing"))
	}
	if part.UncompressedSize64 > limit {
		return nil, message.Rejected.Errorf("its part %s is over the limit of %d MB; split the workbook",
			message.OfText(name).Brief(), limit>>20)
	}
	content, err := part.Open()
	return content, damaged(name, err)
}

// digest is the same only for parts that are stored alike. The part must exist.
func (a *archive) digest(name string) (string, error) {
	part, hash := a.parts[keyOf(name)], sha256.New()
	stored, err := part.OpenRaw()
	if err == nil {
		_, err = io.Copy(hash, stored)
	}
	return fmt.Sprintf("%d %d %x", part.Method, part.CRC32, hash.Sum(nil)), damaged(name, err)
}

// decode reads a small part into a struct.
func decode[T any](a *archive, name string) (decoded T, _ error) {
	content, err := a.open(name, maxIndexBytes)
	if err != nil {
		return decoded, err
	}
	data, err := io.ReadAll(content)
	if err == nil {
		err = stdxml.Unmarshal(data, &decoded)
	}
	return decoded, damaged(name, err)
}

// A link leads from one part to another.
type link struct {
	ID   string `xml:"Id,attr"`
	Kind string `xml:"Type,attr"`
	Part string `xml:"Target,attr"`
}

// linksOf returns those of a part, or of the archive for "". Each has its kind's last word, and its part's whole name.
func (a *archive) linksOf(name string) ([]link, error) {
	folder, base := path.Split(name)
	list, err := decode[struct {
		Links []link `xml:"Relationship"`
	}](a, folder+"_rels/"+base+".rels")
	for i := range list.Links {
		l := &list.Links[i]
		l.Kind = path.Base(l.Kind)
		if !path.IsAbs(l.Part) {
			l.Part = path.Join(folder, l.Part)
		}
	}
	return list.Links, err
}

func damaged(part string, err error) error {
	if err == nil {
		return nil
	}
	return reject(fmt.Errorf("the workbook is damaged in its part %s: %w; have it saved and sent again",
		message.OfText(part).Brief(), err))
}

// reject leaves an error of the box its kind, since that is no fault of the workbook.
func reject(err error) error {
	if message.FailureOf(err) == message.Failed {
		return message.Rejected.Mark(err)
	}
	return err
}

func isEncrypted(document *message.Document) bool {
	container, err := mscfb.New(document.ReaderAt())
	return err == nil &&
		slices.ContainsFunc(container.File, func(stream *mscfb.File) bool { return stream.Name == "EncryptedPackage" })
}

// MayBe reports whether a file starts as a workbook does, and as any other zip archive.
func MayBe(start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) }
