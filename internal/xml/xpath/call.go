package xpath

import "fmt"

func (p *parser) call(at token) term {
	if core, ok := coreFunctions[at.text]; ok {
		return p.coreCall(at, core)
	}
	name := p.resolve(at, at.text)
	if p.options.Functions != nil {
		if extension, ok := p.options.Functions(name); ok {
			return p.extensionCall(at, extension)
		}
	}
	return p.fail(at, "there is no function %s() in XPath 1.0", at.text)
}

func (p *parser) arguments(at token, least, most int) []term {
	var arguments []term
	p.expect("(", "(")
	if !p.accept(")") {
		for more := true; more; more = p.accept(",") {
			start := p.tokens
			argument := p.expression()
			if at.text == "starts-with" {
				argument.spelling = p.spell(p.since(start))
			}
			arguments = append(arguments, argument)
		}
		p.expect(")", "a comma or )")
	}
	if given := len(arguments); given < least || most >= 0 && given > most {
		p.fail(at, "%s() takes %s but is given %d", at.text, argumentCount(least, most), given)
	}
	return arguments
}

func argumentCount(least, most int) string {
	switch {
	case most < 0:
		return fmt.Sprintf("%d or more arguments", least)
	case least < most:
		return fmt.Sprintf("%d to %d arguments", least, most)
	case least == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", least)
}

func (p *parser) coreCall(at token, function coreFunction) term {
	arguments := p.arguments(at, function.least, function.most)
	if p.err != nil {
		return literalTerm(Value{})
	}
	// Every function whose only argument is optional takes the context node in its place.
	if len(arguments) == 0 && function.most == 1 {
		arguments = []term{dotTerm()}
	}
	uses := function.uses
	for i, argument := range arguments {
		if function.ignoresContent {
			uses |= argument.usesWithoutContent()
		} else {
			uses |= argument.uses
		}
		if function.needsNodes {
			arguments[i] = p.nodeSet(argument, at, at.text+"()")
		}
	}
	t := newTerm(function.result, uses, func(f focus) Value { return function.call(f, arguments) })
	t.borrows = function.borrows && arguments[0].borrows
	t.isPosition = at.text == "position"
	if at.text == "starts-with" {
		t.conditions = conditionsOfStart(arguments[0], arguments[1])
	}
	return t
}

func dotTerm() term { return pathTerm(&locationPath{steps: []step{newStep(selfAxis, anyNode, nil)}}) }

func (p *parser) extensionCall(at token, function Function) term {
	arguments := p.arguments(at, function.MinArguments, function.MaxArguments)
	if p.err != nil {
		return literalTerm(Value{})
	}
	if len(arguments) == 0 && function.ImpliesNode {
		arguments = []term{dotTerm()}
	}
	if function.Prepare != nil {
		known := make([]Argument, len(arguments))
		for i, argument := range arguments {
			if argument.isLiteral {
				known[i] = Argument{true, argument.value(focus{})}
			}
		}
		var err error
		if function.Call, err = function.Prepare(known); err != nil {
			return p.fail(at, "%s(): %v", at.text, err)
		}
	}
	t := extensionTerm(at.text, function, arguments)
	if function.Identifies && arguments[0].result == NodeSetType {
		t.identified = &arguments[0]
	}
	return t
}

func (function *Function) uses() dependence {
	const always = usesMoreThanTag | usesVariables
	switch {
	case function.Steady:
		return usesMoreThanTag
	case function.Pure:
		return always
	case function.IgnoresPosition:
		return always | usesExtension | usesNode
	}
	return always | usesExtension | usesFocus
}

func extensionTerm(written string, function Function, arguments []term) term {
	result, uses := unknownType, function.uses()
	if function.Typed {
		result = function.Result
	}
	for _, argument := range arguments {
		uses |= argument.uses
	}
	return newTerm(result, uses, func(f focus) Value {
		run, start := f.run, len(f.run.arguments)
		for i := range arguments {
			value := arguments[i].value(f)
			run.arguments = append(run.arguments, value)
		}
		values := run.arguments[start:]
		run.arguments = run.arguments[:start]
		if run.halted() {
			return Value{}
		}
		value, err := function.Call(Context{f.node, f.position, f.size, run.variables, run.current, run.session},
			values)
		if err != nil {
			return run.fail("%s(): %w", written, err)
		}
		return value
	})
}

// HasFunction reports whether XPath 1.0 itself has a function.
func HasFunction(name string) bool {
	_, found := coreFunctions[name]
	return found
}
