package main

import (
	"embed"
	"os"
	"regexp"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/setting"
)

// Each script runs waybill with the line so far in COMP_LINE, and offers files if it prints nothing.
//
//go:embed completions
var completions embed.FS

type completionVerb struct {
	Shell string `arg:"" enum:"bash,zsh,fish,powershell" help:"bash, zsh, fish or powershell."`
}

func (v completionVerb) Run() error {
	script, err := completions.ReadFile("completions/" + v.Shell)
	if err == nil {
		_, err = os.Stdout.Write(script)
	}
	return err
}

// completeIfAsked ends the program if a shell has run it for the words that may come next.
func completeIfAsked(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("port", complete.PredictFunc(portsOnTheLine)))
}

// Bash would put any other name on the line unquoted.
var completable = regexp.MustCompile(`^[\pL\pN_.-]+$`)

func portsOnTheLine(complete.Args) []string {
	dir := "."
	if found := regexp.MustCompile(`\s(?:-C\s+|--app[=\s]+)(\S+)`).FindStringSubmatch(os.Getenv("COMP_LINE")); found != nil {
		dir = found[1]
	}
	// The file is only read: Tab in a stranger's folder must not run its scripts.
	text, _ := app.ReadFile(dir)
	var settings struct {
		Receive        []setting.Named[setting.Tree] `yaml:"receive"`
		Send           []setting.Named[setting.Tree] `yaml:"send"`
		Orchestrations []setting.Named[setting.Tree] `yaml:"orchestrations"`
	}
	(&setting.Decoder{Verbatim: true}).Decode(app.File, text, &settings)
	names := setting.Names(slices.Concat(settings.Receive, settings.Send, settings.Orchestrations))
	return slices.DeleteFunc(names, func(name string) bool { return !completable.MatchString(name) })
}
