package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/waybill/waybill/internal/format"
	"github.com/waybill/waybill/internal/format/xmldoc"
	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/setting"
)

// A reader gets something from outside the expression.
type reader func(e *evaluation, arguments []any) (any, error)

// An input is a reader, and what it reads.
type input struct {
	read reader
	kind inputKind
}

type inputKind uint8

const (
	messageInput inputKind = iota
	xpathInput
	variableInput
	moduleInput
	memberInput // of its first argument
	ownInput    // what the loopPass keeps
)

func read(kind inputKind, r reader, arguments ...ast.Node) ast.Node {
	first := []ast.Node{&ast.IdentifierNode{Value: "$bindings"}, &ast.ConstantNode{Value: &input{r, kind}}}
	return call("$read", append(first, arguments...)...)
}

// inputOf undoes read. It returns nil for any other call.
func inputOf(n *ast.CallNode) (_ *input, arguments []ast.Node) {
	if nameOf(n.Callee) != "$read" {
		return nil, nil
	}
	return n.Arguments[1].(*ast.ConstantNode).Value.(*input), n.Arguments[2:]
}

func readField(owner, field string) ast.Node {
	return read(messageInput, func(e *evaluation, _ []any) (any, error) {
		m, err := e.MessageNamed(owner)
		if m == nil || err != nil {
			return nil, err
		}
		if document, ok := m.Body.(*message.Document); ok && owner == "" && field == "body" {
			if root := xmldoc.ExcerptOf(document, e.program.uses.Body); root != nil {
				return lang.OfElement(root, &m.Notation), nil
			}
		}
		return fieldOf(m, field)
	})
}

// fieldOf returns one of a message's fields or, for no name, all of them.
func fieldOf(m *message.Message, name string) (any, error) {
	switch name {
	case "id":
		return m.ID.String(), nil
	case "port":
		return m.Port, nil
	case "type":
		return m.Body.Type(), nil
	case "props":
		return propsView{m}, nil
	case "body":
		return open(m)
	}
	return lang.OfMessage(m)
}

func (p *patcher) fail(at ast.Node, problem, hint string) ast.Node {
	if p.err == nil {
		p.err = fmt.Errorf("%s, at character %d of the expression%s", problem, at.Location().From+1, hint)
	}
	return &ast.NilNode{}
}

// identifier leaves a receiver to call, which knows the function that is asked of it.
func (p *patcher) identifier(n *ast.IdentifierNode) ast.Node {
	isOurs := strings.HasPrefix(n.Value, "$") && n.Location().To == 0 // met again, as the a of a ?: b is
	if isOurs || slices.Contains(p.callees, ast.Node(n)) || slices.Contains(p.receivers, ast.Node(n)) {
		return nil
	}
	return p.reference(n)
}

func (p *patcher) reference(n *ast.IdentifierNode) ast.Node {
	name := n.Value
	isLocal := slices.Contains(p.locals, name)
	isMessage := slices.Contains(p.scope.Messages, name)
	isVariable := slices.Contains(p.scope.Variables, name)
	switch {
	case isLocal && slices.Contains(p.scope.Names(), name):
		return p.fail(n, name+" is taken", "; give let another name")
	case isLocal:
		return n
	case p.scope.IsArrivalField(name) && (isMessage || isVariable):
		return p.fail(n, name+" could mean the message's own "+name+" here", "; give the variable another name")
	case p.scope.IsArrivalField(name):
		p.readsOutside = true
		p.uses.ReadsArrival = p.uses.ReadsArrival || name != "id"
		return p.refer(readField("", name), name)
	case isMessage:
		p.noteRead(name)
		return p.refer(readField(name, ""), name)
	case isVariable:
		p.noteRead(name)
		node := read(variableInput, func(e *evaluation, _ []any) (any, error) { return live(e.Variables[name]), nil })
		p.variables[node] = len(p.uses.Members)
		p.uses.Members = append(p.uses.Members, lang.Member{Variable: name})
		return node
	}
	return p.fail(n, "unknown name "+name, p.hint(name))
}

// refer remembers what a node stands for, until its parent is reached.
func (p *patcher) refer(node ast.Node, name string) ast.Node {
	p.references[node] = name
	return node
}

func (p *patcher) noteRead(name string) {
	p.uses = p.uses.With(lang.Uses{Names: []string{name}})
	p.readsOutside = true
}

