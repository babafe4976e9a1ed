package apptest

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// mostFileSize bounds a file that a case names, as it is held in memory many times over.
const mostFileSize = 32 << 20

var payloadKeys = []string{
	"rows", "result_sets", "text", "file", "fire", "name", "content_type", "idempotency_key", "status",
}

// sampleKeys are those of payloadKeys that a sample in each form may have.
var sampleKeys = map[adapter.Form][]string{
	adapter.Document:   {"text", "file"},
	adapter.File:       {"text", "file", "name"},
	adapter.Request:    {"text", "file", "content_type", "idempotency_key"},
	adapter.Response:   {"status", "text", "file", "content_type"},
	adapter.TableRows:  {"rows", "file"},
	adapter.ResultSets: {"rows", "result_sets", "file"},
	adapter.XMLResult:  {"text", "file"},
	adapter.Firing:     {"fire"},
}

// contentTypes does not come from the system, so that a case goes alike everywhere.
var contentTypes = map[string]string{
	".xml":  "application/xml",
	".json": "application/json",
	".csv":  "text/csv",
	".txt":  "text/plain",
}

// A sampleReader makes samples of a case's inputs and replies, and reads the files that they name.
type sampleReader struct {
	app      *app.App
	setup    setup
	problems *setting.Problems
}

// readFile finds a file from the folder of the case's own.
func (s sampleReader) readFile(name string, at setting.Position) []byte {
	file := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(at.File), file)
	}
	info, err := os.Stat(file)
	var data []byte
	switch {
	case errors.Is(err, fs.ErrNotExist):
		entries, _ := os.ReadDir(filepath.Dir(file)) // they are only for the hint
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		err = errors.New("there is no file " + file + setting.Suggest(filepath.Base(file), names))
	case err == nil && (!info.Mode().IsRegular() || info.Size() > mostFileSize):
		err = errors.New(file + " is not a file of at most 32 MB; use a sample of the data")
	case err == nil:
		data, err = os.ReadFile(file)
	}
	if err != nil {
		s.problems.Add(at, "%v", err)
	}
	return data
}

func (s sampleReader) input(step step) adapter.Sample {
	port := s.app.ReceivePort(step.Port)
	traits := port.Source.Traits()
	simulation := traits.Simulation()
	if !allowKeys(s.problems, step.At, payloadKeys, sampleKeys[simulation.Input]) {
		return adapter.Sample{}
	}
	var sample adapter.Sample
	if len(simulation.Children) > 0 && step.Has("rows") {
		sample = nestedSample(step.Rows, simulation.Children, s.problems)
	} else {
		sample = s.sample(simulation.Input, step.At, step.payload, port.Encoding)
	}
	sample.Name = cmp.Or(step.Name, sample.Name)
	sample.IdempotencyKey = step.IdempotencyKey
	switch simulation.Input {
	case adapter.TableRows:
		table := simulation.Tables[0]
		if described := s.setup.table(table.Connection, table.Table); described != nil {
			sample.Sets[0] = asRowsOf(described.Table, sample.Sets[0], step.Start, s.problems)
			sample.Complete = true
			break
		}
		fallthrough
	case adapter.ResultSets:
		findMisspelt(sample.Sets, fieldsRead(s.app, port), simulation.Columns, step.Start, s.problems)
	case adapter.File:
		if sample.Name == "" {
			s.problems.Add(step.Start, "text needs the name of its file, as in name: orders.xml")
		} else if traits.TakesFile != nil && !traits.TakesFile(sample.Name) {
			s.problems.Add(step.Of("name"),
				"%s would leave a file called %q alone; give it a name that fits the port's mask",
				port.Name, sample.Name)
		}
	default:
	}
	return sample
}

func (s sampleReader) answer(form adapter.Form, r reply) adapter.Sample {
	switch {
	case r.Has("fail"):
		return adapter.Sample{Err: message.Failed.Errorf("%s", r.Fail)}
	case r.Has("reject"):
		return adapter.Sample{Err: message.Rejected.Errorf("%s", r.Reject)}
	case r.Has("unreachable"):
		return adapter.Sample{Err: message.Unreachable.Errorf("%s", r.Unreachable)}
	}
	allowKeys(s.problems, r.At, payloadKeys, sampleKeys[form])
	sample := s.sample(form, r.At, r.payload, "")
	sample.Status = r.Status
	return sample
}

func (s sampleReader) sample(form adapter.Form, at setting.At, p payload, encoding charset.Name) adapter.Sample {
	switch form {
	case adapter.TableRows, adapter.ResultSets:
		return adapter.Sample{Sets: s.resultSets(at, p)}
	case adapter.XMLResult:
		content := s.document(at, p, "").Content
		text, err := codec.ReadAll(message.NewDocument(message.PlainText, "", string(content)))
		if err != nil {
			s.problems.Add(at.Of("file"), "%s: %v", p.File, err)
		}
		row := adapter.RowOf([]string{"xml"}, []message.Value{message.OfText(text)})
		return adapter.Sample{Sets: []database.ResultSet{resultSetOf([]message.Row{row})}}
	default:
		return s.document(at, p, encoding)
	}
}

// document writes text in that encoding, as its sender would have.
func (s sampleReader) document(at setting.At, p payload, encoding charset.Name) adapter.Sample {
	sample := adapter.Sample{Content: []byte(p.Text), ContentType: p.ContentType}
	if at.Has("file") {
		sample.Content = s.readFile(p.File, at.Of("file"))
		sample.Name = path.Base(strings.ReplaceAll(p.File, `\`, "/"))
		sample.ContentType = cmp.Or(p.ContentType, contentTypes[strings.ToLower(path.Ext(sample.Name))])
	} else if encoding != "" {
		var err error
		if sample.Content, err = encoding.Codec().NewEncoder().Bytes(sample.Content); err != nil {
			s.problems.Add(at.Of("text"), "the port reads %s, which cannot hold this text", encoding)
		}
	}
	return sample
}

func (s sampleReader) resultSets(at setting.At, p payload) (sets []database.ResultSet) {
	switch {
	case at.Has("rows"):
		return []database.ResultSet{resultSetOf(recordsOf(p.Rows, s.problems))}
	case at.Has("file"):
		data := s.readFile(p.File, at.Of("file"))
		rows, err := recordsIn(data)
		if err != nil && data != nil {
			s.problems.Add(at.Of("file"), "%s cannot be read as rows: %v", p.File, err)
		}
		if slices.ContainsFunc(rows, codec.HasParts) {
			s.problems.Add(at.Of("file"), "%s has rows with parts of their own; give those under rows", p.File)
		}
		return []database.ResultSet{resultSetOf(rows)}
	case at.Has("result_sets"):
		for _, set := range itemsOf(p.ResultSets) {
			if set.Kind != setting.List {
				s.problems.Add(set.At, "each result set is a list of rows, as in [{order_id: 7}]")
			}
			sets = append(sets, resultSetOf(recordsOf(set, s.problems)))
		}
	}
	return sets
}
