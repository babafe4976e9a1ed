package folder

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/cespare/xxhash/v2"
)

type takenFile struct {
	Name   []byte `json:"name"` // bytes, since a name need not be UTF-8
	Marker []byte `json:"marker,omitempty"`
	// Hash is in hexadecimal. It is a SHA-256, unless IsQuick says that it is an XXH64.
	Hash    string `json:"hash"`
	IsQuick bool   `json:"quick,omitempty"`
	fileState
	// Fresh says that it was read within its state's blind spot, so only its content can show that it is unchanged.
	Fresh bool `json:"fresh,omitempty"`
	// Link says that the name is a link. The state and the hash are its target's, which is never moved or removed.
	Link bool `json:"link,omitempty"`
	// Vanished says that its server no longer showed it once it was read. Whatever has its name now is another file.
	Vanished bool `json:"vanished,omitempty"`
}

func (f takenFile) newHash() hash.Hash {
	if f.IsQuick {
		return xxhash.New()
	}
	return sha256.New()
}

func (f takenFile) standsAt(files Files, path string) bool {
	info, err := f.stat(files, path)
	return err == nil && info.Mode().IsRegular() && stateFrom(info) == f.fileState
}

// canBeShared reports whether the file can be read again, and opened a second time meanwhile. A mailbox may allow
// neither.
func (f takenFile) canBeShared(files Files, path string) bool {
	file, err := f.open(files, path)
	if err != nil {
		return false
	}
	defer file.Close()
	if _, err := file.ReadAt(make([]byte, 1), 0); err != nil && !errors.Is(err, io.EOF) {
		return false
	}
	second, err := f.open(files, path)
	return err == nil && second.Close() == nil
}

// compareClaimed is compare for a file that has its hidden name. A link that has lost its target is still taken.
func (f takenFile) compareClaimed(files Files, hidden string) (starts, same bool, _ error) {
	if lost, err := f.hasLostTarget(files, hidden); lost || err != nil {
		return lost, lost, err
	}
	starts, same, err := f.compare(files, hidden)
	if err != nil && files.MayBeMailbox() && f.standsAt(files, hidden) { // it gives out each file once
		return true, true, nil
	}
	if f.Link && isMissing(err) { // it must not pass for a link that was never claimed
		return false, false, fmt.Errorf("the target of %s went away while it was being checked", f.Name)
	}
	return starts, same, err
}

// compare says whether the file at path starts with what was read, and whether that is all of it.
func (f takenFile) compare(files Files, path string) (starts, same bool, _ error) {
	file, err := f.open(files, path)
	if errors.Is(err, ErrLink) {
		return false, false, nil
	}
	if err != nil {
		return false, false, err
	}
	defer file.Close()
	hash := f.newHash()
	if _, err := io.CopyBuffer(hash, io.LimitReader(file, f.Size), make([]byte, min(256<<10, f.Size+1))); err != nil {
		return false, false, err
	}
	more, err := io.CopyN(io.Discard, file, 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	starts = hex.EncodeToString(hash.Sum(nil)) == f.Hash
	return starts, starts && more == 0, err
}
