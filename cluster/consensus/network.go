package consensus

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/transport"
)

const (
	callTimeout   = 5 * time.Second
	retryInterval = 100 * time.Millisecond
)

// network carries Raft's calls over the transport's Raft channel.
type network struct {
	*raft.NetworkTransport
	ctx  context.Context
	raft atomic.Pointer[raft.Raft]
}

func newNetwork(ctx context.Context, config Config, logger hclog.Logger) *network {
	t := config.Transport
	return &network{ctx: ctx, NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: &streamLayer{Listener: t.Listen(transport.Raft), ctx: ctx, transport: t, suspended: config.Suspended}, Logger: logger,
		MaxPool: 2, MaxRPCsInFlight: 1, Timeout: callTimeout, MsgpackUseNewTimeFormat: true,
	})}
}

// AppendEntries retries for as long as this node leads the follower in the same term. If it
// returned the error instead, Raft would back off, and leave a returning node waiting for up to ten
// seconds.
func (n *network) AppendEntries(
	id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse,
) error {
	isHeartbeat := request.PrevLogEntry == 0 && len(request.Entries) == 0
	for {
		err := n.NetworkTransport.AppendEntries(id, target, request, response)
		if err == nil || isHeartbeat || !n.leads(id, request.Term) {
			return err
		}
		select {
		case <-time.After(retryInterval):
		case <-n.ctx.Done():
			return err
		}
	}
}

func (n *network) leads(follower raft.ServerID, term uint64) bool {
	r := n.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(r.GetConfiguration().Configuration().Servers, func(s raft.Server) bool { return s.ID == follower })
}

// streamLayer opens Raft's connections. They all close when ctx ends.
type streamLayer struct {
	net.Listener
	ctx       context.Context
	transport *transport.Transport
	suspended func() bool
}

func (s *streamLayer) Accept() (net.Conn, error) {
	for {
		conn, err := s.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if !s.suspended() {
			return s.bind(conn), nil
		}
		conn.Close()
	}
}

func (s *streamLayer) Dial(nodeID raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	conn, err := s.transport.DialNode(s.ctx, transport.Raft, string(nodeID))
	if err != nil {
		return nil, err
	}
	return s.bind(conn), nil
}

func (s *streamLayer) bind(conn net.Conn) net.Conn {
	return &boundConn{conn, s.ctx, context.AfterFunc(s.ctx, func() { conn.Close() })}
}

func (s *streamLayer) Addr() net.Addr { return nodeAddr(s.transport.Self().NodeID) }

type boundConn struct {
	net.Conn
	ctx    context.Context
	detach func() bool
}

// Write sends nothing once ctx has ended. retryingStore relies on that.
func (c *boundConn) Write(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

func (c *boundConn) Close() error {
	c.detach()
	return c.Conn.Close()
}

type nodeAddr string

func (nodeAddr) Network() string  { return "taut" }
func (a nodeAddr) String() string { return string(a) }
