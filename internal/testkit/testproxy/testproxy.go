// Package testproxy stands before a server, and hangs at a chosen moment.
package testproxy

import (
	"io"
	"net"
	"net/url"
	"sync"
)

// A Proxy stands before a server on loopback, and can stop answering without closing anything.
type Proxy struct {
	// URL is the server's, with the proxy's address.
	URL string

	mu      sync.Mutex
	left    int // writes of clients until it hangs, or below 0
	hung    chan struct{}
	writes  int
	sockets []net.Conn
}

// T is the part of a test that a proxy needs.
type T interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
}

// Behind returns a proxy for the server at that URL, which lasts for the test.
func Behind(t T, serverURL string) *Proxy {
	t.Helper()
	parsed, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := parsed.Host
	parsed.Host = listener.Addr().String()
	p := &Proxy{URL: parsed.String(), left: -1}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, server)
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		p.Reset()
	})
	return p
}

// HangAfter passes on that many more writes of clients, and drops all that follow. The channel is closed at the first.
func (p *Proxy) HangAfter(writes int) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left = writes
	p.hung = make(chan struct{})
	return p.hung
}

// Reset ends every connection, and serves new ones again.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
	p.left = -1
	p.sockets = nil
}

// Writes counts those of clients so far, which is about the number of round trips.
func (p *Proxy) Writes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.writes
}

func (p *Proxy) passes() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writes++
	if p.left != 0 {
		p.left = max(-1, p.left-1)
		return true
	}
	if p.hung != nil {
		close(p.hung)
		p.hung = nil
	}
	return false
}

func (p *Proxy) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	p.mu.Lock()
	p.sockets = append(p.sockets, client, server)
	p.mu.Unlock()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	data := make([]byte, 64<<10)
	for {
		n, err := client.Read(data)
		if err != nil {
			return
		}
		if p.passes() {
			_, _ = server.Write(data[:n]) // the copy above sees any error
		}
	}
}
