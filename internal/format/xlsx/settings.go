// Package xlsx reads and writes Excel's workbooks. A sheet is a table as a CSV is, and package csv finds its header,
// its titles and its totals.
//
// Workbooks are written by excelize. Their cells are read here, because that library either holds a whole sheet in
// memory or, when it streams, gives no cell's type and takes a damaged sheet for a short one.
package xlsx

import (
	"encoding/json"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are the keys under xlsx. The zero value stands for the defaults.
type Settings struct {
	setting.At  `json:"-"`
	Sheet       string     `yaml:"sheet" doc:"The sheet's name. By default the only one that is visible and not empty when reading, and Sheet1 when writing."`
	Header      *bool      `yaml:"header" doc:"Whether a row of column names comes first. By default it does, and a first row that looks like a record or a title is rejected."`
	Skip        int        `yaml:"skip" min:"0" doc:"How many rows to pass over above the header when reading."`
	Columns     []string   `yaml:"columns" doc:"The names of the columns, if there is no header. With a header, columns that it must have: a title above it is then passed over. When writing, the fields to write, in order."`
	Totals      csv.Totals `yaml:"totals" enum:"reject,skip,keep" doc:"What to do when reading a row of totals or subtotals: reject the file, which is the default, skip the row, or keep it."`
	NullText    string     `yaml:"null_text" doc:"Text that is read as NULL, as an empty cell is."`
	Errors      Treatment  `yaml:"errors" enum:"reject,empty,keep" doc:"What to do when reading an error such as #N/A: reject the file, which is the default, take the cell as empty, or keep its text."`
	Merged      Treatment  `yaml:"merged" enum:"reject,empty,fill" doc:"What to do when reading a cell that is merged with the one above it: reject the file, which is the default, take the cell as empty, or fill it with that value."`
	LongNumbers Treatment  `yaml:"long_numbers" enum:"reject,keep" doc:"What to do when reading a whole number whose digits after the 15th Excel may have lost: reject the file, which is the default, or keep the number."`
}

// A Treatment says what becomes of a cell that is in doubt. Any but these rejects the file.
type Treatment string

// The treatments.
const (
	Empty Treatment = "empty"
	Keep  Treatment = "keep"
	Fill  Treatment = "fill"
)

// Validate implements setting.Validator.
func (s *Settings) Validate(problems *setting.Problems) {
	asCSV := s.asCSV()
	asCSV.Validate(problems)
}

func (s *Settings) asCSV() csv.Settings {
	return csv.Settings{At: s.At, Header: s.Header, Skip: s.Skip, Columns: s.Columns, Totals: s.Totals}
}

func (s *Settings) hasHeader() bool { return s.Header == nil || *s.Header }

// ForReading implements codec.Settings.
func (s *Settings) ForReading(codec.Place) codec.Reading {
	prepare := func(document *message.Document) {
		if !document.Part { // which has the settings that it was written with
			document.Options = s.encode()
		}
	}
	return codec.Reading{Prepare: prepare, Summary: s.encode()}
}

func (s *Settings) encode() string {
	text, _ := json.Marshal(s) // these types always marshal
	return string(text)
}

// settingsOf returns those that a document was received under.
func settingsOf(document *message.Document) (settings Settings) {
	_ = json.Unmarshal([]byte(document.Options), &settings) // none are the defaults
	return settings
}

// WithTotals returns a body whose rows of totals are treated in that way, whatever its port said.
func WithTotals(body message.Body, totals csv.Totals) message.Body {
	document, isDocument := body.(*message.Document)
	if !isDocument || document.Format != message.XLSX {
		return body
	}
	settings, changed := settingsOf(document), *document
	settings.Totals = totals
	changed.Options = settings.encode()
	return &changed
}
