package transport

import (
	"bufio"
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/memory"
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
//
// A large frame counts in the node's budget while it waits, is written or is read, and a request
// until it has been answered. Others are refused in its place, so replication and recovery never
// fail for it. Only the response to a Refusable action is itself refused.
type frameConn struct {
	ctx      context.Context // its cause says why the connection failed
	fail     context.CancelCauseFunc
	outbox   chan []byte
	received atomic.Bool // set by each read
	traffic  *traffic
	pool     *memory.Pool
}

func (t *Transport) newFrameConn() *frameConn {
	ctx, fail := context.WithCancelCause(t.ctx)
	return &frameConn{ctx: ctx, fail: fail, outbox: make(chan []byte), traffic: &t.traffic, pool: t.pool}
}

// charge counts a frame on an account of its own, unless it is small.
func (w *frameConn) charge(account *memory.Account, size int) {
	if size > memory.Small {
		account.Pool = w.pool
		account.Charge(size)
	}
}

// send hands an encoded frame to the writer. It returns false if ctx ends or the connection fails
// first.
func (w *frameConn) send(ctx context.Context, encoded []byte) bool {
	var waiting memory.Account
	w.charge(&waiting, len(encoded))
	defer waiting.ReleaseAll()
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
// any byte arrived. mayRefuse says whether a call's frame may be refused its memory. run returns once
// the connection has failed.
func (w *frameConn) run(conn net.Conn, receive func(frame), mayRefuse func(call uint64) bool, tick func(received bool)) {
	context.AfterFunc(w.ctx, func() { conn.Close() })
	go w.writeLoop(conn)
	go w.tickLoop(tick)
	in := bufio.NewReaderSize(watchedReader{conn, w}, 16<<10)
	reading := memory.Account{Pool: w.pool, Label: "response of another node"}
	defer reading.ReleaseAll()
	reserve := func(call uint64, bytes int) error {
		reading.Committed = !mayRefuse(call)
		return reading.Reserve(bytes)
	}
	for {
		f, err := readFrame(in, reserve)
		if err != nil {
			w.fail(err)
			return
		}
		w.traffic.received.Add(1)
		reading.ReleaseAll() // whoever takes the frame counts it from here
		receive(f)
	}
}

func (w *frameConn) writeLoop(conn net.Conn) {
	var writing memory.Account
	for {
		select {
		case encoded := <-w.outbox:
			w.traffic.sent.Add(1)
			w.traffic.sentBytes.Add(int64(len(encoded)))
			w.charge(&writing, len(encoded))
			if _, err := conn.Write(encoded); err != nil {
				w.fail(err)
			}
			writing.ReleaseAll()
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
