package route_test

import (
	"testing"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/route"
)

func TestOnlyAFilterOnContentSeesPartsAheadOfTheirTurn(t *testing.T) {
	for source, isPreviewed := range map[string]bool{
		`body.n > 1 && props.file != ""`: true,
		`id != ""`:                       false,
		`body.due < now()`:               false,
	} {
		filter, err := lang.Scope{Language: expr.Language{}, Arrival: true}.Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		subscription := route.Subscription{From: []string{"in"}, Filter: filter}
		router := route.Router{Send: []route.SendPort{{Name: "out", Subscription: subscription}}}
		if got := router.PreviewOf("in") != nil; got != isPreviewed {
			t.Errorf("%s is previewed: %v", source, got)
		}
	}
}
