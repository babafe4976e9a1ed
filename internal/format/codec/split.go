package codec

import (
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// A Splitter makes the messages of one file, the same ones every time. It checks the whole file before it emits any.
// A part that is bad by itself is emitted as Faulty. A document that is a Part is such a one, come back.
type Splitter func(port *Port, document *message.Document, props map[string]string, emit Emit) error

// Emit takes the parts of one file. It returns ErrEnough to stop the split.
type Emit func(entry message.Entry) error

// A Port is what a Splitter knows of the receive port that it works for.
type Port struct {
	// Debatch is nil if the port leaves it to the format.
	Debatch   *Debatch
	Inspector Inspector
	// HasReader says that the fields of its messages are read, and HasLoad that a load reads them.
	HasReader, HasLoad bool
	// StatesFormat says that the format is the port's own word, and not that of a name or a content type.
	StatesFormat bool
	// Filtered, unless it is nil, is what filters read of each part as it is emitted. A Splitter may then leave what
	// it has read in the part's Parsed, which Emit must take out before it returns.
	Filtered *Selection
	// FeedsLoad says that its files are datasets, which may be large, and whose reports name their lines.
	FeedsLoad bool
	// HasSchemas says that a part should remember the elements that it stood inside.
	HasSchemas bool
}

// Debatch is a port's choice of whether to split files and, for XML, under which elements.
type Debatch struct {
	On   bool
	Path *xpath.Expr
}

// An Inspector applies a port's schemas and promotions.
type Inspector interface {
	// Entry validates a body and promotes from it. A root that is nil is read from the body if it is needed.
	Entry(body message.Body, root *xml.Node, ancestors []xml.Name, props map[string]string) (message.Entry, error)
	// Promote returns a copy of props, with what is promoted from an element that is no message itself.
	Promote(props map[string]string, root *xml.Node) map[string]string
	// Promotes reports whether anything is promoted from an element of that name.
	Promotes(root xml.Name) bool
	// EnvelopeBody returns the path of the elements around an envelope's messages, or nil if it is no envelope.
	EnvelopeBody(root xml.Name) *xpath.Expr
	// Validates reports whether Entry does that.
	Validates() bool
}

// Debatches reports whether the port asks for files to be split.
func (p *Port) Debatches() bool { return p.Debatch != nil && p.Debatch.On }

// EmitWhole passes the document on as it came. If it is bad, the file is.
func (p *Port) EmitWhole(document *message.Document, props map[string]string, emit Emit) error {
	entry, err := p.Inspector.Entry(document, nil, document.Ancestors, props)
	if err != nil {
		return err
	}
	return emit(entry)
}

// Faulty is a bad part, kept raw so that resuming it, edited or not, checks it again.
func Faulty(document message.Document, props map[string]string, cause error) message.Entry {
	document.Raw, document.Part = true, true
	return message.Entry{Body: &document, Props: props, Fault: cause.Error()}
}
