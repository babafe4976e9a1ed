package cli

import (
	"cmp"
	"time"
	"unsafe"
)

// A Connection is always in a transaction, which begins with its first statement.
type Connection struct{ handle handle }

const autocommitAttribute, loginTimeoutAttribute, isolationAttribute = 102, 103, 108

// Connect takes a connection string. It never asks for what that lacks.
func Connect(text string, timeout time.Duration) (*Connection, error) {
	const noPrompt = 0
	env, err := environment()
	if err != nil {
		return nil, err
	}
	h, err := env.allocate(connectionKind)
	if err != nil {
		return nil, err
	}
	c := &Connection{h}
	_ = c.set(loginTimeoutAttribute, uintptr(timeout.Seconds())) // a driver need not have it
	given := wide(text)
	err = h.check(
		sqlDriverConnect.call(h.id, 0, uintptr(unsafe.Pointer(&given[0])), signed(untilZero), 0, 0, 0, noPrompt))
	if err != nil {
		h.free()
		return nil, err
	}
	if err := c.set(autocommitAttribute, 0); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Connection) set(attribute, value uintptr) error {
	return c.handle.check(sqlSetConnectAttr.call(c.handle.id, attribute, value, 0))
}

// An Isolation is a level as ODBC numbers it.
type Isolation uintptr

// The levels.
const (
	ReadUncommitted Isolation = 1 << iota
	ReadCommitted
	RepeatableRead
	Serializable
)

// Isolate comes between transactions.
func (c *Connection) Isolate(level Isolation) error { return c.set(isolationAttribute, uintptr(level)) }

// Commit ends the transaction.
func (c *Connection) Commit() error { return c.end(0) }

// Rollback ends the transaction, if there is one.
func (c *Connection) Rollback() error { return c.end(1) }

func (c *Connection) end(how uintptr) error {
	return c.handle.check(sqlEndTran.call(connectionKind, c.handle.id, how))
}

// Close rolls back first, since some drivers commit when they disconnect.
func (c *Connection) Close() {
	_ = c.Rollback()
	sqlDisconnect.call(c.handle.id)
	c.handle.free()
}

// Info is what a driver says of itself and of its server.
type Info struct {
	Product, Version, Driver, DriverVersion, User string
	// Quote is the sign around a name.
	Quote           string
	HasTransactions bool
}

// Info asks the driver.
func (c *Connection) Info() (info Info, err error) {
	const driver, driverVersion, product, version, quote, transactions, user = 6, 7, 17, 18, 29, 46, 47
	ask := func(kind uintptr) []uint16 {
		answer := make([]uint16, 256)
		s := sqlGetInfo.call(c.handle.id, kind, uintptr(unsafe.Pointer(&answer[0])), uintptr(2*len(answer)), 0)
		err = cmp.Or(err, c.handle.check(s))
		return answer
	}
	info = Info{
		Product:         narrow(ask(product)),
		Version:         narrow(ask(version)),
		Driver:          narrow(ask(driver)),
		DriverVersion:   narrow(ask(driverVersion)),
		User:            narrow(ask(user)),
		Quote:           narrow(ask(quote)),
		HasTransactions: ask(transactions)[0] != 0,
	}
	return info, err
}
