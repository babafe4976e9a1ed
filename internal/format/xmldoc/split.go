package xmldoc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

var rootPath, _ = xpath.Compile("/*", xpath.Options{})

// bodyOf returns the path of the elements whose children are the messages, or nil if the document is one itself.
func bodyOf(port *codec.Port, root xml.Name) *xpath.Expr {
	envelope := port.Inspector.EnvelopeBody(root)
	switch debatch := port.Debatch; {
	case debatch == nil:
		return envelope
	case !debatch.On:
		return nil
	default:
		return cmp.Or(debatch.Path, envelope, rootPath)
	}
}

// Split implements codec.Splitter.
func Split(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	scanner := Scan(document)
	root, err := scanner.Root()
	scanner.Release()
	if err != nil {
		return err
	}
	document.DocType, document.Root = TypeOf(root), xml.Span{}
	body := bodyOf(port, root)
	if body == nil || document.Part {
		return emitWhole(port, document, props, emit)
	}
	if path, streams := body.Streamable(); streams && document.Size > MaxSplitInMemory {
		return stream(port, document, root, body, path, props, emit)
	}
	tree, err := parse(document)
	if err != nil {
		return cmp.Or(check(document), fmt.Errorf("%s is not a plain path, so %w", body, err))
	}
	return unwrap(port, tree, body, props, emit)
}

// emitWhole reads a large document once: to check it, to find its root, and for the fields that filters want.
func emitWhole(port *codec.Port, document *message.Document, props map[string]string, emit codec.Emit) error {
	var root *xml.Node
	if document.Open != nil {
		fields := codec.Nothing()
		if port.Filtered != nil && codec.CheckSize(document) == nil {
			fields = *port.Filtered
		}
		root, _ = read(document, fields) // if it fails, check or else the filter says why
	}
	if root != nil {
		document.Root = xml.RootSpan(root)
	} else if err := check(document); err != nil {
		return err
	}
	kept := document.Parsed
	return port.EmitWhole(document, props, func(entry message.Entry) error {
		if document.Parsed = nil; port.Filtered != nil {
			document.Parsed = kept
		}
		return emit(entry)
	})
}

// check returns why a document is not well-formed.
func check(document *message.Document) error {
	_, err := Check(document)
	return err
}

// MaxSplitInMemory is the size up to which an envelope is read whole, so that any XPath can promote from any of it.
const MaxSplitInMemory = 4 << 20

func errNoBody(body *xpath.Expr, root xml.Name) error {
	return fmt.Errorf("%s matches nothing in this document, whose root is %s; "+
		"correct debatch or the envelope's body XPath", body, TypeOf(root))
}

func unwrap(port *codec.Port, root *xml.Node, body *xpath.Expr, props map[string]string, emit codec.Emit) error {
	parents, err := body.Select(root)
	if err != nil || len(parents) == 0 {
		return cmp.Or(err, errNoBody(body, root.Name()))
	}
	props = port.Inspector.Promote(props, root)
	for _, parent := range parents {
		if err := checkHasNoText(parent); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(parents, func(parent *xml.Node) bool { return !IsLeaf(parent) }) {
		for _, parent := range parents {
			if err := checkIsNoRecord(parent); err != nil {
				return err
			}
		}
	}
	for _, parent := range parents {
		ancestors := namesDownTo(parent)
		for child := range parent.Elements() {
			part := Detach(child)
			err := EmitPart(port, part, ancestors, props, emit)
			part.Release()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkHasNoText catches a path that names the messages themselves, whose values would otherwise be dropped.
func checkHasNoText(parent *xml.Node) error {
	if text := OwnText(parent); text != "" || parent.Kind() != xml.Element {
		return errStrayText(parent.Line(), parent.Path(), text)
	}
	return nil
}

// checkIsNoRecord catches the same where the values are attributes. It is for a document that gives no part at all.
func checkIsNoRecord(parent *xml.Node) error {
	if parent.Parent().Kind() != xml.Element || len(Members(parent)) == 0 {
		return nil
	}
	return fmt.Errorf("line %d: %s has attributes and no children, so this gives no message; "+
		"debatch names the element around the messages",
		parent.Line(), parent.Path())
}

func errStrayText(line int, path, text string) error {
	return fmt.Errorf("line %d: %s holds the text %s, which belongs to no message; "+
		"debatch names the element around the messages",
		line, path, message.OfText(text).Brief())
}

func namesDownTo(element *xml.Node) (names []xml.Name) {
	for ; element != nil && element.Kind() == xml.Element; element = element.Parent() {
		names = append(names, element.Name())
	}
	slices.Reverse(names)
	return names
}

// stream goes through the document twice: for the envelope's faults and properties, some of which may follow the body,
// and for the parts.
func stream(
	port *codec.Port, document *message.Document, root xml.Name, body *xpath.Expr, path *xpath.Path,
	props map[string]string, emit codec.Emit,
) error {
	matched := false
	var envelope *xml.Node
	var ancestors []xml.Name
	var ifNoParts error
	pass := func(onPart, onOther xml.Decision, part func(*xml.Node) error) error {
		text, options := source(document)
		options.ReuseParts = true
		return xml.Split(text, options, func(open *xml.Node) xml.Decision {
			envelope = cmp.Or(envelope, open)
			switch {
			case open.Parent().Kind() == xml.Element && path.Matches(open.Parent()):
				ancestors = namesDownTo(open.Parent())
				return onPart
			case path.Matches(open):
				matched = true
				if ifNoParts == nil {
					ifNoParts = checkIsNoRecord(open)
				}
				return xml.Unwrap
			case path.MayContain(open):
				return xml.Descend
			}
			return onOther
		}, part)
	}
	onOther := xml.Skip
	if port.Inspector.Promotes(root) {
		onOther = xml.Keep
	}
	var stray *xml.StrayTextError
	switch err := pass(xml.SkipRest, onOther, nil); {
	case errors.As(err, &stray):
		return cmp.Or(check(document), errStrayText(stray.Line, stray.Path, stray.Text))
	case err != nil:
		return err
	case !matched:
		return errNoBody(body, root)
	case ancestors == nil:
		return ifNoParts
	}
	props = port.Inspector.Promote(props, envelope)
	return pass(xml.EmitRest, xml.Skip, func(part *xml.Node) error {
		return EmitPart(port, part.Root(), ancestors, props, emit)
	})
}

// EmitPart takes the root of a document of its own. If that is an envelope too, it is unwrapped in turn.
// It keeps no node of it once emit has returned.
func EmitPart(port *codec.Port, root *xml.Node, ancestors []xml.Name, props map[string]string, emit codec.Emit) error {
	var unwrapping error
	if body := port.Inspector.EnvelopeBody(root.Name()); body != nil {
		emitted := false
		unwrapping = unwrap(port, root, body, props, func(entry message.Entry) error {
			emitted = true
			return emit(entry)
		})
		if unwrapping == nil || emitted {
			return unwrapping
		}
	}
	part, err := DocumentOf(root)
	if err != nil {
		return emit(codec.Faulty(*message.NewDocument(message.PlainText, "", root.StringValue()), props,
			fmt.Errorf("line %d: %w", root.Line(), err)))
	}
	if port.HasSchemas {
		part.Ancestors = ancestors
	}
	entry, err := port.Inspector.Entry(part, root, ancestors, props)
	if err = cmp.Or(unwrapping, err); err != nil {
		part.Ancestors = ancestors
		entry = codec.Faulty(*part, props, err)
	} else if port.Filtered != nil {
		part.Parsed = root
	}
	return emit(entry)
}
