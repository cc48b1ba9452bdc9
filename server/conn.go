package server

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// lingerTime bounds how long the rest of a refused request is read and dropped.
	lingerTime = 5 * time.Second
	// probeInterval is how often a long request checks that its client is still there.
	probeInterval = 250 * time.Millisecond
)

type listener struct {
	net.Listener
	counts *connections
}

type connections struct {
	timeout        time.Duration // http.client_timeout
	opened, closed atomic.Int64
	unsent         atomic.Int64 // bytes of the responses that are being written
}

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, ok := c.(*net.TCPConn); ok {
		l.counts.opened.Add(1)
		return &conn{TCPConn: tcp, counts: l.counts}, err
	}
	return c, err
}

// conn can linger. Closing a socket with unread input resets it, and a client
// that is still sending would then see that reset and not the 413 or 429 that
// tells it what to do.
type conn struct {
	*net.TCPConn
	linger, closed  atomic.Bool
	held, unwritten atomic.Int64 // of the current response
	counts          *connections
}

func (c *conn) Close() error {
	if !c.closed.Swap(true) {
		c.counts.closed.Add(1)
		c.hold(0)
	}
	if c.linger.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.TCPConn) // however it ends, the connection is done
	}
	return c.TCPConn.Close()
}

// socketOf looks beneath TLS.
func socketOf(c *fasthttp.RequestCtx) (*conn, bool) {
	outer := c.Conn()
	if encrypted, ok := outer.(*tls.Conn); ok {
		outer = encrypted.NetConn()
	}
	socket, ok := outer.(*conn)
	return socket, ok
}

// closeAfterResponse ends a connection whose request was not read to its end.
func closeAfterResponse(c *fasthttp.RequestCtx) {
	c.SetConnectionClose()
	if conn, ok := socketOf(c); ok {
		conn.linger.Store(true)
	}
}

// watchClient cancels the request if its client hangs up, which fasthttp does
// not notice. A request that ends within probeInterval pays only for a timer.
func (x *exchange) watchClient() (stop func()) {
	c, ok := socketOf(x.http)
	if !ok {
		return func() {}
	}
	ctx, cancel := context.WithCancel(x.ctx)
	x.ctx = ctx
	timer := time.AfterFunc(probeInterval, func() {
		defer cancel()
		for ctx.Err() == nil && !hasHungUp(c.TCPConn) {
			time.Sleep(probeInterval)
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}
