package transport

import (
	"bufio"
	"context"
	"net"
	"sync/atomic"
	"time"
)

// A serving node sends a heartbeat in each interval in which it is working on a connection's calls.
// The caller hangs up after silentIntervals without a byte. So a call may take any time, but does
// not wait for ever on a dead link.
const (
	heartbeatInterval = 2 * time.Second
	silentIntervals   = 5
)

// frameConn sends and receives frames on one connection.
//
// One goroutine reads the socket and one writes it. Senders only hand frames to the writer, so a
// peer that has stopped reading cannot block them past their own deadlines. The first failure
// cancels ctx, which closes the socket.
type frameConn struct {
	ctx      context.Context // its cause says why the connection failed
	fail     context.CancelCauseFunc
	outbox   chan []byte
	received atomic.Bool // set by each read
	traffic  *traffic
}

func (t *Transport) newFrameConn() *frameConn {
	ctx, fail := context.WithCancelCause(t.ctx)
	return &frameConn{ctx: ctx, fail: fail, outbox: make(chan []byte), traffic: &t.traffic}
}

// send hands an encoded frame to the writer. It returns false if ctx ends or the connection fails
// first.
func (w *frameConn) send(ctx context.Context, encoded []byte) bool {
	select {
	case w.outbox <- encoded:
		return true
	case <-ctx.Done():
	case <-w.ctx.Done():
	}
	return false
}

// signal sends a frame without parts.
func (w *frameConn) signal(kind frameKind, call uint64) {
	encoded, _ := frame{kind: kind, call: call}.encode()
	w.send(w.ctx, encoded)
}

// run passes each incoming frame to receive. At each heartbeat interval it calls tick, with whether
// any byte arrived. It returns once the connection has failed.
func (w *frameConn) run(conn net.Conn, receive func(frame), tick func(received bool)) {
	context.AfterFunc(w.ctx, func() { conn.Close() })
	go w.writeLoop(conn)
	go w.tickLoop(tick)
	in := bufio.NewReaderSize(watchedReader{conn, w}, 16<<10)
	for {
		f, err := readFrame(in)
		if err != nil {
			w.fail(err)
			return
		}
		w.traffic.received.Add(1)
		receive(f)
	}
}

func (w *frameConn) writeLoop(conn net.Conn) {
	for {
		select {
		case encoded := <-w.outbox:
			w.traffic.sent.Add(1)
			w.traffic.sentBytes.Add(int64(len(encoded)))
			if _, err := conn.Write(encoded); err != nil {
				w.fail(err)
			}
		case <-w.ctx.Done():
			return
		}
	}
}

func (w *frameConn) tickLoop(tick func(received bool)) {
	for {
		select {
		case <-time.After(heartbeatInterval):
			tick(w.received.Swap(false))
		case <-w.ctx.Done():
			return
		}
	}
}

type watchedReader struct {
	conn   net.Conn
	frames *frameConn
}

func (r watchedReader) Read(p []byte) (int, error) {
	n, err := r.conn.Read(p)
	r.frames.received.Store(true)
	r.frames.traffic.receivedBytes.Add(int64(n))
	return n, err
}
