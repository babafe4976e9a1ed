// Package codec says what a format provides: how its fields are read, how its files are split into messages, and how it
// is written. It also has what formats share. Package format has the table of them.
package codec

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// Fields reads into the documents of one format.
type Fields interface {
	// Tree returns the root element of the document as XML.
	Tree(document *message.Document) (*xml.Node, error)
	// Rows streams its rows: those of a list, or else the one that it is. It ends at the first error.
	Rows(document *message.Document) iter.Seq2[message.Row, error]
	// Records streams a dataset of any size: its natural records, or what path selects if that is not nil.
	Records(document *message.Document, path *xpath.Expr, emit func(Record) error) error
	// IsList reports whether the document is many records by its very format.
	IsList(document *message.Document) bool
	// Items returns the records that hold fields of those names. isList is false if that is the document itself.
	Items(document *message.Document, names []string) (items []message.Body, isList bool, err error)
	// PointMayGroup reports whether it has text such as 1.250, and cause to doubt that the point is a decimal mark.
	PointMayGroup(document *message.Document) bool
}

// ErrEnough is returned by a callback to stop a stream that has not failed.
var ErrEnough = errors.New("enough")

// AllRows gathers the rows of a document that has to fit in memory.
func AllRows(fields Fields, document *message.Document) ([]message.Row, error) {
	if err := CheckSize(document); err != nil {
		return nil, err
	}
	var rows []message.Row
	var unpacked int64
	for row, err := range fields.Rows(document) {
		if document.Format == message.XLSX { // which is compressed, so that its own size says little
			unpacked += int64(message.Entry{Row: row}.Size() + len(row.Values))
		}
		if err == nil && unpacked > MaxInMemory {
			err = message.Rejected.Errorf("this needs the whole document in memory, "+
				"and its cells are over the limit of %d MB; split it with debatch", MaxInMemory>>20)
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// BodiesOf makes a body of each row.
func BodiesOf(rows []message.Row) (bodies []message.Body) {
	for _, row := range rows {
		bodies = append(bodies, row)
	}
	return bodies
}

// A Record is one row of a dataset.
type Record struct {
	Row message.Row
	// Line is where it starts in its file; for a row of a database, its place. Both count from 1.
	Line int
	// Whole is set if the record has parts that its Row cannot hold.
	Whole message.Body
	// IsTotals marks a row of totals that is to be neither skipped nor kept.
	IsTotals bool
}

// MaxRecordBytes bounds a record of XML or JSON, whose tree takes many times that.
const MaxRecordBytes = 4 << 20

// LargeRecordError rejects a record of over MaxRecordBytes.
func LargeRecordError(line int) error {
	return message.Rejected.Errorf("line %d: a record is over the limit of %d MB; "+
		"if it holds the records, name them with records", line, MaxRecordBytes>>20)
}

// NoElementError rejects a path to records that selects something else.
func NoElementError(path *xpath.Expr) error {
	return message.Rejected.Errorf(
		"%s selects something that is no element; records names the elements that become rows", path)
}

// DeeperError rejects a body whose fields stand further in than its reader looks.
func DeeperError(names []string, path string) error {
	return message.Rejected.Errorf("it has none of the fields %s, which stand further in, under %s; "+
		"make messages or rows of "+
		"those records with debatch or with a map's each, or read them by their whole path",
		strings.Join(names, ", "), path)
}

// HasParts reports whether a row stands for a record that it cannot hold whole.
func HasParts(row message.Row) bool {
	return slices.ContainsFunc(row.Values, func(v message.Value) bool { return v.Kind == message.Unreadable })
}
