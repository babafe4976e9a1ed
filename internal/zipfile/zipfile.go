// Package zipfile opens a file that is one zip archive, from its first byte to its last.
//
// The library takes the last archive that it finds in a file, whatever surrounds that. In a file that was cut short,
// that may be one of its members. In two that were joined, it is only one of them.
package zipfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// The marks that start an archive's records, and the sizes of those.
const (
	memberMark, endMark, locatorMark = "PK\x03\x04", "PK\x05\x06", "PK\x06\x07"
	endSize, locatorSize, end64Size  = 22, 20, 56
	searchedSize                     = 65 << 10 // as in the library
)

var errNotOne = errors.New("it was cut short, or joined with another file")

// Open allows any names, so the caller must not use them as paths.
func Open(file io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	tailStart := max(0, size-searchedSize-locatorSize)
	tail, err := io.ReadAll(io.NewSectionReader(file, tailStart, size-tailStart))
	if err != nil {
		return nil, err
	}
	if !isOneArchive(tail, tailStart) {
		return nil, errNotOne
	}
	return archive, nil
}

// isOneArchive reports whether the closing record stands where it says, counted from the file's start, and no member
// follows it.
func isOneArchive(tail []byte, tailStart int64) bool {
	end := bytes.LastIndex(tail[:max(0, len(tail)-endSize+len(endMark))], []byte(endMark))
	if end < 0 || bytes.Contains(tail[end+endSize:], []byte(memberMark)) {
		return false
	}
	if locator := end - locatorSize; locator >= 0 && bytes.HasPrefix(tail[locator:], []byte(locatorMark)) { // Zip64
		end64 := binary.LittleEndian.Uint64(tail[locator+8:])
		return int64(end64)+end64Size == tailStart+int64(locator)
	}
	directorySize, directory := binary.LittleEndian.Uint32(tail[end+12:]), binary.LittleEndian.Uint32(tail[end+16:])
	return int64(directory)+int64(directorySize) == tailStart+int64(end)
}
