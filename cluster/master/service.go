// Package master runs the cluster state on one node. Every node finds and joins the master,
// publishes each new State to the rest of the process, and forwards commands. The node that leads
// Raft is the master: it also admits and removes nodes, chooses the voters, and runs the allocator.
package master

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/membership"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// Config is what a Service needs.
type Config struct {
	Self      *state.Node
	Settings  settings.Values // the node's
	Transport *transport.Transport
	Storage   *consensus.Storage
	Identity  IdentityStore
	// Disk measures the data folder.
	Disk func() allocate.Disk
	// OnFatal reports that the node can no longer follow the cluster.
	OnFatal func(error)
	Log     *slog.Logger
}

// Service is one node's access to the cluster state. It is safe for concurrent use after Start.
//
// Only publishLoop replaces the published state, and it first calls the appliers with the new
// state. Readers load it without a lock. bindMu serializes binding the node to a cluster UUID,
// which both publishLoop and joinLoop may do.
type Service struct {
	config    Config
	self      *state.Node
	transport *transport.Transport
	log       *slog.Logger
	raft      *consensus.Log
	gossip    *membership.Gossip

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup
	leaving atomic.Bool
	pending pendingCommands

	raftChanged, gossipChanged signal
	published                  atomic.Pointer[publishedState]
	appliers                   []func(*state.State)
	bindMu                     sync.Mutex
}

// publishedState is the cluster state, effective settings and leadership that this node knew at one
// moment. It is immutable.
type publishedState struct {
	state      *state.State
	settings   settings.Values
	leadership *leadership
	outdated   chan struct{} // closed when a newer one is published
}

// signal wakes one goroutine, at most once however often it is raised.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New returns a service that has an empty State until it is started.
func New(config Config) *Service {
	s := &Service{
		config: config, self: config.Self, transport: config.Transport, log: config.Log,
		raftChanged: newSignal(), gossipChanged: newSignal(),
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.published.Store(&publishedState{
		state: new(state.State), settings: config.Settings, leadership: s.newLeadership("", 0), outdated: make(chan struct{}),
	})
	describeAction.Handle(s.transport, s.handleDescribe)
	joinAction.Handle(s.transport, s.handleJoin)
	forgetAction.Handle(s.transport, s.handleForget)
	dryRunAction.Handle(s.transport, s.handleDryRun)
	commitAction.Handle(s.transport, s.handleCommit)
	versionAction.Handle(s.transport, s.handleVersion)
	awaitAction.Handle(s.transport, s.handleAwait)
	pendingAction.Handle(s.transport, s.handlePending)
	diskAction.Handle(s.transport, s.handleDisk)
	return s
}

// OnState registers a function that is called with each new State before it is published. Call it
// before Start. The function must not block, and may not see every state.
func (s *Service) OnState(apply func(*state.State)) { s.appliers = append(s.appliers, apply) }

// Start opens Raft and looks for the cluster in the background.
func (s *Service) Start() (err error) {
	s.raft, err = consensus.Open(consensus.Config{
		Transport: s.transport, Storage: s.config.Storage, Suspended: s.config.Identity.IsRejoining, Log: s.log,
		OnChange: s.raftChanged.raise, OnHeartbeatFailure: s.checkFollower, OnFatal: s.config.OnFatal,
	})
	if err != nil {
		return err
	}
	s.gossip, err = membership.Start(membership.Config{
		Transport: s.transport, Seeds: s.seeds, OnChange: s.gossipChanged.raise, Log: s.log,
		Self: membership.Member{
			NodeID: s.self.ID, Instance: s.self.Instance, Address: s.self.Address, MasterEligible: s.self.MasterEligible(),
		},
	})
	if err != nil {
		return err
	}
	s.transport.OnConnectionLost(s.onConnectionLost)
	s.workers.Go(s.publishLoop)
	s.workers.Go(s.joinLoop)
	s.workers.Go(s.saveProgressLoop)
	return nil
}

// Close stops the service. Those who wait on it get an error.
func (s *Service) Close() {
	s.stop()
	s.workers.Wait()
	if s.gossip != nil {
		s.gossip.Close()
	}
	if s.raft != nil {
		s.saveProgress()
		s.raft.Close()
	}
}

// seeds returns the seed hosts and the last known voters. The voters let a node find its cluster
// again if it has no seed hosts, or if those are gone.
func (s *Service) seeds() []string {
	seeds := append(s.raft.VoterAddresses(), s.config.Identity.Voters()...)
	for _, seed := range settings.SeedHosts.Get(s.config.Settings) {
		seeds = append(seeds, withDefaultPort(seed))
	}
	slices.Sort(seeds)
	return slices.Compact(seeds)
}

// State returns the latest state.
func (s *Service) State() *state.State { return s.published.Load().state }

// Settings returns the effective cluster settings. Transient ones override persistent ones, which
// override the node's own.
func (s *Service) Settings() settings.Values { return s.published.Load().settings }

// Await returns the first state that satisfies a condition. If ctx ends first,
// it returns the latest state and the error.
func (s *Service) Await(ctx context.Context, condition func(*state.State) bool) (*state.State, error) {
	v, err := s.awaitPublished(ctx, func(v *publishedState) bool { return condition(v.state) })
	return v.state, err
}

// Next waits for a state other than seen.
func (s *Service) Next(ctx context.Context, seen *state.State) (*state.State, error) {
	return s.Await(ctx, func(st *state.State) bool { return st != seen })
}

// Ready waits until this node is a member and has a master.
func (s *Service) Ready(ctx context.Context) (*state.State, error) {
	st, err := s.Await(ctx, func(st *state.State) bool { return st.Master != "" })
	if err != nil {
		return st, errNoMaster
	}
	return st, nil
}

var (
	errNoMaster = compat.Errorf(http.StatusServiceUnavailable, "master_not_discovered_exception", "this node has no master")
	errClosed   = compat.Errorf(http.StatusServiceUnavailable, "node_closed_exception", "the node is shutting down")
)

func (s *Service) awaitPublished(ctx context.Context, condition func(*publishedState) bool) (*publishedState, error) {
	for {
		v := s.published.Load()
		if condition(v) {
			return v, nil
		}
		select {
		case <-v.outdated:
		case <-ctx.Done():
			return v, ctx.Err()
		case <-s.ctx.Done():
			return v, errClosed
		}
	}
}

// bindToCluster permanently binds this node to the cluster with a UUID. It fails if the node
// belongs to another.
func (s *Service) bindToCluster(uuid string) error {
	s.bindMu.Lock()
	defer s.bindMu.Unlock()
	switch own := s.transport.Self().ClusterUUID; own {
	case uuid:
		return nil
	case "":
		if err := s.config.Identity.SaveClusterUUID(uuid); err != nil {
			return err
		}
		s.transport.SetClusterUUID(uuid)
		return nil
	default:
		return fmt.Errorf("this node's data folder belongs to the cluster with UUID [%s], not [%s]", own, uuid)
	}
}
