package apptest

import (
	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/setting"
)

// nestedSample reads rows that may have lists of rows under those names.
func nestedSample(tree setting.Tree, names adapter.ChildNames, problems *setting.Problems) (sample adapter.Sample) {
	flat := setting.Tree{Kind: setting.List}
	for _, item := range itemsOf(tree) {
		children, entries := adapter.SampleChildren{}, item.Entries
		item.Entries = nil
		for _, entry := range entries {
			if inner, isList := names[entry.Name]; !isList {
				item.Entries = append(item.Entries, entry)
			} else if entry.Value.Kind != setting.Nothing {
				children[entry.Name] = nestedSample(entry.Value, inner, problems)
			}
		}
		flat.Items, sample.Children = append(flat.Items, item), append(sample.Children, children)
	}
	sample.Sets = []database.ResultSet{resultSetOf(recordsOf(flat, problems))}
	return sample
}
