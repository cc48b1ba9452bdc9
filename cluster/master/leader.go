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

// leader is the master's work for one reign. Nothing here is trusted to be
// timely: Raft refuses a deposed master, and commands check their assumptions.
type leader struct {
	*Service
	ctx         context.Context // ends with the reign
	initialized chan struct{}   // closed once this node has applied all that earlier masters committed
	serversLock chan struct{}   // held while Raft's servers are changed
	measured    signal

	mu             sync.Mutex
	disks          map[string]allocate.Disk // by node id
	nodeChecks     map[nodeCheck]bool       // the checks to start or under way
	checkRequested signal
}

func newLeader(ctx context.Context, s *Service) *leader {
	return &leader{
		Service: s, ctx: ctx, initialized: make(chan struct{}), serversLock: make(chan struct{}, 1),
		measured: newSignal(), checkRequested: newSignal(), disks: map[string]allocate.Disk{}, nodeChecks: map[nodeCheck]bool{},
	}
}

func (d *leader) run() {
	for d.initialize() != nil {
		sleep(d.ctx, retryInterval)
		if d.ctx.Err() != nil {
			return
		}
	}
	close(d.initialized)
	if _, err := d.Ready(d.ctx); err != nil {
		return
	}
	d.workers.Go(d.watchNodes)
	d.workers.Go(d.watchLag)
	d.workers.Go(d.maintainVoters)
	d.workers.Go(d.watchDisks)
	d.allocateLoop()
}

func (d *leader) initialize() error {
	if err := d.raft.CatchUp(d.ctx); err != nil {
		return err
	}
	if err := d.setBaseline(); err != nil {
		return err
	}
	// Nodes that founded the cluster at once may each have another first entry,
	// naming other voters. Writing the configuration again overrules them all.
	if d.raft.State().UUID == "" && len(d.raft.Servers().Voters) > 1 {
		if err := d.raft.Promote(d.ctx, d.self.ID); err != nil {
			return err
		}
	}
	elect := &state.Elect{UUID: state.NewID()}
	if settings.BuiltInTemplates.Get(d.config.Settings) && !d.hasOlderNodes() {
		elect.BuiltIn = state.BuiltIn(time.Now())
	}
	return d.commit(elect)
}

// setBaseline gives all nodes this one's state, if they have never checked their outcomes against each other.
func (d *leader) setBaseline() error {
	st := d.raft.State()
	if !st.Joined() || st.Digest != 0 {
		return nil
	}
	encoded, err := st.Encode()
	if err != nil {
		return err
	}
	return d.commit(&state.Baseline{State: encoded})
}

// hasOlderNodes reports whether a member might not understand this release's built-in definitions.
func (d *leader) hasOlderNodes() bool {
	level := d.raft.State().Level
	return level > 0 && level < d.self.Level && d.raft.State().Nodes.Len() > 1
}

// commit returns once a command is in Raft's state, which the view soon follows.
func (d *leader) commit(command state.Command) error {
	encoded, err := state.EncodeCommand(command)
	if err != nil {
		return err
	}
	entry, err := state.DecodeEntry(encoded) // the master must decide on what the others will read
	if err != nil {
		return err
	}
	result, err := d.raft.Commit(d.ctx, entry)
	if err != nil {
		return err
	}
	return result.Refusal
}

func (d *leader) lockServers(ctx context.Context) (release func(), err error) {
	select {
	case d.serversLock <- struct{}{}:
		return func() { <-d.serversLock }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// latest returns a view that includes this node's own commits so far.
func (d *leader) latest() (*publishedState, error) {
	version := d.raft.State().Version
	v, err := d.awaitPublished(d.ctx, func(v *publishedState) bool { return v.state.Version >= version })
	if err == nil {
		err = d.ctx.Err()
	}
	return v, err
}

func (d *leader) input(v *publishedState) allocate.Input {
	d.mu.Lock()
	defer d.mu.Unlock()
	return allocate.Input{State: v.state, Settings: v.settings, Disks: maps.Clone(d.disks), Now: time.Now()}
}

func (d *leader) allocateLoop() {
	for {
		v, err := d.latest()
		if err != nil {
			return
		}
		plan := allocate.Decide(d.input(v))
		var wake <-chan time.Time
		if plan.Wake > 0 {
			wake = time.After(plan.Wake)
		}
		for _, command := range plan.Commands {
			if d.commit(command) != nil {
				sleep(d.ctx, retryInterval)
				wake = time.After(0)
			}
		}
		select {
		case <-v.outdated:
		case <-d.measured:
		case <-wake:
		case <-d.ctx.Done():
		}
	}
}
