package operate

import (
	"path/filepath"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/orchestration"
	"github.com/waybill/waybill/internal/setting"
)

// Outline returns an orchestration's steps as they are today, or nil if the app has no such orchestration.
func (o Operator) Outline(name string) []orchestration.Shape {
	if current := o.App.Orchestrations.Named(name); current != nil {
		return current.Plan.Outline(o.asWritten())
	}
	return nil
}

// OutlineOf returns the steps that an instance follows, which may be earlier ones.
func (o Operator) OutlineOf(instance box.InstanceDetail) ([]orchestration.Shape, error) {
	if instance.Plan.Digest == "" {
		return o.Outline(instance.Orchestration), nil
	}
	plan, err := o.App.Orchestrations.Restore(instance.Plan)
	if err != nil {
		return nil, err
	}
	return plan.Outline(o.asWritten()), nil
}

// Families returns the tables that a port reads or writes together with their children.
func (o Operator) Families(name string) []adapter.Family {
	if port := o.App.ReceivePort(name); port != nil {
		return shown(port.Source.Traits().Families, o.asWritten())
	}
	if port := o.App.SendPort(name); port != nil {
		return shown(port.Sender.Traits().Families, o.asWritten())
	}
	return nil
}

func shown(families []adapter.Family, show func(string) string) (all []adapter.Family) {
	for _, f := range families {
		f.Table, f.Each, f.Children = show(f.Table), show(f.Each), shown(f.Children, show)
		all = append(all, f)
	}
	return all
}

// Watermark reports whether a port polls by a watermark. The column is "" if it may not be shown.
func (o Operator) Watermark(name string) (column string, has bool) {
	if port := o.App.ReceivePort(name); port != nil {
		column = port.Source.Traits().Watermark
	}
	if column == "" {
		return "", false
	}
	return o.asWritten()(column), true
}

// asWritten lets through only text that stands so in the app's file: any other may hold the value of a ${SECRET}.
func (o Operator) asWritten() func(string) string {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	file, _ := setting.ReadText(filepath.Join(o.App.Dir, app.File)) // with none, nothing is shown
	file = oneLine(file)
	return func(text string) string {
		if text = oneLine(text); strings.Contains(file, text) {
			return text
		}
		return ""
	}
}
