// Package btm runs BizTalk's maps: .btm files, and the stylesheets that BizTalk compiles from them.
//
// The functions of BizTalk's own functoids are built in. Inline code and assemblies are not run: the caller supplies a
// function for each, and a map that lacks one does not load.
package btm

import (
	"context"
	"io/fs"
	"strconv"

	"github.com/waybill/waybill/internal/clock"
	"github.com/waybill/waybill/internal/mapping/btm/compile"
	"github.com/waybill/waybill/internal/mapping/btm/mapfile"
	"github.com/waybill/waybill/internal/mapping/btm/stock"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
	"github.com/waybill/waybill/internal/xml/xslt"
)

// A Fault is something wrong with, or missing for, a map. Its File is a path in Options.Files.
type Fault = mapfile.Fault

// Options are what a map may use.
type Options struct {
	// Files holds the map, its schemas, and whatever its XSLT includes or reads.
	Files fs.FS
	// SchemaFiles, if set, is a whole disk on which schemas are sought instead. Files' root is SchemaDir in it.
	SchemaFiles fs.FS
	SchemaDir   string
	// HasScript reports whether Host.Call will know a function. If it is nil, there are none.
	HasScript func(name string) bool
	// Connections are the names that a database look-up may choose from.
	Connections []string
}

// A Host serves one transformation. What its functions keep must start fresh, and last from call to call.
type Host interface {
	Call(name string, arguments []xpath.Value) (xpath.Value, error)
	// LookUp gives the first matching row by column, or nil if there is none.
	LookUp(query Lookup) (map[string]string, error)
}

// A Lookup asks for a row whose column has a value. Table and Column are as they were typed in the map.
type Lookup struct{ Connection, Table, Column, Value string }

// A Map is ready to run. Many goroutines may use it.
type Map struct {
	stylesheet *xslt.Stylesheet
	compiled   *xml.Node
	parts      int
	// readsErrors says that the map has an Error Return functoid.
	readsErrors bool
	connections []string
}

// A run is the state of one transformation, which functions find in their context.
type run struct {
	*Map
	stock.State
	host    Host
	lookups map[int]*lookup
	// unread is the first failure of a look-up that the map went past without asking for it.
	unread error
}

type runKey struct{}

func runOf(ctx context.Context) *run { return ctx.Value(runKey{}).(*run) }

// Transform runs the map.
func (m *Map) Transform(ctx context.Context, in xslt.Input, host Host) (xslt.Result, error) {
	r := &run{Map: m, host: host, State: stock.State{Now: clock.Now()}}
	result, err := m.stylesheet.Transform(context.WithValue(ctx, runKey{}, r), in)
	if err == nil {
		err = r.unreadFailure()
	}
	if err != nil {
		return xslt.Result{}, err
	}
	return result, nil
}

// StripsSpaceIn is that of its stylesheet.
func (m *Map) StripsSpaceIn(element *xml.Node) bool { return m.stylesheet.StripsSpaceIn(element) }

// Drawn reports whether the map was compiled from links and functoids, and not given as XSLT.
func (m *Map) Drawn() bool { return m.compiled != nil }

// XSLT is the stylesheet that a drawn map was compiled to, and empty for any other.
func (m *Map) XSLT() string {
	if !m.Drawn() {
		return ""
	}
	text, _ := xml.Append(nil, m.compiled) // it holds only what was read as XML
	return string(text)
}

// Parts is the number of messages that the map takes. If there are several, Aggregate joins them.
func (m *Map) Parts() int { return max(m.parts, 1) }

const (
	aggregateNamespace = compile.BizTalkNamespaces + "aggschema"
	inputPartPrefix    = "InputMessagePart_"
)

// Aggregate wraps documents as BizTalk does for a map with several sources.
func Aggregate(parts ...*xml.Node) *xml.Node {
	document := xml.NewDocument()
	root := document.AppendElement(xml.Name{Space: aggregateNamespace, Local: "Root"})
	root.SetPrefix("agg")
	for i, part := range parts {
		root.AppendElement(xml.Name{Local: inputPartPrefix + strconv.Itoa(i)}).AppendCopy(part.Root())
	}
	return document.Node
}
