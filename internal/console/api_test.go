package console

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/operate"
)

// withFailures has two orders delivered, three suspended for one cause and one for another.
func withFailures(t *testing.T) *rig {
	r := newRig(t, shop)
	r.sql(`INSERT INTO orders (id, customer, quantity) VALUES
		('1', 'Ada', 1), ('2', 'Ada', 'two'), ('3', 'Bo', 'three'), ('4', 'Bo', 'four'),
		('a=b', 'Cy', -5), (' 6', 'Cy', 6)`)
	r.start().settle(2, 4)
	return r
}

func TestSuspendedWorkIsRepairedByCause(t *testing.T) {
	r := withFailures(t)
	causes := get[[]box.Cause](r, "/api/causes")
	if len(causes) != 2 || causes[0].Messages != 3 || causes[1].Messages != 1 {
		t.Fatalf("causes: %+v", causes)
	}
	r.expectPage("/suspended", "/causes/"+causes[0].ID, "CHECK")
	r.expectPage("/causes/"+causes[0].ID+"?limit=2", "3 messages", "four", "Show more")
	r.expectPage("/ports/picks", "/causes/"+causes[1].ID)

	r.sql("DROP TABLE picks; CREATE TABLE picks (id text, customer text, quantity text)")
	r.expect(200, `"changed": 3`, "POST /api/causes/"+causes[0].ID+"/resume", "", operatorHeader, "Ada")
	r.settle(5, 1)
	r.expect(404, "dealt with it already", "POST /api/causes/"+causes[0].ID+"/terminate", "")
	r.expect(303, "", "POST /causes/"+causes[1].ID+"/terminate", "")
	r.settle(5, 0)
	if got := r.value("SELECT group_concat(id) FROM (SELECT id FROM picks ORDER BY id)"); got != "2,3,4" {
		t.Errorf("delivered %s", got)
	}
	r.expectPage("/suspended", "Nothing is suspended")
	r.expectPage("/messages/"+r.idOf("q=3"), "by Ada (API, 127.0.0.1)")
	r.expectPage("/activity", "Ada (API, 127.0.0.1)", "3 messages, suspended for")
}

func TestEveryActionIsInTheHistory(t *testing.T) {
	r := withFailures(t)
	two, three, four := r.idOf("q=2"), r.idOf("q=3"), r.idOf("q=4")
	post := func(path, body string) { r.expect(200, `"changed": 1`, "POST /api"+path, body, operatorHeader, "Ada") }
	post("/ports/picks/stop", "")
	post("/messages/"+two+"/resume", `{"body": {"id": "2", "customer": "Ada", "quantity": 2}}`)
	post("/messages/"+three+"/resume", `{"port": "picks"}`)
	post("/terminate", `{"ids": ["`+four+`"]}`)
	post("/messages/"+r.idOf("q=1")+"/resend", `{"to": "picks"}`)
	r.expectPage("/", "is stopped", "An operator stopped it")
	r.expect(409, "not suspended", "POST /api/messages/"+two+"/resume", "")
	r.expect(409, `"changed": 1`, "POST /api/terminate", `{"ids": ["`+four+`", "`+three+`"]}`, operatorHeader, "Ada")
	post("/ports/picks/start", "")
	r.settle(3, 1)
	if got := r.value("SELECT group_concat(quantity) FROM (SELECT quantity FROM picks ORDER BY 1)"); got != "1,1,2,6" {
		t.Errorf("delivered %s", got)
	}
	var done []string
	for _, a := range get[[]box.Action](r, "/api/actions") {
		done = append(done, a.What)
		if a.By != "Ada (API, 127.0.0.1)" || a.At.IsZero() {
			t.Errorf("%+v", a)
		}
	}
	if got := strings.Join(done,
		", "); got != "started, terminated, resent, terminated, resumed, edited and resumed, stopped" {
		t.Errorf("the history has %s", got)
	}
	r.expectPage("/activity?limit=3", "before=5")
}

