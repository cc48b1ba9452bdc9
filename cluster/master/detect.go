package master

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/membership"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// A node is removed only when the master itself cannot reach it. Gossip, broken
// connections and missed heartbeats merely say whom to ask. A dead process is
// gone at once, as its host refuses the connection; a silent one gets some time.
//
// That time is counted in ticks, so that a pause of the master is not held
// against the others.
const (
	tick = 250 * time.Millisecond

	ticksIfSuspected = 20
	ticksIfDead      = 4 // gossip has already found it silent for seconds

	lagTimeout = 30 * time.Second
)

type nodeCheck struct {
	nodeID string
	ticks  int
}

// onConnectionLost takes the hint that a connection to a node has broken.
func (s *Service) onConnectionLost(nodeID string) {
	if s.published.Load().leadership.leaderID == nodeID {
		s.raft.SuspectLeader()
	}
	s.checkFollower(nodeID)
}

func (s *Service) checkFollower(nodeID string) {
	if d := s.published.Load().leadership.local; d != nil {
		d.requestCheck(nodeCheck{nodeID, ticksIfSuspected})
	}
}

func (d *leader) requestCheck(s nodeCheck) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, known := d.nodeChecks[s]; !known {
		d.nodeChecks[s] = false
		d.checkRequested.raise()
	}
}

func (d *leader) watchNodes() {
	for node := range d.State().Nodes.All() {
		d.requestCheck(nodeCheck{node.ID, ticksIfSuspected})
	}
	for sweep := time.Tick(time.Second); ; {
		select {
		case <-d.checkRequested:
			d.startChecks()
		case <-d.gossipChanged:
			d.checkGossip()
		case <-sweep:
			d.checkGossip()
		case <-d.ctx.Done():
			return
		}
	}
}

func (d *leader) checkGossip() {
	for node := range d.State().Nodes.All() {
		switch d.gossip.Liveness(node.Instance) {
		case membership.Dead:
			d.requestCheck(nodeCheck{node.ID, ticksIfDead})
		case membership.Unknown:
			d.requestCheck(nodeCheck{node.ID, ticksIfSuspected})
		}
	}
}

func (d *leader) startChecks() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for s, started := range d.nodeChecks {
		if started {
			continue
		}
		d.nodeChecks[s] = true
		d.workers.Go(func() {
			d.check(s)
			d.mu.Lock()
			defer d.mu.Unlock()
			delete(d.nodeChecks, s)
		})
	}
}

func (d *leader) check(s nodeCheck) {
	node := d.raft.State().Nodes.Get(s.nodeID)
	if node == nil || node.ID == d.self.ID {
		return
	}
	if why := d.probe(node, s.ticks); why != nil {
		d.remove(node, why)
	}
}

func (d *leader) remove(node *state.Node, why error) {
	// A master that is itself cut off must not leave this in its log.
	if d.raft.VerifyLeader(d.ctx) == nil && d.raft.State().HasInstance(node) {
		d.log.Warn("removing a node", "name", node.Name, "reason", why)
		_ = d.commit(&state.Leave{Node: node, At: time.Now()}) // or the next master will
	}
}

// watchLag removes the nodes that answer but do not follow the state, as when a
// disk is full. Whatever is assigned to one would never start.
func (d *leader) watchLag() {
	for st := d.State(); d.ctx.Err() == nil; st, _ = d.Next(d.ctx, st) {
		var calls sync.WaitGroup
		for node := range st.Nodes.All() {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(d.ctx, lagTimeout)
				defer cancel()
				_, err := awaitAction.Call(ctx, d.transport, node.ID, &versionMessage{Version: st.Version})
				if errors.Is(err, context.DeadlineExceeded) && node.ID != d.self.ID {
					d.remove(node, errors.New("it does not apply the cluster state"))
				}
			})
		}
		calls.Wait()
		sleep(d.ctx, lagTimeout/3)
	}
}

// probe returns nil if a process answers within so many ticks.
func (d *leader) probe(node *state.Node, ticks int) error {
	ctx, cancel := context.WithCancel(d.ctx)
	defer cancel()
	verdict := make(chan error, 1)
	go func() { verdict <- d.ping(ctx, node) }()
	for range ticks {
		select {
		case err := <-verdict:
			return err
		case <-time.After(tick):
		}
	}
	return errors.New("it does not answer")
}

func (d *leader) ping(ctx context.Context, node *state.Node) error {
	for ctx.Err() == nil {
		answer, err := describeAction.Call(ctx, d.transport, node.ID, nil)
		switch {
		case transport.IsAbsent(err):
			return err
		case err != nil:
			sleep(ctx, tick/10)
		case answer.Node.Instance != node.Instance:
			return errors.New("it has restarted")
		default:
			return nil
		}
	}
	return ctx.Err()
}
