package operate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/format/flatfile"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
)

// withDocument gives a file as a raw document. A pipe is read into memory, since documents are read more than once.
func withDocument(path string, work func(*message.Document) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	document := &message.Document{
		Raw:  true,
		Size: info.Size(),
		Open: func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) },
	}
	if !info.Mode().IsRegular() {
		if document, err = pipeline.ReadRaw(file); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := work(document); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// projectOf is where a lone schema's includes may be: BizTalk projects refer to the folders beside their own.
func projectOf(schema string) string {
	absolute, _ := filepath.Abs(schema)
	return filepath.Dir(filepath.Dir(absolute))
}

// A Conversion takes one file through the readers and writers that ports use.
type Conversion struct {
	From, To                message.Format
	Encoding                charset.Name
	Schema, Header, Trailer string
	// CSV is how the file is read if it is CSV, and else how the result is written.
	CSV csv.Settings
	// XLSX is the same for a workbook.
	XLSX xlsx.Settings
}

func (c Conversion) pipeline(path string) (*pipeline.Decoder, pipeline.Encoder, error) {
	if c.From == "" {
		c.From = format.OfFileName(path)
		if c.Schema != "" && c.To != message.Flatfile {
			c.From = message.Flatfile
		}
	}
	switch isFlat := c.From == message.Flatfile || c.To == message.Flatfile; {
	case c.From == "":
		return nil, pipeline.Encoder{}, fmt.Errorf("%s: its extension does not say its format; give --from", path)
	case isFlat != (c.Schema != ""):
		return nil, pipeline.Encoder{}, errors.New("--schema and the format flatfile go together; give both or neither")
	}
	absolute := func(path string) string {
		if path != "" {
			path, _ = filepath.Abs(path)
		}
		return path
	}
	at, problems := setting.At{Start: setting.Position{File: "waybill convert"}}, setting.Problems{}
	decode := pipeline.DecodeSettings{Format: c.From, Encoding: c.Encoding, Debatch: &pipeline.Debatch{}}
	encode := pipeline.EncodeSettings{Format: c.To, Encoding: "utf-8"}
	if c.From == message.Flatfile {
		decode.Flatfile = &flatfile.Settings{
			At:      at,
			Schema:  absolute(c.Schema),
			Header:  absolute(c.Header),
			Trailer: absolute(c.Trailer),
		}
	}
	if c.To == message.Flatfile {
		encode.Flatfile = &flatfile.Settings{At: at, Schema: absolute(c.Schema)}
	}
	decode.CSV, decode.XLSX = c.readKeys()
	encode.CSV, encode.XLSX = c.writeKeys()
	dir := projectOf(c.Schema)
	decoder := pipeline.NewDecoder(decode, at, dir, nil, &problems)
	encoder := pipeline.NewEncoder(encode, at, dir, lang.Environment{}, &problems)
	return decoder, encoder.WithSchemasOf(decoder), problems.Err()
}

func (c Conversion) readKeys() (*csv.Settings, *xlsx.Settings) {
	switch c.From {
	case message.CSV:
		return &c.CSV, nil
	case message.XLSX:
		return nil, &c.XLSX
	default:
		return nil, nil
	}
}

// writeKeys leaves out those that the file is read with.
func (c Conversion) writeKeys() (*csv.Settings, *xlsx.Settings) {
	switch {
	case c.To == message.CSV && c.From == message.CSV:
		return &csv.Settings{Formulas: c.CSV.Formulas}, nil
	case c.To == message.CSV && c.From == message.XLSX:
		return &csv.Settings{
			Formulas: c.CSV.Formulas, Delimiter: c.CSV.Delimiter, Quote: c.CSV.Quote, Escape: c.CSV.Escape,
		}, nil
	case c.To == message.CSV:
		return &c.CSV, nil
	case c.To == message.XLSX && format.Named(c.From).IsTable:
		return nil, &xlsx.Settings{Sheet: c.XLSX.Sheet}
	case c.To == message.XLSX:
		return nil, &c.XLSX
	}
	return nil, nil
}

// Convert writes nothing unless the whole file can be converted.
func (c Conversion) Convert(path string, to io.Writer) error {
	decoder, encoder, err := c.pipeline(path)
	if err != nil {
		return err
	}
	return withDocument(path, func(document *message.Document) error {
		for entry, err := range decoder.Parts(document, map[string]string{"file": filepath.Base(path)}) {
			m := &message.Message{Body: entry.Body, Props: entry.Props}
			if err == nil {
				_, err = encoder.Size(m, codec.Alone)
			}
			if err == nil {
				err = encoder.Write(to, m, codec.Alone)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Validate checks an XML file against one schema.
func Validate(schema, path string) error {
	var problems setting.Problems
	schemas := pipeline.ReadSchemas([]string{schema}, projectOf(schema), &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return withDocument(path, func(document *message.Document) error {
		return schemas.ValidateXML(document, nil)
	})
}
