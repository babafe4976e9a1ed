package app

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/waybill/waybill/internal/setting"
)

const (
	// SchemaFile is the JSON Schema of File. It stands beside it, so that an editor needs no network.
	SchemaFile = "waybill.schema.json"
	// SchemaLine is the line of File that leads editors to SchemaFile.
	SchemaLine = "# yaml-language-server: $schema=./" + SchemaFile
)

// JSONSchema returns the content of SchemaFile.
func (p Parts) JSONSchema() []byte { return p.Choices().JSONSchema(File, &Settings{}) }

// WriteSchema writes or replaces the SchemaFile in dir.
func (p Parts) WriteSchema(dir string) error {
	return os.WriteFile(filepath.Join(dir, SchemaFile), p.JSONSchema(), 0o666)
}

// IsSchemaStale reports whether dir has the SchemaFile of another version.
func (p Parts) IsSchemaStale(dir string) bool {
	text, err := setting.ReadText(filepath.Join(dir, SchemaFile))
	return err == nil && !bytes.Equal([]byte(text), p.JSONSchema())
}
