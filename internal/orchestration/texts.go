package orchestration

import (
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

func textsOf(held content) (texts []string) {
	mapTexts(held, func(text string, _ bool) string {
		texts = append(texts, text)
		return text
	})
	return texts
}

// A textChange gives another text for one of a cell's. IsJSON says that the text is a whole JSON document.
type textChange func(text string, isJSON bool) string

// mapTexts returns a copy with each text changed that a program could have written, always in the same order.
func mapTexts(held content, change textChange) content {
	if held.message == nil {
		return content{value: mapValue(held.value, change)}
	}
	m := *held.message
	m.Props = maps.Clone(m.Props)
	for _, name := range slices.Sorted(maps.Keys(m.Props)) {
		m.Props[name] = change(m.Props[name], false)
	}
	m.Body = mapBody(m.Body, change)
	return content{message: &m}
}

func mapValue(v lang.Value, change textChange) lang.Value {
	if v.Form == lang.ScalarForm && v.Scalar.Kind == message.Text {
		v.Scalar.Text = change(v.Scalar.Text, false)
	}
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = mapValue(item, change)
	}
	return v
}

func mapBody(body message.Body, change textChange) message.Body {
	document, isDocument := body.(*message.Document)
	if !isDocument {
		return message.MapRowTexts(body, func(text string) string { return change(text, false) })
	}
	isText := document.Format == message.JSON || document.Format == message.PlainText
	if document.Blob == 0 && document.Open == nil && isText {
		return withData(document, change(document.Data, document.Format == message.JSON))
	}
	return body
}

func withData(document *message.Document, data string) *message.Document {
	if data == document.Data {
		return document
	}
	changed := *document
	changed.Data = data
	changed.Size = int64(len(data))
	changed.Parsed = nil
	return &changed
}
