package layer_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/box"
	"github.com/waybill/waybill/internal/pipeline/layer"
	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/rig/webrig"
	"github.com/waybill/waybill/internal/testkit/testdb"
)

const byName = `out: {from: in, file: {dir: out, name: "{{ props.file }}"}}`

// zipOf takes pairs of a name and a content.
func zipOf(r *rig.Rig, members ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for member := range slices.Chunk(members, 2) {
		w, err := archive.Create(member[0])
		r.Check(err)
		_, err = io.WriteString(w, member[1])
		r.Check(err)
	}
	r.Check(archive.Close())
	return packed.String()
}

func gzipOf(r *rig.Rig, content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	r.Check(err)
	r.Check(w.Close())
	return packed.String()
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestEachMemberIsAFileOfItsOwn(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("in/day.zip", zipOf(r, "a.csv", "id\n1\n2\n", "sub/", "", "../b.json", `[{"id": 3}]`,
		"__MACOSX/._a.csv", "x", `sub\Thumbs.db`, "x", "~$a.xlsx", "x", "bad.xml", "<a>"))
	r.Config.Ports(rig.Inbox("decode: zip, debatch: true, interchange: whole,", ""),
		`copy: {from: in, ordered: true, table: {connection: target, name: copies,
			columns: {id: body.id, name: 'props.archive + ":" + props.file'}}}`)
	r.Host.Drain()
	r.Target.Expect("SELECT * FROM copies ORDER BY rowid", "1|day.zip:a.csv 2|day.zip:a.csv 3|day.zip:../b.json")
	r.Box.ExpectCounts("in", box.Counts{Received: 4, Delivered: 3, Suspended: 1})
	r.Box.ExpectSuspended(`in "bad.xml": line 1`, "day.zip@in")
}

func TestLargeMembersKeepTheirBytesAndANameIsOnlyText(t *testing.T) {
	r := rig.SQLite(t, 0)
	large := noise(3<<20 + 17)
	r.Files.Write("in/a.zip.gz", gzipOf(r, zipOf(r, "../one.bin", large, "two.bin", large[5:], "\x82.bin", "é")))
	r.Config.Ports(rig.Inbox("decode: [gzip, zip],", ""), byName)
	r.Host.Drain()
	r.Files.ExpectNames("out", "%2E.%2Fone.bin", "two.bin", "é.bin")
	if r.Files.Read("out/%2E.%2Fone.bin") != large || r.Files.Read("out/two.bin") != large[5:] {
		t.Error("a member was altered")
	}
}

func TestNothingIsTakenFromABadArchive(t *testing.T) {
	r := rig.SQLite(t, 0)
	good := zipOf(r, "a.txt", "a", "b.bin", noise(2000))
	var many []string
	for i := range layer.MaxMembers + 1 {
		many = append(many, fmt.Sprint(i), "")
	}
	var huge bytes.Buffer
	liar := zip.NewWriter(&huge)
	_, err := liar.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: layer.MaxSize + 1})
	r.Check(err)
	r.Check(liar.Close())
	var linked bytes.Buffer
	linker, link := zip.NewWriter(&linked), &zip.FileHeader{Name: "a.csv"}
	link.SetMode(fs.ModeSymlink)
	_, err = linker.CreateHeader(link)
	r.Check(errors.Join(err, linker.Close()))
	packed := gzipOf(r, noise(2000))
	for name, c := range map[string]struct{ kind, content, want string }{
		"cut short":       {"zip", good[:len(good)-30], "not a whole zip"},
		"a flipped bit":   {"zip", good[:1000] + string([]byte{good[1000] ^ 1}) + good[1001:], "checksum"},
		"too many":        {"zip", zipOf(r, many...), "limit of 10000"},
		"too large":       {"zip", huge.String(), "limit of 2 GB"},
		"gzip, cut short": {"gzip", packed[:len(packed)-5], "unexpected EOF"},
		"gzip, and more":  {"gzip", packed + "and some more text", "follows its end"},
		"a link":          {"zip", linked.String(), "is a link"},
		"no mail":         {"mime", "id: 1\nname: one\n", "none of a mail's headers"},
		"not packed":      {"gzip", "id,name\n1,one\n", "not gzip"},
		"S/MIME":          {"mime", "Content-Type: application/pkcs7-mime\r\n\r\nx", "cannot check"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.SQLite(t, 0)
			r.Files.Write("in/a", c.content)
			r.Config.Ports(rig.Inbox("decode: "+c.kind+",", ""), byName)
			r.Host.Drain()
			r.Box.ExpectSuspended(c.want, "a@in")
			r.Box.ExpectCounts("in", box.Counts{Received: 1, Suspended: 1})
		})
	}
}

