// Package transport carries everything that nodes say to each other, through
// one port.
//
// Each connection opens with a handshake that names its Channel and proves that
// both ends belong to one cluster. Gossip and Raft then get the connection to
// themselves, so that a large bulk never delays a heartbeat. Everything else is
// an Action: a typed call, multiplexed over one connection per peer.
package transport

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/taut-search/taut/engine/memory"
)

// Network opens connections. Tests pass in one that they can break.
type Network interface {
	Listen(address string) (net.Listener, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// TCP is the real network.
var TCP Network = tcp{}

type tcp struct{}

func (tcp) Listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func (tcp) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

// Identity is what a node says of itself in a handshake.
type Identity struct {
	ClusterName string
	ClusterUUID string // empty until the node first joins a cluster
	NodeID      string
	Address     string // where others reach it
}

// Transport is one node's end of all its connections.
//
// It is safe for concurrent use. There is at most one client for each peer. mu is never held during
// network I/O, and Close cancels ctx under it, so that no new client is started afterwards.
type Transport struct {
	network  Network
	listener net.Listener
	log      *slog.Logger
	nodeID   string
	streams  [channelCount]chan net.Conn
	handlers sync.Map // action name to *handler
	traffic  traffic
	pool     *memory.Pool // for frames; may be nil

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu        sync.Mutex // guards the rest
	self      Identity
	addresses map[string]string  // by node id
	clients   map[string]*client // by node id
	onLost    func(nodeID string)
	serving   int       // calls from other nodes that have not been answered
	served    time.Time // when the last one was
}

// New returns a transport that owns the listener. It accepts nothing before
// Serve, so that actions can be registered first.
func New(network Network, listener net.Listener, self Identity, log *slog.Logger) *Transport {
	t := &Transport{
		network: network, listener: listener, log: log, nodeID: self.NodeID, self: self,
		addresses: map[string]string{}, clients: map[string]*client{}, onLost: func(string) {},
	}
	for channel := range t.streams {
		t.streams[channel] = make(chan net.Conn)
	}
	t.ctx, t.stop = context.WithCancel(context.Background())
	return t
}

// UsePool has large frames counted in a pool. It must be called before any connection is made.
func (t *Transport) UsePool(pool *memory.Pool) { t.pool = pool }

// Serve starts accepting connections.
func (t *Transport) Serve() { t.workers.Go(t.acceptLoop) }

// Close fails every call in flight and waits for the handlers to return.
func (t *Transport) Close() {
	t.mu.Lock()
	t.stop()
	t.mu.Unlock()
	t.listener.Close()
	t.workers.Wait()
}

// Self returns this node's identity.
func (t *Transport) Self() Identity {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.self
}

// SetClusterUUID makes later handshakes refuse nodes of any other cluster.
func (t *Transport) SetClusterUUID(uuid string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.self.ClusterUUID = uuid
}

// SetAddress records where a node listens. Handshakes do so too.
func (t *Transport) SetAddress(nodeID, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.addresses[nodeID] = address
}

// SuggestAddress records an address that was learned indirectly, and only if none is known yet.
func (t *Transport) SuggestAddress(nodeID, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.addresses[nodeID] == "" {
		t.addresses[nodeID] = address
	}
}

// OnConnectionLost sets a function that is called for each broken connection. That is the earliest
// sign of a dead process, but no proof. The function must not block.
func (t *Transport) OnConnectionLost(hint func(nodeID string)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.onLost = hint
}

func (t *Transport) connectionLost(nodeID string) {
	t.mu.Lock()
	hint := t.onLost
	t.mu.Unlock()
	if t.ctx.Err() == nil {
		hint(nodeID)
	}
}

// Disconnect fails the calls in flight to a node. A later call connects anew.
func (t *Transport) Disconnect(nodeID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.clients[nodeID]; c != nil {
		delete(t.clients, nodeID)
		c.fail(errors.New("the node left the cluster"))
	}
}

// AwaitQuiet returns once no call from another node has been running for the
// given time, or ctx ends.
func (t *Transport) AwaitQuiet(ctx context.Context, quiet time.Duration) {
	for {
		select {
		case <-time.After(quiet / 4):
		case <-ctx.Done():
			return
		}
		t.mu.Lock()
		idle := t.serving == 0 && time.Since(t.served) >= quiet
		t.mu.Unlock()
		if idle {
			return
		}
	}
}

func (t *Transport) countServing(delta int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.serving += delta
	t.served = time.Now()
}

func (t *Transport) acceptLoop() {
	for {
		conn, err := t.listener.Accept()
		switch {
		case err == nil:
			t.workers.Go(func() { t.accept(conn) })
		case t.ctx.Err() != nil || errors.Is(err, net.ErrClosed):
			return
		default:
			// The process has most likely run out of file descriptors.
			t.log.Warn("cannot accept a connection from another node", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (t *Transport) accept(raw net.Conn) {
	conn, err := t.answerHandshake(raw)
	switch {
	case err != nil:
		raw.Close()
		t.log.Debug("refused a connection", "from", raw.RemoteAddr(), "error", err)
	case conn.channel == calls:
		t.serve(conn)
	default:
		select {
		case t.streams[conn.channel] <- conn:
		case <-t.ctx.Done():
			conn.Close()
		}
	}
}
