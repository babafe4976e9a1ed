// Command waybill is an integration server: it moves rows, files and requests between systems.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	common

	Demo      demoVerb      `cmd:"" group:"Build" help:"Make a sample app on SQLite and run it, with some rows failing on purpose."`
	Init      initVerb      `cmd:"" group:"Build" help:"Start a new app."`
	Import    importVerb    `cmd:"" group:"Build" help:"Turn a BizTalk binding file or project folder into an app."`
	Check     checkVerb     `cmd:"" group:"Build" help:"Check the app, and with --connect its tables and folders."`
	Test      testVerb      `cmd:"" group:"Build" help:"Run the cases in tests/, with no database or server."`
	Selftest  selftestVerb  `cmd:"" group:"Build" help:"Check on your own database server that Waybill keeps its promises there."`
	DDL       ddlVerb       `cmd:"" group:"Build" name:"ddl" help:"Print the SQL that a DBA would run."`
	Schema    schemaVerb    `cmd:"" group:"Build" help:"Print the XSD of a port's messages."`
	Convert   convertVerb   `cmd:"" group:"Build" help:"Take one file through the readers and writers that ports use."`
	Valid     validateVerb  `cmd:"" name:"validate" group:"Build" help:"Check an XML file against an XSD."`
	Map       mapVerb       `cmd:"" group:"Build" help:"Run a map on a file."`
	Editor    editorVerb    `cmd:"" group:"Build" help:"Write the JSON Schema with which editors check and complete waybill.yaml."`
	Run       runVerb       `cmd:"" group:"Run" help:"Run the app until it is stopped or drained."`
	Reload    reloadVerb    `cmd:"" group:"Run" help:"Have the running host read the app again."`
	Stop      stopVerb      `cmd:"" group:"Run" help:"Stop a port. A stopped send port keeps collecting."`
	Start     startVerb     `cmd:"" group:"Run" help:"Start a stopped port."`
	Fire      fireVerb      `cmd:"" group:"Run" help:"Run a port that has a schedule now, once, or send a port's batches now."`
	Box       boxVerb       `cmd:"" group:"Run" help:"Move the box to PostgreSQL, or back it up."`
	Service   serviceVerb   `cmd:"" group:"Run" help:"Run the app as a systemd or Windows service."`
	Status    statusVerb    `cmd:"" group:"Look" help:"Count messages, and show each port's state."`
	List      listVerb      `cmd:"" group:"Look" help:"List messages by state, port or source key."`
	Show      showVerb      `cmd:"" group:"Look" help:"Show a message and its whole history."`
	Resume    resumeVerb    `cmd:"" group:"Repair" help:"Try suspended messages again."`
	Terminate terminateVerb `cmd:"" group:"Repair" help:"Give up on messages."`
	Resend    resendVerb    `cmd:"" group:"Repair" help:"Deliver a kept message again, on purpose."`
	Release   releaseVerb   `cmd:"" group:"Repair" help:"Make ready again the working rows that this box does not know."`

	Version    versionVerb    `cmd:"" group:"About" help:"Print the version, and the format of the box."`
	Completion completionVerb `cmd:"" group:"About" help:"Print a script that completes verbs, flags and ports in a shell."`

	PrintVersion kong.VersionFlag `name:"version" help:"Print the version."`
}

const (
	exitError     = 1
	exitUsage     = 2
	exitAttention = 3
)

// An exitStatus ends the program when all has been said.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() { os.Exit(run(os.Args[1:])) }

func run(arguments []string) int {
	line := commandLine{Convert: convertVerb{Plugins: tableFlags()}}
	parser := kong.Must(&line, kong.Name("waybill"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.Description("Moves rows, files and requests between systems, and can say where each went."),
		kong.Vars{"version": thisBuild().String()}, kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Bind(&line.common), durations)
	completeIfAsked(parser)
	if len(arguments) == 0 || arguments[0] == "help" {
		arguments = append(arguments[min(1, len(arguments)):], "--help")
	}
	command, err := parser.Parse(arguments)
	if err != nil {
		fmt.Fprintf(os.Stderr, "waybill: %v\nSee `waybill --help`, or `waybill VERB --help`.\n", err)
		return exitUsage
	}
	err = command.Run()
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	} else if err != nil {
		line.report(err)
		return exitError
	}
	return 0
}
