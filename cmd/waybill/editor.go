package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/waybill/waybill/internal/app"
	"github.com/waybill/waybill/internal/builtin"
)

type editorVerb struct {
	Print bool `help:"Print the schema, and write no file."`
}

// Run leaves waybill.yaml alone: to hosts that share a box, any change to it is a new version of the app.
func (v editorVerb) Run(c *common) error {
	if v.Print {
		_, err := os.Stdout.Write(builtin.Parts.JSONSchema())
		return err
	}
	settings, err := app.ReadFile(c.Dir)
	if err != nil {
		return err
	}
	if err := builtin.Parts.WriteSchema(c.Dir); err != nil {
		return err
	}
	fmt.Printf("Wrote %s.\n", harmless(filepath.Join(c.Dir, app.SchemaFile)))
	if !strings.Contains(settings, app.SchemaFile) {
		fmt.Printf("For editors to find it, make this the first line of %s:\n\n%s\n", app.File, app.SchemaLine)
	}
	return nil
}
