package csv

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
)

// An Encoder implements codec.Writer. The zero one has the default settings.
type Encoder struct {
	settings *Settings
	// appending is set by Onto, and writes the rows of every message. Such an Encoder is for one goroutine at a time.
	appending *Writer
}

// ForWriting implements codec.Settings.
func (s *Settings) ForWriting(codec.Place) codec.Writing {
	return codec.Writing{Writer: Encoder{settings: s}}
}

// Describe implements codec.Describer. Whatever was written as a row is read back as one.
func (e Encoder) Describe(written *message.Document) {
	settings := SettingsOf(written)
	if e.settings != nil {
		settings = *e.settings
	}
	settings.Header, settings.Totals = cmp.Or(settings.Header, new(true)), KeepTotals
	SetSettings(written, settings)
}

// Write first finds the columns of XML and JSON, whose rows leave out what is NULL.
func (e Encoder) Write(to io.Writer, m *message.Message, out codec.Output) error {
	body, settings := m.Body, *cmp.Or(e.settings, &Settings{})
	if document, ok := body.(*message.Document); ok && !out.Bodies.IsTable(document) && len(settings.Columns) == 0 {
		if out.At != codec.Alone {
			return message.Rejected.Errorf(
				"documents need not have the same fields, so appending them as CSV needs csv.columns")
		}
		var err error
		if settings.Columns, err = codec.FieldNames(out.Bodies, body); err != nil {
			return err
		}
	}
	writer := e.appending
	if writer == nil {
		writer = NewWriter(nil, settings)
	}
	writer.headerDue = settings.hasHeader() && out.At != codec.Later
	if row, isOne := body.(message.Row); isOne {
		writer.to = to
		return writeFlat(writer, row)
	}
	w := bufferedWriters.Get().(*bufio.Writer)
	defer bufferedWriters.Put(w)
	w.Reset(to)
	writer.to = w
	if document, ok := body.(*message.Document); ok && document.Header != nil {
		if err := writer.WriteHeader(document.Header); err != nil {
			return err
		}
	}
	for row, err := range out.Bodies.Rows(body) {
		if err == nil {
			err = writeFlat(writer, row)
		}
		if err != nil {
			return err
		}
	}
	return w.Flush()
}

var bufferedWriters = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

func writeFlat(writer *Writer, row message.Row) error {
	if err := codec.CheckFlat(row, "CSV"); err != nil {
		return err
	}
	return writer.Write(row)
}

// KnowsFile implements codec.Appender.
func (e Encoder) KnowsFile() bool { return e.appending != nil }

// Onto implements codec.Appender. It fixes the columns: those of the file's header or, with no file yet, the message's.
func (e Encoder) Onto(open func() (io.Reader, error), m *message.Message, out codec.Output) (codec.Writer, error) {
	if e.KnowsFile() {
		return e, nil
	}
	settings := *cmp.Or(e.settings, &Settings{})
	if settings.Header != nil && !*settings.Header {
		if len(settings.Columns) == 0 {
			return e, message.Rejected.Errorf(
				"nothing in a CSV without a header says its columns, so appending to one needs csv.columns")
		}
		return e.withColumns(settings.Columns), nil
	}
	file, err := open()
	if err != nil {
		return e, err
	}
	if file != nil {
		text := codec.Text(&message.Document{Encoding: string(out.Encoding), Open: func() io.Reader { return file }})
		header, err := NewReader(text, Settings{
			Delimiter: cmp.Or(settings.Delimiter, ","), Header: new(true),
			Quote: settings.Quote, Escape: settings.Escape,
		}).Shape()
		if err == nil {
			return e.under(header, settings.Columns)
		} else if !errors.Is(err, io.EOF) {
			return e, fmt.Errorf("reading the header of the file to append to: %w", err)
		}
	}
	if len(settings.Columns) > 0 {
		return e.withColumns(settings.Columns), nil
	}
	for row, err := range out.Bodies.Rows(m.Body) {
		if err != nil {
			return e, err
		}
		return e.under(row.Shape, nil)
	}
	return e, nil
}

func (e Encoder) under(header *message.Shape, listed []string) (Encoder, error) {
	columns := header.Names()
	if len(listed) > 0 && !slices.Equal(listed, columns) {
		return e, fmt.Errorf("the file to append to has the columns %s, which are not those of csv.columns; "+
			"move it away, or correct the setting", strings.Join(columns, ", "))
	}
	return e.withColumns(columns), nil
}

func (e Encoder) withColumns(columns []string) Encoder {
	if len(columns) > 0 {
		e.appending = NewWriter(nil, *cmp.Or(e.settings, &Settings{}))
		e.appending.KeepColumns(columns)
	}
	return e
}
