package pipeline

import (
	"cmp"
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// A Bundler makes one message of several, for an Encoder to write.
type Bundler struct {
	encoder Encoder
	root    xml.Name
	// isForDatasets says that the adapter reads the members themselves, so that nothing is written of them.
	isForDatasets bool
}

// DatasetBundler returns one whose bundles are only their members.
func DatasetBundler() *Bundler { return &Bundler{isForDatasets: true} }

// MayWrite reports whether a bundle can be a document of that format.
func (b *Bundler) MayWrite(f message.Format) bool {
	return !b.isForDatasets && cmp.Or(b.Format(), f) == f
}

// Bundler returns one that puts XML under that root.
func (e Encoder) Bundler(root xml.Name) *Bundler { return &Bundler{encoder: e.Inside(nil), root: root} }

// Format returns the one that every bundle has, or "" if each has that of its members.
func (b *Bundler) Format() message.Format { return b.encoder.format }

// A Piece is a message that is ready to go into a bundle.
type Piece struct {
	// Format and By are the same in all pieces of a bundle. By is NULL at a port that has no groups.
	Format message.Format
	By     message.Value
	// Size is about how many bytes it adds.
	Size int

	member *message.Message
	text   string
	rows   []message.Row
}

// Piece returns what a message adds to a bundle, or why it is rejected. It may still be among the Refusals.
// The piece keeps the message.
func (b *Bundler) Piece(m *message.Message, by message.Value) (*Piece, error) {
	if document, ok := m.Body.(*message.Document); ok && !b.isForDatasets {
		if err := codec.CheckSize(document); err != nil {
			return nil, err
		}
	}
	to := b.encoder.formatOf(m.Body)
	p := &Piece{Format: to.Name, By: by, member: m}
	body := p.member.Body
	switch {
	case to.IsTable && !b.isForDatasets:
		for row, err := range (format.Bodies{}).Rows(body) {
			if err != nil {
				return nil, err
			}
			p.rows, p.Size = append(p.rows, row), p.Size+message.Entry{Row: row}.Size()
		}
	case to.IsBinary && !to.IsTable:
		return nil, message.Rejected.Errorf("it is bytes, which cannot be joined with others in a batch; " +
			"say what it is with format, where it is received")
	case to.OwnsLineEnds || b.isForDatasets: // its writer takes the members themselves
		p.Size = message.EntryOf(body).Size()
		if document, ok := body.(*message.Document); ok { // which may be in the box
			p.Size = int(document.Size)
		}
	default:
		var text strings.Builder
		alone := Encoder{format: to.Name, schemas: b.encoder.schemas}
		if err := alone.WriteOrReject(&text, p.member, codec.Later); err != nil {
			return nil, err
		}
		p.text, p.Size = text.String(), text.Len()+len(",")
	}
	return p, nil
}

// Refusals returns, by place, why some of the pieces cannot be written. Its error is an outage.
//
// It writes them all to nowhere, and halves those that fail together until the bad ones stand alone. So the rules are
// the writer's own, whatever the format.
func (b *Bundler) Refusals(pieces []*Piece) (map[int]error, error) {
	refusals := map[int]error{}
	if b.isForDatasets {
		return refusals, nil
	}
	for first, end := 0, 0; first < len(pieces); first = end {
		for end < len(pieces) && pieces[end].Format == pieces[first].Format {
			end++
		}
		if err := b.try(pieces[first:end], first, refusals); err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

func (b *Bundler) try(pieces []*Piece, first int, refusals map[int]error) error {
	trial, err := b.Join(pieces[0].member.ID, pieces)
	if err == nil && !b.encoder.Copies(trial.Body) {
		err = b.encoder.WriteOrReject(io.Discard, trial, codec.Alone)
	}
	switch {
	case err == nil || message.FailureOf(err) == message.Unreachable:
		return err
	case len(pieces) == 1:
		refusals[first] = err
		return nil
	}
	half := len(pieces) / 2
	if err := b.try(pieces[:half], first, refusals); err != nil {
		return err
	}
	return b.try(pieces[half:], first+half, refusals)
}

// Join returns the bundle of some pieces.
func (b *Bundler) Join(id message.ID, pieces []*Piece) (_ *message.Message, err error) {
	first := pieces[0].member
	m := &message.Message{
		ID: id, Port: first.Port, Props: propsOfBundle(pieces), Notation: first.Notation,
		Members: make([]*message.Message, len(pieces)),
	}
	for i, piece := range pieces {
		m.Members[i] = piece.member
	}
	switch to := format.Named(pieces[0].Format); {
	case to.OwnsLineEnds || b.isForDatasets:
		m.Body = first.Body
	case to.IsTable:
		m.Body = tableOf(pieces)
		if b.encoder.format == "" { // by which rows would be written as XML
			m.Body, err = writeAs(to.Name, m)
		}
	case to.Name == message.XML:
		start, end := xmldoc.TagsOf(b.root)
		text := joinLines(pieces, codec.Brackets{Start: start + "\n", Between: "\n", End: "\n" + end + "\n"})
		m.Body = message.NewDocument(to.Name, xmldoc.TypeOf(b.root), text)
	case to.Name == message.JSON:
		text := joinLines(pieces, codec.Brackets{Start: "[\n", Between: ",\n", End: "\n]\n"})
		m.Body = message.NewDocument(to.Name, "", text)
	default:
		m.Body = message.NewDocument(to.Name, "", joinLines(pieces, codec.Brackets{Between: "\n", End: "\n"}))
	}
	return m, err
}

func writeAs(name message.Format, m *message.Message) (message.Body, error) {
	var text strings.Builder
	encoder := EncoderOf(name)
	err := encoder.WriteOrReject(&text, m, codec.Alone)
	return encoder.Written(m, text.String()), err
}

// joinLines puts the brackets in place of the line end that each piece has.
func joinLines(pieces []*Piece, brackets codec.Brackets) string {
	size := len(brackets.Start) + len(brackets.End)
	for _, piece := range pieces {
		size += piece.Size
	}
	var text strings.Builder
	text.Grow(size)
	before := brackets.Start
	for _, piece := range pieces {
		text.WriteString(before)
		text.WriteString(strings.TrimSuffix(piece.text, "\n"))
		before = brackets.Between
	}
	text.WriteString(brackets.End)
	return text.String()
}

// propsOfBundle returns those that all the members share, and the bundle's own.
func propsOfBundle(pieces []*Piece) map[string]string {
	props := map[string]string{}
	maps.Copy(props, pieces[0].member.Props)
	for i, piece := range pieces[1:] {
		if message.SameProps(piece.member.Props, pieces[i].member.Props) {
			continue
		}
		for name, value := range props {
			if own, has := piece.member.Props[name]; !has || own != value {
				delete(props, name)
			}
		}
	}
	props[message.BundleCount] = strconv.Itoa(len(pieces))
	if by := pieces[0].By; by.Kind != message.Null {
		props[message.BundleBy] = by.String()
	}
	return props
}

// tableOf returns the rows of all pieces. A table's writer takes its columns from the first row, and finds those of the
// others by name, so the first is given every column.
func tableOf(pieces []*Piece) message.Body {
	rows := make(message.Rows, 0, len(pieces))
	var columns columnSet
	var header *message.Shape
	for _, piece := range pieces {
		for _, row := range piece.rows {
			columns.add(row.Shape)
		}
		rows = append(rows, piece.rows...)
		if document, ok := piece.member.Body.(*message.Document); ok {
			header = cmp.Or(header, document.Header)
		}
	}
	if len(rows) == 0 {
		return format.NoRows(cmp.Or(header, &message.Shape{Root: "Row", ListRoot: "Rows"}))
	}
	rows[0] = columns.widen(rows[0])
	return rows
}
