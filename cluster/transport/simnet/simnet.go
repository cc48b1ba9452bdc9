// Package simnet is an in-memory network with injectable faults, for tests. It behaves like TCP: a
// cut delays bytes until it heals, and bytes are lost only together with their connection. It waits
// only on channels and timers, so it runs under testing/synctest.
package simnet

import (
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// Network connects hosts, which are named by IP address.
type Network struct {
	mu            sync.Mutex // guards all state of the network, its processes and their connections
	random        *rand.Rand
	listeners     map[string]*listener // by address
	cuts          map[route]bool
	faultsChanged chan struct{} // closed and replaced when cuts change
	maxDelay      time.Duration
	lossRate      float64
}

type route struct{ from, to string }

// New returns a network without faults or delay.
func New(seed uint64) *Network {
	return &Network{
		random: rand.New(rand.NewPCG(seed, 0)), listeners: map[string]*listener{}, cuts: map[route]bool{},
		faultsChanged: make(chan struct{}),
	}
}

// Cut silently stops all that one host sends to another, but not the reverse.
func (n *Network) Cut(from, to string) { n.changeFaults(func() { n.cuts[route{from, to}] = true }) }

// Heal undoes every Cut.
func (n *Network) Heal() { n.changeFaults(func() { clear(n.cuts) }) }

// Degrade delays each write by up to maxDelay. With probability lossRate, a write is lost and its
// connection is reset.
func (n *Network) Degrade(maxDelay time.Duration, lossRate float64) {
	n.changeFaults(func() { n.maxDelay, n.lossRate = maxDelay, lossRate })
}

func (n *Network) changeFaults(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	close(n.faultsChanged)
	n.faultsChanged = make(chan struct{})
}

// Process is one process's access to the network. It is a transport.Network.
type Process struct {
	network *Network
	host    string
	dead    bool
	sockets map[socket]bool
}

type socket interface{ closeLocked() }

// Process starts a process on a host.
func (n *Network) Process(host string) *Process {
	return &Process{network: n, host: host, sockets: map[socket]bool{}}
}

// Kill closes the process's sockets, and lets it open no more.
func (p *Process) Kill() {
	p.network.mu.Lock()
	defer p.network.mu.Unlock()
	p.dead = true
	for s := range p.sockets {
		s.closeLocked()
	}
}

// Listen binds an address, which must name a port.
func (p *Process) Listen(address string) (net.Listener, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	n := p.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.listeners[address] != nil {
		return nil, syscall.EADDRINUSE
	}
	l := &listener{process: p, address: parsed, backlog: make(chan *conn, 1024), closed: make(chan struct{})}
	n.listeners[address], p.sockets[l] = l, true
	return l, nil
}

// Dial waits while either direction is cut, as a handshake needs both.
func (p *Process) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	for n := p.network; ; {
		n.mu.Lock()
		if p.dead || !n.cuts[route{p.host, host}] && !n.cuts[route{host, p.host}] {
			defer n.mu.Unlock()
			return p.connect(n.listeners[address])
		}
		faultsChanged := n.faultsChanged
		n.mu.Unlock()
		select {
		case <-faultsChanged:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (p *Process) connect(l *listener) (net.Conn, error) {
	switch {
	case p.dead:
		return nil, net.ErrClosed
	case l == nil || len(l.backlog) == cap(l.backlog):
		return nil, syscall.ECONNREFUSED
	}
	near := newConn(p)
	far := newConn(l.process)
	near.peer, far.peer = far, near
	l.backlog <- far
	return near, nil
}

type listener struct {
	process *Process
	address netip.AddrPort
	backlog chan *conn
	closed  chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.backlog:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.address) }

func (l *listener) Close() error {
	l.process.network.mu.Lock()
	defer l.process.network.mu.Unlock()
	l.closeLocked()
	return nil
}

func (l *listener) closeLocked() {
	if !l.process.sockets[l] {
		return
	}
	delete(l.process.sockets, l)
	delete(l.process.network.listeners, l.address.String())
	close(l.closed)
	for {
		select {
		case c := <-l.backlog:
			c.closeLocked()
		default:
			return
		}
	}
}
