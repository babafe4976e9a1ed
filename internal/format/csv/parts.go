package csv

import (
	"errors"
	"fmt"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// ForReading implements codec.Settings.
func (s *Settings) ForReading(codec.Place) codec.Reading {
	return codec.Reading{Prepare: s.prepare, Summary: s.encode()}
}

func (s *Settings) prepare(document *message.Document) {
	if document.Part {
		SetSettings(document, mendedBy(SettingsOf(document), *s))
	} else {
		SetSettings(document, *s)
	}
}

// Split implements codec.Splitter.
func Split(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	for _, err := range errorsOf(document, ScrutinyFor(port, document)) {
		if _, onlyItsRecord := errors.AsType[*RecordError](err); !onlyItsRecord || !port.Debatches() || document.Part {
			return err
		}
	}
	if !port.Debatches() && !document.Part {
		document.DocType = "Rows"
		return port.EmitWhole(document, props, emit)
	}
	ancestors := []xml.Name{{Local: "Rows"}}
	inspects := port.Inspector.Validates() || port.Inspector.Promotes(xml.Name{Local: "Row"})
	scrutiny := CheckAllButTotals // which the first reading would have refused
	if SettingsOf(document).Totals == SkipTotals {
		scrutiny = CheckAll
	}
	for record, err := range readDocument(document, scrutiny, (*Reader).Next) {
		entry := message.Entry{Row: record.Row, Props: props}
		bad, isBad := errors.AsType[*RecordError](err)
		switch {
		case isBad:
			entry = codec.Faulty(partOfLine(document, record.Row.Shape, bad), props, err)
		case err != nil:
			return err
		case inspects:
			if entry, err = port.Inspector.Entry(record.Row, nil, ancestors, props); err != nil {
				entry = codec.Faulty(partOfRow(record.Row), props, fmt.Errorf("line %d: %w", record.Line, err))
			}
		}
		if err := emit(entry); err != nil {
			return err
		}
	}
	return nil
}

// ScrutinyFor says how much a port objects to in a document.
func ScrutinyFor(port *codec.Port, document *message.Document) Scrutiny {
	switch {
	case port.HasReader || port.Debatches() || document.Part:
		return CheckAll
	case port.HasLoad:
		return CheckAllButTotals
	}
	return CheckForm
}

// partOfLine is a file of one bad line under its header, which an operator can mend.
func partOfLine(file *message.Document, shape *message.Shape, bad *RecordError) message.Document {
	read := SettingsOf(file)
	settings := Settings{
		Delimiter: bad.Delimiter, Quote: read.Quote, Escape: read.Escape, NullText: read.NullText, Header: new(true),
	}
	header, names := strings.Builder{}, message.Row{Shape: shape}
	for _, field := range shape.Fields {
		names.Values = append(names.Values, message.OfText(field.Name))
	}
	writing := settings
	writing.Header, writing.Formulas = new(false), KeepFormulas
	_ = NewWriter(&header, writing).Write(names) // names are never NULL
	part := message.NewDocument(message.CSV, "Row", header.String()+bad.Raw+"\r\n")
	SetSettings(part, settings)
	return *part
}

// mendedBy gives a bad line's settings those of its port that its error suggests, and that may have been set since.
func mendedBy(part, port Settings) Settings {
	part.ShortRows = port.ShortRows
	if part.Quote == "" && part.Escape == "" {
		part.Quote, part.Escape = port.Quote, port.Escape
	}
	return part
}

func partOfRow(row message.Row) message.Document {
	var text strings.Builder
	_ = NewWriter(&text, Settings{Formulas: KeepFormulas}).Write(row) // a row that was read has a value
	part := message.NewDocument(message.CSV, "Row", text.String())
	SetSettings(part, Settings{Quote: `"`, Header: new(true)})
	return *part
}
