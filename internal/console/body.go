package console

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format/codec"
	json0 "github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/pipeline/layer"
)

// largestShown is how much of a body a page has. The rest is for downloading.
const largestShown = 256 << 10

// A bodyView is a body as a page shows it: a row's fields, a workbook's sheet, or else text.
type bodyView struct {
	Fields []field
	// Layer is set beside the text of a document that is still in one.
	Layer *pipeline.Contents
	Sheet *operate.SheetPreview
	Text  string
	Note  string
	// Edit is what the editor starts from. It is empty if a text area could alter what the operator leaves alone.
	Edit string
	CRLF bool
}

type field struct {
	Name, Value string
	IsNull      bool
}

func viewOf(story *box.MessageDetail, a *app.App) bodyView {
	if document, ok := story.Body.(*message.Document); ok && !json0.IsNamed(document) {
		port := a.ReceivePort(story.Port)
		if sheet, isWorkbook := operate.PreviewWorkbook(document, port); isWorkbook {
			return bodyView{Sheet: &sheet}
		}
		view := viewOfDocument(document, !document.Raw || port == nil || port.Encoding == "" || port.Encoding.IsUTF8())
		if port == nil {
			return view
		}
		if contents, isWrapped := port.Decoder.ContentsOf(document, story.Props); isWrapped {
			if contents.Kind != layer.MIME { // the others are not for reading
				view = bodyView{}
			}
			view.Layer = &contents
		}
		return view
	}
	var view bodyView
	var text bytes.Buffer
	encoder, m, warning := operate.ForEditing(story.Body, message.JSON)
	if document, ok := story.Body.(*message.Document); ok && document.Size > largestShown {
		return viewOfDocument(document, false)
	} else if err := encoder.Write(&text, m, codec.Alone); err != nil {
		warning = err.Error()
	}
	view.Text, view.Note = indented(text.String()), warning
	if len(view.Text) > largestShown {
		return bodyView{Text: view.Text[:largestShown], Note: partNote}
	}
	if row, ok := story.Body.(message.Row); ok && row.Children == nil {
		for i, value := range row.Values {
			view.Fields = append(view.Fields, field{row.Shape.Fields[i].Name, row.Text(i), value.Kind == message.Null})
		}
	}
	view.Edit = view.Text
	return view
}

const partNote = "This is its first 256 KB. Download it to see the rest."

var otherEncoding = regexp.MustCompile(`(?i)^\W*<\?xml[^>]*encoding\s*=\s*["'](?:[^u]|utf-?[^-8])`)

func viewOfDocument(document *message.Document, readAsUTF8 bool) (view bodyView) {
	raw, err := io.ReadAll(io.LimitReader(document.Reader(), largestShown))
	if err != nil {
		return bodyView{Note: err.Error()}
	}
	text := string(raw)
	if decoded, err := io.ReadAll(io.LimitReader(codec.Text(document), largestShown)); err == nil {
		view.Text = string(decoded)
	} else {
		view.Text = strings.ToValidUTF8(text, "\uFFFD")
		view.Note = "It is not all text, so each \uFFFD stands for some bytes. Download it to get those."
	}
	if document.Size > largestShown {
		view.Note = partNote
		return view
	}
	if document.Format == message.JSON && !document.Raw {
		view.Text = indented(view.Text)
	}
	returns, pairs := strings.Count(text, "\r"), strings.Count(text, "\r\n")
	view.CRLF = returns > 0
	readAsUTF8 = readAsUTF8 && (document.Encoding == "" || charset.Name(document.Encoding).IsUTF8()) &&
		!otherEncoding.MatchString(text)
	if readAsUTF8 && utf8.ValidString(text) && !strings.Contains(text, "\x00") &&
		(!view.CRLF || (returns == pairs && pairs == strings.Count(text, "\n"))) {
		view.Edit = text
	}
	return view
}

func indented(text string) string {
	var out bytes.Buffer
	// deep nesting would make it huge
	if json.Indent(&out, []byte(strings.TrimSpace(text)), "", "  ") != nil || out.Len() > 8*len(text)+1024 {
		return text
	}
	return out.String()
}

// downloadBody gives what `show --body` prints, in a way that no browser will run.
func downloadBody(r *request) error {
	story, err := r.story()
	if err != nil {
		return err
	}
	as := message.Format(r.URL.Query().Get("format"))
	if as != "" && as != message.XML && as != message.JSON {
		return operate.Mistake("format must be xml or json")
	}
	encoder, m, _ := operate.ForEditing(story.Body, as)
	if as != "" {
		if _, err := encoder.Size(m, codec.Alone); err != nil {
			return refusal{http.StatusConflict, err.Error()}
		}
	}
	m.Props = story.Props
	d := startDownload(r, "application/octet-stream", story.ID.String()+encoder.Extension(m))
	d.abortOn(encoder.Write(d, m, codec.Alone))
	return nil
}
