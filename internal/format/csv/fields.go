package csv

import (
	"iter"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// Fields implements codec.Fields, with the settings that each document was received under.
type Fields struct{}

// Tree has a <Row> for each line.
func (f Fields) Tree(document *message.Document) (*xml.Node, error) { return TreeOfTable(f, document) }

// TreeOfTable has a <Row> for each row of a document.
func TreeOfTable(fields codec.Fields, document *message.Document) (*xml.Node, error) {
	rows, err := codec.AllRows(fields, document)
	if len(rows) == 0 {
		return xml.NewDocument().AppendElement(xml.Name{Local: "Rows"}).Node, err
	}
	return xmldoc.TreeOfRows(message.Rows(rows))
}

// Rows are the lines below the header.
func (Fields) Rows(document *message.Document) iter.Seq2[message.Row, error] {
	return func(yield func(message.Row, error) bool) {
		for record, err := range recordsOf(document) {
			if !yield(record.Row, err) || err != nil {
				return
			}
		}
	}
}

// Records are the same as Rows, whatever the path, but a row of totals is marked and not an error.
func (Fields) Records(document *message.Document, _ *xpath.Expr, emit func(codec.Record) error) error {
	var values []message.Value
	next := func(reader *Reader) (Record, error) { return reader.NextInto(values) }
	for record, err := range readDocument(document, CheckAll, next) {
		if err != nil && !isTotals(err) {
			return err
		}
		values = record.Row.Values
		if err := emit(codec.Record{Row: record.Row, Line: record.Line, IsTotals: err != nil}); err != nil {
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

// PointMayGroup also takes a hint from the delimiter.
func (Fields) PointMayGroup(document *message.Document) bool {
	if !codec.Glance(document).ThreeDigits {
		return false
	}
	var survey reading.Survey
	reader := NewReader(codec.Text(document), SettingsOf(document))
	reader.Scrutiny = CheckForm
	shape, err := reader.Shape()
	if err != nil {
		return false
	}
	var record Record
	for err == nil || isRecoverable(err) {
		record, err = reader.NextInto(record.Row.Values)
		for i, value := range record.Row.Values {
			survey.See(i, value.Text)
		}
	}
	return survey.PointMayGroup(reading.HintOf(reader.Delimiter(), len(shape.Fields)))
}
