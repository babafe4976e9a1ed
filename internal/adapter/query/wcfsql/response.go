package wcfsql

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
)

func appendResponse(parent xml.Builder, request *xml.Node) xml.Builder {
	return parent.AppendElement(xml.Name{Space: request.Name().Space, Local: request.Name().Local + "Response"})
}

// appendChild adds an element in its parent's namespace.
func appendChild(parent xml.Builder, local string) xml.Builder {
	return parent.AppendElement(xml.Name{Space: parent.Name().Space, Local: local})
}

// appendResult adds XResult to XResponse.
func appendResult(response xml.Builder) xml.Builder {
	return appendChild(response, response.Name().Local[:len(response.Name().Local)-len("Response")]+"Result")
}

func answerWithCount(response xml.Builder, count int64) {
	if response.Node != nil {
		appendResult(response).AppendText(strconv.FormatInt(count, 10))
	}
}

func setNil(element xml.Builder) {
	element.SetAttribute(xml.Name{Space: xml.InstanceNamespace, Local: "nil"}, "true").SetPrefix("xsi")
}

func setValue(element xml.Builder, column *database.Column, v message.Value) error {
	if v.Kind == message.Null {
		setNil(element)
		return nil
	}
	text, err := spell(column, v)
	element.AppendText(text)
	return err
}

// setFirstCell gives an element the first value of the first result set, or NULL.
func setFirstCell(element xml.Builder, sets []database.ResultSet) error {
	if len(sets) == 0 || len(sets[0].Rows) == 0 {
		setNil(element)
		return nil
	}
	return setValue(element, sets[0].Columns[0], sets[0].Rows[0][0])
}

// elementNames numbers a name that is taken, and returns the first such.
func elementNames(columns []*database.Column) (names []string, repeated string) {
	for i, column := range columns {
		own := rowxml.EscapeName(cmp.Or(column.Name, "UnNamedColumn"+strconv.Itoa(i)))
		name := own
		for n := 2; slices.Contains(names, name); n++ {
			name, repeated = own+"_"+strconv.Itoa(n), cmp.Or(repeated, own)
		}
		names = append(names, name)
	}
	return names, repeated
}

// appendTypedRows is appendRows for a result that a schema describes, where a name cannot be made up.
func appendTypedRows(parent xml.Builder, row xml.Name, set database.ResultSet) error {
	names, repeated := elementNames(set.Columns)
	if repeated != "" {
		return message.Rejected.Errorf("the result has two columns named %s; give each a name of its own", repeated)
	}
	return appendRows(parent, row, names, set)
}

// appendRows leaves NULLs out.
func appendRows(parent xml.Builder, row xml.Name, names []string, set database.ResultSet) error {
	for _, values := range set.Rows {
		element := parent.AppendElement(row)
		for i, v := range values {
			if v.Kind == message.Null {
				continue
			}
			if err := setValue(appendChild(element, names[i]), set.Columns[i], v); err != nil {
				return err
			}
		}
	}
	return nil
}
