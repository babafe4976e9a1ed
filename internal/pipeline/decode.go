package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"mime"
	"slices"
	"sync"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline/layer"
	"github.com/waybill/waybill/internal/schema/validation"
	"github.com/waybill/waybill/internal/setting"
)

// A Decoder makes messages of what arrives at one receive port. The zero one has the default settings.
type Decoder struct {
	settings  DecodeSettings
	inspector inspector
	layers    []layer.Layer
	// own is what the port's format has made of its own keys.
	own codec.Reading
	// port holds what the app has said of the port's subscribers.
	port codec.Port
	// converted are the formats whose fields a subscriber reads in order to write them.
	converted []message.Format
	// splitting is what its Digest is made of.
	splitting []string
}

// NewDecoder checks the settings, which stand at the given keys, against the app's files.
func NewDecoder(
	settings DecodeSettings, at setting.At, dir string, schemas *Schemas, problems *setting.Problems,
) *Decoder {
	d := &Decoder{settings: settings, inspector: inspector{schemas, settings.Validates, settings.Promote}}
	var keys codec.Settings
	d.settings.Format, keys = format.Choose(settings.Format, settings.ReadKeys, at, problems)
	if keys != nil {
		d.own = keys.ForReading(codec.Place{Dir: dir, Encoding: settings.Encoding, Problems: problems})
	}
	d.layers = settings.Layers(at, dir, problems)
	d.port.StatesFormat = d.settings.Format != ""
	d.port.HasSchemas = len(d.schemaSets()) > 0
	d.splitting = d.describeSplitting(setting.DigestFiles(dir, d.own.Files))
	d.check(at, problems)
	return d
}

func (d *Decoder) check(at setting.At, problems *setting.Problems) {
	s := &d.settings
	isOpaque := s.Format != "" && format.Named(s.Format).IsOpaque
	switch {
	case s.Validates && d.inspector.schemas == nil:
		problems.Add(at.Of("validate"), "validate needs XSDs in the app's folder schemas/, and there are none")
	case isOpaque && (s.Validates || len(s.Promote) > 0 || s.Debatch.isOn()):
		problems.Add(at.Of("format"), "the format %s has no parts to debatch, validate or promote", s.Format)
	case s.Debatch.hasPath() && !d.mayUnwrap():
		problems.Add(at.Of("debatch"), "an XPath can split only XML; write debatch: true")
	case s.Debatch.isOn() && d.own.WhyIndivisible != "":
		problems.Add(at.Of("debatch"), "%s", d.own.WhyIndivisible)
	}
}

// mayUnwrap reports whether what arrives may be split by an XPath.
func (d *Decoder) mayUnwrap() bool {
	return d.settings.Format == "" || format.Named(d.settings.Format).SplitsByXPath
}

// schemaSets lists the schemas by which its messages arrive.
func (d *Decoder) schemaSets() (sets []*validation.Set) {
	if schemas := d.inspector.schemas; schemas != nil && schemas.set != nil {
		sets = append(sets, schemas.set)
	}
	if d.own.Schema != nil {
		sets = append(sets, d.own.Schema)
	}
	return sets
}

// Files returns the paths of the files that its format's keys name.
func (d *Decoder) Files() []string { return d.own.Files }

// Warnings says which of the port's promotions replace a property that Waybill sets.
func (d *Decoder) Warnings() []string { return warnOfOwnProperties("promote", d.inspector.promotions) }

// IsWhole reports whether one bad part suspends the whole of that file. The members of an archive each stand alone.
func (d *Decoder) IsWhole(raw *message.Document) bool {
	return d.settings.Interchange == "whole" && !d.isWrapped(raw)
}

func (d *Decoder) isWrapped(raw *message.Document) bool {
	return !raw.Part && raw.Layers < len(d.layers)
}

// MaySplit reports whether one file can become several messages.
func (d *Decoder) MaySplit() bool {
	if d.settings.Debatch != nil {
		return d.settings.Debatch.On
	}
	return d.own.SplitsByDefault || d.mayUnwrap() && d.inspector.schemas.hasEnvelopes()
}

// FeedLoad says that the port's files are datasets, which may be large, and whose reports name their lines.
func (d *Decoder) FeedLoad() { d.port.FeedsLoad = true }

// ExpectReader says that the fields of the port's messages are read. A CSV that could be read in two ways is then
// suspended here, where a change of the port's settings can mend it, and not where it is read.
func (d *Decoder) ExpectReader() { d.port.HasReader = true }

// ExpectWriter is ExpectReader for the tables that a subscriber's Encoder converts.
func (d *Decoder) ExpectWriter(encoder Encoder) {
	for _, name := range format.Names() {
		if format.Named(name).IsTable && encoder.Converts(name) {
			d.converted = append(d.converted, name)
		}
	}
}

