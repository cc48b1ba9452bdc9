package server_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/server/nodetest"
)

// lossyNetwork breaks the connection that carries a marked document, once, as
// the answer comes back.
type lossyNetwork struct {
	transport.Network
	marker string
	lost   atomic.Bool
}

type lossyConn struct {
	net.Conn
	network *lossyNetwork
	doomed  atomic.Bool
}

func (n *lossyNetwork) Dial(ctx context.Context, address string) (net.Conn, error) {
	c, err := n.Network.Dial(ctx, address)
	if err != nil {
		return nil, err
	}
	return &lossyConn{Conn: c, network: n}, nil
}

func (c *lossyConn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(c.network.marker)) && !c.network.lost.Swap(true) {
		c.doomed.Store(true)
	}
	return c.Conn.Write(p)
}

func (c *lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.doomed.Load() {
		_ = c.Close()
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestResendStoresGeneratedIDsOnce(t *testing.T) {
	holder, network := nodetest.Start(t), &lossyNetwork{Network: transport.TCP, marker: "xyzzy"}
	config := nodetest.Configure(t, "node.name=proxy", "node.roles=", "discovery.seed_hosts="+holder.Cluster.Self.Address)
	config.Network = network
	n := nodetest.StartWith(t, config)
	n.Must("PUT", "/a", `{"mappings":{"dynamic":false}}`)
	n.Do("POST", "/a/_bulk?refresh", strings.Repeat(ndjson(`{"create":{}}`, `{"word":"xyzzy"}`), 3)).
		Expect(200, "items.*.create.result", "created,created,created")
	holder.Do("GET", "/a/_count", "").Expect(200, "count", "3")
	if !network.lost.Load() {
		t.Error("no answer was lost")
	}
}
