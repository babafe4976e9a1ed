package apptest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// differences returns a line for each way in which the delivery is not as expected.
func (e *expected) differences(got delivery) []string {
	var c comparison
	if e.Backup != got.viaBackup {
		c.add("backup", fmt.Sprint(e.Backup), fmt.Sprint(got.viaBackup))
	}
	c.label("name", e.Name, got.name)
	c.label("type", e.Type, got.docType)
	c.label("path", e.Path, got.Path)
	if e.Has("props") {
		c.nodes("props", nodeOfTree(e.Props), nodeOfTexts(got.props))
	}
	if e.Has("headers") {
		headers := map[string]string{}
		for name, values := range got.Headers {
			headers[name] = strings.Join(values, ", ")
		}
		fields := nodeOfTexts(headers)
		fields.sameName = strings.EqualFold
		c.nodes("headers", nodeOfTree(e.Headers), fields)
	}
	if got.Document != nil {
		c.document(&e.content, e.At, got.Document)
	}
	for _, write := range got.Writes {
		if len(got.Writes) > 1 {
			c.prefix = write.Connection + "." + write.Table + ", "
		}
		if !write.IsChild {
			c.write(&e.content, e.At, write)
		}
		for _, target := range e.Into {
			if isNameOf(target.Name, write.Connection, write.Table) {
				c.write(&target.Value.content, target.Value.At, write)
			}
		}
	}
	return c.lines
}

func (c *comparison) label(what string, want *string, got string) {
	if want != nil && *want != got {
		c.add(what, quoted(*want), quoted(got))
	}
}

func (c *comparison) countRows(want *content, got int) {
	if want.RowCount != nil && *want.RowCount != got {
		c.add("row_count", fmt.Sprint(*want.RowCount), fmt.Sprint(got))
	}
}

// write holds text or a file to be all that is written, but for NULLs and the ids that no case can know.
func (c *comparison) write(want *content, at setting.At, got adapter.Write) {
	c.only, c.spare = want.Only, nil
	if !want.Only && (want.Text != nil || want.File != "") {
		c.only, c.spare = true, func(name string, field node) bool {
			return field.isNull() || slices.ContainsFunc(got.IDColumns, func(id string) bool {
				return message.SameName(id, name)
			})
		}
	}
	rows := make([]node, len(got.Rows))
	for i, row := range got.Rows {
		rows[i] = nodeOfRow(row)
		rows[i].sameName = message.SameName
	}
	c.rows(want, at, rows)
}

func (c *comparison) rows(want *content, at setting.At, got []node) {
	c.countRows(want, len(got))
	var wanted []node
	switch {
	case at.Has("fields"):
		wanted = listOf(want.Fields)
	case at.Has("rows"):
		wanted = listOf(want.Rows)
	case want.Text == nil && want.File == "":
		return
	default:
		rows, err := recordsIn(want.bytes())
		if err != nil {
			c.note("", "what is expected cannot be read as rows: %v", err)
			return
		}
		for _, row := range rows {
			wanted = append(wanted, nodeOfRow(row))
		}
	}
	c.records(wanted, got)
}

func (c *comparison) records(want, got []node) {
	if len(want) != len(got) {
		c.add("", counted(len(want), "row"), fmt.Sprint(len(got)))
	}
	for i := range max(len(want), len(got)) {
		path := ""
		if len(want)+len(got) > 2 {
			path = fmt.Sprint("row ", i+1)
		}
		switch {
		case i >= len(got):
			c.note(path, "missing: %s", want[i])
		case i >= len(want):
			c.note(path, "not expected: %s", got[i])
		default:
			c.nodes(path, want[i], got[i])
		}
	}
}

func (want *content) bytes() []byte {
	if want.Text != nil {
		return []byte(*want.Text)
	}
	return want.data
}

func (c *comparison) document(want *content, at setting.At, got *message.Document) {
	c.only = want.Only
	byRows := at.Has("rows") || (at.Has("fields") && format.Named(got.Format).IsTable)
	if got.Format == message.XLSX && (want.Text != nil || want.File != "") { // no two programs save the same bytes
		if string(want.bytes()) == got.Data {
			return
		}
		byRows, c.only = true, true
	}
	if byRows || want.RowCount != nil {
		rows, err := format.Records(got)
		if err != nil {
			c.note("", "it cannot be read as rows: %v", err)
			return
		}
		if byRows {
			records := make([]node, len(rows))
			for i, row := range rows {
				records[i] = nodeOfRow(row)
				for n := range records[i].items {
					records[i].items[n].isJSON = got.Format == message.JSON
				}
			}
			c.rows(want, at, records)
			return
		}
		c.countRows(want, len(rows))
	}
	switch {
	case at.Has("fields"):
		fields, err := nodeOfDocument(got)
		if err != nil {
			c.note("", "its fields cannot be read: %v", err)
			return
		}
		c.nodes("", nodeOfTree(want.Fields), fields)
	case want.Text != nil || want.File != "":
		c.whole(want, got)
	}
}

// String is a short account of a delivery that nobody expected.
func (d delivery) String() string {
	var parts []string
	if d.viaBackup {
		parts = append(parts, "by its backup")
	}
	if d.name != "" {
		parts = append(parts, d.name)
	}
	if d.Document != nil {
		text, err := codec.ReadAll(d.Document)
		if err != nil || d.Document.Format == message.XLSX {
			text = counted(len(d.Document.Data), "byte")
		}
		parts = append(parts, shortened(strings.ReplaceAll(strings.TrimSpace(text), "\n", `\n`)))
	}
	for _, write := range d.Writes[:min(1, len(d.Writes))] {
		if len(write.Rows) != 1 {
			parts = append(parts, counted(len(write.Rows), "row"))
		}
		if len(write.Rows) > 0 {
			parts = append(parts, nodeOfRow(write.Rows[0]).String())
		}
	}
	return strings.Join(parts, ": ")
}

func nodeOfTexts(texts map[string]string) node {
	n := node{kind: setting.Keys, names: slices.Sorted(maps.Keys(texts))}
	for _, name := range n.names {
		n.items = append(n.items, single(message.OfText(texts[name])))
	}
	return n
}
