package host_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/waybill/waybill/internal/testkit/rig"
	"github.com/waybill/waybill/internal/testkit/testbox"
)

const scarceMemory = "WAYBILL_TEST_SCARCE_MEMORY"

// A host that is started with that variable can take only so much more memory.
func init() {
	if os.Getenv(scarceMemory) == "" {
		return
	}
	if err := limitMemory(256 << 20); err != nil {
		panic(err)
	}
}

func limitMemory(more uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	dataPages, err := strconv.ParseUint(strings.Fields(string(statm))[5], 10, 64)
	if err != nil {
		return err
	}
	limit := dataPages*uint64(os.Getpagesize()) + more
	return syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
}

// drainsInScarceMemory reports whether the host lived.
func drainsInScarceMemory(r *rig.Rig) bool {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	child := r.Child.Command(ctx, rig.Fault{})
	child.Env = append(child.Env, scarceMemory+"=1", "GOTRACEBACK=none")
	err := child.Run()
	r.Check(ctx.Err())
	return err == nil
}

func TestOnlyTheMessageThatExhaustsMemoryIsSuspended(t *testing.T) {
	testbox.SQLiteOnly(t)
	for name, c := range map[string]struct{ send, at string }{
		"as it is routed": {"out: {from: in, filter: len(body.a) >= 0, file: {dir: out}}", "b.xml@in"},
		"as it is sent":   {"out: {from: in, map: {root: Copy, fields: {n: body.n}}, file: {dir: out}}", "b.xml@out"},
		"in an instance": {"out: {file: {dir: out}}\norchestrations:\n" +
			"  flow: {from: in, steps: [{set: {n: message.body.n}}, {send: {to: out}}]}", "b.xml@flow"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.SQLite(t, 0)
			r.Config.Ports(rig.Inbox("", ""), c.send)
			r.Files.Write("in/a.xml", "<r><n>1</n></r>")
			r.Files.Write("in/b.xml", "<r><n>2</n>"+strings.Repeat("<a/>", 8<<20)+"</r>")
			r.Files.Write("in/c.xml", "<r><n>3</n></r>")
			deaths := 0
			for ; !drainsInScarceMemory(r); deaths++ {
				if deaths == 12 { // on a busy machine, some may come before they are counted
					t.Fatal("the host dies at every start")
				}
			}
			r.Box.ExpectSuspended("ran out of memory", c.at)
			if deaths < 3 || len(r.Files.Contents("out")) != 2 {
				t.Errorf("after %d deaths, the files are %q", deaths, r.Files.Contents("out"))
			}
		})
	}
}

func TestOtherDeathsOfAHostSuspendNothing(t *testing.T) {
	testbox.SQLiteOnly(t)
	r := rig.SQLite(t, 1)
	r.Config.PollOrders(rig.NoReread, rig.ToCopies)
	for range 5 {
		r.Child.CrashAt("box.hold.deliver.begins")
	}
	r.Host.Drain()
	r.Orders.ExpectCopiedOnce(1)
}

// hasOwnMounts runs the test again in a process whose mounts are its own, and reports whether this is that one.
func hasOwnMounts(t *testing.T) bool {
	const variable = "WAYBILL_TEST_OWN_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	t.Parallel()
	var output strings.Builder
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	child.Stdout, child.Stderr = &output, &output
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := child.Start(); err != nil {
		t.Skip("this system gives no process mounts of its own: ", err)
	}
	if err := child.Wait(); err != nil {
		t.Fatal(output.String())
	}
	if strings.Contains(output.String(), "--- SKIP") {
		t.Skip(output.String())
	}
	return false
}

func TestShorteningKeepFreesAFullDisk(t *testing.T) {
	testbox.SQLiteOnly(t)
	if !hasOwnMounts(t) {
		return
	}
	for _, how := range []string{"reload", "restart", "reload, filled by another", "restart, filled by another"} {
		t.Run(how, func(t *testing.T) {
			r := rig.SQLite(t, 0)
			r.Config.Ports(rig.Inbox("", ""), rig.ToOut)
			disk := filepath.Dir(r.Box.Path())
			r.Check(os.Mkdir(disk, 0o700))
			if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=24m"); err != nil {
				t.Skip("a small disk cannot be made: ", err)
			}
			t.Cleanup(func() { r.Check(syscall.Unmount(disk, syscall.MNT_DETACH)) })
			stop := r.Host.Start()
			sent := 0
			send := func() {
				noise := make([]byte, 200<<10)
				_, _ = rand.Read(noise)
				sent++
				r.Files.Drop(fmt.Sprint("in/", sent, ".bin"), string(noise))
			}
			isFull := func() bool { return r.Logs.Has("disk is full") }
			allDelivered := func() bool { return len(r.Files.Contents("out")) == sent }
			for !isFull() {
				if sent == 40 && strings.HasSuffix(how, "another") {
					fill(filepath.Join(disk, "other"))
				}
				send()
				r.Await("it is delivered or refused", func() bool { return isFull() || allDelivered() })
			}
			r.Config.Write("keep: 1s\n" + r.Config.Text())
			if strings.HasPrefix(how, "reload") {
				r.Check(r.Operator.Reload())
			} else {
				stop()
				r.Host.Start()
			}
			send()
			r.Await("all are delivered", allDelivered)
		})
	}
}

func fill(name string) {
	if file, err := os.Create(name); err == nil {
		_, _ = io.Copy(file, rand.Reader) // until there is no room
		_ = file.Close()
	}
}
