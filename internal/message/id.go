package message

import (
	"fmt"
	"strconv"
	"strings"
)

// An ID is a message's place in a box. Its tag is drawn by the process that stored it, so that no two boxes, and no
// box that was restored, give the same.
type ID struct {
	Tag     string
	Segment int64
	Ordinal int // from 0; shown from 1
	Edit    int // above 0 for an operator's edited copy
	// Bundle, if above 0, makes this the id of several messages that were sent as one. The rest names the first.
	Bundle uint32
}

func (id ID) String() string {
	text := id.Tag + "-" + strconv.FormatInt(id.Segment, 10) + "-" + strconv.Itoa(id.Ordinal+1)
	if id.Edit > 0 {
		text += "-edit" + strconv.Itoa(id.Edit)
	}
	if id.Bundle > 0 {
		text += fmt.Sprintf("-batch%08x", id.Bundle)
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error {
	own, bundle, _ := strings.Cut(string(text), "-batch")
	parts := strings.Split(own, "-")
	if len(parts) == 3 || len(parts) == 4 {
		number, _ := strconv.ParseUint(bundle, 16, 32)
		parsed := ID{Tag: parts[0], Bundle: uint32(number)}
		parsed.Segment, _ = strconv.ParseInt(parts[1], 10, 64)
		parsed.Ordinal, _ = strconv.Atoi(parts[2])
		parsed.Ordinal--
		if len(parts) == 4 {
			parsed.Edit, _ = strconv.Atoi(strings.TrimPrefix(parts[3], "edit"))
		}
		if parsed.Ordinal >= 0 && parsed.String() == string(text) {
			*id = parsed
			return nil
		}
	}
	return fmt.Errorf("%q is not a message id such as k3x9qa-12-7; `waybill list --key KEY` finds the id of a row",
		text)
}
