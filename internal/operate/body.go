package operate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/adapter/load"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/format/codec"
	json0 "github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// ForEditing says how to write a body so that ResumeEdited can read it back; as may be "". It serves even a row
// that was suspended because its format cannot hold it, and then has a warning.
func ForEditing(body message.Body, as message.Format) (encoder pipeline.Encoder, m *message.Message, warning string) {
	// only JSON keeps its types through an edit
	if document, ok := body.(*message.Document); ok && as == "" && json0.IsNamed(document) {
		as = message.JSON
	}
	encoder, m = pipeline.EncoderOf(as), &message.Message{Body: body}
	if message.RowsOf(body) == nil {
		return encoder, m, ""
	}
	if _, err := encoder.Size(m, codec.Alone); err != nil {
		return pipeline.EncoderOf(message.JSON), &message.Message{Body: withValidText(body)}, err.Error() +
			". It is shown as JSON, with U+FFFD for any invalid bytes."
	}
	return encoder, m, ""
}

// A StoryWithBody is a message as JSON, with its body if that was asked for.
type StoryWithBody struct {
	*box.MessageDetail
	Body json.RawMessage `json:"body,omitempty"`
}

// BodyAsJSON gives rows, a workbook's rows and JSON as they are, and any other document as a string.
func BodyAsJSON(body message.Body) (json.RawMessage, error) {
	var out bytes.Buffer
	document, isDocument := body.(*message.Document)
	if !isDocument || ((document.Format == message.JSON || document.Format == message.XLSX) && !document.Raw) {
		err := pipeline.EncoderOf(message.JSON).Write(&out, &message.Message{Body: withValidText(body)}, codec.First)
		return out.Bytes(), err
	}
	text, err := codec.ReadAll(document)
	if err != nil {
		return nil, fmt.Errorf("%w; without --json, --body gives its very bytes", err)
	}
	return json.Marshal(text)
}

func withValidText(body message.Body) message.Body {
	return message.MapRowTexts(body, func(text string) string { return strings.ToValidUTF8(text, "\uFFFD") })
}

// ReportIn returns the report of a load that the body is, or nil.
func ReportIn(body message.Body) (report *load.Report) {
	document, isDocument := body.(*message.Document)
	if !isDocument || document.DocType != load.ReportType || json.NewDecoder(document.Reader()).Decode(&report) != nil {
		return nil
	}
	return report
}
