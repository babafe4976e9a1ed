package xslt

import (
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/xml"
	"github.com/waybill/waybill/internal/xml/xpath"
)

// site is the place of a call.
type site struct {
	sheet     *Stylesheet
	guards    *guards
	functions func(Use) (Function, error)
	at        *xml.Node
	place     place
	scope     *scope
	inPattern bool
}

func pure(result xpath.Type, least, most int, call xpath.Call) xpath.Function {
	return xpath.Function{MinArguments: least, MaxArguments: most, Call: call, Result: result, Typed: true, Pure: true}
}

func prepared(result xpath.Type, least, most int, prepare func([]xpath.Argument) (xpath.Call, error)) xpath.Function {
	function := pure(result, least, most, nil)
	function.Prepare = prepare
	return function
}

// builtIn finds a function that the processor adds to those of XPath.
func (s site) builtIn(name xml.Name) (xpath.Function, bool) {
	switch name {
	case xml.Name{Local: "current"}:
		return prepared(xpath.NodeSetType, 0, 0, s.current), true
	case xml.Name{Local: "document"}:
		return prepared(xpath.NodeSetType, 1, 2, s.document), true
	case xml.Name{Local: "key"}:
		return prepared(xpath.NodeSetType, 2, 2, s.key), true
	case xml.Name{Local: "format-number"}:
		return prepared(xpath.StringType, 2, 3, s.formatNumber), true
	case xml.Name{Local: "generate-id"}:
		function := pure(xpath.StringType, 0, 1, generateID)
		function.ImpliesNode, function.Steady, function.Identifies = true, true, true
		return function, true
	case xml.Name{Local: "unparsed-entity-uri"}:
		return pure(xpath.StringType, 1, 1, unparsedEntityURI), true
	case xml.Name{Local: "system-property"}:
		return xpath.Function{MinArguments: 1, MaxArguments: 1, Pure: true, Prepare: s.systemProperty}, true
	case xml.Name{Local: "element-available"}:
		return prepared(xpath.BooleanType, 1, 1, s.elementAvailable), true
	case xml.Name{Local: "function-available"}:
		return prepared(xpath.BooleanType, 1, 1, s.functionAvailable), true
	case xml.Name{Space: exsltNamespace, Local: "node-set"}, xml.Name{Space: MicrosoftNamespace, Local: "node-set"}:
		return prepared(xpath.NodeSetType, 1, 1, s.nodeSet), true
	case xml.Name{Space: exsltNamespace, Local: "object-type"}:
		return pure(xpath.StringType, 1, 1, objectType), true
	}
	return xpath.Function{}, false
}

func nodesOf(value xpath.Value) ([]*xml.Node, error) {
	if value.Type() != xpath.NodeSetType {
		return nil, fmt.Errorf("it needs a node-set but is given a %s%s", value.Type(), value.Type().Advice())
	}
	return value.Nodes(), nil
}

// lookUp finds what an argument names among some declarations: now if it is a literal, else at each call.
func lookUp[T any](
	s site, known xpath.Argument, what string, declared map[xml.Name]*T,
) (func(xpath.Value) (*T, error), error) {
	names := s.scope
	find := func(written xpath.Value) (*T, error) {
		name, err := names.expand(written.String())
		if err == nil && declared[name] == nil {
			err = fmt.Errorf("there is no %s named %s", what, written)
		}
		return declared[name], err
	}
	if !known.IsLiteral {
		return find, nil
	}
	found, err := find(known.Literal)
	return func(xpath.Value) (*T, error) { return found, nil }, err
}

func (s site) current([]xpath.Argument) (xpath.Call, error) {
	if s.inPattern {
		return nil, errors.New("it cannot be used in a pattern")
	}
	return func(context xpath.Context, _ []xpath.Value) (xpath.Value, error) {
		return xpath.NodeSet(context.Current), nil
	}, nil
}

// unparsedEntityURI finds nothing, because a document that declares an entity is refused.
func unparsedEntityURI(xpath.Context, []xpath.Value) (xpath.Value, error) {
	return xpath.String(""), nil
}

func (s site) nodeSet([]xpath.Argument) (xpath.Call, error) {
	s.sheet.opensFragments = true
	return func(context xpath.Context, arguments []xpath.Value) (xpath.Value, error) {
		value := arguments[0]
		if value.Type() == xpath.NodeSetType {
			return value, nil
		}
		document := runOf(context).documentOf(value)
		switch {
		case value.Type() == xpath.FragmentType:
			return xpath.NodeSet(document), nil
		case document.FirstChild() == nil:
			xml.Edit(document).AppendText(" ").SetValue("") // even an empty string gives a node
		}
		return xpath.NodeSet(document.FirstChild()), nil
	}, nil
}

func objectType(_ xpath.Context, arguments []xpath.Value) (xpath.Value, error) {
	if arguments[0].Type() == xpath.FragmentType {
		return xpath.String("RTF"), nil
	}
	return xpath.String(arguments[0].Type().String()), nil
}

// ofName makes a function whose argument is a name.
func ofName(expand func(string) (xml.Name, error), answer func(xml.Name) xpath.Value) xpath.Call {
	return func(_ xpath.Context, arguments []xpath.Value) (xpath.Value, error) {
		name, err := expand(arguments[0].String())
		if err != nil {
			return xpath.Value{}, err
		}
		return answer(name), nil
	}
}

func (s site) systemProperty([]xpath.Argument) (xpath.Call, error) {
	s.guards.asksProcessor = true
	return ofName(s.scope.expand, func(name xml.Name) xpath.Value {
		switch name {
		case xsl("version"):
			return xpath.Number(1)
		case xsl("vendor"):
			return xpath.String("Waybill")
		case xsl("vendor-url"):
			return xpath.String("https://github.com/waybill/waybill")
		}
		return xpath.String("")
	}), nil
}

func (s site) elementAvailable([]xpath.Argument) (xpath.Call, error) {
	s.guards.asksProcessor = true
	return ofName(s.scope.expandElement, func(name xml.Name) xpath.Value {
		return xpath.Boolean(name.Space == Namespace && grammar[name.Local].role&inTemplate != 0)
	}), nil
}
