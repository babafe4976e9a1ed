package load

import (
	"github.com/waybill/waybill/internal/adapter/kit/children"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
	"github.com/waybill/waybill/internal/setting"
)

// Settings are the keys of a load send port.
type Settings struct {
	setting.At
	Into            []TargetSettings `yaml:"into" required:"true" doc:"The tables. Those on one connection are filled in this order."`
	Mode            Mode             `yaml:"mode" default:"append" enum:"append,replace,upsert" doc:"With replace, every row of each table is deleted first. With upsert, a row whose key is there already is updated."`
	Key             []string         `yaml:"key" doc:"The column, or list of columns, by which upsert finds a row."`
	Records         *pipeline.XPath  `yaml:"records" doc:"The XPath of the records in XML or JSON. By default they are the root's children, or the array's items."`
	RowIDColumn     string           `yaml:"row_id_column" doc:"A column that gets a UUID for each record, the same in every target."`
	DatasetIDColumn string           `yaml:"dataset_id_column" doc:"A column that gets the message's id."`
	AllowEmpty      bool             `yaml:"allow_empty" default:"false" doc:"Accept a dataset with no records. With replace, that empties the tables."`
	Totals          Totals           `yaml:"totals" enum:"reject,skip,load" doc:"What to do with a CSV's rows of totals, in place of what the receive port's csv.totals says."`
	Ignore          []string         `yaml:"ignore" doc:"Fields that are not written. Any other field with no column rejects the dataset."`
	Round           []string         `yaml:"round" doc:"Columns whose values may be rounded or cut to fit. Any other value that would be rejects the dataset."`
	message.Notation
}

// TargetSettings are one entry under into.
type TargetSettings struct {
	setting.At
	Connection string                           `yaml:"connection" required:"true" doc:"The connection that the table is on."`
	Table      string                           `yaml:"table" required:"true" doc:"The table, as NAME or SCHEMA.NAME, in any letter case."`
	Columns    []setting.Named[expr.Expression] `yaml:"columns" doc:"An expression, in which body is the record, for each column that is not to be matched by name."`
	Ignore     []string                         `yaml:"ignore" doc:"Fields that are not written to this table."`
	Children   children.List                    `yaml:"children" doc:"Tables that get rows for parts of each record. They are read back too, and an upsert replaces their rows."`
}

// Mode is what becomes of the rows that a table has already.
type Mode string

// The modes.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
	Upsert  Mode = "upsert"
)

// Validate implements setting.Validator.
func (s *Settings) Validate(problems *setting.Problems) {
	if (s.Mode == Upsert) != (len(s.Key) > 0) {
		problems.Add(s.Of("mode"), "mode: upsert and key go together; add the one or remove the other")
	}
	for i, name := range s.Key {
		switch {
		case message.HasName(s.Key[:i], name):
			problems.Add(s.Of("key"), "key lists %s twice", name)
		case message.HasName([]string{s.RowIDColumn, s.DatasetIDColumn}, name):
			problems.Add(s.Of("key"),
				"%s is new in each load, so upsert could never find a row by it; name columns that the file fills",
				name)
		}
	}
	for _, target := range s.Into {
		target.Children.CheckMode(s.Mode == Upsert, problems)
	}
	if s.RowIDColumn != "" && message.FoldName(s.RowIDColumn) == message.FoldName(s.DatasetIDColumn) {
		problems.Add(s.Of("dataset_id_column"), "row_id_column and dataset_id_column need a column each")
	}
}
