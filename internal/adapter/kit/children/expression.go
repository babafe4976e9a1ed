package children

import (
	"slices"
	"strconv"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/lang/expr"
	"github.com/waybill/waybill/internal/setting"
)

// The variables of a child's expressions.
const (
	itemName     = "item"
	positionName = "position"
	parentName   = "parent"
)

// An Expression fills a column of a child.
type Expression struct{ expr.Expression }

// Compile implements setting.Compiler.
func (e *Expression) Compile(text string, environment any) error {
	return e.CompileInLoop(text, environment, itemName, positionName, parentName)
}

// Each gives a child's items. It is evaluated before the parent is stored, and its item is the parent's.
type Each struct{ expr.Expression }

// Compile implements setting.Compiler.
func (e *Each) Compile(text string, environment any) error {
	return e.CompileInLoop(text, environment, itemName, positionName)
}

// listIn returns the field of that name's that holds the items, if the expression is a plain path from there.
func (e *Each) listIn(name string) []string {
	if e == nil {
		return nil
	}
	if path := e.Uses().Path; len(path) > 1 && path[0] == name {
		return path[1:2:2]
	}
	return nil
}

// A Fill is the expression of one column.
type Fill struct {
	Name string
	At   setting.Position
	*lang.Expression
}

// FillsOf returns the columns of a port's own table in the same form.
func FillsOf(columns []setting.Named[expr.Expression]) []Fill {
	fills := make([]Fill, len(columns))
	for i, column := range columns {
		fills[i] = Fill{column.Name, column.At, columns[i].Value.Compiled()}
	}
	return fills
}

// IsLate reports whether it has to wait for the parent to be stored.
func (f Fill) IsLate() bool { return f.reads(parentName) }

// CopiesParent reports whether it is parent.COLUMN and no more.
func (f Fill) CopiesParent() bool { return f.parentColumn() != "" }

// ReadsItem reports whether it depends on the item or on its position.
func (f Fill) ReadsItem() bool { return f.reads(itemName) || f.reads(positionName) }

func (f Fill) reads(variable string) bool { return slices.Contains(f.Uses().Names, variable) }

// parentColumn returns the name of the parent's column that it copies, or "" if it does anything else.
func (f Fill) parentColumn() string {
	if path := f.Uses().Path; len(path) == 2 && path[0] == parentName {
		return path[1]
	}
	return ""
}

// readerOfParent returns the expression that an entry of join stands for.
func readerOfParent(column string) *lang.Expression {
	var e Expression
	_ = e.Compile(parentName+"["+strconv.Quote(column)+"]", nil) // any name is valid in quotes
	return e.Compiled()
}
