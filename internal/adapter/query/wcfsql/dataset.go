package wcfsql

import (
	"cmp"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/xml"
)

const (
	dataSetNamespace  = "http://schemas.datacontract.org/2004/07/System.Data"
	schemaNamespace   = "http://www.w3.org/2001/XMLSchema"
	msdataNamespace   = "urn:schemas-microsoft-com:xml-msdata"
	diffgramNamespace = "urn:schemas-microsoft-com:xml-diffgram-v1"
)

// appendDataSets writes each result set as .NET writes a DataSet: its schema, and then its rows.
func appendDataSets(parent xml.Builder, sets []database.ResultSet) error {
	for _, set := range sets {
		names, _ := elementNames(set.Columns)
		dataSet := parent.AppendElement(xml.Name{Space: dataSetNamespace, Local: "DataSet"})
		appendSchema(dataSet, names, set.Columns)
		diffgram := dataSet.AppendElement(xml.Name{Space: diffgramNamespace, Local: "diffgram"})
		diffgram.SetPrefix("diffgr")
		err := appendRows(diffgram.AppendElement(xml.Name{Local: "NewDataSet"}),
			xml.Name{Local: "NewTable"}, names, set)
		if err != nil {
			return err
		}
	}
	return nil
}

func appendSchema(dataSet xml.Builder, names []string, columns []*database.Column) {
	add := func(parent xml.Builder, local string, attributes ...string) xml.Builder {
		element := parent.AppendElement(xml.Name{Space: schemaNamespace, Local: local})
		element.SetPrefix("xs")
		for i := 0; i < len(attributes); i += 2 {
			element.SetAttribute(xml.Name{Local: attributes[i]}, attributes[i+1])
		}
		return element
	}
	sequenceIn := func(element xml.Builder) xml.Builder { return add(add(element, "complexType"), "sequence") }
	set := add(add(dataSet, "schema", "id", "NewDataSet"), "element", "name", "NewDataSet")
	set.SetAttribute(xml.Name{Space: msdataNamespace, Local: "IsDataSet"}, "true").SetPrefix("msdata")
	row := sequenceIn(add(sequenceIn(set), "element", "minOccurs", "0", "maxOccurs", "unbounded", "name", "NewTable"))
	for i, column := range columns {
		add(row, "element", "minOccurs", "0", "name", names[i], "type", "xs:"+schemaType(column))
	}
}

var (
	// A short holds a tinyint with a sign or without.
	numberTypes = map[string]string{
		"tinyint":  "short",
		"smallint": "short",
		"int":      "int",
		"integer":  "int",
		"bigint":   "long",
		"real":     "float",
	}
	familyTypes = map[database.Family]string{
		database.Boolean: "boolean", database.Decimal: "decimal", database.Float: "double",
		database.Binary: "base64Binary",
		database.Date:   "dateTime", database.Timestamp: "dateTime", database.Instant: "dateTime",
		database.Time: "duration",
	}
)

func schemaType(column *database.Column) string {
	return cmp.Or(numberTypes[column.Type], familyTypes[column.Family], "string")
}
