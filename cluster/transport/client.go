package transport

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
)

// client is the calling end of one connection.
//
// mu guards pending, which maps each call in flight to a channel with room for its one answer, so
// the reader never blocks. Only the tick goroutine uses silence. A client whose connection has
// failed is replaced, and never reused.
type client struct {
	*frameConn
	nodeID   string
	lastCall atomic.Uint64
	dialled  atomic.Bool
	silence  int // intervals in a row with calls waiting and nothing received

	mu      sync.Mutex
	pending map[uint64]pendingCall
}

type pendingCall struct {
	answer    chan frame
	refusable bool
}

// clientFor returns the connection to a node, which may still be dialling.
func (t *Transport) clientFor(nodeID string) (*client, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return nil, unreachable(nodeID, net.ErrClosed)
	}
	c := t.clients[nodeID]
	if c == nil || c.ctx.Err() != nil {
		c = &client{frameConn: t.newFrameConn(), nodeID: nodeID, pending: map[uint64]pendingCall{}}
		t.clients[nodeID] = c
		t.traffic.dialled.Add(1)
		t.workers.Go(func() { t.connect(c) })
	}
	return c, nil
}

func (t *Transport) connect(c *client) {
	conn, err := t.DialNode(c.ctx, calls, c.nodeID)
	if err != nil {
		c.fail(err)
		return
	}
	c.dialled.Store(true)
	c.run(conn, c.deliver, c.mayRefuse, c.watchSilence)
	t.connectionLost(c.nodeID)
}

// roundTrip sends a request and returns the frame that answers it.
func (c *client) roundTrip(ctx context.Context, parts [][]byte, refusable bool) (frame, error) {
	call := c.lastCall.Add(1)
	encoded, err := frame{kind: requestFrame, call: call, parts: parts}.encode()
	if err != nil {
		return frame{}, err
	}
	answer := make(chan frame, 1)
	c.mu.Lock()
	c.pending[call] = pendingCall{answer: answer, refusable: refusable}
	c.mu.Unlock()
	defer c.forget(call)

	sent := c.send(ctx, encoded)
	select {
	case f := <-answer:
		return f, nil
	case <-c.ctx.Done():
		if len(answer) > 0 {
			return <-answer, nil
		}
		err := unreachable(c.nodeID, context.Cause(c.ctx))
		if !c.dialled.Load() {
			return frame{}, unsentError{err}
		}
		return frame{}, err
	case <-ctx.Done():
		if sent {
			go c.signal(cancelFrame, call)
		}
		return frame{}, ctx.Err()
	}
}

func (c *client) forget(call uint64) chan frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.pending[call].answer
	delete(c.pending, call)
	return answer
}

// mayRefuse also holds for a response that nobody waits for any more.
func (c *client) mayRefuse(call uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	pending, awaited := c.pending[call]
	return pending.refusable || !awaited
}

func (c *client) deliver(f frame) {
	if answer := c.forget(f.call); answer != nil {
		answer <- f
	}
}

// watchSilence fails the connection if calls are waiting and nothing has arrived for
// silentIntervals. It counts intervals instead of time, so that a pause of this process does not
// count against the peer.
func (c *client) watchSilence(received bool) {
	c.mu.Lock()
	waiting := len(c.pending) > 0
	c.mu.Unlock()
	if received || !waiting {
		c.silence = 0
	} else {
		c.silence++
		if c.silence >= silentIntervals {
			c.fail(errors.New("the connection has gone silent"))
		}
	}
}
