// Package expr is the language of filters, columns and templates: expr (https://expr-lang.org), with exact numbers.
//
// expr's own arithmetic goes through floats, so each operator and numeric function is rewritten, at compile
// time, into a call of an exact one. A number is an int, or a decimal where an int cannot hold it.
package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/parser"

	"github.com/waybill/waybill/internal/lang"
)

// Language implements lang.Language.
type Language struct{}

// Compile implements lang.Language.
func (Language) Compile(source string, scope lang.Scope) (lang.Program, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New(`the expression is empty; the empty text is written '""'`)
	}
	tokens := tokensOf(source)
	if text := textReadAsNumber(tokens); text != "" {
		return nil, fmt.Errorf(`%s would be worked out as a number; for the text, put it in double quotes, `+
			`which YAML keeps inside single ones: '"%[1]s"'`, text)
	}
	patch, reads := newPatcher(source, tokens, scope), newSelector()
	options := []expr.Option{
		expr.Env(environment{}), expr.Optimize(false), expr.Patch(reads), expr.Patch(&patch.outline), expr.Patch(patch),
		expr.Patch(loopPass{&patch.outline, scope.InLoop}),
	}
	code, err := expr.Compile(string(patch.source), append(options, functions()...)...)
	if err = cmp.Or(patch.err, err); err != nil {
		return nil, explain(err, tokensOf(string(patch.source)), &patch.outline)
	}
	compiled := &program{code: code, uses: patch.uses}
	compiled.uses.Body, compiled.uses.ReadsID = reads.selection(), reads.readsID
	compiled.uses.IsConstant = !patch.readsOutside && !patch.uses.CallsModule
	compiled.uses.Path = patch.path
	if len(patch.path) == 2 && patch.path[0] == "body" && len(patch.uses.Fields) == 1 {
		compiled.column = &column{name: patch.uses.Fields[0].Name}
	}
	return compiled, nil
}

// CheckName implements lang.Language.
func (Language) CheckName(name string) error {
	tree, err := parser.Parse(name)
	if err != nil || name == "" || nameOf(tree.Node) != name || strings.HasPrefix(name, "$") {
		return fmt.Errorf("an expression could not name %q; use letters, digits and _, start with a letter, "+
			"and avoid words such as in and nil", name)
	}
	return nil
}
