package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/waybill/waybill/internal/operate"
)

// reporting is the flag of each verb that reports.
type reporting struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func printJSON[T any](value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := os.Stdout.Write(operate.HarmlessJSON(text.Bytes()))
	return err
}

func harmless(text string) string { return operate.Harmless(text) }

// A table lines its columns up when it is flushed.
type table struct{ *tabwriter.Writer }

func newTable() table { return table{tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(harmless(cell), "\n", `\n`)
	}
	fmt.Fprintln(t, strings.Join(cells, "\t"))
}

func counted[N int | int64](n N, thing string) string { return operate.Counted(n, thing) }

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000") }

// commandFor returns what to type to run a verb on the app, in the way that this program was started.
func commandFor(dir, verb string) string {
	command := "waybill " + verb
	if strings.Contains(os.Args[0], "go-build") {
		command = "go run ./cmd/" + command
	} else if strings.ContainsAny(os.Args[0], `/\`) {
		command = shellWord(os.Args[0]) + " " + verb
	}
	if dir != "." {
		command += " -C " + shellWord(dir)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

func shellWord(word string) string {
	switch {
	case plainWord.MatchString(filepath.ToSlash(word)):
		return word
	case runtime.GOOS == "windows":
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
