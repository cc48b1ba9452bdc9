// Package node wires one taut node: the cluster, the request services and the
// HTTP server. cmd/taut runs one, and tests run several in one process.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/coordinate/async"
	"github.com/taut-search/taut/cluster/coordinate/enricher"
	"github.com/taut-search/taut/cluster/coordinate/fieldinfo"
	"github.com/taut-search/taut/cluster/coordinate/get"
	"github.com/taut-search/taut/cluster/coordinate/ingestfiles"
	"github.com/taut-search/taut/cluster/coordinate/lifecycle"
	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/cluster/coordinate/reindexer"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/cluster/snapshot"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/esql"
	"github.com/taut-search/taut/dsl/sql"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/server"
)

// Node is a running node.
type Node struct {
	Cluster *cluster.Node
	Address string // of its HTTP port
	Scheme  string
	Trust   *security.Trust // nil unless the node made its certificate
	// FirstPassword delivers that of elastic, if it falls to this node to make one up.
	FirstPassword <-chan string

	searches  *searcher.Service
	lifecycle *lifecycle.Service
	tasks     *tasks.Service
	async     *async.Service
	snapshots *snapshot.Service
	server    *server.Server
	listener  net.Listener
	log       *slog.Logger
	failed    chan error
	stopGuard func()
}

// Start returns once both ports are bound. The node joins its cluster in the
// background, and holds requests back until it has.
func Start(config cluster.Config) (_ *Node, err error) {
	if config.Settings, err = Resolve(config.Settings); err != nil {
		return nil, err
	}
	config.Logger = cmp.Or(config.Logger, slog.Default())
	firstPassword := settings.BootstrapPassword.Get(config.Settings)
	delete(config.Settings, settings.BootstrapPassword.Name) // so that nothing can show it
	n := &Node{Scheme: "http", log: config.Logger, failed: make(chan error, 1), stopGuard: func() {}}
	if _, err := reindexer.RemoteTLS(config.Settings); err != nil { // a mistake shows now, and not at the first reindex
		return nil, err
	}
	encryption, err := n.encrypt(&config)
	if err != nil {
		return nil, err
	}
	if n.Cluster, err = cluster.Open(config); err != nil {
		return nil, err
	}
	address := net.JoinHostPort(settings.NetworkHost.Get(config.Settings), strconv.Itoa(settings.HTTPPort.Get(config.Settings)))
	if n.listener, err = net.Listen("tcp", address); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot bind [http.port]: %w", err), n.Cluster.Close())
	}
	n.Address = net.JoinHostPort(n.Cluster.Self.Host(), strconv.Itoa(n.listener.Addr().(*net.TCPAddr).Port))
	gets := get.New(n.Cluster)
	n.searches = searcher.New(n.Cluster, gets)
	administration := admin.New(n.Cluster)
	writes := write.New(n.Cluster, administration.AutoCreate)
	n.snapshots = snapshot.New(n.Cluster, administration.Committer, config.Settings)
	n.tasks = tasks.New(n.Cluster, administration.Indices, writes, gets)
	reindexes := &reindexer.Service{
		Node: n.Cluster, Settings: config.Settings, Searches: n.searches, Writes: writes,
		AutoCreate: administration.AutoCreate, Maintenance: administration.Maintenance,
	}
	enriching := enricher.New(enricher.Config{
		Node: n.Cluster, Admin: administration, Searches: n.searches, Reindexes: reindexes, Tasks: n.tasks,
	})
	writes.Files = ingestfiles.New(config.Settings, n.log)
	writes.Enricher, writes.TrialIndex = enriching, administration.Templates.TrialIndex
	monitoring := monitor.New(monitor.Config{
		Node: n.Cluster, Settings: config.Settings, Searches: n.searches, Writes: writes, Snapshots: n.snapshots,
		HTTP: func() monitor.HTTPStats { return n.server.Stats() }, Calls: func() map[string]int64 { return n.server.Calls() },
	})
	n.async = async.New(n.Cluster, n.searches, n.tasks, n.log)
	n.lifecycle = lifecycle.Start(n.Cluster, administration, n.snapshots, config.Logger)
	n.server, err = server.New(server.Config{
		Settings: config.Settings, Memory: n.Cluster.Memory, Logger: config.Logger,
		TLS: encryption, Security: n.guard(&config, firstPassword),
		Cluster: n.Cluster, Admin: administration, Writes: writes, Gets: gets, Searches: n.searches,
		Fields:    fieldinfo.New(n.Cluster),
		Tasks:     n.tasks,
		Async:     n.async,
		Tables:    tables.New(n.Cluster, n.searches, map[string]tabular.Compiler{esql.Language: esql.Compile, sql.Language: sql.Compile}),
		Monitor:   monitoring,
		Reindexes: reindexes,
		Enricher:  enriching,
		Lifecycle: n.lifecycle,
		Snapshots: n.snapshots,
		Placement: placement.New(n.Cluster),
	})
	if err == nil {
		err = n.Cluster.Start(n.Address)
	}
	if err != nil {
		return nil, errors.Join(err, n.release())
	}
	go func() {
		if err := n.server.Serve(n.listener); err != nil {
			n.failed <- err
		}
	}()
	return n, nil
}

// Failed delivers the error if the node can no longer take connections.
func (n *Node) Failed() <-chan error { return n.failed }