func TestSearch(t *testing.T) {
	r := withFailures(t)
	for query, want := range map[string]string{
		"q=3": "3", "q=+3+": "3", "q=+6": " 6", "q=a%3Db": "a=b", "q=Bo": "4 3", "q=customer%3DAda": "2 1",
		"q=props.customer+%3D+Ada": "2 1",
		"q=Ada&state=suspended":    "2", "q=other%3DAda": "", "q=9": "", "state=delivered&port=picks": "1  6",
		"state=suspended&port=orders": "a=b 4 3 2",
		"q=" + r.idOf("q=4"):          "4", "q=zzzzzz-1-1": "",
	} {
		var keys []string
		for next := ""; ; {
			page := get[box.Page](r, "/api/messages?limit=1&"+query+next)
			for _, found := range page.Found {
				keys = append(keys, found.Key)
			}
			if page.Next == nil {
				break
			}
			next = "&from=" + page.Next.String()
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	story := r.expect(303, "", "GET /messages?q=1", "").Header.Get("Location")
	_, timeline, _ := strings.Cut(r.expectPage(story), `class="timeline"`)
	for _, event := range []string{"received", "delivered", "written back"} {
		var found bool
		if _, timeline, found = strings.Cut(timeline, "<b>"+event+"</b>"); !found {
			t.Errorf("the waybill lacks %s in its place", event)
		}
	}
	r.expectPage("/messages?q=9", "No message matches")
	r.expect(200, `"customer": "Ada"`, "GET /api"+story+"?body", "")
}

func TestStatusIsThatOfTheVerb(t *testing.T) {
	r := withFailures(t)
	o := operate.Operator{App: r.host.Current(), Box: r.Box}
	r.await("the same status", func() bool {
		status, err := o.Status(t.Context())
		r.check(err)
		o.CountStrays(t.Context(), &status)
		want, err := json.MarshalIndent(status, "", "  ")
		r.check(err)
		renewed := regexp.MustCompile(`"renewed": ".*"`)
		return renewed.ReplaceAllString(r.expectPage("/api/status"),
			"") == renewed.ReplaceAllString(string(want), "")+"\n"
	})
	r.expectPage("/metrics", `waybill_received_total{kind="receive",port="orders"} 6`,
		`waybill_suspended{kind="send",port="picks"} 4`,
		`waybill_finished_total{kind="send",port="picks",state="delivered"} 2`,
		`waybill_port_state{kind="send",port="picks",state="running"} 1`, "waybill_hosts 1", "go_goroutines")
	r.expect(200, "", "POST /api/ports/picks/stop", "")
	r.expect(200, "", "POST /api/messages/"+r.idOf("q=1")+"/resend", `{"to": "picks"}`)
	r.expectPage("/metrics", `waybill_finished_total{kind="receive",port="orders",state="delivered"} 2`,
		`waybill_pending{kind="send",port="picks"} 1`)
}

func TestAMalformedRequestGetsAReason(t *testing.T) {
	r := withFailures(t)
	id := r.idOf("q=2")
	for _, c := range []struct {
		status             int
		reason, line, body string
	}{
		{400, "not a message id", "GET /messages/7", ""},
		{400, "not a message id", "GET /messages?from=x", ""},
		{400, "state must be", "GET /messages?state=lost", ""},
		{400, "from 1 to 1000", "GET /messages?limit=-1", ""},
		{400, "from 1 to 1000", "GET /messages?limit=99999999999999999999", ""},
		{400, "did you mean", "GET /messages?port=pick", ""},
		{400, "malformed", "GET /messages?q=%zz", ""},
		{400, "malformed", "GET /messages?q=%ff", ""},
		{400, "malformed", "GET /messages?port=%00", ""},
		{400, "format must be", "GET /messages/" + id + "/body?format=exe", ""},
		{404, "no such message", "GET /messages/" + id + "-edit9", ""},
		{404, "no such message", "GET /messages/" + r.Box.Tag() + "-99-1", ""},
		{404, "nothing at this address", "GET /nowhere", ""},
		{405, "takes POST", "GET /ports/picks/stop", ""},
		{405, "takes GET", "DELETE /messages", ""},
		{400, "no port", "POST /ports/nowhere/stop", ""},
		{400, "either ids or all", "POST /terminate", ""},
		{400, "no send port", "POST /messages/" + id + "/resend", ""},
	} {
		method, path, _ := strings.Cut(c.line, " ")
		r.expect(c.status, `"error"`, method+" /api"+path, c.body)
		page := r.expect(c.status, "<html", c.line, c.body)
		if !strings.Contains(strings.ToLower(page.text), strings.ToLower(c.reason)) {
			t.Errorf("%s does not say %q", c.line, c.reason)
		}
	}
	for body, reason := range map[string]string{
		`{`: "cannot be read", `[]`: "cannot be read", `{"prot": "picks"}`: "unknown field", `{} {}`: "more than one",
		`{"port": 7}`:   "cannot be read",
		`{"all": true}`: "does not take all", `{"port": "\u0000"}`: "UTF-8", `{"body": "<Row>"}`: "Nothing was resumed",
		`{"body": ""}`: "empty", `{"body": null}`: "null",
	} {
		r.expect(400, reason, "POST /api/messages/"+id+"/resume", body)
	}
	r.expect(400, "does not take body", "POST /api/messages/"+id+"/terminate", `{"body": "x"}`)
	r.expect(400, "did you mean", "GET /api/messages?stat=suspended", "")
	r.expect(400, "more than once", "GET /api/messages?port=picks&port=orders", "")
	r.expect(400, "nothing from its address", "POST /api/terminate?port=orders", `{"all": true}`)
	r.expect(400, "nothing from its address", "POST /terminate?port=orders", "all=")
	r.expect(400, "span must be", "GET /api/throughput?span=1y", "")
	r.expect(400, "cannot be read", "POST /resume", "all=%zz")
	r.expect(400, "cannot be read", "POST /resume", "x", "Content-Type", "multipart/form-data; boundary=b")
	r.expect(413, "limit of 1 MB", "POST /login", "token="+strings.Repeat("x", smallRequest))
	r.expect(400, "what I typed", "POST /messages/"+id+"/resume", "body=what+I+typed")
	r.settle(2, 4)
}

func TestExportsStayText(t *testing.T) {
	r := newRig(t, shop)
	want := map[string]string{
		"=1+1": "'=1+1", "+cmd": "'+cmd", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", " =1": "' =1", "\t=1": `\t=1`,
		"a;=1": "a;'=1", "-7": "-7", "say \"ü\"": "say \"ü\"", "\x1b[2J": `\x1b[2J`,
	}
	for key := range want {
		r.sql("INSERT INTO orders (id, quantity) VALUES (?, 1)", key)
	}
	r.start().settle(int64(len(want))-1, 1) // XML cannot hold the escape
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(r.expectPage("/messages.csv?limit=2"), "\uFEFF"))).
		ReadAll()
	r.check(err)
	got := map[string]bool{}
	for _, row := range rows[1:] {
		got[row[3]] = true
	}
	for key, cell := range want {
		if !got[cell] {
			t.Errorf("%q is not exported as %q: %v", key, cell, got)
		}
	}
}

