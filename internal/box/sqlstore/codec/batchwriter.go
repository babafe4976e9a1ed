package codec

import (
	"encoding/json"

	"github.com/waybill/waybill/internal/message"
)

type batchWriter struct {
	head   batchHead
	places map[*message.Shape]int // in head.Shapes
	data   []byte
	last   repeated
}

func flagsOf(entry *message.Entry) int {
	flags := 0
	set := func(flag int, has bool) {
		if has {
			flags |= flag
		}
	}
	rows, _ := entry.Body.(message.Rows)
	document, _ := entry.Body.(*message.Document)
	set(flagReoffered, entry.Reoffered)
	set(flagFault, entry.Fault != "")
	set(flagProps, len(entry.Props) > 0)
	set(flagRow, entry.Row.Shape != nil)
	set(flagRows, rows != nil)
	set(flagDocument, document != nil)
	set(flagFingerprint, entry.Fingerprint != "")
	set(flagProvenance, entry.Provenance != message.Provenance{})
	set(flagParent, entry.Parent != nil)
	return flags
}

func (w *batchWriter) entry(entry *message.Entry) {
	flags := flagsOf(entry)
	w.data = appendCount(w.data, flags)
	if flags&flagFault != 0 {
		w.data = appendText(w.data, entry.Fault)
	}
	if flags&flagFingerprint != 0 {
		w.data = appendText(w.data, entry.Fingerprint)
	}
	if flags&flagProps != 0 {
		w.data = appendUnlessSame(w.data, entry.Props, message.SameProps(entry.Props, w.last.props))
		w.last.props = entry.Props
	}
	if flags&flagProvenance != 0 {
		w.data = appendUnlessSame(w.data, entry.Provenance, entry.Provenance == w.last.provenance)
		w.last.provenance = entry.Provenance
	}
	if flags&flagParent != 0 {
		w.data = appendUnlessSame(w.data, entry.Parent, entry.Parent == w.last.parent)
		w.last.parent = entry.Parent
	}
	w.values(entry.Key)
	if flags&flagRow != 0 {
		w.row(entry.Row)
	}
	if flags&flagRows != 0 {
		w.rows(entry.Body.(message.Rows))
	}
	if flags&flagDocument != 0 {
		w.document(entry.Body.(*message.Document))
	}
}

func (w *batchWriter) rows(rows message.Rows) {
	w.data = appendCount(w.data, len(rows))
	for _, row := range rows {
		w.row(row)
	}
}

func (w *batchWriter) row(row message.Row) {
	place, seen := w.places[row.Shape]
	if !seen {
		place = len(w.head.Shapes)
		w.places[row.Shape] = place
		w.head.Shapes = append(w.head.Shapes, row.Shape)
	}
	w.data = appendCount(w.data, place)
	w.values(row.Values)
	for _, children := range row.Children {
		w.rows(children)
	}
}

func (w *batchWriter) values(values []message.Value) {
	data := appendCount(w.data, len(values))
	for _, value := range values {
		data = appendCount(data, int(value.Kind))
		data = appendText(data, value.Text)
	}
	w.data = data
}

func (w *batchWriter) document(document *message.Document) {
	same := document.IsLike(&w.last.document)
	w.data = appendUnlessSame(w.data, document, same)
	if !same {
		w.last.document = *document
	}
	w.data = appendCount(w.data, int(document.Size))
	w.data = appendText(w.data, document.Data)
}

func appendUnlessSame[T any](data []byte, value T, same bool) []byte {
	if same {
		return appendText(data, "")
	}
	return appendJSON(data, value)
}

// appendJSON is for types that always marshal.
func appendJSON[T any](data []byte, value T) []byte {
	text, _ := json.Marshal(value)
	return appendText(data, string(text))
}
