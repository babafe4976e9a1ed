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
		all = append(all, adapter.Family{Table: show(f.Table), Each: show(f.Each), Children: shown(f.Children, show)})
	}
	return all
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