func (p *patcher) hint(name string) string {
	quoting := fmt.Sprintf(`text is quoted twice in YAML: '"%s"'`, name)
	nearest, near := setting.Nearest(name, append(p.scope.Names(), p.locals...))
	switch {
	case p.scope.Modules[name] != nil:
		return fmt.Sprintf("; call one of its functions, as in %s.NAME(...)", name)
	case slices.Contains(lang.MessageFields, name) && len(p.scope.Messages) > 0:
		return fmt.Sprintf("; say whose, as in %s.%s", p.scope.Messages[0], name)
	case near && name != strings.ToUpper(name): // capitals are more likely text that lacks its quotes
		return fmt.Sprintf("; did you mean %q?", nearest)
	case p.scope.Arrival:
		return fmt.Sprintf("; a column is body.%s, and %s", name, quoting)
	}
	return setting.Suggest("", p.scope.Names()) + "; " + quoting
}

func (p *patcher) messageField(owner string, field *ast.StringNode) ast.Node {
	if slices.Contains(lang.MessageFields, field.Value) {
		return readField(owner, field.Value)
	}
	hint := fmt.Sprintf("; a column is %s.body.%s", owner, field.Value)
	if nearest, near := setting.Nearest(field.Value, lang.MessageFields); near {
		hint += fmt.Sprintf(", or did you mean %q?", nearest)
	}
	return p.fail(field, "a message has no "+field.Value, hint)
}

func (p *patcher) call(n *ast.CallNode) ast.Node {
	if nameOf(n.Callee) == "xpath" {
		if !p.scope.Arrival {
			return p.fail(n.Callee, "xpath has no message here", `; say whose, as in order.xpath("...")`)
		}
		p.readsOutside, p.uses.ReadsArrival = true, true
		return p.xpath("", n)
	}
	if nameOf(n.Callee) == "formatDate" {
		p.datePattern(n)
	}
	method, ok := n.Callee.(*ast.MemberNode)
	if !ok {
		return nil
	}
	if nameOf(method.Node) == "" {
		p.goMethod(n, method)
		return nil
	}
	receiver := method.Node.(*ast.IdentifierNode)
	function, _ := method.Property.(*ast.StringNode)
	name := receiver.Value
	module := p.scope.Modules[name]
	switch {
	case function != nil && function.Value == "xpath" && slices.Contains(p.scope.Messages, name):
		p.noteRead(name)
		return p.xpath(name, n)
	case function != nil && module != nil && module.Has(function.Value):
		p.uses.CallsModule = true
		return callModule(module, function.Value, n.Arguments)
	case function != nil && module != nil:
		return p.fail(function, module.Origin()+" has no function "+function.Value,
			setting.Suggest(function.Value, module.Functions()))
	case slices.Contains(p.scope.Messages, name):
		return p.fail(receiver, name+" is a message, whose only function is xpath", "")
	case name == "lookup" && !slices.Contains(p.scope.Names(), name) && !slices.Contains(p.locals, name):
		return p.fail(receiver, "the app has no look-ups", "; add one under lookups")
	case !slices.Contains(p.scope.Names(), name) && !slices.Contains(p.locals, name):
		return p.fail(receiver, "there is no script scripts/"+name+".js", setting.Suggest(name, p.scope.ModuleNames()))
	}
	method.Node = p.reference(receiver)
	p.goMethod(n, method)
	return nil
}

func callModule(module lang.Module, function string, arguments []ast.Node) ast.Node {
	return read(moduleInput, func(e *evaluation, arguments []any) (any, error) {
		given, err := valuesOf(arguments)
		if err != nil {
			return nil, err
		}
		for i := range given {
			given[i] = given[i].Simplified()
		}
		result, err := module.Call(e.Bindings, function, given)
		return live(result), err
	}, arguments...)
}

// xpath takes only a constant, so that it is compiled once and no value of a message can become part of it.
func (p *patcher) xpath(owner string, n *ast.CallNode) ast.Node {
	var source *ast.StringNode
	if len(n.Arguments) == 1 {
		source, _ = n.Arguments[0].(*ast.StringNode)
	}
	if source == nil {
		p.err = errors.New(`xpath takes one path in quotes, as in xpath("/Order/@id")`)
		return &ast.NilNode{}
	}
	path, err := format.CompileXPath(source.Value)
	if err != nil {
		p.err = err
		return &ast.NilNode{}
	}
	return read(xpathInput, func(e *evaluation, _ []any) (any, error) {
		m, err := e.MessageNamed(owner)
		if m == nil || err != nil {
			return nil, err
		}
		selected, err := lang.OfXPath(m, path)
		if selected.Form == lang.FloatForm || selected.Scalar.Kind == message.Bool {
			return plainValue(selected), err
		}
		return live(selected), err
	})
}
