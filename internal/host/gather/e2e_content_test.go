package gather_test

import (
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
)

func TestEachFormatJoinsItsMembers(t *testing.T) {
	for name, c := range map[string]struct {
		send  string
		files []string
		want  []string
	}{
		"XML keeps its attributes, namespaces and order": {
			"batch: {wait: 200ms, root: All, namespace: 'urn:all'}",
			[]string{
				"1.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><a z="1" b="2">` + "\xe5<c/>x</a>",
				"2.xml", `<p:a xmlns:p="urn:p" xmlns="urn:d" p:k="v"><b/></p:a>`,
			},
			[]string{`<ns0:All xmlns:ns0="urn:all">` + "\n" + `<a z="1" b="2">å<c/>x</a>` + "\n" +
				`<p:a xmlns:p="urn:p" xmlns="urn:d" p:k="v"><b/></p:a>` + "\n</ns0:All>"},
		},
		"XML in another encoding is declared once": {
			"encoding: iso-8859-1, batch: {count: 2}",
			[]string{"1.xml", "<a>å</a>", "2.xml", "<b/>"},
			[]string{`<?xml version="1.0" encoding="iso-8859-1"?><Batch>` + "\n<a>\xe5</a>\n<b/>\n</Batch>"},
		},
		"JSON keeps its digits and nesting": {
			"format: json, batch: {count: 3}",
			[]string{"1.json", `{"n": 1.10, "l": [1]}`, "2.json", "[1, 2]", "3.xml", `<a id="7"><b>x</b></a>`},
			[]string{"[\n" + `{"n":1.10,"l":[1]},` + "\n[1,2],\n" + `{"id":"7","b":"x"}` + "\n]"},
		},
		"CSV has one header, with every column": {
			"format: csv, batch: {count: 4}",
			[]string{
				"1.csv", "id,name\n1,a\n2,b\n", "2.csv", "Name;ID;town\nc;3;Oslo\n", "3.json", `{"zip": "01", "id": 4}`,
				"4.xml", "<r><Id>x</Id></r>",
			},
			[]string{"id,name,town,zip,Id\r\n1,a,,,\r\n2,b,,,\r\n3,c,Oslo,,\r\n4,,,01,\r\n,,,,x"},
		},
		"with no format, each has batches of its own": {
			"batch: {count: 2}",
			[]string{
				"1.csv", "id\n1\n", "2.txt", "one", "3.json", "1", "4.csv", "id\n2\n", "5.txt", "two\n", "6.json", "2",
			},
			[]string{"id\r\n1\r\n2", "one\ntwo", "[\n1,\n2\n]"},
		},
		"the map sees each member, and by sees it before the map": {
			"format: csv, map: {fields: {double: body.n * 2}}, batch: {count: 2, by: body.depot}",
			[]string{
				"1.json", `{"n": 1, "depot": "a"}`, "2.json", `{"n": 2, "depot": "b"}`,
				"3.json", `{"n": 3, "depot": "a"}`, "4.json", `{"n": 4, "depot": "b"}`,
			},
			[]string{"double\r\n2\r\n6", "double\r\n4\r\n8"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := inbox(t, "", c.send+", file: {dir: out}", c.files...)
			r.Host.Drain()
			r.Box.ExpectSettled()
			r.Files.ExpectInAnyOrder("out", c.want...)
		})
	}
}

func TestAMemberThatCannotBeSentIsSuspendedAloneAndAtOnce(t *testing.T) {
	for name, c := range map[string]struct{ send, bad, cause string }{
		"its map fails":     {"map: {fields: {v: 10 % int(body.v)}}, batch: {", `{"v": "x"}`, "int(body.v)"},
		"its group is nil":  {"batch: {by: body.v, ", `{"w": 1}`, "batch.by: body.v is nil"},
		"it is no row":      {"format: csv, batch: {", `{"v": [1, 2]}`, "cannot be a column"},
		"it is a formula":   {"format: csv, batch: {", `{"v": "=A1"}`, "formula"},
		"it has an en dash": {"encoding: iso-8859-1, batch: {", `{"v": "–"}`, "cannot hold"},
	} {
		t.Run(name, func(t *testing.T) {
			const good = `{"v": 3}`
			r := inbox(t, "", c.send+"count: 3, wait: 1h}, file: {dir: out}", "1.json", good, "2.json", c.bad,
				"3.json", good)
			r.Host.Drain()
			r.Box.ExpectSuspended(c.cause, "2.json@out")
			expectGathered(r, 2)
			r.Files.Write("in/4.json", good)
			r.Host.Drain()
			delivered := r.Box.Ports()["out"].Deliveries.Delivered
			if delivered != 3 || len(r.Files.Names("out")) != 1 {
				t.Errorf("%d were delivered, in %q", delivered, r.Files.Names("out"))
			}
		})
	}
}

func TestANameReadsWhatTheMembersAgreeOn(t *testing.T) {
	const name = `file: {dir: out, name: "{{ body.depot }}-{{ props.batch_count }}-{{ props.file }}"}`
	const rows = "id,depot\n1,a\n2,b\n3,a\n"
	r := inbox(t, "debatch: true,", "format: csv, batch: {count: 3, wait: 1h}, "+name, "x.csv", rows)
	r.Host.Drain()
	r.Box.ExpectSuspended(`body.depot is "a" in one member of the batch, and "b" in another`,
		"x.csv@out", "x.csv@out", "x.csv@out")

	r.Config.Replace("count: 3, wait: 1h", "wait: 200ms, by: body.depot")
	r.Operator.ResumeAll()
	r.Host.Drain()
	r.Files.ExpectNames("out", "a-2-x.csv", "b-1-x.csv")
}

