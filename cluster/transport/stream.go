package transport

import (
	"context"
	"errors"
	"net"
)

// Channel says what a connection is for.
type Channel uint8

// The channels. Their numbers are part of the handshake.
const (
	calls Channel = iota
	Raft
	GossipPackets
	GossipStreams
	channelCount
)

// Conn is a connection past its handshake. It closes with its Transport.
type Conn struct {
	net.Conn
	Peer    Identity
	channel Channel
	detach  func() bool
}

func (t *Transport) wrapConn(raw net.Conn) *Conn {
	return &Conn{Conn: raw, detach: context.AfterFunc(t.ctx, func() { raw.Close() })}
}

func (c *Conn) Close() error {
	c.detach()
	return c.Conn.Close()
}

// Dial opens a connection to whichever node of this cluster is at an address.
func (t *Transport) Dial(ctx context.Context, channel Channel, address string) (*Conn, error) {
	return t.dial(ctx, address, handshake{Channel: channel})
}

// DialNode opens a connection to the node with the given id.
func (t *Transport) DialNode(ctx context.Context, channel Channel, nodeID string) (*Conn, error) {
	t.mu.Lock()
	address := t.addresses[nodeID]
	t.mu.Unlock()
	if address == "" {
		return nil, errors.New("its address is not known")
	}
	return t.dial(ctx, address, handshake{Channel: channel, To: nodeID})
}

func (t *Transport) dial(ctx context.Context, address string, hello handshake) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	raw, err := t.network.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	conn := t.wrapConn(raw)
	keep := context.AfterFunc(ctx, func() { raw.Close() })
	err = t.offerHandshake(conn, hello)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Listen returns the incoming connections of a channel. Each is a *Conn.
func (t *Transport) Listen(channel Channel) net.Listener {
	ctx, cancel := context.WithCancel(t.ctx)
	return &channelListener{ctx: ctx, cancel: cancel, conns: t.streams[channel], address: t.listener.Addr()}
}

type channelListener struct {
	ctx     context.Context
	cancel  context.CancelFunc
	conns   <-chan net.Conn
	address net.Addr
}

func (l *channelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *channelListener) Close() error   { l.cancel(); return nil }
func (l *channelListener) Addr() net.Addr { return l.address }