func TestAMailGivesItsAttachmentsOrElseItsText(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("in/a.eml", strings.ReplaceAll(`Subject: orders
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain

See the file.
--b
Content-Type: text/csv; charset=iso-8859-1
Content-Disposition: attachment; filename="=?utf-8?q?=C3=A5r.csv?="
Content-Transfer-Encoding: quoted-printable

id,name
1,bl=E5
--b--
`, "\n", "\r\n"))
	r.Files.Write("in/b.eml", "Content-Type: application/json\n\n{\"id\": 2, \"name\": \"two\"}")
	r.Config.Ports(rig.Inbox("decode: mime,", ""), "copy: {from: in, table: {connection: target, name: copies}}")
	r.Host.Drain()
	r.Target.Expect("SELECT * FROM copies ORDER BY id", "1|blå 2|two")
}

func TestAMailThatIsCutShortBetweenItsPartsGivesNone(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("in/a.eml",
		"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Disposition: attachment\n\none\n--b\nContent-Ty")
	r.Config.Ports(rig.Inbox("decode: mime,", ""), byName)
	r.Host.Drain()
	r.Box.ExpectSuspended("it is cut short", "a.eml@in")
}

func TestAttachmentsAreFoundAsMailProgramsSpellThem(t *testing.T) {
	r := rig.SQLite(t, 0)
	mail := "\uFEFFContent-Type: multipart/mixed; boundary=b\n\n"
	for i, header := range []string{
		"Content-Type: text/html",
		"Content-Type: image/png; name=logo.png\nContent-ID: <logo>",
		"Content-Type: image/png; name=scan.png",
		"Content-Disposition: attachment",
		"Content-Disposition: attachment; filename=with space.txt; size=1",
		"Content-Disposition: attachment; filename*0*=iso-8859-1''%E5; filename*1=r.txt",
		`Content-Type: text/plain; name="=?windows-1252?Q?=80=2Etxt?="`,
	} {
		mail += fmt.Sprintf("--b\n%s\n\n%d\n", header, i)
	}
	r.Files.Write("in/a.eml", mail+"--b--\n")
	r.Config.Ports(rig.Inbox("decode: mime,", ""),
		`out: {from: in, file: {dir: out, name: "{{ props.file ?? 'unnamed' }}"}}`)
	r.Host.Drain()
	r.Files.ExpectNames("out", "scan.png", "unnamed", "with space.txt", "år.txt", "€.txt")
	r.Files.Expect("out", "2", "3", "4", "5", "6")
}

func TestGzipIsReadAsItsOwnProgramDoes(t *testing.T) {
	r := rig.SQLite(t, 0)
	r.Files.Write("år.txt", "named")
	named, err := exec.Command("gzip", "-c", r.Files.Path("år.txt")).Output()
	if errors.Is(err, exec.ErrNotFound) {
		t.Skip("gzip is not installed")
	}
	r.Check(err)
	r.Files.Write("in/export.2024.gz", string(named))
	r.Files.Write("in/joined.txt.gz", gzipOf(r, "one, ")+gzipOf(r, "")+gzipOf(r, "two")+strings.Repeat("\x00", 500))
	r.Config.Ports(rig.Inbox("decode: gzip,", ""), byName)
	r.Host.Drain()
	r.Files.ExpectNames("out", "joined.txt", "år.txt")
	r.Files.Expect("out", "one, two", "named")
}

func TestWhatIsEncodedIsDecodedAgain(t *testing.T) {
	r := rig.SQLite(t, 1)
	receive := append(rig.Inbox("decode: [gzip, mime, zip],", ""), rig.OrdersPort(rig.NoReread))
	r.Config.Ports(receive, byName, `pack: {from: orders, format: json, encode: [zip, mime, gzip],
		file: {dir: in, name: "order {{ body.id }}.zip.eml.gz"}}`)
	r.Host.Drain()
	r.Files.ExpectNames("out", "order 1.json")
	r.Files.Expect("out", rig.OrderJSON(1, "n1"))
}

