package layer_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/adapter/adaptertest"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/testkit/rig"
)

const ourKeys = "pgp: {key_file: ours.asc, key_password: word, partner_key_file: partner.gpg"

// withGnuPG makes the keys ours, partner and stranger, and returns what runs gpg on an input.
func withGnuPG(r *rig.Rig) (gpg func(input string, arguments ...string) string) {
	if _, err := exec.LookPath("gpg"); err != nil && os.Getenv("CI") == "" {
		r.Skip("gpg is not installed")
	}
	home, err := os.MkdirTemp("", "gpg") // short, for the agent's socket
	r.Check(err)
	r.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "all").Run()
		_ = os.RemoveAll(home)
	})
	r.Check(os.WriteFile(filepath.Join(home, "gpg-agent.conf"), []byte("s2k-count 65536\n"), 0o600)) // for speed
	gpg = func(input string, arguments ...string) string {
		r.Helper()
		usual := []string{"--homedir", home, "--batch", "--pinentry-mode", "loopback", "--passphrase", "word"}
		command := exec.Command("gpg", append(usual, arguments...)...)
		var remarks strings.Builder
		command.Stdin, command.Stderr = strings.NewReader(input), &remarks
		output, err := command.Output()
		if err != nil {
			r.Fatalf("gpg %v: %v\n%s", arguments, err, &remarks)
		}
		return string(output)
	}
	for name, algorithm := range map[string]string{
		"ours": "default", "partner": "future-default", "stranger": "future-default",
	} {
		gpg("", "--quick-generate-key", name, algorithm)
	}
	r.Files.Write("ours.asc", gpg("", "--armor", "--export-secret-keys", "ours"))
	r.Files.Write("partner.gpg", gpg("", "--export", "partner"))
	return gpg
}

func TestOnlyWhatAPartnerHasSignedForUsIsTaken(t *testing.T) {
	r := rig.SQLite(t, 0)
	gpg := withGnuPG(r)
	seal := func(signer string, more ...string) string {
		return gpg("text", append(more, "--sign", "-u", signer, "--encrypt", "-r", "ours")...)
	}
	sealed := seal("partner")
	r.Files.Write("in/bytes.txt.gpg", sealed)
	r.Files.Write("in/armored.txt.asc", seal("partner", "--armor")+"\nRegards\n")
	r.Files.Write("in/joined", sealed+sealed)
	r.Files.Write("in/pasted", seal("partner", "--armor")+"and\n"+seal("partner", "--armor"))
	r.Files.Write("in/passphrase", gpg("text", "--s2k-count", "65536", "--symmetric"))
	r.Files.Write("in/cleartext", gpg("text", "--clearsign", "-u", "partner"))
	r.Files.Write("in/stranger", seal("stranger"))
	r.Files.Write("in/ourselves", seal("ours"))
	r.Files.Write("in/unsigned", gpg("text", "--encrypt", "-r", "ours"))
	r.Files.Write("in/clear", gpg("text", "--sign", "-u", "partner"))
	r.Files.Write("in/elsewhere", gpg("text", "--sign", "-u", "partner", "--encrypt", "-r", "stranger"))
	r.Files.Write("in/altered", sealed[:len(sealed)-1]+string([]byte{sealed[len(sealed)-1] ^ 1}))
	r.Config.Ports(rig.Inbox("decode: pgp, "+ourKeys+"},", ""), byName)
	r.Host.Drain()
	r.Files.ExpectNames("out", "armored.txt", "bytes.txt")
	r.Files.Expect("out", "text", "text")
	causes := map[string]string{
		"stranger": "not in partner_key_file", "ourselves": "not in partner_key_file", "unsigned": "not signed",
		"clear": "not encrypted", "elsewhere": "this port's keys", "altered": "sent again",
		"joined": "were joined", "pasted": "were joined", "passphrase": "with a passphrase", "cleartext": "--clearsign",
	}
	suspended := r.Box.Suspended()
	for _, listing := range suspended {
		if want := causes[listing.Key]; want == "" || !strings.Contains(listing.Error, want) {
			t.Errorf("%s: got %q, want %q", listing.Key, listing.Error, want)
		}
	}
	if len(suspended) != len(causes) {
		t.Errorf("suspended: %v", suspended)
	}
}

func TestSignedFilesThatWereJoinedAreRefused(t *testing.T) {
	r := rig.SQLite(t, 0)
	gpg := withGnuPG(r)
	for _, method := range []string{"none", "zip", "zlib", "bzip2"} {
		signed := gpg("text", "--compress-algo", method, "--sign", "-u", "partner")
		r.Files.Write("in/one-"+method, signed)
		r.Files.Write("in/two-"+method, signed+signed)
	}
	r.Config.Ports(rig.Inbox("decode: pgp, pgp: {partner_key_file: partner.gpg},", ""), byName)
	r.Host.Drain()
	r.Files.ExpectNames("out", "one-bzip2", "one-none", "one-zip", "one-zlib")
}

func TestASignatureMustHold(t *testing.T) {
	r := rig.SQLite(t, 0)
	signed := withGnuPG(r)("pay 100", "--compress-level", "0", "--sign", "-u", "partner")
	r.Files.Write("in/true.txt", signed)
	r.Files.Write("in/forged.txt", strings.Replace(signed, "pay 100", "pay 900", 1))
	r.Config.Ports(rig.Inbox("decode: pgp, pgp: {partner_key_file: partner.gpg},", ""), byName)
	r.Host.Drain()
	r.Files.Expect("out", "pay 100")
	r.Box.ExpectSuspended("signature does not hold", "forged.txt@in")
}

func TestGnuPGReadsWhatIsSentThroughABackupToo(t *testing.T) {
	r := rig.SQLite(t, 1)
	gpg := withGnuPG(r)
	r.Config.PollOrders(rig.NoReread, "bytes: {from: orders, encode: pgp, "+ourKeys+`}, http: {url: "http://`+
		adaptertest.FreeAddress(t)+`"}, backup: {format: json, file: {dir: out}}}`,
		"text: {from: orders, format: json, encode: pgp, "+ourKeys+", armor: true}, file: {dir: out}}")
	r.Host.Drain()
	names := r.Files.Names("out")
	if len(names) != 2 || !strings.HasSuffix(names[0], ".json.asc") || !strings.HasSuffix(names[1], ".json.pgp") {
		t.Fatal("files: ", names)
	}
	for _, name := range names {
		got := gpg(r.Files.Read("out/"+name), "--status-fd", "1", "--decrypt")
		for _, want := range []string{rig.OrderJSON(1, "n1"), "GOODSIG", "DECRYPTION_OKAY"} {
			if !strings.Contains(got, want) {
				t.Errorf("%s gave %s", name, got)
			}
		}
	}
}

func TestAKeyThatHasExpiredIsFoundBeforeARun(t *testing.T) {
	r := rig.SQLite(t, 0)
	gpg := withGnuPG(r)
	gpg("", "--faked-system-time", "20200101T000000",
		"--quick-generate-key", "lapsed", "future-default", "default", "1y")
	r.Files.Write("lapsed.gpg", gpg("", "--export", "lapsed"))
	r.Config.PollOrders(rig.NoReread,
		"out: {from: orders, encode: pgp, pgp: {partner_key_file: lapsed.gpg}, file: {dir: .}}")
	checks := operate.Connect(t.Context(), r.Config.App())
	if warnings := fmt.Sprint(checks[1].Warnings); !strings.Contains(warnings, "no valid encryption keys") {
		t.Errorf("the warnings are %s", warnings)
	}
}
