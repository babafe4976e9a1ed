// Package flatfile reads and writes text files that a BizTalk flat-file schema describes.
// Both directions are UTF-8 with no byte-order mark. docs/flat-files.md lists what is supported.
package flatfile

import (
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/schema"
	"github.com/waybill/waybill/internal/xml"
)

// A Schema is a loaded flat-file XSD. It never changes, so goroutines may share it.
type Schema struct {
	root *part
	// perRecord is the root with its repeat taken away, or nil if the root does more than repeat records.
	perRecord *part
	parts     int
	files     []string
	// fields lists them all, and promoted has the property of each that BizTalk promotes.
	fields   []*part
	promoted map[*part]string

	codepage int
	widthOf  func(rune) int      // in positions
	changeOf func(string) string // of letter case, when writing; or nil

	earlyTermination bool
	infixBreakup     bool
	suppressEmpty    bool
	generateEmpty    bool
	// thorough lets an optional field give way to a required one after it.
	thorough bool
	// blankLinesMatter is set when an empty line may be part of the structure.
	blankLinesMatter bool
}

// Root returns the name of the root element.
func (s *Schema) Root() xml.Name { return s.root.name }

// Encoding returns the character set of the schema's code page. It is empty if there is none, and for Unicode, which a
// byte-order mark or the default covers.
func (s *Schema) Encoding() (charset.Name, error) {
	name, known := charset.OfCodePage(s.codepage)
	if !known && s.codepage != 0 {
		return "", fmt.Errorf("its codepage %d is not supported; set the port's encoding: %s",
			s.codepage, charset.Usual)
	}
	if name.IsUnicode() {
		return "", nil
	}
	return name, nil
}

// Debatches reports whether BizTalk would make a message of each record: nothing directly under the root repeats.
func (s *Schema) Debatches() bool { return !s.root.content.repeatsWithin() }

// RepeatsRecords reports whether the root only repeats records, so that Options.Debatch can take it apart.
func (s *Schema) RepeatsRecords() bool { return s.perRecord != nil }

// HasDelimiter reports whether some record separates its children by that text.
func (s *Schema) HasDelimiter(text string) bool { return s.root.hasDelimiter(text) }

func (p *part) hasDelimiter(text string) bool {
	if p.kind == record {
		return (!p.positional && p.delimiter.text == text) || p.content.hasDelimiter(text)
	}
	return slices.ContainsFunc(p.members, func(member *part) bool { return member.hasDelimiter(text) })
}

type kind uint8

const (
	field kind = iota
	record
	sequence
	choice
)

type childOrder uint8

const (
	infix childOrder = iota
	prefix
	postfix
)

const unbounded = schema.Unbounded

// A part is a field, a record or a group. Refs and named types are expanded, so each part has one place.
type part struct {
	kind        kind
	name        xml.Name
	least, most int
	number      int // its sequence_number

	members []*part // of a group

	// owner is the record whose child this is; nil for the root.
	owner *part
	// stops end the text of a field or a record: its owners' delimiters, the longest first.
	stops stops

	recordLayout
	fieldLayout
}

type recordLayout struct {
	content           *part // a sequence
	positional        bool
	order             childOrder
	delimiter, repeat delimiter
	escape            string
	tag               string
	tagOffset         int
	keepsEmpty        bool // preserve_delimiter_for_empty_data
	trimsTrailing     bool // suppress_trailing_delimiters
}

type fieldLayout struct {
	attribute      bool
	wrap, pad      string
	right          bool
	offset, length int
	minLength      int
	moment         *momentFormat
	fallback       string // the XSD's default or fixed value
	hasFallback    bool
}

func (p *part) isGroup() bool { return p.kind == sequence || p.kind == choice }

func (p *part) String() string {
	if p.kind == record {
		return "record " + p.name.Local
	}
	return "field " + p.name.Local
}

// sharesSlot reports whether all repeats of p stand between one pair of its owner's delimiters.
func (p *part) sharesSlot() bool { return !p.isGroup() && p.most > 1 && p.owner.repeat.isSet() }

func (p *part) repeatsWithin() bool {
	return p.most > 1 || slices.ContainsFunc(p.members, (*part).repeatsWithin)
}

// hasField reports whether p is a field, or a group with one outside its records.
func (p *part) hasField() bool {
	return p.kind == field || slices.ContainsFunc(p.members, (*part).hasField)
}

// contains reports whether p, or any part inside it, passes the test.
func (p *part) contains(test func(*part) bool) bool {
	return test(p) || (p.content != nil && p.content.contains(test)) ||
		slices.ContainsFunc(p.members, func(member *part) bool { return member.contains(test) })
}

// withOneRecord returns a root that takes one occurrence of its only repeating child, or nil if it has other content.
func (p *part) withOneRecord() *part {
	if len(p.content.members) != 1 || !p.content.repeatsWithin() || p.content.hasField() || p.tag != "" ||
		p.repeat.isSet() {
		return nil
	}
	root, content := *p, *p.content
	root.content, content.members = &content, []*part{content.members[0].once()}
	return &root
}

func (p *part) once() *part {
	single := *p
	single.least, single.most = 1, 1
	if p.kind == choice || len(p.members) == 1 {
		single.members = nil
		for _, member := range p.members {
			single.members = append(single.members, member.once())
		}
	}
	return &single
}

// isOneLine reports whether every document with this root is a single line.
func (p *part) isOneLine() bool {
	if !p.delimiter.isLineEnd() {
		return false
	}
	return p.order != prefix && p.content.isOneSlot() && !p.content.contains(func(inner *part) bool {
		return inner.delimiter.lineEnds() > 0 || inner.repeat.lineEnds() > 0
	})
}

func (p *part) isOneSlot() bool {
	return p.most == 1 && (p.kind != sequence || len(p.members) == 1) &&
		!slices.ContainsFunc(p.members, func(member *part) bool { return !member.isOneSlot() })
}
