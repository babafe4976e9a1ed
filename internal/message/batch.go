package message

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A Batch is what one poll brought. The box stores it as one segment.
type Batch struct {
	Port  string            `json:"port"`
	Props map[string]string `json:"props,omitempty"`
	// Whole makes the entries one message. Each is still tracked alone, because its source tracks it alone.
	Whole bool `json:"whole,omitempty"`
	// Errors says that these are failed messages, published again for the ports that take errors. Source is the port
	// that first published them.
	Errors bool   `json:"errors,omitempty"`
	Source string `json:"source,omitempty"`
	// Wrapper is the XML around a whole batch of documents.
	Wrapper *Wrapper `json:"wrapper,omitempty"`
	Origin  Origin   `json:"origin"`
	Entries []Entry  `json:"-"`
	// Tag is the first part of its ids. The box sets it.
	Tag string `json:"-"`
}

// ID returns the id of an entry's message, once the box has the batch as that segment.
func (b *Batch) ID(segment int64, entry int) ID {
	if b.Whole {
		entry = 0
	}
	return ID{Tag: b.Tag, Segment: segment, Ordinal: entry}
}

// A Wrapper makes one XML document of several.
type Wrapper struct {
	Start string `json:"start"`
	End   string `json:"end"`
	Type  string `json:"type"`
}

// An Entry is one row, result set or document of a batch.
type Entry struct {
	// Row is the body unless there is another, in which case it is the fields that the source needs for a write-back.
	Row   Row
	Body  Body
	Props map[string]string // beside the batch's
	Key   Key
	// Parent is nil unless the engine made it of another message.
	Parent *Parent
	// Provenance has no Port if that is the batch's.
	Provenance Provenance
	// Fault, if set, is why the entry is suspended on arrival.
	Fault string
	// Fingerprint, if set, is something by which its port wants to recognise it for as long as it is kept.
	Fingerprint string
	// Reoffered says that the source offers the row again by itself if it fails this time.
	Reoffered bool
}

// SameProps is quick for the parts of a file, which share one map.
func SameProps(a, b map[string]string) bool { return isOneMap(a, b) || maps.Equal(a, b) }

func isOneMap(a, b map[string]string) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// EntryOf returns an entry with that body.
func EntryOf(body Body) Entry {
	if row, one := body.(Row); one {
		return Entry{Row: row}
	}
	return Entry{Body: body}
}

// Entry returns the message as it is stored again: its body, its properties and where its text came from.
func (m *Message) Entry() Entry {
	entry := EntryOf(m.Body)
	entry.Props, entry.Provenance = m.Props, m.Notation.Provenance
	return entry
}

// Origin says where a batch came from, so that a key that comes back is recognised.
type Origin struct {
	// Name is what the history calls it.
	Name string `json:"name,omitempty"`
	// Table is empty if keys are only labels, as a file's name is. Otherwise it scopes them: it names the table and the
	// way that it is tracked. Two origins are one if it agrees, and either Connection or Location does, so a connection
	// can be renamed or a database moved.
	Table      string `json:"table,omitempty"`
	Connection string `json:"connection,omitempty"`
	Location   string `json:"location,omitempty"`
	// Claim is the id that the source's rows were marked with.
	Claim string `json:"claim,omitempty"`
	// WantsOutcome says that each entry's outcome is written back.
	WantsOutcome bool `json:"wants_outcome,omitempty"`
	// Reopens says that a row can be written back as working again after a failure.
	Reopens bool `json:"reopens,omitempty"`
	// SharedKey, if above 0, is how many of a key's values name its row in the source: several entries may have those.
	SharedKey int `json:"shared_key,omitempty"`
	// ReofferAfter is how long after a failure's write-back the source offers the row again.
	ReofferAfter time.Duration `json:"reoffer_after,omitempty"`
	// Volatile fields may differ between two reads of a key without a warning.
	Volatile []string `json:"volatile,omitempty"`
}

func (o Origin) String() string {
	text := "from " + o.Name
	if o.Connection != "" {
		text += " on " + o.Connection
	}
	if o.Claim != "" {
		text += ", claim " + o.Claim
	}
	return text
}

// Heading returns the message that starts with that entry, without its body.
func (b *Batch) Heading(id ID, first *Entry) (m Message) {
	m.ID, m.Port, m.Props = id, b.Port, b.Props
	m.Notation.Provenance = first.Provenance
	m.Notation.Port = cmp.Or(first.Provenance.Port, b.Port)
	if len(b.Props) == 0 && !b.Whole {
		m.Props = first.Props
	} else if len(first.Props) > 0 && !b.Whole {
		m.Props = map[string]string{}
		maps.Copy(m.Props, b.Props)
		maps.Copy(m.Props, first.Props)
	}
	return m
}

// Message returns the message made of the given entries: one of them, unless the batch is whole.
// It is for use by one goroutine.
func (b *Batch) Message(id ID, entries []int) (m Message) {
	first := &b.Entries[entries[0]]
	m = b.Heading(id, first)
	m.Body = first.Body
	switch document, isDocument := first.Body.(*Document); {
	case b.Whole && b.Wrapper != nil && isDocument:
		var text strings.Builder
		for _, entry := range entries {
			text.WriteString(b.Entries[entry].Body.(*Document).Data)
		}
		m.Body = NewDocument(XML, b.Wrapper.Type, b.Wrapper.Start+text.String()+b.Wrapper.End)
	case isDocument:
		m.Body = new(*document)
	case first.Body != nil:
	case b.Whole:
		rows := make(Rows, len(entries))
		for i, entry := range entries {
			rows[i] = b.Entries[entry].Row
		}
		m.Body = rows
	default:
		m.Body = first.Row
	}
	return m
}

// Digest is the same for two reads of an entry whose values are the same, the volatile ones aside.
func (e Entry) Digest(volatile []string) string {
	hash := sha256.New()
	if document, ok := e.Body.(*Document); ok && len(volatile) == 0 {
		fmt.Fprint(hash, document.Data)
	}
	for row := range e.Row.WithDescendants() {
		for i, value := range row.Values {
			name := row.Shape.Fields[i].Name
			if value.Kind != Null && !slices.ContainsFunc(volatile,
				func(v string) bool { return strings.EqualFold(v, name) }) {
				fmt.Fprintf(hash, "%q%q", name, value.String())
			}
		}
		for _, children := range row.Children {
			fmt.Fprintf(hash, "[%d]", len(children))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Outcome is what became of an entry, as told to its source. The numbers are stored in the box;
// a larger one is worse.
type Outcome uint8

// The outcomes.
const (
	Undecided       Outcome = 0
	OutcomeDone     Outcome = 1
	OutcomeWarning  Outcome = 2
	OutcomeRetry    Outcome = 3 // failed, and the source is to offer it again
	OutcomeFailed   Outcome = 4
	OutcomeRejected Outcome = 5
)

// Succeeded reports whether the outcome is done or a warning.
func (o Outcome) Succeeded() bool { return o == OutcomeDone || o == OutcomeWarning }

func (o Outcome) String() string {
	return [...]string{"working", "done", "warning", "failed, to be read again", "failed", "rejected"}[o]
}
