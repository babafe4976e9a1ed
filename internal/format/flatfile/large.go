package flatfile

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// largeFile is the size from which a file that is one message is worth reading twice, so as not to hold its tree.
const largeFile = 1 << 20

// isListOfLines reports whether the root takes any number of records, each on lines of its own. To match them one
// at a time then gives what to match the root would.
func (s *Schema) isListOfLines() bool {
	return s.RepeatsRecords() && s.root.delimiter.isLineEnd() && s.root.order != prefix && !s.blankLinesMatter &&
		s.root.content.isEndless() && !s.root.content.needsSeveral() && !s.root.content.hasRivalRuns()
}

func (p *part) isEndless() bool {
	return p.most == unbounded || len(p.members) == 1 && p.members[0].isEndless()
}

func (p *part) needsSeveral() bool {
	return p.least > 1 || slices.ContainsFunc(p.members, (*part).needsSeveral)
}

// hasRivalRuns reports whether a choice has an alternative that repeats, and so would keep a line which, taken by
// itself, may go to another.
func (p *part) hasRivalRuns() bool {
	return p.kind == choice && slices.ContainsFunc(p.members, (*part).repeatsWithin) && !differByTags(p.members) ||
		slices.ContainsFunc(p.members, (*part).hasRivalRuns)
}

// differByTags reports whether no line can have the tags of two of them. A group has none.
func differByTags(parts []*part) bool {
	for i, a := range parts {
		for _, b := range parts[:i] {
			if a.tagOffset != b.tagOffset || strings.HasPrefix(a.tag, b.tag) || strings.HasPrefix(b.tag, a.tag) {
				return false
			}
		}
	}
	return true
}

// needsNoTree reports whether a file is one message, which nothing at the port looks into.
func (s schemas) needsNoTree(port *codec.Port, file *message.Document) bool {
	return !file.Part && !port.Debatches() && s.body.isListOfLines() &&
		!port.Inspector.Validates() && !port.Inspector.Promotes(s.body.Root())
}

// streamed returns the XML of a file's root, which is made a record at a time as it is read. It returns nil if the
// file has a fault, or no record, of which a reading of the whole can tell more.
func streamed(file *message.Document, options Options) (*message.Document, frame) {
	options.Debatch = true
	root := wrapperOf(options.Schema)
	open := func() *xmlOfRecords {
		return &xmlOfRecords{
			records: NewReader(codec.Text(file), options),
			made:    bytes.NewBufferString(root.start),
			end:     root.end,
			write:   root.write,
		}
	}
	trial := open()
	records := trial.records
	size, err := io.Copy(io.Discard, trial)
	if err != nil || size == int64(len(root.start)+len(root.end)) {
		return nil, frame{}
	}
	return &message.Document{
		Format:  message.XML,
		DocType: xmldoc.TypeOf(options.Schema.Root()),
		Size:    size,
		Open:    func() io.Reader { return open() },
	}, frame{records.header, records.trailer}
}

// A wrapper writes records as they stand inside their root, whose namespace decides what they have to declare.
type wrapper struct {
	schema     *Schema
	start, end string
}

func wrapperOf(schema *Schema) wrapper {
	root := xml.NewDocument().AppendElement(schema.Root())
	root.AppendText("\n")
	text, _ := xml.Append(nil, root.Node) // a record's name would be refused too
	start, end, _ := strings.Cut(string(text), "\n")
	return wrapper{schema, start, end}
}

func (w wrapper) write(to *bytes.Buffer, record *xml.Node) error {
	defer record.Release()
	if w.schema.leavesOut(record) {
		return nil
	}
	root := xml.NewDocument().AppendElement(w.schema.Root())
	defer root.Release()
	root.AppendCopy(record)
	text, err := xml.Append(to.AvailableBuffer(), root.Node)
	if err == nil {
		to.Write(text[len(w.start) : len(text)-len(w.end)])
	}
	return err
}
