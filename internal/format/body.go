package format

import (
	"errors"
	"iter"
	"slices"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/json"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/reading"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// Tree returns the body's root element. A body that has no XML form is rejected.
func Tree(body message.Body) (*xml.Node, error) {
	if document, ok := body.(*message.Document); ok {
		return fieldsOf(document).Tree(document)
	}
	return xmldoc.TreeOfRows(body)
}

// Forget drops what has been read of a document. It is for the caller that had it read, and has kept no node of it.
func Forget(document *message.Document) {
	if root, isTree := document.Parsed.(*xml.Node); isTree {
		root.Release()
	}
	document.Parsed = nil
}

func fieldsOf(document *message.Document) codec.Fields {
	if document.Header != nil {
		return noRowsFields{Named(document.Format).Fields}
	}
	return Named(document.Format).Fields
}

// IsTable reports whether a document is rows that all have the same fields.
func IsTable(document *message.Document) bool {
	return document.Header != nil || Named(document.Format).IsTable
}

// Rows streams the rows that a body holds: a CSV's lines, an array's items, the children of an XML list, or else the
// body itself.
func Rows(body message.Body) iter.Seq2[message.Row, error] {
	if document, ok := body.(*message.Document); ok {
		return fieldsOf(document).Rows(document)
	}
	return func(yield func(message.Row, error) bool) {
		for _, row := range message.RowsOf(body) {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Records returns Rows, for a user that needs them all at once.
func Records(body message.Body) ([]message.Row, error) {
	if document, ok := body.(*message.Document); ok {
		return codec.AllRows(fieldsOf(document), document)
	}
	return message.RowsOf(body), nil
}

// IsList reports whether a body is many records by its very format, so that an expression about a record means each.
func IsList(body message.Body) bool {
	if document, ok := body.(*message.Document); ok {
		return fieldsOf(document).IsList(document)
	}
	_, many := body.(message.Rows)
	return many
}

// RecordsWith returns the records that expressions mean by body, if they read fields of those names, each with all its
// parts. isList is false if the one record is the body itself.
func RecordsWith(body message.Body, names []string) (records []message.Body, isList bool, err error) {
	switch body := body.(type) {
	case message.Rows:
		return codec.BodiesOf(body), true, nil
	case *message.Document:
		records, isList, err = fieldsOf(body).Items(body, names)
		if isList || err != nil {
			return records, true, err
		}
	}
	return []message.Body{body}, false, nil
}

// Dataset streams a body's records: a CSV's lines, an array's items, the XML root's children, or what path selects if
// it is not nil. Records that follow each other and have the same fields share a shape.
// The slice of a record's values is used again for the next.
func Dataset(body message.Body, path *xpath.Expr) iter.Seq2[codec.Record, error] {
	return func(yield func(codec.Record, error) bool) {
		var last *message.Shape
		err := eachRecord(body, path, func(record codec.Record) error {
			shape := record.Row.Shape
			if shape != last && (last == nil || !slices.EqualFunc(last.Fields, shape.Fields, sameName)) {
				last = shape
			}
			record.Row.Shape = last
			if !yield(record, nil) {
				return codec.ErrEnough
			}
			return nil
		})
		if message.FailureOf(err) == message.Failed {
			err = message.Rejected.Mark(err)
		}
		if err != nil && !errors.Is(err, codec.ErrEnough) {
			yield(codec.Record{}, err)
		}
	}
}

func sameName(a, b message.Field) bool { return a.Name == b.Name }

func eachRecord(body message.Body, path *xpath.Expr, emit func(codec.Record) error) error {
	if document, ok := body.(*message.Document); ok {
		return fieldsOf(document).Records(document, path, emit)
	}
	for i, row := range message.RowsOf(body) {
		record := codec.Record{Row: row, Line: i + 1}
		if row.Children != nil {
			record.Whole = row
		}
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}

// PointMayGroup reports whether a body has text such as 1.250, and gives cause to doubt that its point is a decimal
// mark. What cannot be read does not count; whoever reads the body says what is wrong with it.
func PointMayGroup(body message.Body) bool {
	if document, ok := body.(*message.Document); ok {
		return fieldsOf(document).PointMayGroup(document)
	}
	var survey codec.Survey
	for _, top := range message.RowsOf(body) {
		for row := range top.WithDescendants() {
			for i, value := range row.Values {
				if value.Kind == message.Text {
					survey.SeeField(row.Shape.Fields[i].Name, value.Text)
				}
			}
		}
	}
	return survey.PointMayGroup(reading.PointIsUsual)
}

// CompileXPath compiles a user's XPath, in which a name without a prefix matches in any namespace.
func CompileXPath(source string) (*xpath.Expr, error) {
	return xpath.Compile(source, xpath.Options{AnyNamespace: true})
}

// Bodies implements codec.Bodies, by which the writer of one format reads the others.
type Bodies struct{}

// isForgettable is false of a document that another has read, and of a large one, which is not worth reading twice.
func isForgettable(document *message.Document) bool {
	const large = 64 << 10
	return document.Parsed == nil && document.Size < large
}

// WithTree is Tree, for a caller that keeps none of it.
func (Bodies) WithTree(body message.Body, use func(root *xml.Node) error) error {
	document, isDocument := body.(*message.Document)
	if isDocument && isForgettable(document) {
		defer Forget(document)
	}
	root, err := Tree(body)
	if err != nil {
		return err
	}
	if !isDocument || document.Format != message.XML { // it was made for this call
		defer root.Release()
	}
	return use(root)
}

// Rows is the package's, but leaves no tree with a small document.
func (Bodies) Rows(body message.Body) iter.Seq2[message.Row, error] {
	return func(yield func(message.Row, error) bool) {
		if document, ok := body.(*message.Document); ok && isForgettable(document) {
			defer Forget(document)
		}
		Rows(body)(yield)
	}
}

// ItemsAsXML is for the lists of JSON.
func (Bodies) ItemsAsXML(document *message.Document) iter.Seq2[*xml.Node, error] {
	if document.Format != message.JSON {
		return nil
	}
	return json.ItemsAsXML(document)
}

// IsTable is the package's.
func (Bodies) IsTable(document *message.Document) bool { return IsTable(document) }
