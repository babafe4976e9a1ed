package codec

import (
	"encoding/json"

	"github.com/waybill/waybill/internal/message"
)

type batchReader struct {
	cursor
	shapes []*message.Shape
	last   repeated
}

func (r *batchReader) entry() message.Entry {
	flags := r.count()
	entry := message.Entry{Reoffered: flags&flagReoffered != 0}
	if flags&flagFault != 0 {
		entry.Fault = r.text()
	}
	if flags&flagFingerprint != 0 {
		entry.Fingerprint = r.text()
	}
	if flags&flagProps != 0 {
		r.last.props = readJSON(&r.cursor, r.last.props)
		entry.Props = r.last.props
	}
	if flags&flagProvenance != 0 {
		r.last.provenance = readJSON(&r.cursor, r.last.provenance)
		entry.Provenance = r.last.provenance
	}
	if flags&flagParent != 0 {
		r.last.parent = readJSON(&r.cursor, r.last.parent)
		entry.Parent = r.last.parent
	}
	entry.Key = r.values()
	if flags&flagRow != 0 {
		entry.Row = r.row()
	}
	if flags&flagRows != 0 {
		entry.Body = r.rows()
	}
	if flags&flagDocument != 0 {
		entry.Body = r.document()
	}
	return entry
}

func (r *batchReader) rows() message.Rows {
	rows := make(message.Rows, r.length())
	for i := range rows {
		rows[i] = r.row()
	}
	return rows
}

func (r *batchReader) row() message.Row {
	shape := r.count()
	if r.broken || shape >= len(r.shapes) {
		r.broken = true
		return message.Row{}
	}
	row := message.Row{Shape: r.shapes[shape], Values: r.values()}
	for i := range row.Shape.Fields {
		if row.Shape.Fields[i].Children != nil {
			row.Children = append(row.Children, r.rows())
		}
	}
	return row
}

func (r *batchReader) values() []message.Value {
	values := make([]message.Value, r.length())
	for i := range values {
		values[i].Kind = message.Kind(r.count())
		values[i].Text = r.text()
	}
	return values
}

func (r *batchReader) document() *message.Document {
	r.last.document = readJSON(&r.cursor, r.last.document)
	document := r.last.document
	document.Size = int64(r.count())
	document.Data = r.text()
	return &document
}

// readJSON returns before for an empty text.
func readJSON[T any](c *cursor, before T) T {
	text := c.text()
	if text == "" {
		return before
	}
	var value T
	if json.Unmarshal([]byte(text), &value) != nil {
		c.broken = true
	}
	return value
}
