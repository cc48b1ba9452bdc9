// Package consensus keeps the cluster state in Raft. Every node follows the
// log; the master-eligible ones may vote.
//
// A server's Raft id and address are both its node id, and the transport finds
// where that is. So a node may come back at another address.
package consensus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

const (
	// raftTimeout is Raft's heartbeat, election and lease timeout. Less than a second
	// would mistake a busy disk or processor for a dead node.
	raftTimeout = time.Second
	// snapshotEntries bounds how much of the log a restart replays.
	snapshotEntries = 512
)

// ErrNotLeader says that the request must go to another node. The command may have been committed
// nevertheless.
var ErrNotLeader = errors.New("this node is not the master")

// Config is what a Log needs.
type Config struct {
	Transport *transport.Transport
	Storage   *Storage // checked, and writable
	// Suspended keeps the node out of Raft for as long as it returns true.
	Suspended func() bool
	// OnChange says that State or Leader may have changed. It must not block.
	OnChange func()
	// OnHeartbeatFailure is called with a follower that does not answer. It must not block.
	OnHeartbeatFailure func(nodeID string)
	// OnFatal reports that this node can follow the log no further.
	OnFatal func(error)
	Log     *slog.Logger
}

// Log is this node's part of the replicated log, and the state that results from it.
//
// It is safe for concurrent use. All commands pass through commitLoop, so each is tried on the
// state that its predecessors produce. Every request to Raft is counted in requests. mu makes
// starting one atomic with checking ctx, so that Close can wait for all of them before it shuts
// Raft down.
type Log struct {
	raft            *raft.Raft
	machine         *stateMachine
	self            string
	joined          map[string]string // nodes' addresses, as the log had them at start-up
	ctx             context.Context   // ends at Close
	stop            context.CancelFunc
	announcePending atomic.Bool // announceCommit has a barrier that is about to start

	proposals chan *proposal

	mu       sync.Mutex // orders new requests against Close
	requests sync.WaitGroup
}

// Open starts Raft on whatever the storage holds.
func Open(config Config) (*Log, error) {
	l := &Log{machine: newMachine(config), self: config.Transport.Self().NodeID, proposals: make(chan *proposal)}
	var err error
	if l.joined, err = config.Storage.joinedAddresses(); err != nil {
		return nil, fmt.Errorf("reading the cluster state: %w", err)
	}
	l.ctx, l.stop = context.WithCancel(context.Background())

	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(l.self)
	c.HeartbeatTimeout = raftTimeout
	c.ElectionTimeout = raftTimeout
	c.LeaderLeaseTimeout = raftTimeout
	c.CommitTimeout = raftTimeout / 2 // only a fallback: see announceCommit
	c.SnapshotInterval = 10 * time.Second
	c.SnapshotThreshold = snapshotEntries
	c.TrailingLogs = snapshotEntries
	c.BatchApplyCh = true
	c.ShutdownOnRemove = false
	c.NoLegacyTelemetry = true
	c.Logger = newRaftLogger(config.Log)

	network := newNetwork(l.ctx, config, c.Logger)
	stable := retryingStore{StableStore: config.Storage.log, ctx: l.ctx, log: config.Log}
	if l.raft, err = raft.NewRaft(c, l.machine, config.Storage.log, stable, config.Storage.snapshots, network); err != nil {
		l.stop()
		network.Close()
		return nil, fmt.Errorf("opening the cluster state: %w", err)
	}
	network.raft.Store(l.raft)
	l.requests.Go(l.commitLoop)
	l.raft.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		switch event := o.Data.(type) {
		case raft.LeaderObservation, raft.RaftState:
			config.OnChange()
		case raft.FailedHeartbeatObservation:
			config.OnHeartbeatFailure(string(event.PeerID))
		}
		return false
	}))
	if voters := l.Servers().Voters; len(voters) == 1 && voters[0] == l.self {
		l.checkLeaderNow()
	}
	return l, nil
}

// Close stops Raft, and leaves the storage open. It first takes a snapshot, so that the next start,
// which may be of another release, does not have to replay this release's commands.
func (l *Log) Close() {
	if _, commands := l.Applied(); commands > 0 {
		// Raft may be waiting for space on a full disk.
		ctx, cancel := context.WithTimeout(l.ctx, raftTimeout)
		// A failure is harmless, because the log holds the same commands.
		_ = l.await(ctx, func() raft.Future { return l.raft.Snapshot() })
		cancel()
	}
	l.mu.Lock()
	l.stop()
	l.mu.Unlock()
	// Raft's shutdown would leave these unanswered.
	l.requests.Wait()
	_ = l.raft.Shutdown().Error() // always nil
}

// State returns the latest state that this node has applied. After a restart
// that is an old one, until the node has caught up.
func (l *Log) State() *state.State { return l.machine.state.Load() }

// Applied counts the snapshots that were restored, and the commands that were run.
func (l *Log) Applied() (snapshots, commands int64) {
	return l.machine.restored.Load(), l.machine.applied.Load()
}

// Leader returns the id of the node that this one follows, or "".
func (l *Log) Leader() string {
	_, id := l.raft.LeaderWithID()
	return string(id)
}

// Term returns Raft's current term.
func (l *Log) Term() uint64 { return l.raft.CurrentTerm() }

// IsBlank reports whether this node has never been part of a cluster.
func (l *Log) IsBlank() bool { return l.raft.LastIndex() == 0 }

// Bootstrap starts a new cluster with the given voters.
func (l *Log) Bootstrap(voters []string) error {
	if err := l.await(l.ctx, func() raft.Future { return l.raft.BootstrapCluster(configurationOf(voters)) }); err != nil {
		return err
	}
	l.checkLeaderNow()
	return nil
}

// SuspectLeader starts an election as early as Raft allows, if the leader stays silent. Without
// this, a follower takes up to three times as long to notice.
func (l *Log) SuspectLeader() {
	// The jitter makes a split vote unlikely.
	jitter := rand.N(raftTimeout / 4)
	time.AfterFunc(raftTimeout+jitter, l.checkLeaderNow)
}

// checkLeaderNow makes a follower check immediately how long its leader has been silent. Raft does
// that whenever its heartbeat timeout is lowered.
func (l *Log) checkLeaderNow() {
	c := l.raft.ReloadableConfig()
	for _, timeout := range []time.Duration{raftTimeout + 1, raftTimeout} {
		c.HeartbeatTimeout, c.ElectionTimeout = timeout, timeout
		_ = l.raft.ReloadConfig(c) // both values are valid
	}
}

// await starts a request to Raft and waits for it. It reports every failure of Raft as
// ErrNotLeader, because the remedy is always to ask the next leader.
func (l *Log) await(ctx context.Context, start func() raft.Future) error {
	done := make(chan error, 1)
	l.mu.Lock()
	if l.ctx.Err() == nil {
		l.requests.Go(func() { done <- start().Error() })
	}
	l.mu.Unlock()
	select {
	case err := <-done:
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotLeader, err)
		}
		return nil
	case <-l.ctx.Done():
		return ErrNotLeader
	case <-ctx.Done():
		return ctx.Err()
	}
}
