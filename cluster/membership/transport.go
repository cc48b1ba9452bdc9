package membership

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/taut-search/taut/cluster/transport"
)

const (
	packetBacklog = 64 // per peer; further packets are dropped, as a network would
	packetTimeout = 5 * time.Second
	idleTimeout   = time.Minute
)

// gossipTransport implements memberlist.Transport on the cluster's transport. Even packets travel
// over a connection, as length:u16 bytes, so a firewall needs only one TCP port and the handshake
// protects all traffic.
//
// mu guards outboxes. Each outbox has one goroutine, which removes it when its connection fails or
// is idle.
type gossipTransport struct {
	ctx       context.Context
	transport *transport.Transport
	address   netip.AddrPort
	packets   chan *memberlist.Packet
	streams   chan net.Conn

	mu       sync.Mutex
	outboxes map[string]chan []byte // by address
}

func newGossipTransport(ctx context.Context, t *transport.Transport, address netip.AddrPort) *gossipTransport {
	c := &gossipTransport{
		ctx: ctx, transport: t, address: address,
		packets: make(chan *memberlist.Packet), streams: make(chan net.Conn), outboxes: map[string]chan []byte{},
	}
	go c.accept(transport.GossipPackets, c.readPackets)
	go c.accept(transport.GossipStreams, func(conn *transport.Conn) {
		select {
		case c.streams <- conn:
		case <-ctx.Done():
			conn.Close()
		}
	})
	return c
}

func (c *gossipTransport) accept(channel transport.Channel, handle func(*transport.Conn)) {
	listener := c.transport.Listen(channel)
	context.AfterFunc(c.ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go handle(conn.(*transport.Conn))
	}
}

func (c *gossipTransport) readPackets(conn *transport.Conn) {
	defer conn.Close()
	from, err := netip.ParseAddrPort(conn.Peer.Address)
	if err != nil {
		return
	}
	for in := bufio.NewReaderSize(conn, 512); ; {
		var size uint16
		if binary.Read(in, binary.BigEndian, &size) != nil {
			return
		}
		packet := &memberlist.Packet{Buf: make([]byte, size), From: net.TCPAddrFromAddrPort(from), Timestamp: time.Now()}
		if _, err := io.ReadFull(in, packet.Buf); err != nil {
			return
		}
		select {
		case c.packets <- packet:
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *gossipTransport) WriteTo(packet []byte, address string) (time.Time, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	outbox := c.outboxes[address]
	if outbox == nil {
		outbox = make(chan []byte, packetBacklog)
		c.outboxes[address] = outbox
		go c.writePackets(address, outbox)
	}
	select {
	case outbox <- append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...):
	default:
	}
	return time.Now(), nil
}

func (c *gossipTransport) writePackets(address string, outbox <-chan []byte) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.outboxes, address)
	}()
	conn, err := c.transport.Dial(c.ctx, transport.GossipPackets, address)
	if err != nil {
		return
	}
	defer conn.Close()
	for err == nil {
		select {
		case packet := <-outbox:
			_ = conn.SetWriteDeadline(time.Now().Add(packetTimeout))
			_, err = conn.Write(packet)
		case <-time.After(idleTimeout):
			return
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *gossipTransport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	conn, err := c.transport.Dial(ctx, transport.GossipStreams, address)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (c *gossipTransport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return c.address.Addr().AsSlice(), int(c.address.Port()), nil
}

func (c *gossipTransport) PacketCh() <-chan *memberlist.Packet { return c.packets }
func (c *gossipTransport) StreamCh() <-chan net.Conn           { return c.streams }
func (c *gossipTransport) Shutdown() error                     { return nil }
