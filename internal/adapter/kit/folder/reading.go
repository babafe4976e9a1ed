package folder

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/failpoint"
	"github.com/waybill/waybill/internal/message"
)

// A reading is a file that has been streamed into the box.
type reading struct {
	takenFile
	document *message.Document
	// fault is why its message is to be suspended.
	fault string
	// unclosed is the file, under take: read. Many mailboxes count it as fetched only when it is closed.
	unclosed File
}

// isOnlyCopy says that the file may not be there to be read again.
func (r *reading) isOnlyCopy() bool { return r.Vanished || r.unclosed != nil }

// read returns nil if the file is not at rest.
func (p *poller) read(ctx context.Context, files Files, store adapter.StoreFunc, listed candidate) (*reading, error) {
	name := within(p.scanner.dir(), listed.Name())
	r := &reading{takenFile: takenFile{
		Name: []byte(listed.Name()), Marker: []byte(p.scanner.markers[listed.Name()]),
		fileState: stateFrom(listed), Link: listed.isLink,
	}}
	if !r.standsAt(files, name) || files.IsBeingWritten(name) {
		return nil, nil
	}
	file, err := r.open(files, name)
	if err != nil {
		return nil, err
	}
	sighted := p.scanner.seen[listed.Name()]
	// A checksum is enough to show a change. As a fingerprint, it could be made to equal that of another file.
	r.IsQuick = p.settings.Duplicates != "suspend"
	hash := r.newHash()
	mayBeTorn := sighted.isFresh() && !p.settings.Marker
	r.document, err = store(ctx, io.TeeReader(file, hash))
	failpoint.Reached("take.read")
	r.Hash, r.Fresh = hex.EncodeToString(hash.Sum(nil)), sighted.isFresh()
	if err == nil && p.settings.Take == byReading {
		r.unclosed = file
		return r, nil
	}
	if message.FailureOf(err) == message.Unreachable {
		p.site.Close() // so that a mailbox sees a download that broke off
	}
	_ = file.Close() // before any other request, or some mailboxes refuse it
	if err != nil || !r.wasAtRest(files, name, mayBeTorn) {
		return nil, err
	}
	return r, nil
}

// wasAtRest looks at the file again. It says no only if the file will be there for another try. Where that is not
// known, the copy is kept, and the claim finds out.
func (r *reading) wasAtRest(files Files, name string, mayBeTorn bool) bool {
	info, err := r.stat(files, name)
	switch {
	case err != nil && !files.MayBeMailbox():
		return false
	case err != nil:
		r.Vanished = !files.IsOutage(err)
		if r.document.Size != r.Size {
			r.fault = fmt.Sprintf("the server listed it with %d bytes, gave %d, and then no longer showed it; "+
				"resume it if it is whole, and if the server's sizes are not true, set take: read",
				r.Size, r.document.Size)
			r.Size = r.document.Size
		}
		return true
	case !info.Mode().IsRegular() || stateFrom(info) != r.fileState || r.document.Size != r.Size:
		return false
	case !mayBeTorn:
		return true
	}
	_, same, err := r.compare(files, name)
	return same || (err != nil && files.MayBeMailbox())
}
