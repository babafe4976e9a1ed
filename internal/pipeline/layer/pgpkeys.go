package layer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/waybill/waybill/internal/setting"
)

// PGPSettings are the keys for OpenPGP.
type PGPSettings struct {
	setting.At
	KeyFile        string `yaml:"key_file" secret:"file" doc:"Your private key. It decrypts what arrives, and signs what is sent."`
	KeyPassword    string `yaml:"key_password" secret:"value" doc:"The passphrase of key_file."`
	PartnerKeyFile string `yaml:"partner_key_file" secret:"file" doc:"The other side's public key, or several. What arrives must be signed by one, and what is sent is encrypted for all."`
	Armor          bool   `yaml:"armor" default:"false" doc:"Send text, and not bytes. Either is read."`

	standsIn bool
}

// StandIn is for test cases: the layer then reads no key, and only renames a file.
func (s *PGPSettings) StandIn() { s.standsIn = true }

// Validate implements setting.Validator.
func (s *PGPSettings) Validate(problems *setting.Problems) {
	if !s.Has("key_file") && !s.Has("partner_key_file") {
		problems.Add(s.Start, "pgp needs key_file, partner_key_file or both")
	}
}

func (s *PGPSettings) layer(dir string, problems *setting.Problems) Layer {
	l := pgpLayer{armor: s.Armor, standsIn: s.standsIn}
	if s.standsIn {
		return l
	}
	var err error
	if l.own, err = readKeys(dir, s.KeyFile); err == nil {
		err = unlock(l.own, s.KeyPassword)
	}
	if err != nil {
		problems.Add(s.Of("key_file"), "key_file: %v", err)
	}
	if l.partners, err = readKeys(dir, s.PartnerKeyFile); err != nil {
		problems.Add(s.Of("partner_key_file"), "partner_key_file: %v", err)
	}
	return l
}

func readKeys(dir, name string) (openpgp.EntityList, error) {
	if name == "" {
		return nil, nil
	}
	data, err := os.ReadFile(setting.Path(dir, name))
	if err != nil {
		return nil, err
	}
	var keys openpgp.EntityList
	for _, block := range splitArmored(data) {
		packets, _, err := unarmored(bufio.NewReader(bytes.NewReader(block)))
		var more openpgp.EntityList
		if err == nil {
			more, err = openpgp.ReadKeyRing(packets)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a file of OpenPGP keys (%w); export it again", name, err)
		}
		keys = append(keys, more...)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s has no OpenPGP key; export it again", name)
	}
	return keys, nil
}

const armorStart = "-----BEGIN PGP"

// splitArmored returns each block of a file in which several were put one after another.
func splitArmored(data []byte) (blocks [][]byte) {
	parts := bytes.Split(data, []byte(armorStart))
	if len(parts) == 1 {
		return parts
	}
	for _, part := range parts[1:] {
		blocks = append(blocks, append([]byte(armorStart), part...))
	}
	return blocks
}

// unarmored goes by the first byte, whose highest bit is set in every packet.
func unarmored(source *bufio.Reader) (packets *bufio.Reader, isArmored bool, _ error) {
	skipMark(source)
	start, err := source.Peek(1)
	if err != nil || start[0]&0x80 != 0 {
		return source, false, err
	}
	block, err := armor.Decode(source)
	if err != nil {
		return nil, true, err
	}
	return bufio.NewReader(block.Body), true, nil
}

func unlock(keys openpgp.EntityList, password string) error {
	if slices.ContainsFunc(keys, func(key *openpgp.Entity) bool { return key.PrivateKey == nil }) {
		return errors.New("this is a public key; export the secret one, or name this as partner_key_file")
	}
	for _, key := range keys {
		if key.DecryptPrivateKeys([]byte(password)) != nil {
			return errors.New("key_password is not its passphrase")
		}
	}
	return nil
}
