package master

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// leader does the master's work while this node leads Raft in one term. It has a goroutine each for
// checking nodes, lag, voters, disks and allocation, and all end with ctx.
//
// It may run on briefly after the node has lost the leadership. That is safe, because Raft refuses
// a deposed leader's commands, and each command checks its assumptions.
//
// mu guards disks and nodeChecks, and is not held during a call to another node. serversLock is
// held across each change to Raft's configuration.
type leader struct {
	*Service
	ctx         context.Context // ends with the leadership
	initialized chan struct{}   // closed once this node has applied all that earlier masters committed
	serversLock chan struct{}   // holds a token while Raft's configuration is changed
	measured    signal

	mu             sync.Mutex
	disks          map[string]allocate.Disk // by node id
	nodeChecks     map[nodeCheck]bool       // true once the check has started
	checkRequested signal
}

func newLeader(ctx context.Context, s *Service) *leader {
	return &leader{
		Service: s, ctx: ctx, initialized: make(chan struct{}), serversLock: make(chan struct{}, 1),
		measured: newSignal(), checkRequested: newSignal(), disks: map[string]allocate.Disk{}, nodeChecks: map[nodeCheck]bool{},
	}
}

func (l *leader) run() {
	for l.initialize() != nil {
		sleep(l.ctx, retryInterval)
		if l.ctx.Err() != nil {
			return
		}
	}
	close(l.initialized)
	if _, err := l.Ready(l.ctx); err != nil {
		return
	}
	l.workers.Go(l.watchNodes)
	l.workers.Go(l.watchLag)
	l.workers.Go(l.maintainVoters)
	l.workers.Go(l.watchDisks)
	l.allocateLoop()
}

// initialize applies the commits of earlier masters, and then commits this master's Elect command.
func (l *leader) initialize() error {
	if err := l.raft.CatchUp(l.ctx); err != nil {
		return err
	}
	if err := l.setBaseline(); err != nil {
		return err
	}
	// Nodes that bootstrapped the cluster at the same time may each have a different first entry,
	// which names different voters. Writing the configuration again replaces all of those.
	if l.raft.State().UUID == "" && len(l.raft.Servers().Voters) > 1 {
		if err := l.raft.Promote(l.ctx, l.self.ID); err != nil {
			return err
		}
	}
	elect := &state.Elect{UUID: state.NewID()}
	if settings.BuiltInTemplates.Get(l.config.Settings) && !l.hasOlderNodes() {
		elect.InstallBuiltIn(l.raft.State(), time.Now())
	}
	return l.commit(elect)
}

// setBaseline replaces every node's state by this node's if the state has no digest yet, which is
// the case after an upgrade from the first release.
func (l *leader) setBaseline() error {
	st := l.raft.State()
	if !st.Joined() || st.Digest != 0 {
		return nil
	}
	encoded, err := st.Encode()
	if err != nil {
		return err
	}
	return l.commit(&state.Baseline{State: encoded})
}

// hasOlderNodes reports whether a member might not understand this release's built-in definitions.
func (l *leader) hasOlderNodes() bool {
	level := l.raft.State().Level
	return level > 0 && level < l.self.Level && l.raft.State().Nodes.Len() > 1
}

// commit returns once Raft has applied a command on this node. The state is published shortly
// after.
func (l *leader) commit(command state.Command) error {
	encoded, err := state.EncodeCommand(command)
	if err != nil {
		return err
	}
	// The command is decoded again, so that the master tries exactly what the other nodes will
	// read.
	entry, err := state.DecodeEntry(encoded)
	if err != nil {
		return err
	}
	result, err := l.raft.Commit(l.ctx, entry)
	if err != nil {
		return err
	}
	return result.Refusal
}

func (l *leader) lockServers(ctx context.Context) (release func(), err error) {
	select {
	case l.serversLock <- struct{}{}:
		return func() { <-l.serversLock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// latest waits for a published state that includes all of this node's commits so far.
func (l *leader) latest() (*publishedState, error) {
	version := l.raft.State().Version
	v, err := l.awaitPublished(l.ctx, func(v *publishedState) bool { return v.state.Version >= version })
	if err == nil {
		err = l.ctx.Err()
	}
	return v, err
}

func (l *leader) input(v *publishedState) allocate.Input {
	l.mu.Lock()
	defer l.mu.Unlock()
	return allocate.Input{State: v.state, Settings: v.settings, Disks: maps.Clone(l.disks), Now: time.Now()}
}

func (l *leader) allocateLoop() {
	var memo allocate.Memo
	for {
		v, err := l.latest()
		if err != nil {
			return
		}
		in := l.input(v)
		in.Memo = &memo
		plan := allocate.Decide(in)
		var wake <-chan time.Time
		if plan.Wake > 0 {
			wake = time.After(plan.Wake)
		}
		for _, command := range plan.Commands {
			if l.commit(command) != nil {
				sleep(l.ctx, retryInterval)
				wake = time.After(0)
			}
		}
		select {
		case <-v.outdated:
		case <-l.measured:
		case <-wake:
		case <-l.ctx.Done():
		}
	}
}
