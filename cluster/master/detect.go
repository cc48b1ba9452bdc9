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

// A node is removed only when the master itself cannot reach it. Gossip, broken connections and
// missed heartbeats only trigger a check. A dead process fails that at once, because its host
// refuses the connection. A silent one is given some time.
//
// That time is counted in ticks, so that a pause of the master does not count against other nodes.
const (
	tick = 250 * time.Millisecond

	ticksIfSuspected = 20
	ticksIfDead      = 4 // gossip has already found it silent for seconds

	lagTimeout = 30 * time.Second
)

// nodeCheck is a request to probe a node, which is removed unless it answers within ticks.
type nodeCheck struct {
	nodeID string
	ticks  int
}

// onConnectionLost reacts to a broken connection. A follower prepares for an election if the node
// was its leader, and the leader checks whether the node is alive.
func (s *Service) onConnectionLost(nodeID string) {
	if s.published.Load().leadership.leaderID == nodeID {
		s.raft.SuspectLeader()
	}
	s.checkFollower(nodeID)
}

func (s *Service) checkFollower(nodeID string) {
	if l := s.published.Load().leadership.local; l != nil {
		l.requestCheck(nodeCheck{nodeID, ticksIfSuspected})
	}
}

func (l *leader) requestCheck(s nodeCheck) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.nodeChecks[s]; !known {
		l.nodeChecks[s] = false
		l.checkRequested.raise()
	}
}

func (l *leader) watchNodes() {
	for node := range l.State().Nodes.All() {
		l.requestCheck(nodeCheck{node.ID, ticksIfSuspected})
	}
	for sweep := time.Tick(time.Second); ; {
		select {
		case <-l.checkRequested:
			l.startChecks()
		case <-l.gossipChanged:
			l.checkGossip()
		case <-sweep:
			l.checkGossip()
		case <-l.ctx.Done():
			return
		}
	}
}

func (l *leader) checkGossip() {
	for node := range l.State().Nodes.All() {
		switch l.gossip.Liveness(node.Instance) {
		case membership.Dead:
			l.requestCheck(nodeCheck{node.ID, ticksIfDead})
		case membership.Unknown:
			l.requestCheck(nodeCheck{node.ID, ticksIfSuspected})
		}
	}
}

func (l *leader) startChecks() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s, started := range l.nodeChecks {
		if started {
			continue
		}
		l.nodeChecks[s] = true
		l.workers.Go(func() {
			l.check(s)
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.nodeChecks, s)
		})
	}
}

func (l *leader) check(s nodeCheck) {
	node := l.raft.State().Nodes.Get(s.nodeID)
	if node == nil || node.ID == l.self.ID {
		return
	}
	if why := l.probe(node, s.ticks); why != nil {
		l.remove(node, why)
	}
}

func (l *leader) remove(node *state.Node, why error) {
	// A master that is itself cut off must not append a removal, which could be committed later.
	if l.raft.VerifyLeader(l.ctx) == nil && l.raft.State().HasInstance(node) {
		l.log.Warn("removing a node", "name", node.Name, "reason", why)
		// If this fails, the next master checks the node again.
		_ = l.commit(&state.Leave{Node: node, At: time.Now()})
	}
}

// watchLag removes the nodes that answer but do not apply the state, as happens when a disk is
// full. Copies that are assigned to such a node would never start.
func (l *leader) watchLag() {
	for st := l.State(); l.ctx.Err() == nil; st, _ = l.Next(l.ctx, st) {
		var calls sync.WaitGroup
		for node := range st.Nodes.All() {
			calls.Go(func() {
				ctx, cancel := context.WithTimeout(l.ctx, lagTimeout)
				defer cancel()
				_, err := awaitAction.Call(ctx, l.transport, node.ID, &versionMessage{Version: st.Version})
				if errors.Is(err, context.DeadlineExceeded) && node.ID != l.self.ID {
					l.remove(node, errors.New("it does not apply the cluster state"))
				}
			})
		}
		calls.Wait()
		sleep(l.ctx, lagTimeout/3)
	}
}

// probe returns nil if the node's process answers within the given number of ticks.
func (l *leader) probe(node *state.Node, ticks int) error {
	ctx, cancel := context.WithCancel(l.ctx)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- l.ping(ctx, node) }()
	for range ticks {
		select {
		case err := <-result:
			return err
		case <-time.After(tick):
		}
	}
	return errors.New("it does not answer")
}

func (l *leader) ping(ctx context.Context, node *state.Node) error {
	for ctx.Err() == nil {
		answer, err := describeAction.Call(ctx, l.transport, node.ID, nil)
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