func TestJSONHasNoControlCharacterForATerminal(t *testing.T) {
	const key = "a\u009b2J\u202e\u007fü"
	r := newRig(t, shop)
	r.sql("INSERT INTO orders (id, quantity) VALUES (?, 1)", key)
	r.start().settle(1, 0)
	r.expectPage("/api/messages", `"a\u009b2J\u202e\u007fü"`)
	if got := get[box.Page](r, "/api/messages").Found[0].Key; got != key {
		t.Errorf("the key is read as %q", got)
	}
}

const folders = `
receive: {in: {file: {dir: in, settle: 0s, every: 20ms}}}
send: {out: {from: in, filter: 'props.file != "stuck"', file: {dir: out, name: "{{ props.file }}"}}}
`

func TestAnEditChangesOnlyWhatWasTyped(t *testing.T) {
	r := newRig(t, strings.Replace(folders, `{file:`, `{format: xml, file:`, 1)).start()
	for i, c := range []struct{ name, broken, form, want string }{
		{"unix.xml", "<a>\n1</b>\n", "body=" + url.QueryEscape("<a>\r\n1</a>\r\n"), "<a>\n1</a>\n"},
		{"dos.xml", "<a>\r\n2</b>\r\n", "crlf=&body=" + url.QueryEscape("<a>\r\n2</a>\r\n"), "<a>\r\n2</a>\r\n"},
	} {
		r.write("in/"+c.name, c.broken)
		r.settle(int64(i), 1)
		path := "/messages/" + r.idOf("q="+c.name)
		page := r.expectPage(path, "<textarea")
		if strings.Contains(page, `name="crlf"`) != strings.HasPrefix(c.form, "crlf") {
			t.Errorf("%s has the wrong line ends", c.name)
		}
		r.expect(303, "", "POST "+path+"/resume", c.form)
		r.settle(int64(i+1), 0)
		if got, err := os.ReadFile(filepath.Join(r.dir, "out", c.name)); string(got) != c.want {
			t.Errorf("%s was delivered as %q, %v", c.name, got, err)
		}
	}
	for i, broken := range []string{"<a>\r\n\n</b>", "\xff\xfe<\x00a\x00", "<a>\xe9</b>",
		`<?xml version="1.0" encoding="ISO-8859-1"?><a></b>`, "<a>" + strings.Repeat("x", largestShown)} {
		r.write(fmt.Sprint("in/", i), broken)
		r.settle(2, int64(i+1))
		path := "/messages/" + r.idOf(fmt.Sprint("q=", i))
		if strings.Contains(r.expectPage(path, `type="file"`), "<textarea") {
			t.Errorf("%.30q is offered in a text area", broken)
		}
		got := r.expect(200, "", "GET "+path+"/body", "")
		if got.text != broken || !strings.HasPrefix(got.Header.Get("Content-Disposition"), "attachment") {
			t.Errorf("%.30q is downloaded as %.30q", broken, got.text)
		}
	}
	upload := "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"x\"\r\n\r\n<a>\r\n\n</a>\r\n--b--\r\n"
	r.expect(303, "", "POST /messages/"+r.idOf("q=0")+"/resume", upload, "Content-Type",
		"multipart/form-data; boundary=b")
	r.settle(3, 4)
	if got, err := os.ReadFile(filepath.Join(r.dir, "out", "0")); string(got) != "<a>\r\n\n</a>" {
		t.Errorf("the upload was delivered as %q, %v", got, err)
	}
}

