package load

import (
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
)

// Totals is what becomes of a CSV's or a sheet's rows that only add up others. If it is empty, the receive port says.
type Totals string

// LoadTotals is the load's word for csv.KeepTotals. The other two are the same.
const LoadTotals Totals = "load"

func (t Totals) apply(body message.Body) message.Body {
	switch t {
	case "":
		return body
	case LoadTotals:
		t = Totals(csv.KeepTotals)
	}
	return xlsx.WithTotals(csv.WithTotals(body, csv.Totals(t)), csv.Totals(t))
}
