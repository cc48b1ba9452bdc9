// Package nodetest runs taut nodes inside a test, and talks to them over HTTP.
package nodetest

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/node"
)

// Node is a node on free loopback ports, which is closed when the test ends.
type Node struct {
	*node.Node
	Client
	Config cluster.Config // for starting it again on the same data
	closed sync.Once
}

// Password is that of elastic under the settings Secured, and the node's Client gives it.
const Password = "test-password"

// Secured switches authentication and TLS on.
var Secured = []string{"xpack.security.enabled=true", "bootstrap.password=" + Password}

// Start runs a cluster of one, with settings written name=value.
func Start(t testing.TB, pairs ...string) *Node {
	t.Helper()
	n := StartWith(t, Configure(t, pairs...))
	n.Must("GET", "/_cluster/health", "")
	return n
}

// StartCluster runs nodes named n1, n2 and so on, and waits until all have joined.
func StartCluster(t testing.TB, size int, pairs ...string) []*Node {
	t.Helper()
	nodes := []*Node{Start(t, append([]string{"node.name=n1"}, pairs...)...)}
	for len(nodes) < size {
		own := []string{fmt.Sprintf("node.name=n%d", len(nodes)+1), "discovery.seed_hosts=" + nodes[0].Cluster.Self.Address}
		nodes = append(nodes, Start(t, append(own, pairs...)...))
	}
	for _, n := range nodes {
		n.Must("GET", fmt.Sprintf("/_cluster/health?wait_for_nodes=%d", size), "")
	}
	return nodes
}

// Configure returns what Start would use, for a test to put its own file system
// or network in.
func Configure(t testing.TB, pairs ...string) cluster.Config {
	values, err := node.ScratchSettings(t.TempDir(), pairs...)
	if err != nil {
		t.Fatal(err)
	}
	return cluster.Config{Settings: values, Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
}

// StartWith runs a node, and does not wait for it to join.
func StartWith(t testing.TB, config cluster.Config) *Node {
	t.Helper()
	n, err := TryStart(t, config)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// TryStart is StartWith for a node that may refuse to start.
func TryStart(t testing.TB, config cluster.Config) (*Node, error) {
	started, err := node.Start(config)
	if err != nil {
		return nil, err
	}
	n := &Node{Node: started, Client: NewClient(t, started.Address), Config: config}
	if started.Trust != nil {
		n.Client = n.Trusting(started.Trust.File)
	}
	if password := settings.BootstrapPassword.Get(config.Settings); password != "" {
		n.Client = n.As("elastic", password)
	}
	t.Cleanup(n.Kill)
	return n, nil
}

// Stop ends the node as SIGTERM does.
func (n *Node) Stop() {
	n.closed.Do(func() {
		n.http.CloseIdleConnections()
		if err := n.Node.Stop(context.Background()); err != nil {
			n.t.Error(err)
		}
	})
}

// Kill ends the node without a word to the others, or patience for its requests.
func (n *Node) Kill() {
	n.closed.Do(func() {
		n.http.CloseIdleConnections()
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_ = n.Close(ctx) // a test may have broken its disk
	})
}
