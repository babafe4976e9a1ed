package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/waybill/waybill/internal/charset"
	"github.com/waybill/waybill/internal/format/csv"
	"github.com/waybill/waybill/internal/format/xlsx"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/operate"
	"github.com/waybill/waybill/internal/setting"
)

type convertVerb struct {
	File     string          `arg:"" help:"The file to read."`
	To       message.Format  `required:"" enum:"xml,json,csv,xlsx,flatfile,text" help:"The format to write: ${enum}."`
	From     *message.Format `enum:"xml,json,csv,xlsx,flatfile,text" help:"The file's format, if its extension does not say."`
	Encoding charset.Name    `help:"The file's encoding, if it is not UTF-8 and has no byte-order mark. The result is UTF-8."`
	Schema   string          `placeholder:"XSD" help:"The flat-file schema, for either direction."`
	Header   string          `placeholder:"XSD|BOOL" help:"With --schema, the flat-file schema of a header to read past. Without it, whether a CSV or a sheet has a header: true or false."`
	Trailer  string          `placeholder:"XSD" help:"The flat-file schema of a trailer to read past."`
	// Plugins holds what tableFlags returns.
	kong.Plugins
}

// tableFlags returns a flag for each key of csv.Settings and xlsx.Settings but header, as a struct with those fields.
func tableFlags() kong.Plugins {
	var flags []reflect.StructField
	for _, keys := range []reflect.Type{reflect.TypeFor[csv.Settings](), reflect.TypeFor[xlsx.Settings]()} {
		for key := range keys.Fields() {
			name, help := key.Tag.Get("yaml"), key.Tag.Get("doc")
			isListed := slices.ContainsFunc(flags, func(flag reflect.StructField) bool { return flag.Name == key.Name })
			if name == "" || name == "header" || isListed {
				continue
			}
			if words := key.Tag.Get("enum"); words != "" {
				help += " One of " + words + "."
			}
			flag := reflect.StructField{Name: key.Name, Type: reflect.TypeFor[*string]()}
			if key.Type.Kind() == reflect.Slice {
				flag.Type = key.Type
			}
			flag.Tag = reflect.StructTag(fmt.Sprintf(`group:"CSV and Excel" help:%q`, help))
			flags = append(flags, flag)
		}
	}
	return kong.Plugins{reflect.New(reflect.StructOf(flags)).Interface()}
}

// tableSettings reads, as a port's keys are read, the flags that those settings have.
func tableSettings[S csv.Settings | xlsx.Settings](v convertVerb) (settings S, _ error) {
	flags, keys := reflect.ValueOf(v.Plugins[0]).Elem(), map[string]any{}
	for key := range reflect.TypeFor[S]().Fields() {
		if flag := flags.FieldByName(key.Name); flag.IsValid() && !flag.IsNil() {
			keys[key.Tag.Get("yaml")] = flag.Interface()
		}
	}
	if v.Schema == "" && v.Header != "" {
		keys["header"] = v.Header
	}
	text, err := json.Marshal(keys)
	if err != nil {
		return settings, err
	}
	decoder := setting.Decoder{Verbatim: true}
	decoder.Decode("", string(text), &settings)
	if len(decoder.Problems) > 0 {
		return settings, fmt.Errorf("in the flags for CSV and Excel: %s", decoder.Problems[0].Message)
	}
	return settings, nil
}

func (v convertVerb) Run() (err error) {
	if v.To == message.XLSX && term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("a workbook is not text; redirect it to a file")
	}
	conversion := operate.Conversion{
		To: v.To, Encoding: v.Encoding, Schema: v.Schema, Header: v.Header, Trailer: v.Trailer,
	}
	if conversion.CSV, err = tableSettings[csv.Settings](v); err != nil {
		return err
	}
	if conversion.XLSX, err = tableSettings[xlsx.Settings](v); err != nil {
		return err
	}
	if v.From != nil {
		conversion.From = *v.From
	}
	out := bufio.NewWriter(os.Stdout)
	if err := conversion.Convert(v.File, out); err != nil {
		return err
	}
	return out.Flush()
}
