package layer

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/waybill/waybill/internal/message"
)

type pgpLayer struct {
	own, partners   openpgp.EntityList
	armor, standsIn bool
}

func (l pgpLayer) Extension() string {
	if l.armor {
		return ".asc"
	}
	return ".pgp"
}

func (pgpLayer) ContentType() string { return "application/octet-stream" }

func (l pgpLayer) Open(outer *message.Document, label Label, visit Visitor) error {
	inner := label.without(".pgp", ".gpg", ".asc")
	if l.standsIn {
		return visit(inner, outer.Reader())
	}
	source := bufio.NewReader(outer.Reader())
	if start, _ := source.Peek(100); bytes.Contains(start, []byte(armorStart+" SIGNED MESSAGE")) {
		return errors.New("it is signed as clear text, which does not keep a file's very bytes; " +
			"have it signed by gpg --sign, and not --clearsign")
	}
	packets, _, err := unarmored(source)
	var details *openpgp.MessageDetails
	if err == nil {
		details, err = openpgp.ReadMessage(packets, slices.Concat(l.own, l.partners), refusePassphrase, nil)
	}
	switch {
	case errors.Is(err, errPassphrase):
		return err
	case err != nil:
		return fmt.Errorf("it is not an OpenPGP message for this port's keys (%w); ask its sender which they used", err)
	case len(l.own) > 0 && !details.IsEncrypted:
		return errors.New("it is not encrypted, though the port has key_file; have it sent again")
	case len(l.partners) > 0 && !details.IsSigned:
		return errors.New("it is not signed, though the port has partner_key_file; have it sent again")
	case len(l.partners) > 0 && (details.SignedBy == nil || !slices.Contains(l.partners, details.SignedBy.Entity)):
		return fmt.Errorf("it is signed by the key %016X, which is not in partner_key_file", details.SignedByKeyId)
	}
	return visit(inner.orNamed(details.LiteralData.FileName), &signedReader{
		details: details, needsSignature: len(l.partners) > 0, outer: outer,
	})
}

var errPassphrase = errors.New("it is encrypted with a passphrase, which Waybill cannot take; " +
	"have it encrypted for your public key")

func refusePassphrase(_ []openpgp.Key, isSymmetric bool) ([]byte, error) {
	if isSymmetric {
		return nil, errPassphrase
	}
	return nil, pgperrors.ErrKeyIncorrect
}

// A signedReader fails at the end of a message whose signature is wrong, or that is not the only one in its file.
type signedReader struct {
	details        *openpgp.MessageDetails
	needsSignature bool
	outer          *message.Document
	// ending is kept, since the library checks its hashes anew at each read past the end.
	ending error
}

func (r *signedReader) Read(p []byte) (n int, _ error) {
	if r.ending != nil {
		return 0, r.ending
	}
	n, r.ending = r.details.UnverifiedBody.Read(p)
	if errors.Is(r.ending, io.EOF) && r.needsSignature {
		if wrong := r.details.SignatureError; wrong != nil {
			r.ending = fmt.Errorf("its signature does not hold: %w", wrong)
		} else if r.details.Signature == nil {
			r.ending = errors.New("its signature is missing")
		}
	}
	if errors.Is(r.ending, io.EOF) {
		r.ending = cmp.Or(checkSingle(r.outer.Reader()), io.EOF)
	}
	return n, r.ending
}

func (l pgpLayer) Wrap(w io.Writer, inner Label) (io.WriteCloser, error) {
	var outer []io.Closer
	if l.armor {
		armored, err := armor.Encode(w, "PGP MESSAGE", nil)
		if err != nil {
			return nil, err
		}
		w, outer = armored, []io.Closer{armored}
	}
	content, err := l.seal(w, &openpgp.FileHints{IsBinary: true, FileName: inner.Name})
	if err != nil { // such as a key that has expired, which is no fault of the message
		return nil, message.Unreachable.Errorf("pgp: %v; check the port's keys", err)
	}
	return closers{content, append([]io.Closer{content}, outer...)}, nil
}

func (l pgpLayer) seal(w io.Writer, hints *openpgp.FileHints) (io.WriteCloser, error) {
	var signer *openpgp.Entity
	if len(l.own) > 0 {
		signer = l.own[0]
	}
	if len(l.partners) == 0 {
		return openpgp.Sign(w, signer, hints, nil)
	}
	return openpgp.Encrypt(w, l.partners, signer, hints, nil)
}