func TestARequestSaysWhatItsOutermostLayerIs(t *testing.T) {
	r := rig.SQLite(t, 1)
	server := webrig.NewServer(r, webrig.AcceptAll)
	r.Config.PollOrders(rig.NoReread, `post: {from: orders, format: json, encode: gzip, http: {url: "`+server.URL+`"}}`)
	r.Host.Drain()
	request := server.Take()[0]
	unpacked, err := gzip.NewReader(strings.NewReader(request.Text))
	r.Check(err)
	content, err := io.ReadAll(unpacked)
	r.Check(err)
	if kind := request.Header.Get("Content-Type"); kind != "application/gzip" {
		t.Errorf("its content type is %q", kind)
	}
	if string(content) != rig.OrderJSON(1, "n1")+"\n" {
		t.Errorf("its content is %q", content)
	}
}

func TestAFaultAtAnyStepOfOpeningAnArchive(t *testing.T) {
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 0)
		r.Files.Write("in/a.zip", zipOf(r, "a.csv", "id\n1\n2\n", "b.csv", "id\n3\n"))
		r.Config.Ports(rig.Inbox("decode: zip, debatch: true,", ""),
			"copy: {from: in, table: {connection: target, name: copies}}")
		return r
	}
	expected := []string{"box.finish.decode.committed"}
	rig.EachFault(t, trial, expected, regexp.MustCompile(`decode|^box\.stage`), func(r *rig.Rig) {
		r.Target.Expect("SELECT id FROM copies ORDER BY id", "1 2 3")
	})
}

// OpenPGP gives other bytes each time, so a file that was begun before a crash cannot be finished from memory.
func TestAFaultAtAnyStepOfSealingAFile(t *testing.T) {
	keys := rig.Bare(t, nil, nil)
	gpg := withGnuPG(keys)
	trial := func(t *testing.T) *rig.Rig {
		r := rig.SQLite(t, 2)
		for _, name := range []string{"ours.asc", "partner.gpg"} {
			r.Files.Write(name, keys.Files.Read(name))
		}
		r.Config.PollOrders(rig.NoReread,
			"out: {from: orders, format: json, encode: pgp, "+ourKeys+"}, file: {dir: out}}")
		return r
	}
	rig.EachFault(t, trial, []string{"box.finish.deliver.committed"}, regexp.MustCompile(`deliver`), func(r *rig.Rig) {
		var opened []string
		for _, name := range r.Files.Names("out") {
			opened = append(opened, strings.TrimSpace(gpg(r.Files.Read("out/"+name), "--decrypt")))
		}
		if want := []string{rig.OrderJSON(1, "n1"), rig.OrderJSON(2, "n2")}; !slices.Equal(opened, want) {
			r.Errorf("got %q, want %q", opened, want)
		}
	})
}

// The archive has more than one attempt takes, so a host stops in the midst of it and another goes on.
func TestSeveralHostsTakeEachMemberOnce(t *testing.T) {
	r := rig.Postgres(t, 0)
	const files = 40
	var members []string
	for n := range files {
		members = append(members, fmt.Sprint(n, ".csv"), fmt.Sprintf("id,name\n%d,%x\n", n, noise(100_000+n)))
	}
	r.Files.Write("in/a.zip.gz", gzipOf(r, zipOf(r, members...)))
	r.Config.Ports(rig.Inbox("decode: [gzip, zip], debatch: true,", ""),
		"copy: {from: in, table: {connection: target, name: copies, columns: {id: body.id, name: len(body.name)}}}",
		`pack: {from: in, format: json, encode: gzip, file: {dir: out, name: "{{ body.id }}.json.gz"}}`)
	r.Config.ShareBox(testdb.Postgres(t), rig.LongLease)
	stopFirst := r.Host.Start()
	r.Host.Start()
	r.Host.Start()
	r.AwaitText(r.Target, "SELECT count(*) > 0 FROM copies", "true")
	stopFirst()
	r.AwaitText(r.Target, "SELECT count(*), count(DISTINCT id) FROM copies WHERE name::int = 200000 + 2 * id", "40|40")
	r.Await("a file for each", func() bool { return len(r.Files.Contents("out")) == files })
	r.Box.ExpectNoneSuspended()
}

func TestLayersThatCannotApplyAreRefused(t *testing.T) {
	r := rig.SQLite(t, 0)
	for keys, want := range map[string]string{
		"encode: gzip, file: {dir: out, name: a.gz, exists: append}": "whole files",
		"encode: zip, table: {connection: target, name: copies}":     "whole files",
		"encode: pgp, file: {dir: out}":                              "go together",
		"encode: rar, file: {dir: out}":                              "zip",
		"encode: pgp, pgp: {key_file: waybill.yaml}, file: {dir: o}": "not a file of OpenPGP keys",
	} {
		r.Config.Ports(rig.Inbox("", ""), "out: {from: in, "+keys+"}")
		if _, err := r.Config.Read(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}
