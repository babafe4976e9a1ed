package apptest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// plainNumber has no leading zero, which would make it a code.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// valueOf gives text that is not quoted the kind that it looks like.
func valueOf(text string) message.Value {
	if plainNumber.MatchString(text) {
		return message.Value{Kind: message.Number, Text: text}
	}
	if text == "true" || text == "false" {
		return message.OfBool(text == "true")
	}
	if moment, ok := message.ParseMoment(text); ok {
		return message.Value{Kind: moment.Kind, Text: text}
	}
	return message.OfText(text)
}

func scalarOf(tree setting.Tree) message.Value {
	switch {
	case tree.Kind == setting.Nothing:
		return message.Value{}
	case tree.Quoted:
		return message.OfText(tree.Text)
	}
	return valueOf(tree.Text)
}

// cellOf also takes YAML's other spellings of a boolean. In what is expected they stay text, which documents may hold.
func cellOf(tree setting.Tree) message.Value {
	if !tree.Quoted && slices.Contains([]string{"True", "TRUE", "False", "FALSE"}, tree.Text) {
		tree.Text = strings.ToLower(tree.Text)
	}
	return scalarOf(tree)
}

// itemsOf takes one row as a list of one.
func itemsOf(tree setting.Tree) []setting.Tree {
	if tree.Kind == setting.List {
		return tree.Items
	}
	return []setting.Tree{tree}
}

func recordsOf(tree setting.Tree, problems *setting.Problems) (rows []message.Row) {
	for _, item := range itemsOf(tree) {
		if item.Kind != setting.Keys {
			problems.Add(item.At, "a row is columns and their values, as in {order_id: 7, total: 19.90}")
		}
		var values []message.Value
		for _, entry := range item.Entries {
			values = append(values, cellOf(entry.Value))
			if entry.Value.Kind == setting.List || entry.Value.Kind == setting.Keys {
				problems.Add(entry.At, "column %s takes a single value; quote one that is JSON", entry.Name)
			}
		}
		row := adapter.RowOf(setting.Names(item.Entries), values)
		if len(rows) > 0 {
			checkSpelling(item.Entries, row.Shape, rows[0].Shape, problems)
		}
		rows = append(rows, row)
	}
	return rows
}

// recordsIn reads a dataset, in whichever format it starts as. Only JSON and workbooks say what kinds their values are.
func recordsIn(data []byte) ([]message.Row, error) {
	if xlsx.MayBe(data) {
		return format.Records(message.NewDocument(message.XLSX, "", string(data)))
	}
	document := message.NewDocument(message.CSV, "", string(data))
	text, err := codec.ReadAll(message.NewDocument(message.PlainText, "", document.Data))
	text = strings.TrimSpace(text)
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(text, "<"):
		document.Format = message.XML
	case strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{"):
		document.Format = message.JSON
	}
	rows, err := format.Records(document)
	for _, row := range rows {
		for i, value := range row.Values {
			if value.Kind == message.Text && document.Format != message.JSON {
				row.Values[i] = valueOf(strings.Clone(value.Text))
			}
		}
	}
	return rows, err
}

// resultSetOf has each column that any row has. In the other rows it is NULL.
func resultSetOf(rows []message.Row) (set database.ResultSet) {
	var names []string
	for _, row := range rows {
		for _, field := range row.Shape.Fields {
			if !slices.Contains(names, field.Name) {
				names = append(names, field.Name)
				set.Columns = append(set.Columns, &database.Column{
					Name:     field.Name,
					Quoted:   field.Name,
					Nullable: true,
				})
			}
		}
	}
	for _, row := range rows {
		values := make([]message.Value, len(names))
		for i, column := range set.Columns {
			values[i] = row.Get(column.Name)
			for family := database.Boolean; family <= database.Instant; family++ {
				if family.Kind() == values[i].Kind {
					column.Family = family
				}
			}
		}
		set.Rows = append(set.Rows, values)
	}
	return set
}
