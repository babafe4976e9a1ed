package xlsx

import (
	"iter"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// Fields implements codec.Fields, with the settings that each document was received under.
type Fields struct{}

// Tree has a <Row> for each record.
func (f Fields) Tree(document *message.Document) (*xml.Node, error) {
	return csv.TreeOfTable(f, document)
}

// Rows are those below the header.
func (Fields) Rows(document *message.Document) iter.Seq2[message.Row, error] {
	return func(yield func(message.Row, error) bool) {
		for record, err := range recordsOf(document, csv.CheckAll) {
			if !yield(record.Row, err) || err != nil {
				return
			}
		}
	}
}

// Records are the same as Rows, whatever the path, but a row of totals is marked and not an error.
func (Fields) Records(document *message.Document, _ *xpath.Expr, emit func(codec.Record) error) error {
	for record, err := range recordsOf(document, csv.CheckAll) {
		if err == nil || record.IsTotals {
			err = emit(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IsList is always true.
func (Fields) IsList(*message.Document) bool { return true }

// Items are the rows.
func (f Fields) Items(document *message.Document, _ []string) (items []message.Body, isList bool, err error) {
	rows, err := codec.AllRows(f, document)
	return codec.BodiesOf(rows), true, err
}

// PointMayGroup looks only at text. A number has no decimal mark until it is shown.
func (Fields) PointMayGroup(document *message.Document) bool {
	var survey reading.Survey
	for record, err := range recordsOf(document, csv.CheckForm) {
		if err != nil { // whoever reads the rows says what is wrong
			break
		}
		for i, value := range record.Row.Values {
			if value.Kind == message.Text {
				survey.See(i, value.Text)
			}
		}
	}
	return survey.PointMayGroup(reading.NoHint)
}
