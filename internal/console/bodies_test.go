package console

import (
	"archive/zip"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/box"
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

func TestLayersAndLookUpsAreShown(t *testing.T) {
	r := newRig(t, `
connections: {db: "sqlite:shop.db"}
lookups: {twice: {connection: db, sql: "SELECT :n * 2 AS n WHERE :n + 0 < 2", cache: 1h}}
receive: {in: {decode: zip, debatch: true, file: {dir: in, settle: 0s, every: 20ms}}}
send: {out: {from: in, map: {fields: {n: "lookup.twice(body)?.n"}}, encode: [zip, gzip], file: {dir: out}}}`)
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	member, err := archive.Create("<day>.csv")
	r.check(err)
	_, err = io.WriteString(member, "n\n1\n1\n2\n")
	r.check(errors.Join(err, archive.Close()))
	r.write("in/a.zip", packed.String())
	r.write("in/b.zip", packed.String()[:40])
	r.start().settle(3, 1)
	r.expectPage("/ports/in", "It decodes zip.")
	r.expectPage("/ports/out", "It encodes zip, then gzip.")
	r.expectPage("/", "file · zip · gzip", `"calls">3<`, `"cached">1<`, `"empty">1<`, `"failed">0<`)
	r.expectPage("/messages/"+r.idOf("state=suspended"), "nothing that can be opened")
	part := get[box.MessageDetail](r, "/api/messages/"+r.idOf("port=out"))
	r.expectPage("/messages/"+part.Props["interchange"], "<dt>Holds</dt><dd>&lt;day&gt;.csv</dd>")
}
