package flatfile

import (
	"errors"
	"os"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/schema/validation"
	"github.com/waybill/waybill/internal/setting"
)

// Settings name schemas, relative to the app.
type Settings struct {
	setting.At
	Schema  string                  `yaml:"schema" short:"true" required:"true" doc:"The XSD of the documents."`
	Header  string                  `yaml:"header" doc:"The XSD of what comes before them. One that is read is kept as XML in props.header."`
	Trailer string                  `yaml:"trailer" doc:"The XSD of what comes after them. One that is read is kept as XML in props.trailer."`
	Fields  []setting.Named[string] `yaml:"fields" doc:"When writing, an expression for each of some fields of the header and the trailer. The others keep what was read, or get their promoted properties or their defaults."`
	Totals  []setting.Named[Total]  `yaml:"totals" doc:"When writing, the fields of the header and the trailer that add up the documents, each with count, count(RECORD) or sum(FIELD)."`
}

// schemas are loaded Settings. The body is nil after a problem.
type schemas struct {
	body, header, trailer *Schema
	// encoding is the body's, where the port states none.
	encoding charset.Name
}

// ForReading implements codec.Settings.
func (s *Settings) ForReading(place codec.Place) codec.Reading {
	for _, key := range []string{"fields", "totals"} {
		if s.Has(key) {
			place.Problems.Add(s.Of(key), "%s is for writing a flat file, and this one is read; remove it", key)
		}
	}
	loaded := s.load(place)
	r := codec.Reading{Encoding: loaded.encoding, Files: loaded.files(), Summary: s.Schema + s.Header + s.Trailer}
	if loaded.body == nil {
		return r
	}
	r.Split, r.PointMayGroup = loaded.split, loaded.pointMayGroup
	r.SplitsByDefault = !loaded.isDataset(&codec.Port{})
	if !loaded.body.RepeatsRecords() && !loaded.body.Debatches() {
		r.WhyIndivisible = "the schema's root has more than repeating records, so it cannot be split; remove debatch"
	}
	// A flat file asks less of its schema than validation does, so this may fail.
	r.Schema, _ = validation.Compile([]string{setting.Path(place.Dir, s.Schema)}, place.Dir)
	return r
}

// ForWriting implements codec.Settings.
func (s *Settings) ForWriting(place codec.Place) codec.Writing {
	loaded := s.load(place)
	e := Encoder{
		body:    loaded.body,
		header:  newFrameWriter("header", loaded.header),
		trailer: newFrameWriter("trailer", loaded.trailer),
	}
	if e.body != nil && (s.Header == "") == (e.header == nil) && (s.Trailer == "") == (e.trailer == nil) {
		s.bindFields(&e, place)
		s.bindTotals(&e, place)
	}
	return codec.Writing{Writer: e, Encoding: loaded.encoding, Files: loaded.files()}
}

func (s *Settings) bindFields(e *Encoder, place codec.Place) {
	for _, named := range s.Fields {
		expression, err := place.Compile(named.Value)
		if err == nil {
			err = e.bind(named.Name, func(in *frameWriter, field *part) { in.expressions[field] = expression })
		}
		if err != nil {
			place.Problems.Add(named.At, "fields: %s: %v", named.Name, err)
		}
	}
}

func (s *Settings) bindTotals(e *Encoder, place codec.Place) {
	for _, named := range s.Totals {
		found, err := named.Value.in(e.body)
		if err == nil {
			err = e.bind(named.Name, func(in *frameWriter, field *part) { in.totals[field] = len(e.totals) })
		}
		if err != nil {
			place.Problems.Add(named.At, "totals: %s: %v", named.Name, err)
		}
		e.totals = append(e.totals, found)
	}
}

func (s *Settings) load(place codec.Place) schemas {
	loaded := schemas{
		body:    s.loadOne("schema", s.Schema, place),
		header:  s.loadOne("header", s.Header, place),
		trailer: s.loadOne("trailer", s.Trailer, place),
	}
	if loaded.body != nil && place.Encoding == "" {
		var err error
		if loaded.encoding, err = loaded.body.Encoding(); err != nil {
			place.Problems.Add(s.Of("schema"), "schema: %v", err)
		}
	}
	return loaded
}

func (s *Settings) loadOne(key, path string, place codec.Place) *Schema {
	if path == "" {
		return nil
	}
	path = setting.Path(place.Dir, path)
	if _, err := os.Stat(path); err != nil {
		place.Problems.Add(s.Of(key), "%s: %v", key, err)
		return nil
	}
	loaded, err := Compile(path, place.Dir)
	if problem, ok := errors.AsType[setting.Problem](err); ok {
		place.Problems.Add(problem.Position, "%s", problem.Message)
	} else if err != nil {
		place.Problems.Add(s.Of(key), "%s: %v", key, err)
	}
	return loaded
}

func (s schemas) files() (paths []string) {
	for _, one := range []*Schema{s.body, s.header, s.trailer} {
		if one != nil {
			paths = append(paths, one.Files()...)
		}
	}
	return paths
}
