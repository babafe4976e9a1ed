package console

import (
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/testexcel"
)

func TestAWorkbookIsShownAsItsSheet(t *testing.T) {
	r := newRig(t, `
receive: {in: {debatch: true, file: {dir: in, settle: 0s, every: 20ms}}}
send: {out: {from: in, file: {dir: out}}}`)
	r.write("in/a.xlsx", testexcel.Make(t,
		`rows(["<b>Sales"], [], ["id", "day"], [7, date(2024, 2, 29)]); book.create_sheet("Notes")`)[0])
	r.start().settle(0, 1)
	page := r.expectPage("/messages/"+r.idOf("state=suspended"), "looks like a title", "also has Notes",
		`class="dim">4</th><td class="n">7</td><td>2024-02-29</td>`, "&lt;b&gt;Sales")
	if strings.Contains(page, "<textarea") {
		t.Error("it is offered for editing as text")
	}
}