// ExpectLoad is ExpectReader for a load, which deals with rows of totals itself.
func (d *Decoder) ExpectLoad() { d.port.HasLoad = true }

// Inspect validates a row that came from a database, and promotes from it.
func (d *Decoder) Inspect(body message.Body, props map[string]string) (map[string]string, error) {
	entry, err := d.inspector.Entry(body, nil, nil, props)
	return entry.Props, err
}

// Inspects reports whether Inspect can do anything.
func (d *Decoder) Inspects() bool {
	return d.inspector.schemas != nil || len(d.inspector.promotions) > 0
}

// Parts returns the messages in a raw document, the same ones every time. It reads the whole document first, so
// one that is not well-formed gives only an error. A part that is bad by itself has a Fault, and a raw body.
// A document that is still in a layer gives the files inside that, each raw too.
func (d *Decoder) Parts(raw *message.Document, props map[string]string) iter.Seq2[message.Entry, error] {
	return d.PartsToFilter(raw, props, nil)
}

// PartsToFilter is Parts for a caller that reads those fields of each, as codec.Port.Filtered describes.
func (d *Decoder) PartsToFilter(
	raw *message.Document, props map[string]string, fields *codec.Selection,
) iter.Seq2[message.Entry, error] {
	return func(yield func(message.Entry, error) bool) {
		port := d.port
		port.Debatch, port.Inspector, port.Filtered = (*codec.Debatch)(d.settings.Debatch), &d.inspector, fields
		err := d.emitParts(&port, raw, props, func(entry message.Entry) error {
			if entry.Fault != "" {
				entry.Fault = inMember(raw, props, errors.New(entry.Fault)).Error()
			}
			if !yield(entry, nil) {
				return codec.ErrEnough
			}
			return nil
		})
		if message.FailureOf(err) == message.Failed {
			err = message.Rejected.Mark(err)
		}
		if err != nil && !errors.Is(err, codec.ErrEnough) {
			yield(message.Entry{}, inMember(raw, props, err))
		}
	}
}

func (d *Decoder) emitParts(port *codec.Port, raw *message.Document, props map[string]string, emit codec.Emit) error {
	if d.isWrapped(raw) {
		return openLayer(d.layers[raw.Layers], raw, props, emit)
	}
	document := d.recognise(*raw, props)
	pointMayGroup := d.survey(*document)
	defer pointMayGroup() // so that nothing reads the document afterwards
	return d.split(port, document, props, func(entry message.Entry) error {
		entry.Provenance.PointMayGroup = pointMayGroup()
		return emit(entry)
	})
}

// recognise gives a raw document its format and its encoding. A bad part that has come back has them already.
func (d *Decoder) recognise(document message.Document, props map[string]string) *message.Document {
	if !document.Part {
		media, parameters, _ := mime.ParseMediaType(props["content_type"])
		name := props["file"]
		said := cmp.Or(format.OfFileName(name), format.OfContentType(media))
		document.Format = cmp.Or(d.settings.Format, said, message.Binary)
		found := format.Named(document.Format)
		document.Lines = document.Lines || found.SaysLines(name, media)
		labelled := codec.LabelledEncoding(&document, parameters["charset"], found.IsBinary)
		document.Encoding = cmp.Or(string(d.settings.Encoding), string(labelled), document.Encoding)
		if document.Encoding == "" && d.own.Encoding != "" && !codec.HasMark(&document) {
			document.Encoding = string(d.own.Encoding)
		}
	}
	if d.own.Prepare != nil && document.Format == d.settings.Format {
		d.own.Prepare(&document)
	}
	document.Raw, document.Parsed = false, nil
	return &document
}

// survey finds out whether a file leaves a number such as 1.250 in doubt, which each of its parts is then told.
// A large file is surveyed beside the first reading of it. The function waits for the answer.
func (d *Decoder) survey(file message.Document) (pointMayGroup func() bool) {
	pointMayGroup = sync.OnceValue(func() bool {
		if d.own.PointMayGroup != nil && file.Format == d.settings.Format {
			return d.own.PointMayGroup(&file)
		}
		return format.PointMayGroup(&file)
	})
	if file.Open != nil {
		go pointMayGroup()
	}
	return pointMayGroup
}

func (d *Decoder) split(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	found := format.Named(document.Format)
	if d.settings.Debatch.hasPath() && !found.SplitsByXPath {
		return fmt.Errorf("debatch is an XPath, and this is %s; set format: xml, or a mask that takes only XML",
			document.Format)
	}
	split := found.Split
	if d.own.Split != nil && document.Format == d.settings.Format {
		split = d.own.Split
	}
	port.HasReader = port.HasReader || slices.Contains(d.converted, document.Format)
	return split(port, document, props, emit)
}
