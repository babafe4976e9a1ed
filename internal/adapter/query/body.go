package query

import (
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/xml"
)

// The parameters that a send port's SQL has besides a row's fields.
const (
	idParam   = "waybill_id"
	bodyParam = "waybill_body"
)

// takenBy reports what some SQL, which may be nil, has parameters for.
func takenBy(script *database.Script) (body, fields bool) {
	if script == nil {
		return false, false
	}
	for _, name := range script.Params {
		isBody := strings.EqualFold(name, bodyParam)
		body, fields = body || isBody, fields || (!isBody && !strings.EqualFold(name, idParam))
	}
	return body, fields
}

// bodyValue returns a whole body as a port writes it. Of XML that is the root element: text has no encoding to declare,
// and SQL Server refuses a declaration of another than its own.
func bodyValue(encoder pipeline.Encoder, m *message.Message) (message.Value, error) {
	if document, ok := m.Body.(*message.Document); ok {
		if err := codec.CheckSize(document); err != nil {
			return message.Value{}, err
		}
	}
	var content strings.Builder
	if err := encoder.WriteOrReject(&content, m, codec.Alone); err != nil {
		return message.Value{}, err
	}
	written := encoder.Written(m, content.String())
	if format.Named(written.Format).IsBinary {
		return message.Value{Kind: message.Bytes, Text: written.Data}, nil
	}
	if written.Format == message.XML {
		root, err := format.Tree(written)
		if err != nil {
			return message.Value{}, err
		}
		element, err := xml.Append(nil, root)
		return message.OfText(string(element)), message.Rejected.Mark(err)
	}
	text, err := codec.ReadAll(written)
	if written.Format == message.JSON {
		text = strings.TrimSpace(text)
	}
	return message.OfText(text), err
}
