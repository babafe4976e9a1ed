package database

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/waybill/waybill/internal/message"
	"github.com/waybill/waybill/internal/watchdog"
)

// driverGrace is how long a driver has to notice that its socket is closed.
const driverGrace = time.Second

var (
	errNoAnswer = errors.New("the server did not answer in time")
	errCut      = errors.New("the connection was closed when its work was cut short")
)

// A guard makes every call of a session end with its context, whatever the driver does. First the sockets are closed
// under the driver. If that does not bring the call back, the call is left behind.
type guard struct {
	session *Session
	// abandoned, if set, is closed when the call that was left behind ends.
	abandoned <-chan struct{}

	mu      sync.Mutex
	sockets []net.Conn
	isCut   bool
}

type guardKey struct{}

// A DialFunc opens a socket.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// DialContext also lets the socket be closed under a call that hangs. Dialect.Connect has its driver dial by it, with
// the context that it was given.
func (dial DialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := dial(ctx, network, address)
	g, found := ctx.Value(guardKey{}).(*guard)
	if err != nil || !found {
		return socket, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isCut {
		_ = socket.Close()
		return nil, errCut
	}
	g.sockets = append(g.sockets, socket)
	if wrap, found := ctx.Value(wrapKey{}).(func(net.Conn) net.Conn); found {
		return wrap(socket), nil
	}
	return socket, nil
}

type wrapKey struct{}

// WrapSockets returns a context in which each new connection talks through what wrap makes of its socket.
func WrapSockets(ctx context.Context, wrap func(net.Conn) net.Conn) context.Context {
	return context.WithValue(ctx, wrapKey{}, wrap)
}

func connect(ctx context.Context, dialect Dialect, at Address) (*guard, error) {
	g := &guard{}
	ctx = context.WithValue(ctx, guardKey{}, g)
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(at.ConnectTimeout, ConnectTimeout))
	defer cancel()
	err := g.do(ctx, func(*Session) error {
		session, err := dialect.Connect(ctx, at)
		if err == nil {
			g.session = session
		}
		return err
	})
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

// cut closes the sockets. It may be called at any time, from any goroutine.
func (g *guard) cut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isCut = true
	for _, socket := range g.sockets {
		_ = socket.Close()
	}
}

func (g *guard) isUsable() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.isCut
}

func (g *guard) do(ctx context.Context, work func(*Session) error) error {
	_, err := call(ctx, g, func(s *Session) (struct{}, error) { return struct{}{}, work(s) })
	return err
}

// call is the one way into a driver.
func call[T any](ctx context.Context, g *guard, work func(*Session) (T, error)) (none T, _ error) {
	if ctx.Err() != nil || !g.isUsable() {
		return none, interruption(ctx)
	}
	var result T
	var err error
	detach := context.AfterFunc(ctx, g.cut)
	g.abandoned = watchdog.Run(ctx, driverGrace, func() { result, err = work(g.session) })
	if !detach() {
		g.cut() // before the caller goes on
	}
	if g.abandoned != nil || (err != nil && ctx.Err() != nil) {
		return none, interruption(ctx)
	}
	watchdog.Of(ctx).Beat()
	return result, err
}

func interruption(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errNoAnswer
	}
	return errCut
}

func (g *guard) close() {
	closeSession := func() {
		if g.session != nil {
			g.session.Conn.Close()
		}
	}
	defer g.cut()
	if g.abandoned != nil {
		go func() {
			<-g.abandoned
			closeSession()
		}()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), driverGrace)
	defer cancel()
	watchdog.Run(ctx, 0, closeSession)
}

// A gate lets a driver call back until it is closed, since a call that was left behind may still go on.
type gate struct {
	pulse    *watchdog.Pulse
	mu       sync.Mutex
	isClosed bool
}

func newGate(ctx context.Context) *gate { return &gate{pulse: watchdog.Of(ctx)} }

func (g *gate) pass(work func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.isClosed {
		g.pulse.Beat()
		work()
	}
}

func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isClosed = true
}

// stoppable returns a visitor that does nothing after stop.
func stoppable(ctx context.Context, visit Visitor) (_ Visitor, stop func()) {
	if visit == nil {
		return nil, func() {}
	}
	gate := newGate(ctx)
	return func(row []message.Value) { gate.pass(func() { visit(row) }) }, gate.close
}
