package xlsx

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

// Split implements codec.Splitter.
func Split(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	if err := check(port, document); err != nil {
		return err
	}
	scrutiny := csv.ScrutinyFor(port, document)
	isOtherKind := slices.Contains(OtherExtensions, strings.ToLower(path.Ext(props["file"])))
	switch {
	case scrutiny == csv.CheckForm && isOtherKind && !port.StatesFormat:
		document.Format = message.Binary // or it would be labelled as what it is not
		return port.EmitWhole(document, props, emit)
	case !port.Debatches() && !document.Part:
		document.DocType = "Rows"
		return port.EmitWhole(document, props, emit)
	}
	ancestors := []xml.Name{{Local: "Rows"}}
	for record, err := range recordsOf(document, csv.CheckAll) {
		if err != nil {
			return err
		}
		entry, err := port.Inspector.Entry(record.Row, nil, ancestors, props)
		if err != nil {
			entry, err = faulty(record, props, fmt.Errorf("row %d: %w", record.Line, err))
		}
		if err == nil {
			err = emit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ContentType is that of a workbook.
const ContentType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// OtherExtensions are those of workbooks with macros, which can be read, and of those that are refused by name.
var OtherExtensions = []string{".xlsm", ".xls", ".xlsb"}

// check looks no further into a workbook than its subscribers will. One that is only passed on may have many sheets.
func check(port *codec.Port, document *message.Document) error {
	scrutiny := csv.ScrutinyFor(port, document)
	if scrutiny != csv.CheckForm {
		for _, err := range recordsOf(document, scrutiny) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	if !port.StatesFormat {
		return nil
	}
	w, err := openWorkbook(document)
	if err != nil {
		return err
	}
	return w.archive.check()
}

// faulty makes a workbook of one bad row under its header, which an operator can mend. Text would lose its types.
func faulty(record codec.Record, props map[string]string, cause error) (message.Entry, error) {
	var content strings.Builder
	var encoder Encoder
	rows := func(yield func(message.Row, error) bool) { yield(record.Row, nil) }
	if encoder.writeRows(&content, codec.Columns{}, rows) != nil {
		return message.Entry{}, cause
	}
	part := message.NewDocument(message.XLSX, "Row", content.String())
	encoder.Describe(part)
	return codec.Faulty(*part, props, cause), nil
}
