package transport

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
)

// header is the first part of a request.
type header struct {
	Action  string
	Timeout time.Duration // the time left, not a deadline, because clocks differ; 0 for none
	Caller  Caller
}

// server is the answering end of one connection. Each request runs in its own goroutine. mu guards
// running, which holds the function that cancels each of them.
type server struct {
	*frameConn
	transport *Transport

	mu      sync.Mutex
	running map[uint64]context.CancelFunc
}

func (t *Transport) serve(conn *Conn) {
	t.traffic.serving.Add(1)
	defer t.traffic.serving.Add(-1)
	s := &server{frameConn: t.newFrameConn(), transport: t, running: map[uint64]context.CancelFunc{}}
	s.run(conn, s.receive, func(uint64) bool { return false }, s.heartbeat)
	t.connectionLost(conn.Peer.NodeID)
}

func (s *server) receive(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f.kind {
	case requestFrame:
		ctx, cancel := context.WithCancel(s.ctx)
		s.running[f.call] = cancel
		s.transport.countServing(+1)
		s.transport.workers.Go(func() { s.answer(ctx, f) })
	case cancelFrame:
		if cancel := s.running[f.call]; cancel != nil {
			cancel()
		}
	default:
		s.fail(errBadFrame)
	}
}

func (s *server) heartbeat(received bool) {
	s.mu.Lock()
	busy := received || len(s.running) > 0
	s.mu.Unlock()
	if busy {
		s.signal(heartbeatFrame, 0)
	}
}

func (s *server) answer(ctx context.Context, request frame) {
	var encoded []byte
	var held memory.Account
	s.charge(&held, request.size)
	parts, err := s.dispatch(ctx, request.parts)
	if err == nil {
		encoded, err = frame{kind: responseFrame, call: request.call, parts: parts}.encode()
	}
	if err != nil {
		encoded, _ = frame{kind: failureFrame, call: request.call, parts: [][]byte{encodeError(err)}}.encode()
	}
	held.ReleaseAll()
	// If the connection has failed, that may be what made the handler fail. The caller must then
	// see a lost connection, which it can retry, and not this error.
	if ctx.Err() == nil {
		s.send(ctx, encoded)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[request.call]; cancel != nil {
		cancel()
	}
	delete(s.running, request.call)
	s.transport.countServing(-1)
}

func (s *server) dispatch(ctx context.Context, parts [][]byte) (_ [][]byte, err error) {
	var head header
	if len(parts) < 2 || json.Unmarshal(parts[0], &head) != nil {
		return nil, errBadFrame
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer s.transport.recoverPanic(head.Action, &err)
	h, err := s.transport.handler(head.Action)
	if err != nil {
		return nil, err
	}
	if head.Timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, head.Timeout)
		defer cancel()
	}
	return h.remote(WithCaller(ctx, head.Caller), parts[1:])
}

func encodeError(err error) []byte {
	failure := compat.AsError(err)
	if errors.Is(err, context.DeadlineExceeded) {
		failure = errDeadline
	}
	// This cannot fail, as the error holds only text, numbers and bytes.
	encoded, _ := json.Marshal(failure)
	return encoded
}

func decodeError(parts [][]byte) error {
	failure := new(compat.Error)
	if len(parts) != 1 || json.Unmarshal(parts[0], failure) != nil {
		return errBadFrame
	}
	if failure.Type == errDeadline.Type {
		return context.DeadlineExceeded
	}
	return failure
}
