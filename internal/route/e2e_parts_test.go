package route_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
)

func appendingTo(name, filter string) string {
	return fmt.Sprintf("%s: {from: in, filter: '%s', file: {dir: %[1]s, name: all, exists: append}}", name, filter)
}

func TestEachPartGoesWhereItsOwnFieldsSay(t *testing.T) {
	const parts = 25_000 // more than one attempt takes, and more than is split in memory
	padding := strings.Repeat(" ", 150)
	var input, odd, small strings.Builder
	for n := 1; n <= parts; n++ {
		part := fmt.Sprintf(`<a xmlns="urn:a"><n>%d</n></a>`, n)
		if input.WriteString(part + padding); n%2 == 1 {
			odd.WriteString(part + "\n")
		}
		if n < 4 {
			small.WriteString(part + "\n")
		}
	}
	// A filter that reads the id has to wait until its part has one.
	for _, filter := range []string{"6 / (body.n - 5) < -1.5", `6 / (body.n - 5) < -1.5 && !(id startsWith "-")`} {
		t.Run(filter, func(t *testing.T) {
			r := rig.SQLite(t, 0)
			r.Files.Write("in/a.xml", "<all>"+input.String()+"</all>")
			r.Config.Ports(rig.Inbox("debatch: true, unmatched: discard,", ""),
				appendingTo("odd", `xpath("/a/n") % 2 == 1`),
				appendingTo("small", "body.n < 4 || "+filter+" && body.n > 4"))
			r.Host.Drain()
			if r.Files.Read("odd/all") != odd.String() || r.Files.Read("small/all") != small.String() {
				t.Errorf("the ports have %.80q and %.80q", r.Files.Read("odd/all"), r.Files.Read("small/all"))
			}
			r.Box.ExpectSuspended("division by zero", "a.xml@small")
		})
	}
}

func TestALargeDocumentUnderFilters(t *testing.T) {
	// Its nodes are few, and their markup long.
	record := `<a xmlns:p="urn:` + strings.Repeat("p", 1000) + `"><n>1</n></a>`
	root := "<all>" + strings.Repeat(record, 300) + "<z>9</z></all>"
	for _, filter := range []string{"body.z == 9", `xpath("/all/z") == 9`, `body.z == 9 && id != ""`} {
		t.Run(filter, func(t *testing.T) {
			r := rig.SQLite(t, 0)
			r.Files.Write("in/a.xml", "<?xml version='1.0'?>\r\n"+root+"\r\n<!-- end -->")
			r.Config.Ports(rig.Inbox("", ""), appendingTo("first", "body.a[0].n == 1"), appendingTo("last", filter),
				appendingTo("none", "body.a[300] != nil"), "json: {from: in, format: json, file: {dir: json}}")
			r.Host.Drain()
			r.Files.Expect("first", root)
			r.Files.Expect("last", root)
			r.Files.Expect("none")
			r.Files.Expect("json", `{"a":[`+strings.Repeat(`{"n":"1"},`, 299)+`{"n":"1"}],"z":"9"}`)
		})
	}
}
