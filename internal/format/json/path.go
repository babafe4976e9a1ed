package json

import (
	"cmp"

	"github.com/waybill/waybill/internal/format/codec"
	"github.com/waybill/waybill/internal/format/rowxml"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// selectValues gives the values themselves, whose numbers and nulls the tree has lost.
func selectValues(document *message.Document, path *xpath.Expr, emit func(*Value, int) error) error {
	if plain, streams := path.Streamable(); streams && !plain.HasPredicates() && !IsNamed(document) {
		return walkPath(document, plain, emit)
	}
	whole, err := Parse(document)
	if err != nil {
		return err
	}
	values := map[*xml.Node]*Value{}
	nodes, err := path.Select(whole.tree(document, values))
	for i := 0; i < len(nodes) && err == nil; i++ {
		value := values[nodes[i]]
		if value == nil {
			return codec.NoElementError(path)
		}
		err = emit(value, value.Line)
	}
	return err
}

// A pathWalk finds what a plain path would select in a document's tree, without making the tree.
type pathWalk struct {
	*parser
	path *xpath.Path
	emit func(*Value, int) error
}

func walkPath(document *message.Document, path *xpath.Path, emit func(*Value, int) error) error {
	walk := pathWalk{path: path, emit: emit}
	if !document.Lines {
		text, err := codec.ReadAll(document)
		if err != nil {
			return err
		}
		return walk.whole(text, 1, xml.NewDocument())
	}
	list := xml.NewDocument().AppendElement(xml.Name{Local: "Rows"})
	for item, err := range Items(document) {
		if err == nil {
			err = walk.whole(string(item.Text), item.Line, list)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w pathWalk) whole(text string, line int, parent xml.Builder) error {
	w.parser = newParser(text, line)
	defer w.release()
	root := "Row"
	if w.peek() == '[' {
		root = "Rows"
	}
	return w.element(parent, root, "Row", 1)
}

// element reads a value that stands for an element of that name.
func (w pathWalk) element(parent xml.Builder, name, itemName string, depth int) error {
	element := parent.AppendElement(xml.Name{Local: name})
	defer element.Remove()
	switch first := w.peek(); {
	case w.path.Matches(element.Node):
		value, err := w.value(depth)
		if err != nil {
			return message.Rejected.Errorf("line %d: %w", w.currentLine(), err)
		}
		return w.emit(value, cmp.Or(value.Line, w.currentLine()))
	case first != '{' && first != '[':
		return w.pass()
	case depth > xml.MaxDepth:
		return errTooDeep
	case first == '[':
		return w.each(func() error { return w.element(element, itemName, itemName, depth+1) })
	}
	return w.each(func() error { return w.member(element, depth) })
}

func (w pathWalk) member(parent xml.Builder, depth int) error {
	member, err := w.string()
	if err != nil {
		return err
	}
	name := rowxml.EscapeName(cmp.Or(member, "_"))
	switch first := w.peek(); {
	case first == '[':
		return w.each(func() error { return w.element(parent, name, name, depth+2) })
	case first == '{' || first != 'n' && !isMarkup(member):
		return w.element(parent, name, name, depth+1)
	}
	return w.pass()
}

// each reads an object or an array, with a function that reads one of its members.
func (w pathWalk) each(read func() error) error {
	err := w.pass()
	for err == nil && w.more() {
		err = read()
	}
	if err != nil {
		return err
	}
	return w.pass()
}
