package main

import (
	"context"
	"fmt"
	"os"

	"github.com/waybill/waybill/internal/builtin"
	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
)

type mapVerb struct {
	Map      string          `arg:"" help:"A .xsl, .xslt, .btm or .js file, or a port of the app that has a map."`
	Files    []string        `arg:"" optional:"" name:"file" help:"The map's source, or its sources. With none, the map is only checked."`
	From     *message.Format `enum:"xml,json,csv,xlsx,text" help:"The files' format. By default their extension says, and else it is XML."`
	To       *message.Format `enum:"xml,json,csv" help:"The format to write, if not the result's own."`
	Encoding charset.Name    `help:"The files' encoding, if it is not UTF-8 and they do not say so themselves."`
	XSLT     bool            `name:"xslt" help:"Print the stylesheet that a .btm compiles to."`
}

func (v mapVerb) Run(ctx context.Context, c *common) error {
	trial := operate.MapTrial{
		Map:      v.Map,
		Dir:      c.Dir,
		Parts:    builtin.Parts,
		Encoding: v.Encoding,
		Remark:   func(text string) { fmt.Fprintln(os.Stderr, harmless(text)) },
	}
	if v.From != nil {
		trial.From = *v.From
	}
	if v.To != nil {
		trial.To = *v.To
	}
	if v.XSLT {
		return trial.WriteXSLT(os.Stdout)
	}
	if err := trial.Run(ctx, v.Files, os.Stdout); err != nil || len(v.Files) > 0 {
		return err
	}
	fmt.Printf("%s compiles.\n", harmless(v.Map))
	return nil
}
