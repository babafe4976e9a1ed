package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill/waybill/internal/adapter"
	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
	"github.com/waybill/waybill/internal/xml"
)

const typedPollingNamespace = "http://schemas.microsoft.com/Sql/2008/05/TypedPolling/"

// A resultReader makes a receive port's entries of what its poll returns.
type resultReader struct {
	settings *SourceSettings
	db       *database.DB
	port     string
	whole    bool
}

func (r resultReader) shapeOf(set int, columns []*database.Column) *message.Shape {
	like := message.Shape{Root: cmp.Or(r.settings.Root, "Row"), Namespace: r.settings.Namespace}
	switch id := r.settings.TypedPolling; {
	case id != "":
		like = message.Shape{
			Root:      "TypedPollingResultSet" + strconv.Itoa(set),
			ListRoot:  "TypedPolling",
			Namespace: typedPollingNamespace + rowxml.EscapeName(id),
			Typed:     true,
		}
	case r.whole:
		like.Root, like.ListRoot = "Row", cmp.Or(r.settings.Root, "Rows")
	}
	return database.ShapeOf(like, columns)
}

// A shaper returns the shape of a result set's rows.
type shaper func(set int, columns []*database.Column) *message.Shape

// describe returns the shapes of a script's results, with those of any children inside their parents'.
func describe(
	ctx context.Context, db *database.DB, script *database.Script, shapeOf shaper, children ...setting.Named[ChildSet],
) (shapes []*message.Shape, err error) {
	err = db.Read(ctx, func(tx *database.Tx) error {
		all, err := tx.Scripts().Results(ctx, script)
		sets, misfit := nest(all, children, shapeOf)
		for _, set := range sets {
			shapes = append(shapes, set.shape)
		}
		return cmp.Or(err, misfit)
	})
	return shapes, err
}

// rowsOf gives each row of a result set an entry.
func rowsOf(set database.ResultSet, shape *message.Shape, number int) []message.Entry {
	entries := make([]message.Entry, len(set.Rows))
	props := map[string]string{"result_set": strconv.Itoa(number)}
	for i, row := range set.Rows {
		entries[i] = message.Entry{
			Fault: database.Fault(row, set.Columns),
			Row:   message.Row{Shape: shape, Values: row},
			Props: props,
		}
	}
	return entries
}

// fill gives a batch the entries of a poll's response.
func (r resultReader) fill(batch *message.Batch, response database.Response, attempt adapter.PollAttempt) error {
	if len(response.Sets) == 0 {
		return errors.New("it returns no result; end it with a SELECT, or add RETURNING or OUTPUT")
	}
	sets, err := r.setsOf(response, batch)
	if err == nil {
		batch.Entries, err = r.entriesOf(sets, batch)
	}
	if err != nil || len(batch.Entries) > 0 || !r.whole || attempt.Due.IsZero() {
		return err
	}
	if wrapper := batch.Wrapper; wrapper != nil {
		adapter.MakeEmpty(batch, message.NewDocument(message.XML, wrapper.Type, wrapper.Start+wrapper.End))
	} else {
		adapter.MakeEmpty(batch, format.NoRows(sets[0].shape))
	}
	return nil
}

// fillWithMisfits is for a poll that cannot be undone. Each of its rows is suspended as it is, so that none is lost.
func (r resultReader) fillWithMisfits(batch *message.Batch, response database.Response, cause error) {
	for number, set := range response.Sets {
		for _, entry := range rowsOf(set, r.shapeOf(number, set.Columns), number) {
			entry.Fault = "its poll committed by itself, and its rows do not fit together: " + cause.Error()
			batch.Entries = append(batch.Entries, entry)
		}
	}
}

func (r resultReader) setsOf(response database.Response, batch *message.Batch) (sets []shapedSet, _ error) {
	if r.settings.XML == nil {
		return nest(response.Sets, r.settings.Children, r.shapeOf)
	}
	for number, set := range response.Sets {
		entries, err := r.elementsOf(set, number, batch)
		if err != nil {
			return nil, err
		}
		sets = append(sets, shapedSet{number: number, columns: set.Columns, entries: entries})
	}
	return sets, nil
}

