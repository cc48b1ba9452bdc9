// Package cluster makes a process a node: it opens the data folder and the
// transport port, and wires the services that its sub-packages provide. A lone
// node is a cluster of one, on the same code.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/hashicorp/go-sockaddr"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/vfs"
)

// Config is what a node is opened with.
type Config struct {
	Settings settings.Values // validated, with the memory limits filled in
	Logger   *slog.Logger
	// ReadFilter restricts what users read. If it is nil, nobody is restricted.
	ReadFilter ReadFilter

	// Tests replace the fields below. A nil one means the real network, file system or disk.
	Network   transport.Network
	FS        vfs.FS
	DiskSpace func() (total, free int64)
}

// ReadFilter returns the JSON of a query for the documents of an index that a user may
// see, or nil for all of them. Every node of a cluster must give the same answers.
type ReadFilter func(user, index string) []byte

// Node is this process's part in the cluster. Its fields do not change after Start, and the
// services that they point to are safe for concurrent use.
type Node struct {
	Self      *state.Node
	Transport *transport.Transport
	Master    *master.Service
	Shards    *shard.Service
	// MemoryLimit is node.memory_limit.
	MemoryLimit int64
	ReadFilter  ReadFilter // may be nil
	// StoredScripts looks a script up in the current state.
	StoredScripts script.Store
	// Memory is the budget that all requests, buffers and caches draw on.
	Memory *memory.Budget

	folder *dataFolder
	failed chan error
}

// Open locks the data folder and binds the transport port. The node answers nothing before Start,
// so that the caller can register more transport actions.
func Open(config Config) (_ *Node, err error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Network = cmp.Or(config.Network, transport.TCP)
	n := &Node{MemoryLimit: settings.MemoryLimit.Get(config.Settings), ReadFilter: config.ReadFilter, failed: make(chan error, 1)}
	n.Memory = newBudget(config.Settings)
	if n.folder, err = openDataFolder(config); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if err := n.listen(config); err != nil {
		return nil, err
	}
	n.Master = master.New(master.Config{
		Self: n.Self, Settings: config.Settings, Transport: n.Transport, Storage: n.folder.storage, Log: config.Logger,
		Identity: n.folder.identities, Disk: n.measureDisk, OnFatal: n.fail,
	})
	n.followBreakers(config.Settings)
	n.StoredScripts = func(id string) *script.Script { return n.Master.State().Script(id) }
	n.Shards, err = shard.New(shard.Config{
		Self: n.Self, Transport: n.Transport, Master: n.Master, Folders: n.folder.shards(), DiskSpace: n.folder.space, Log: config.Logger,
		Memory: n.Memory,
	})
	if err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Node) listen(config Config) error {
	values := config.Settings
	// If this fails, the node has an empty name.
	hostname, _ := os.Hostname()
	id := n.folder.identities.identity()
	n.Self = &state.Node{
		ID: id.NodeID, Instance: state.NewID(), Name: cmp.Or(settings.NodeName.Get(values), hostname),
		Roles: slices.Sorted(slices.Values(settings.NodeRoles.Get(values))), Attributes: settings.NodeAttributes.Group(values),
		MaxContentLength: settings.MaxContentLength.Get(values), Level: state.FeatureLevel,
	}
	if !n.Self.MasterEligible() && len(settings.SeedHosts.Get(values)) == 0 {
		return errors.New("a node without the master role cannot be a cluster of one; set [discovery.seed_hosts]")
	}
	host, err := publishHost(values)
	if err != nil {
		return err
	}
	listener, err := config.Network.Listen(net.JoinHostPort(settings.NetworkHost.Get(values),
		strconv.Itoa(settings.TransportPort.Get(values))))
	if err != nil {
		return fmt.Errorf("cannot bind [transport.port]: %w", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	n.Self.Address = net.JoinHostPort(host, port)
	n.Transport = transport.New(config.Network, listener, transport.Identity{
		ClusterName: settings.ClusterName.Get(values), ClusterUUID: id.ClusterUUID, NodeID: n.Self.ID, Address: n.Self.Address,
	}, config.Logger)
	n.Transport.UsePool(&n.Memory.Transport)
	return nil
}

// publishHost returns the IP address at which others reach this node.
func publishHost(values settings.Values) (string, error) {
	address, err := net.ResolveIPAddr("ip", cmp.Or(settings.PublishHost.Get(values), settings.NetworkHost.Get(values)))
	if err != nil {
		return "", err
	}
	if !address.IP.IsUnspecified() {
		return address.IP.String(), nil
	}
	if private, err := sockaddr.GetPrivateIP(); err == nil && private != "" {
		return private, nil
	}
	return "", errors.New("[network.host] names every address, and the machine has no private one; set [network.publish_host]")
}

// Start returns at once, and joins or bootstraps the cluster in the background.
func (n *Node) Start(httpAddress string) error {
	n.Self.HTTPAddress = httpAddress
	if err := n.Master.Start(); err != nil {
		return err
	}
	n.Transport.Serve()
	return nil
}

// Failed delivers the error if the node can no longer follow its cluster.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Leave hands this node's primaries and leadership to others, ahead of Close.
func (n *Node) Leave(ctx context.Context) { n.Master.Leave(ctx) }

// Close stops the node. Unless Leave was called first, the other nodes treat that as a crash.
func (n *Node) Close() error {
	if n.Master != nil {
		n.Master.Close()
	}
	if n.Transport != nil {
		n.Transport.Close()
	}
	if n.Shards != nil {
		n.Shards.Close()
	}
	return n.folder.close()
}

// DiskSpace returns the size of the data folder's disk, and how much of it is free.
func (n *Node) DiskSpace() (total, free int64) { return n.folder.space() }

func (n *Node) measureDisk() allocate.Disk {
	// Writes normally trigger these flushes, but none arrive while the master blocks them.
	n.Shards.FlushForDiskSpace()
	disk := allocate.Disk{Shards: map[string]map[int]int64{}}
	disk.Total, disk.Free = n.folder.space()
	for _, c := range n.Shards.Copies() {
		id := c.ID()
		stats := c.Engine().Stats()
		if disk.Shards[id.UUID] == nil {
			disk.Shards[id.UUID] = map[int]int64{}
		}
		disk.Shards[id.UUID][id.Number] = stats.StoreBytes + stats.TranslogBytes
	}
	return disk
}
