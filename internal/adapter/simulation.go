package adapter

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/database"
	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/pipeline"
)

// A Simulation is how `waybill test` runs an adapter without connecting it. The adapter does all of its own work on a
// message, and is handed a Sample in place of whatever it would have had from outside.
type Simulation struct {
	// Input is the form of a source's inputs, or of the answers that a sender gets.
	Input Form
	// Output is the form of what a sender sends.
	Output Form
	// Tables are those that its settings name, which a case may describe.
	Tables []TableName
	// Columns are those that its settings read, by which a case's misspelt one is found.
	Columns []string

	// Children are the lists that a table's rows may have.
	Children ChildNames

	// Poll makes a batch of what a source finds. It also returns what is left for the next poll.
	Poll func(ctx context.Context, attempt PollAttempt, found Sample) (_ *message.Batch, left *Sample, _ error)
	// Rereads is how many times the source offers a failed row again.
	Rereads int
	// StatusAfter, if rows cannot show every outcome, returns the one that they show. Undecided is working.
	StatusAfter func(message.Outcome) message.Outcome
	// CheckWriteBack, if set, refuses a write-back that would not reach the database.
	CheckWriteBack func(WriteBack) error

	// Send says what would be sent. It gives its replies to the attempt.
	Send func(ctx context.Context, attempt SendAttempt, m *message.Message, tables Tables, answer Sample) (Sent, error)
	// InFolder, in place of Send, returns a sender that writes the same files in a folder of this machine.
	InFolder func(dir string) FolderSender
}

// A Form decides which keys a case may use for an adapter, and which fields of a Sample or a Sent count.
type Form int

// The forms. The zero value has nothing to give or to expect but a message's content.
const (
	// Document is Content.
	Document Form = iota + 1
	// File is Content and a Name.
	File
	// Request is Content with a ContentType and an IdempotencyKey or, as output, with a Path and Headers.
	Request
	// Response is Content with a Status and a ContentType.
	Response
	// TableRows is one of Sets or, as output, Writes, for the Simulation's Tables.
	TableRows
	// ResultSets is any number of Sets.
	ResultSets
	// XMLResult is one of Sets, whose one column is XML text.
	XMLResult
	// Firing is nothing but that a schedule is due.
	Firing
)

// ChildNames are the names of a row's lists, each with those that its own rows have.
type ChildNames map[string]ChildNames

// A TableName is a table as the settings name it.
type TableName struct{ Connection, Table string }

// A Sample is what a source finds, or what a sender is answered with.
type Sample struct {
	Sets []database.ResultSet
	// Children has the lists that each row of the first set was given.
	Children []SampleChildren
	// Complete says that the first set has every column of its table, the tracking columns aside.
	Complete bool

	Content           []byte
	Name, ContentType string
	Status            int
	IdempotencyKey    string

	// Err is how the target fails. Only a load, which reports on its failures, is given one.
	Err error
}

// ChildrenOf returns one list of one row. It has no Sets if the case leaves it out.
func (s Sample) ChildrenOf(row int, name string) Sample {
	if s.Children == nil {
		return Sample{}
	}
	return s.Children[row][name]
}

// SampleChildren are the lists of one row, by their names.
type SampleChildren map[string]Sample

// Sent is what a sender would have sent: rows, or else a document.
type Sent struct {
	Writes   []Write
	Document *message.Document
	// Path, with its query, and Headers are a request's.
	Path    string
	Headers map[string][]string
}

// WriteTo returns the Write for a table, which it adds if there is none. It is valid until the next is added.
func (s *Sent) WriteTo(connection, table string) *Write {
	i := slices.IndexFunc(s.Writes, func(w Write) bool { return w.Connection == connection && w.Table == table })
	if i < 0 {
		i, s.Writes = len(s.Writes), append(s.Writes, Write{Connection: connection, Table: table})
	}
	return &s.Writes[i]
}

// A FolderSender writes the files of another sender, in a folder that does not matter.
type FolderSender struct {
	Sender
	// FileName returns the path of the message's file inside the folder, with forward slashes.
	FileName func(*message.Message) (string, error)
	// Encoder is how the files are written.
	Encoder pipeline.Encoder
}

// SimulateDocuments returns the Simulation of a sender that sends each message as the encoder writes it.
func SimulateDocuments(encoder pipeline.Encoder) func() Simulation {
	send := func(_ context.Context, _ SendAttempt, m *message.Message, _ Tables, _ Sample) (Sent, error) {
		var content strings.Builder
		err := encoder.Write(&content, m, codec.Alone)
		return Sent{Document: encoder.Written(m, content.String())}, err
	}
	return func() Simulation { return Simulation{Output: Document, Send: send} }
}

// A Write is the rows for one table, or the parameters of each run of some SQL.
type Write struct {
	Connection, Table string
	Rows              []message.Row
	// IDColumns are those that Waybill fills with ids of its own.
	IDColumns []string
	// IsChild says that the rows belong to those of an earlier Write.
	IsChild bool
}

// ErrNeedsReply is the error of a simulated Send whose target always replies, if its Sample has no reply.
var ErrNeedsReply = errors.New("it always gets a response, which the app uses; give one under replies")

// Tables returns the table that a case describes under that name, or nil.
type Tables func(connection, name string) *Described

// A Described table is one that stands in for a real one.
type Described struct {
	*database.Table
	// Required are the columns that have no default, and cannot be NULL.
	Required []*database.Column
}

// OpenTable returns a table with those columns, each of which takes any value as it is.
func OpenTable(name string, columns ...string) *database.Table {
	table := &database.Table{TableName: database.SplitName(name), Quoted: name}
	for _, column := range columns {
		if column != "" && table.Find(column) == nil {
			table.Columns = append(table.Columns, &database.Column{Name: column, Quoted: column, Nullable: true})
		}
	}
	return table
}

// Unfilled returns the error of inserting only those columns, if another has no default and cannot be NULL.
func (d *Described) Unfilled(filled []*database.Column) error {
	for _, column := range d.Required {
		if !slices.Contains(filled, column) {
			return message.Rejected.Errorf("nothing fills column %s, which cannot be NULL and has no default",
				column.Name)
		}
	}
	return nil
}

// RowOf gives values those names.
func RowOf(names []string, values []message.Value) message.Row {
	row := message.Row{Shape: &message.Shape{Root: "Row"}, Values: slices.Clone(values)}
	for _, name := range names {
		row.Shape.Fields = append(row.Shape.Fields, message.Field{Name: name})
	}
	return row
}
