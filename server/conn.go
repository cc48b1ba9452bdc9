package server

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/engine/memory"
)

const (
	// lingerTime bounds how long the rest of a refused request is read and dropped.
	lingerTime = 5 * time.Second
	// probeInterval is how often a long request checks that its client is still there.
	probeInterval, maxProbeInterval = 250 * time.Millisecond, 2 * time.Second
)

type listener struct {
	net.Listener
	counts *connections
}

type connections struct {
	timeout              time.Duration // http.client_timeout
	slots                chan struct{} // holds a token for each, up to http.max_connections
	opened, closed, idle atomic.Int64
	unsent               *memory.Pool // for the responses that are being written
}

// Accept leaves clients in the kernel's queue while http.max_connections are open.
func (l listener) Accept() (net.Conn, error) {
	l.counts.slots <- struct{}{}
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		l.counts.opened.Add(1)
		accepted := &conn{TCPConn: tcp, counts: l.counts, unsent: memory.Account{Pool: l.counts.unsent}}
		if from, ok := tcp.RemoteAddr().(*net.TCPAddr); ok {
			accepted.visitor.Address = from.AddrPort().Addr()
		}
		return accepted, err
	}
	<-l.counts.slots
	return c, err
}

// follow is told of each change to a connection, by the goroutine that serves it.
func (cs *connections) follow(outer net.Conn, state fasthttp.ConnState) {
	c, ok := socketOf(outer)
	if !ok {
		return
	}
	c.releaseResponse()
	switch idle := state == fasthttp.StateIdle; {
	case idle && !c.idle:
		cs.idle.Add(1)
	case !idle && c.idle:
		cs.idle.Add(-1)
	}
	c.idle = state == fasthttp.StateIdle
}

// conn is a client's connection. Apart from the atomic fields, it is used only by the goroutine
// that serves it.
//
// With linger set, Close first reads and drops the rest of the request. Closing a socket with
// unread input resets it, and a client that is still sending would then see that reset, and not
// the 413 or 429 that tells it what to do.
type conn struct {
	*net.TCPConn
	linger, closed atomic.Bool
	counts         *connections

	ahead    []byte // read, and not yet asked for
	visitor  visitor
	idle     bool
	unsent   memory.Account // for the response that is being written, if it is large
	response *[]byte        // its buffer, if that came from the pool
}

// Read takes a short request in one system call, although fasthttp waits for a new
// connection's first byte by itself.
func (c *conn) Read(p []byte) (n int, err error) {
	const shortRequest = 1 << 10
	if len(c.ahead) == 0 {
		if len(p) != 1 {
			return c.TCPConn.Read(p)
		}
		c.ahead = make([]byte, shortRequest)
		n, err = c.TCPConn.Read(c.ahead)
		c.ahead = c.ahead[:n]
	}
	n = copy(p, c.ahead)
	c.ahead = c.ahead[n:]
	return n, err
}

func (c *conn) Close() error {
	if !c.closed.Swap(true) {
		c.counts.closed.Add(1)
		defer func() { <-c.counts.slots }()
	}
	if c.linger.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // however it ends, the connection is done
	}
	return c.TCPConn.Close()
}

// socketOf looks beneath TLS.
func socketOf(outer net.Conn) (*conn, bool) {
	if encrypted, ok := outer.(*tls.Conn); ok {
		outer = encrypted.NetConn()
	}
	socket, ok := outer.(*conn)
	return socket, ok
}

// closeAfterResponse ends a connection whose request was not read to its end.
func closeAfterResponse(c *fasthttp.RequestCtx) {
	c.SetConnectionClose()
	if conn, ok := socketOf(c.Conn()); ok {
		conn.linger.Store(true)
	}
}

// watchClient cancels the request if its client hangs up, which fasthttp does
// not notice. A request that ends within probeInterval pays only for a timer.
func (x *exchange) watchClient() (stop func()) {
	c, ok := socketOf(x.http.Conn())
	if !ok {
		return func() {}
	}
	ctx, cancel := context.WithCancel(x.ctx)
	x.ctx = ctx
	timer := time.AfterFunc(probeInterval, func() {
		defer cancel()
		// Ever less often, or a full queue of searches would keep the node busy with this.
		for pause := probeInterval; ctx.Err() == nil && !hasHungUp(c.TCPConn); pause = min(2*pause, maxProbeInterval) {
			time.Sleep(pause)
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}