func (r resultReader) entriesOf(sets []shapedSet, batch *message.Batch) (entries []message.Entry, _ error) {
	var fields []string
	keyed := false
	for _, set := range sets {
		found := set.entries
		keyed = keyed || (set.shape != nil && r.hasKey(set.shape))
		seen := map[string]int{}
		for i := range found {
			keyed = r.setKey(&found[i], set.columns, set.number, seen) || keyed
			if !keyed && i == 0 {
				for _, field := range found[i].Row.Shape.Fields {
					fields = append(fields, field.Name)
				}
			}
			if len(found[i].Key) > len(r.settings.Key) {
				batch.Origin.SharedKey = len(r.settings.Key)
			}
		}
		entries = append(entries, found...)
	}
	if len(r.settings.Key) > 0 && len(entries) > 0 && !keyed {
		key := strings.Join(r.settings.Key, ", ")
		return nil, fmt.Errorf("no result has the key %s%s", key, setting.Suggest(key, fields))
	}
	return entries, nil
}

// fieldIndex returns -1 unless the name means one column.
func fieldIndex(shape *message.Shape, name string) int {
	i, _ := shape.Find(name)
	if i >= 0 && shape.Fields[i].Children != nil {
		return -1
	}
	return i
}

func (r resultReader) hasKey(shape *message.Shape) bool {
	return len(r.settings.Key) > 0 && !slices.ContainsFunc(r.settings.Key, func(name string) bool {
		return fieldIndex(shape, name) < 0
	})
}

// setKey tells apart the rows that share a key, such as an order and its lines, by their result set and their place.
func (r resultReader) setKey(entry *message.Entry, columns []*database.Column, set int, seen map[string]int) bool {
	if !r.hasKey(entry.Row.Shape) {
		return false
	}
	for _, name := range r.settings.Key {
		i := fieldIndex(entry.Row.Shape, name)
		value := entry.Row.Values[i]
		if r.settings.XML == nil && columns[i].AsKey != nil {
			value = columns[i].AsKey(value)
		}
		entry.Key = append(entry.Key, value)
	}
	identity := entry.Key.Identity()
	seen[identity]++
	if set > 0 || seen[identity] > 1 {
		entry.Key = append(entry.Key, message.OfText(fmt.Sprintf("set %d row %d", set, seen[identity])))
	}
	return true
}

// elementsOf joins the chunks in which SQL Server sends XML, and gives each top-level element an entry.
func (r resultReader) elementsOf(
	set database.ResultSet, number int, batch *message.Batch,
) (entries []message.Entry, _ error) {
	settings := r.settings.XML
	root, declaration := rowxml.EscapeName(settings.Root), ""
	if settings.Namespace != "" {
		declaration = ` xmlns="` + html.EscapeString(settings.Namespace) + `"`
	}
	batch.Wrapper = &message.Wrapper{
		Start: "<" + root + declaration + ">",
		End:   "</" + root + ">",
		Type:  xmldoc.TypeOf(xml.Name{Space: settings.Namespace, Local: root}),
	}
	if len(set.Columns) != 1 {
		return nil, fmt.Errorf("with xml, a result is one column of XML text, and this has %d; "+
			"add FOR XML, or remove xml", len(set.Columns))
	}
	var text strings.Builder
	text.WriteString("<" + root)
	if settings.Inherit {
		text.WriteString(declaration)
	}
	text.WriteString(">")
	for _, row := range set.Rows {
		text.WriteString(row[0].Text)
	}
	tree, err := xml.ParseString(text.String() + batch.Wrapper.End)
	if err != nil {
		return nil, fmt.Errorf("its result is not well-formed XML: %w", err)
	}
	if stray := xmldoc.OwnText(tree.Root()); stray != "" {
		return nil, fmt.Errorf("its result has the text %s outside any element; add FOR XML, or remove xml",
			message.OfText(stray).Brief())
	}
	props := map[string]string{"result_set": strconv.Itoa(number)}
	for element := range tree.Root().Elements() {
		document, err := xmldoc.DocumentOf(element)
		if err != nil {
			return nil, err
		}
		// or it would take the wrapper's
		if own, _ := element.LookupPrefix(""); r.whole && own == "" && declaration != "" {
			name := "<" + element.QualifiedName()
			if rest := document.Data[len(name):]; !strings.HasPrefix(rest, ` xmlns=""`) {
				document = message.NewDocument(message.XML, document.DocType, name+` xmlns=""`+rest)
			}
		}
		entries = append(entries, message.Entry{Row: xmldoc.RowOf(element), Body: document, Props: props})
	}
	return entries, nil
}

func (r resultReader) newBatch() *message.Batch {
	return &message.Batch{Port: r.port, Whole: r.whole, Origin: message.Origin{
		Name: "its poll", Table: "port " + r.port, Connection: r.db.Name, Location: r.db.Address.Location,
		WantsOutcome: r.settings.Done != "", Volatile: r.settings.Volatile,
	}}
}
