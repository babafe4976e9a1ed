package cli

import (
	"context"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

// A Request is a statement, or a call of the catalog.
type Request struct {
	start func(*statement) error
	// Timeout, if set, is rounded up to seconds.
	Timeout time.Duration
	// MostRows, if set, cuts each result short.
	MostRows int
}

// A Reader is given each result that has columns. It need not read all the rows.
type Reader func(*Result) error

// A statement lasts for one request.
type statement struct {
	handle
	// bound keeps what the driver reads and writes after the call that gave it the address.
	bound runtime.Pinner
	// finish, if set, has the last word once all results are read.
	finish func() error
}

// Do runs a request, and returns how many rows it has changed. It cancels the request if the context ends.
func (c *Connection) Do(ctx context.Context, request Request, read Reader) (changed int64, _ error) {
	const timeoutAttribute, mostRowsAttribute = 0, 1
	h, err := c.handle.allocate(statementKind)
	if err != nil {
		return 0, err
	}
	s := &statement{handle: h}
	defer s.bound.Unpin()
	defer h.free()
	defer s.cancelWith(ctx)()

	if request.Timeout > 0 {
		_ = s.set(timeoutAttribute, uintptr((request.Timeout+time.Second-1)/time.Second)) // a driver need not have it
	}
	if request.MostRows > 0 {
		if err := s.set(mostRowsAttribute, uintptr(request.MostRows)); err != nil {
			return 0, err
		}
	}
	if err := request.start(s); err != nil {
		return 0, err
	}
	return s.readAll(read)
}

// cancelWith keeps on cancelling, as a driver ignores that until it has sent the statement.
func (s *statement) cancelWith(ctx context.Context) (stop func()) {
	ended, cancelled := make(chan struct{}), make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		for {
			sqlCancel.call(s.id)
			select {
			case <-ended:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	return func() {
		close(ended)
		if !detach() {
			<-cancelled // the handle is about to be freed
		}
	}
}

func (s *statement) set(attribute, value uintptr) error {
	return s.check(sqlSetStmtAttr.call(s.id, attribute, value, 0))
}

func (s *statement) readAll(read Reader) (changed int64, _ error) {
	for {
		result, err := s.result()
		if err == nil && len(result.Columns) > 0 && read != nil {
			err = read(result)
		}
		if err != nil {
			return 0, err
		}
		var count int
		if len(result.Columns) == 0 && sqlRowCount.call(s.id, uintptr(unsafe.Pointer(&count))) == success {
			changed += int64(max(count, 0))
		}
		next := sqlMoreResults.call(s.id)
		if err := s.checkExact(next); err != nil {
			return 0, err
		}
		if next == noData && s.finish != nil {
			return changed, s.finish()
		}
		if next == noData {
			return changed, nil
		}
	}
}

// altering are the warnings that a value was cut, rounded, or had a character replaced.
var altering = []string{"01004", "01S07", "01517", "01520"}

// checkExact also fails a call that has altered a value, or that has refused only some of an array's rows.
func (s *statement) checkExact(status status) error {
	if status == successWithInfo {
		for _, e := range s.diagnostics() {
			if !e.IsWarning() || slices.Contains(altering, e.State) {
				return e
			}
		}
	}
	return s.check(status)
}

// SQL runs a statement once for each row of the parameters, or once if there are none.
func SQL(text string, params []Param) Request {
	return Request{start: func(s *statement) error {
		if err := s.bind(params); err != nil {
			return err
		}
		sql := wide(text)
		return s.checkExact(sqlExecDirect.call(s.id, uintptr(unsafe.Pointer(&sql[0])), signed(untilZero)))
	}}
}

// Describe returns the columns that a statement would give, without running it.
func (c *Connection) Describe(text string) ([]Column, error) {
	h, err := c.handle.allocate(statementKind)
	if err != nil {
		return nil, err
	}
	defer h.free()
	sql := wide(text)
	if err := h.check(sqlPrepare.call(h.id, uintptr(unsafe.Pointer(&sql[0])), signed(untilZero))); err != nil {
		return nil, err
	}
	result, err := (&statement{handle: h}).result()
	return result.Columns, err
}
