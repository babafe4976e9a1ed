package pipeline

import (
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline/layer"
)

// openLayer emits each file inside a raw document's next layer as a raw document of its own.
func openLayer(l layer.Layer, outer *message.Document, props map[string]string, emit codec.Emit) error {
	label := labelOf(props)
	if err := layer.Verify(l, outer, label); err != nil {
		return err
	}
	return l.Open(outer, label, func(inner layer.Label, content io.Reader) error {
		file := &message.Document{Raw: true, Layers: outer.Layers + 1, Open: func() io.Reader { return content }}
		return emit(message.Entry{Body: file, Props: propsInside(props, inner)})
	})
}

// Contents is what one layer holds.
type Contents struct {
	Kind layer.Kind
	// Names are those of its first files.
	Names     []string
	IsPartial bool
}

// ContentsOf looks into a document that is still in a layer, without checking it. Whatever is wrong ends the list.
func (d *Decoder) ContentsOf(raw *message.Document, props map[string]string) (contents Contents, isWrapped bool) {
	const most = 100
	if !raw.Raw || !d.isWrapped(raw) {
		return contents, false
	}
	contents.Kind = d.settings.Decode[raw.Layers]
	err := d.layers[raw.Layers].Open(raw, labelOf(props), func(inner layer.Label, _ io.Reader) error {
		if len(contents.Names) == most {
			return codec.ErrEnough
		}
		contents.Names = append(contents.Names, inner.Name)
		return nil
	})
	contents.IsPartial = err != nil
	return contents, true
}

func labelOf(props map[string]string) layer.Label {
	return layer.Label{Name: props["file"], ContentType: props["content_type"]}
}

// inMember says which file of an archive an error is about, since the message's key is the archive's name.
func inMember(raw *message.Document, props map[string]string, err error) error {
	if err == nil || raw.Layers == 0 || props["file"] == "" {
		return err
	}
	return fmt.Errorf("in %s: %w", message.OfText(props["file"]).Brief(), err)
}

func propsInside(outer map[string]string, inner layer.Label) map[string]string {
	props := map[string]string{}
	maps.Copy(props, outer)
	if props["archive"] == "" {
		props["archive"] = outer["file"]
	}
	props["file"], props["content_type"] = inner.Name, inner.ContentType
	for _, name := range []string{"archive", "file", "content_type"} {
		if props[name] = strings.ToValidUTF8(props[name], "\uFFFD"); props[name] == "" {
			delete(props, name)
		}
	}
	return props
}

// A stack is the layers that a send port puts around each message, from the inside out.
type stack []layer.Layer

func (s stack) extension() (all string) {
	for _, l := range s {
		all += l.Extension()
	}
	return all
}

// write has content write the innermost file.
func (s stack) write(w io.Writer, inner layer.Label, content func(io.Writer) error) error {
	if len(s) == 0 {
		return content(w)
	}
	around := layer.Label{Name: inner.Name + s[0].Extension(), ContentType: s[0].ContentType()}
	return s[1:].write(w, around, func(w io.Writer) error {
		inside, err := s[0].Wrap(w, inner)
		if err == nil {
			err = content(inside)
		}
		if err != nil {
			return err
		}
		return inside.Close()
	})
}
