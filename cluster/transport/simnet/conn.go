package simnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// conn is one end of a connection. Writes never block, and only one goroutine may read. The
// Network's mu guards its fields.
type conn struct {
	process  *Process
	peer     *conn
	inbox    []segment
	deadline time.Time
	closed   bool
	changed  chan struct{}
}

// segment holds bytes in transit, or the error that ends the connection.
type segment struct {
	data    []byte
	end     error
	arrival time.Time
}

func newConn(p *Process) *conn {
	c := &conn{process: p, changed: make(chan struct{}, 1)}
	p.sockets[c] = true
	return c
}

func (c *conn) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *conn) deliver(s segment) {
	n := c.process.network
	s.arrival = time.Now()
	if n.maxDelay > 0 {
		s.arrival = s.arrival.Add(time.Duration(n.random.Int64N(int64(n.maxDelay))))
	}
	c.inbox = append(c.inbox, s)
	c.wake()
}

func (c *conn) Write(p []byte) (int, error) {
	n := c.process.network
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case c.closed:
		return 0, net.ErrClosed
	case c.peer.closed && !n.cuts[route{c.peer.process.host, c.process.host}]:
		return 0, syscall.EPIPE
	case n.lossRate > 0 && n.random.Float64() < n.lossRate:
		c.deliver(segment{end: syscall.ECONNRESET})
		c.peer.deliver(segment{end: syscall.ECONNRESET})
	default:
		c.peer.deliver(segment{data: bytes.Clone(p)})
	}
	return len(p), nil
}

func (c *conn) Read(p []byte) (int, error) {
	for n := c.process.network; ; {
		n.mu.Lock()
		read, retryAt, err := c.tryRead(p)
		faultsChanged := n.faultsChanged
		n.mu.Unlock()
		if read > 0 || err != nil || len(p) == 0 {
			return read, err
		}
		var retry <-chan time.Time
		if !retryAt.IsZero() {
			retry = time.After(time.Until(retryAt))
		}
		select {
		case <-c.changed:
		case <-faultsChanged:
		case <-retry:
		}
	}
}

func (c *conn) tryRead(p []byte) (read int, retryAt time.Time, err error) {
	now := time.Now()
	switch {
	case c.closed:
		return 0, now, net.ErrClosed
	case !c.deadline.IsZero() && !now.Before(c.deadline):
		return 0, now, os.ErrDeadlineExceeded
	case len(c.inbox) == 0 || c.process.network.cuts[route{c.peer.process.host, c.process.host}]:
		return 0, c.deadline, nil
	}
	next := &c.inbox[0]
	if next.arrival.After(now) {
		if !c.deadline.IsZero() && c.deadline.Before(next.arrival) {
			return 0, c.deadline, nil
		}
		return 0, next.arrival, nil
	}
	read = copy(p, next.data)
	next.data = next.data[read:]
	if len(next.data) == 0 && next.end == nil {
		c.inbox = c.inbox[1:]
	}
	return read, now, next.end
}

func (c *conn) Close() error {
	c.process.network.mu.Lock()
	defer c.process.network.mu.Unlock()
	c.closeLocked()
	return nil
}

func (c *conn) closeLocked() {
	if !c.closed {
		c.closed = true
		delete(c.process.sockets, c)
		c.peer.deliver(segment{end: io.EOF})
		c.wake()
	}
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.process.network.mu.Lock()
	defer c.process.network.mu.Unlock()
	c.deadline = t
	c.wake()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.ParseIP(c.process.host)} }
func (c *conn) RemoteAddr() net.Addr             { return c.peer.LocalAddr() }
