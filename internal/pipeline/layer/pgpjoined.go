package layer

import (
	"bufio"
	"cmp"
	"compress/flate"
	"compress/zlib"
	"errors"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var errSecondMessage = errors.New("more follows its OpenPGP message, as if two files were joined")

// checkSingle goes through a file's outermost packets, since the library passes over whatever follows the first
// message. Text may stand around armor.
func checkSingle(file io.Reader) error {
	source := bufio.NewReader(file)
	packets, isArmored, err := unarmored(source)
	for bodies := 0; err == nil; {
		var body io.Reader
		if body, err = nextBody(packets); body == nil || err != nil {
			continue
		}
		if bodies++; bodies > 1 {
			return errSecondMessage
		}
		if _, err = io.Copy(io.Discard, body); err == nil {
			err = skipAny(packets, "\x00\x1A\r\n ")
		}
	}
	if errors.Is(err, io.EOF) && isArmored {
		_, err = armor.Decode(source)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, errSecondMessage)
}

// nextBody reads a packet, and returns its content if it is one that holds a message.
func nextBody(packets *bufio.Reader) (io.Reader, error) {
	// gpg states no length for a compressed packet, so only the end of its stream shows where that ends.
	const deflated, zlibbed = "\xA3\x01", "\xA3\x02"
	if start, _ := packets.Peek(len(deflated)); string(start) == deflated || string(start) == zlibbed {
		isZlib := string(start) == zlibbed
		_, _ = packets.Discard(len(start)) // they are in the buffer
		if isZlib {
			return zlib.NewReader(packets)
		}
		return flate.NewReader(packets), nil
	}
	next, err := packet.Read(packets)
	if _, isUnknown := errors.AsType[pgperrors.UnsupportedError](err); isUnknown { // such as another recipient's key
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	switch p := next.(type) {
	case *packet.SymmetricallyEncrypted:
		return p.Contents, nil
	case *packet.AEADEncrypted:
		return p.Contents, nil
	case *packet.Compressed:
		return p.Body, nil
	case *packet.LiteralData:
		return p.Body, nil
	}
	return nil, nil
}