func TestLayersGoAroundTheWholeBatch(t *testing.T) {
	r := rig.SQLite(t, 2)
	r.Config.PollOrders(rig.NoReread, toFiles("count: 2", "encode: gzip,"))
	r.Host.Drain()
	unzipped, err := gzip.NewReader(strings.NewReader(r.Files.Read("out/" + r.Files.Names("out")[0])))
	r.Check(err)
	text, err := io.ReadAll(unzipped)
	if r.Check(err); idsIn(r, string(text)) != "1 2" {
		t.Errorf("the file holds %s", text)
	}
}

func TestABatchCanBeAWorkbook(t *testing.T) {
	r := inbox(t, "", "format: xlsx, batch: {count: 2}, file: {dir: books}",
		"1.csv", "id\n1\n", "2.csv", "n,id\nx,2\n")
	r.Config.Replace("receive:", "receive:\n  books: {file: {dir: books, settle: 0s}}",
		"send:", "send:\n  text: {from: books, format: csv, file: {dir: out}}")
	r.Host.Drain()
	r.Files.Expect("out", "id,n\r\n1,\r\n2,x")
}

func TestSQLGetsTheBatchAsItsBodyAndRepliesOnce(t *testing.T) {
	r := rig.SQLite(t, 4)
	r.Config.PollOrders(rig.NoReread, rig.ToAnswers, `copy: {from: orders, format: json, batch: {count: 2},
		query: {connection: target, debatch: true, sql: "INSERT INTO copies SELECT value ->> 'id', value ->> 'name'
		FROM json_each(:waybill_body); SELECT json_array_length(:waybill_body) AS n"}}`)
	r.Host.Drain()
	r.Orders.ExpectCopiedOnce(4)
	r.Files.Expect("answers", `{"n":2}`, `{"n":2}`)
}

func TestATableGetsTheMembersTogetherAndRefusesEachAlone(t *testing.T) {
	for name, port := range map[string]string{"table": rig.ToCopies, "query": rig.ToCopiesByQuery} {
		t.Run(name, func(t *testing.T) {
			r := rig.SQLite(t, 4)
			r.Source.Exec("UPDATE orders SET name = 'refused' WHERE id = 2")
			r.Config.PollOrders(rig.NoReread, strings.Replace(port, "{from", "{batch: {count: 3, wait: 1h}, from", 1))
			r.Host.Drain()
			r.Target.Expect("SELECT id FROM copies ORDER BY id", "1 3")
			r.Orders.ExpectStates("2 5 2 1")
		})
	}
}

func TestWhatCannotGoWithABatchIsRefused(t *testing.T) {
	const file, sql = "file: {dir: out}", "query: {connection: target, sql: '"
	const copies = "{connection: target, table: copies}"
	r := rig.SQLite(t, 0)
	for _, c := range []struct{ keys, want string }{
		{"batch: {}, format: bytes, " + file, "bytes cannot be joined"},
		{"batch: {root: All}, format: csv, " + file, "root is for a batch of XML"},
		{"batch: {root: 'a:b'}, " + file, "root must be an XML name"},
		{"batch: {max_size: 1GB}, " + file, "60 MB at most"},
		{"batch: {count: 0}, " + file, "count"},
		{"batch: {}, load: {mode: replace, into: [" + copies + "]}", "each batch would replace"},
		{"batch: {}, load: {into: [" + copies + ", {connection: source, table: copies}]}", "several databases"},
		{"batch: {by: body.name}, load: {mode: upsert, key: id, into: [" + copies + "]}", "could let"},
		{"batch: {root: All}, load: {into: [" + copies + "]}", "root is for a batch of XML"},
		{"batch: {}, " + sql + "SELECT :id, :waybill_body'}", "this SQL takes both"},
		{"batch: {by: body.name}, table: {connection: target, name: copies, mode: upsert, key: id}", "could let"},
	} {
		r.Config.PollOrders(rig.NoReread, "out: {from: orders, "+c.keys+"}")
		if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.keys, err, c.want)
		}
	}
	r.Config.PollOrders(rig.NoReread, "out: {batch: {}, "+sql+"SELECT :waybill_body'}}")
	r.Config.AddOrchestrations("flow: {from: orders, as: m, steps: [{send: {to: out, message: m, reply: a}}]}")
	if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), "a batch has one reply") {
		t.Errorf("waiting for a reply: got %v", err)
	}
}

func TestAnAppendAddsEachBatch(t *testing.T) {
	for extension, c := range map[string]struct{ member, want string }{
		"csv":  {"id\n#\n", "id\r\n1\r\n2\r\n3\r\n4"},
		"txt":  {"#", "1\n2\n3\n4"},
		"json": {`{"n": #}`, `[{"n":1},{"n":2}]` + "\n" + `[{"n":3},{"n":4}]`},
		"xml":  {"<a>#</a>", "<Batch>\n<a>1</a>\n<a>2</a>\n</Batch>\n<Batch>\n<a>3</a>\n<a>4</a>\n</Batch>"},
	} {
		t.Run(extension, func(t *testing.T) {
			r := inbox(t, "", "batch: {count: 2, wait: 1h}, file: {dir: out, name: all, exists: append}")
			for _, n := range []string{"1", "2", "3", "4"} {
				r.Files.Write("in/"+n+"."+extension, strings.ReplaceAll(c.member, "#", n))
				r.Host.Drain()
			}
			r.Files.Expect("out", c.want)
		})
	}
}
