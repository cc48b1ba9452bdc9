package transport

import (
	"context"
	"crypto/tls"
	"net"
)

// Secured returns a network whose connections run TLS. Its handshake happens on
// first use, and so within the deadline of the transport's own handshake.
func Secured(plain Network, config *tls.Config) Network { return securedNetwork{plain, config} }

type securedNetwork struct {
	plain  Network
	config *tls.Config
}

func (n securedNetwork) Listen(address string) (net.Listener, error) {
	l, err := n.plain.Listen(address)
	if err != nil {
		return nil, err
	}
	return securedListener{l, n.config}, nil
}

func (n securedNetwork) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := n.plain.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return securedConn{tls.Client(c, n.config)}, nil
}

type securedListener struct {
	net.Listener
	config *tls.Config
}

func (l securedListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return securedConn{tls.Server(c, l.config)}, nil
}

type securedConn struct{ *tls.Conn }

// Close closes the connection without TLS's close_notify, which a stalled peer could block.
// Truncation is still detected, because each frame has a length.
func (c securedConn) Close() error { return c.NetConn().Close() }
