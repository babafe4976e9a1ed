package expr

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/waybill/waybill/internal/lang"
	"github.com/waybill/waybill/internal/message"
)

// A program implements lang.Program.
type program struct {
	code *vm.Program
	uses lang.Uses
	// column is set if it is body.NAME and no more.
	column *column
}

// environment is all that expr knows of. The patcher turns each name into a read of the bindings.
type environment struct {
	Bindings *evaluation `expr:"$bindings"`
}

// An evaluation is one run of a program.
type evaluation struct {
	lang.Bindings
	program *program
	// ownMemo serves a caller that has brought none, at the cost of no further allocation.
	ownMemo lang.Memo
}

// A machine runs one program at a time.
type machine struct {
	vm         vm.VM
	evaluation evaluation
}

var machines = sync.Pool{New: func() any { return new(machine) }}

func (p *program) Uses() lang.Uses { return p.uses }

func (p *program) Evaluate(b lang.Bindings) (lang.Value, error) {
	if p.column != nil && b.Arrival != nil {
		if scalar, found := p.column.in(b.Arrival.Body); found {
			return lang.OfScalar(scalar, &b.Arrival.Notation), nil
		}
	}
	result, err := p.run(b)
	if err != nil {
		return lang.Value{}, err
	}
	return valueOf(result)
}

func (p *program) Test(b lang.Bindings) (bool, error) {
	result, err := p.run(b)
	if err != nil {
		return false, err
	}
	return truth(result)
}

func (p *program) run(b lang.Bindings) (any, error) {
	m := machines.Get().(*machine)
	e := &m.evaluation
	defer func() {
		*e = evaluation{}
		machines.Put(m)
	}()
	e.Bindings, e.program = b, p
	if e.Memo == nil {
		e.Memo = &e.ownMemo
	}
	result, err := m.vm.Run(p.code, environment{e})
	detail, isWrapped := errors.AsType[*file.Error](err)
	switch {
	case !isWrapped:
		return result, err
	case detail.Prev != nil:
		return nil, detail.Prev
	}
	return nil, errors.New(detail.Message)
}

// A column spares the commonest expression, one field of a row, from being run.
type column struct {
	name string
	// last is where a row had it under another spelling. Most rows that follow each other share their shape.
	last atomic.Pointer[columnPlace]
}

type columnPlace struct {
	shape *message.Shape
	index int
}

// in finds nothing where the expression is to be run, as it is for its error.
func (c *column) in(body message.Body) (_ message.Value, found bool) {
	row, isRow := body.(message.Row)
	if !isRow {
		return message.Value{}, false
	}
	i := row.Shape.Index(c.name)
	if i < 0 && !row.Shape.Open {
		i = c.inexactIndex(row.Shape)
	}
	if i < 0 || row.Shape.Fields[i].Children != nil {
		return message.Value{}, false
	}
	return row.Values[i], true
}

func (c *column) inexactIndex(shape *message.Shape) int {
	place := c.last.Load()
	if place == nil || place.shape != shape {
		index, _ := shape.Find(c.name)
		place = &columnPlace{shape, index}
		c.last.Store(place)
	}
	return place.index
}
