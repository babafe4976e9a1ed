package console

import (
	"net/http"
	"time"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/lookup"
)

type overviewPage struct {
	state
	Troubles []trouble
	Graph    graph
	Chart    chart
	Lookups  []*lookup.Lookup
}

// A trouble is the ports that are not running for one reason, as when a database that they share is down.
type trouble struct {
	*portView // the first
	Others    []string
}

func troublesOf(ports []*portView) (all []trouble) {
	places := map[string]int{}
	for _, port := range ports {
		reason := port.Word() + box.PatternOf(port.Why())
		if i, known := places[reason]; known {
			all[i].Others = append(all[i].Others, port.Name)
		} else if port.Why() != "" {
			places[reason], all = len(all), append(all, trouble{portView: port})
		}
	}
	return all
}

func overview(r *request) error {
	span, err := r.parameters().span()
	if err != nil {
		return err
	}
	s, err := r.readState()
	if err != nil {
		return err
	}
	return r.render(http.StatusOK, "overview", "Overview",
		overviewPage{
			s, troublesOf(s.All), layOut(s.All, r.operator.App.Flow().Links()), plot(spans[span],
				r.traffic.slices(span), time.Now()),
			r.operator.App.Lookups.All,
		})
}