func TestWhatAPortHasGatheredIsShownAndSent(t *testing.T) {
	r := newRig(t, `
receive: {tick: {schedule: "0 0 29 2 *", timer: {body: "<Tick/>"}}}
send: {out: {from: tick, batch: {wait: 1h}, file: {dir: out}}}`)
	r.start().expect(400, "no batch that waits", "POST /api/ports/out/fire", "")
	r.expect(200, `"changed": 1`, "POST /api/ports/tick/fire", "")
	r.await("a member", func() bool { return get[operate.Status](r, "/api/status").Ports["out"].Gathered != nil })
	r.expectPage("/", "(1 gathered)")
	r.expectPage("/ports/out", "It has gathered 1 message.", "/ports/out/fire")
	r.expect(200, `"changed": 1`, "POST /api/ports/out/fire", "")
	r.settle(1, 0)
}

func TestAScheduledPortIsFired(t *testing.T) {
	r := newRig(t, `
receive: {tick: {schedule: "0 0 29 2 *", timer: {}}}
send: {out: {from: tick, file: {dir: out}}}`)
	r.start().expectPage("/ports/tick", "next due", "/ports/tick/fire")
	r.expect(200, `"changed": 1`, "POST /api/ports/tick/fire", "")
	r.settle(1, 0)
	r.expect(400, "has no batch", "POST /api/ports/out/fire", "")
	r.expectPage("/activity", "fired")
}
