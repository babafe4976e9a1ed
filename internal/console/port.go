package console

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/box"
)

type portPage struct {
	*portView
	From, To []string
	Diagram  []shape
	Families []adapter.Family
	Causes   []box.Cause
	Latest   []box.Found

	HasWatermark bool
	Watermark    string
}

func showPort(r *request) error {
	const few = 10
	name := r.PathValue("name")
	s, err := r.readState()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(s.All, func(p *portView) bool { return p.Name == name })
	if i < 0 {
		return refusal{http.StatusNotFound, fmt.Sprintf("there is no port %q", name)}
	}
	page := portPage{portView: s.All[i], Diagram: mark(r.operator.Outline(name), box.Whereabouts{}, "")}
	page.Families = r.operator.Families(name)
	page.Watermark, page.HasWatermark = r.operator.Watermark(name)
	for _, link := range r.operator.App.Flow().Links() {
		if link.To == name {
			page.From = append(page.From, link.From)
		}
		if link.From == name {
			page.To = append(page.To, link.To)
		}
	}
	if page.Causes, err = r.Box.Causes(r.Context(), box.CauseQuery{Port: name, Limit: few}); err != nil {
		return err
	}
	if page.Received > 0 { // or the whole box would be searched for nothing
		latest, err := r.operator.Find(r.Context(), box.Search{Port: name, Limit: few})
		page.Latest = latest.Found
		if err != nil {
			return err
		}
	}
	return r.render(http.StatusOK, "port", name, page)
}
