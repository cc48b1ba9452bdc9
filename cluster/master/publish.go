package master

import (
	"context"

	"github.com/taut-search/taut/cluster/state"
)

// leadership is a period in which this node knows one Raft leader in one term, or knows none. It is
// immutable. Its context ends with the period, which cancels the calls to that leader.
type leadership struct {
	leaderID string
	term     uint64
	ctx      context.Context
	end      context.CancelFunc
	local    *leader // nil unless the leader is this node
}

func (s *Service) newLeadership(leader string, term uint64) *leadership {
	r := &leadership{leaderID: leader, term: term}
	r.ctx, r.end = context.WithCancel(s.ctx)
	if leader == s.self.ID {
		r.local = newLeader(r.ctx, s)
	}
	return r
}

func (s *Service) publishLoop() {
	for {
		s.publish()
		select {
		case <-s.raftChanged:
		case <-s.ctx.Done():
			return
		}
	}
}

// publish publishes Raft's latest state and leader, if either has changed. Only publishLoop calls
// it.
func (s *Service) publish() {
	old := s.published.Load()
	next := &publishedState{state: old.state, settings: old.settings, leadership: old.leadership, outdated: make(chan struct{})}
	if leader, term := s.raft.Leader(), s.raft.Term(); leader != old.leadership.leaderID || leader != "" && term != old.leadership.term {
		old.leadership.end()
		next.leadership = s.newLeadership(leader, term)
	}
	if st := s.visibleState(old.state, next.leadership.leaderID); st != old.state {
		next.state = st
		if !st.Persistent.Equal(old.state.Persistent) || !st.Transient.Equal(old.state.Transient) {
			next.settings = s.config.Settings.Merge(st.Persistent).Merge(st.Transient)
		}
		s.trackNodes(old.state, st)
		for _, apply := range s.appliers {
			apply(st)
		}
	}
	if next.state == old.state && next.leadership == old.leadership {
		return
	}
	s.published.Store(next)
	close(old.outdated)
	if next.leadership != old.leadership && next.leadership.local != nil {
		s.workers.Go(next.leadership.local.run)
	}
}

// visibleState returns the state that this process may act on. A restart replays old states, and
// acting on one of them could delete a shard. So no state is published before the one in which this
// process joined, which is known to be recent.
func (s *Service) visibleState(shown *state.State, leader string) *state.State {
	latest := *s.raft.State()
	if latest.UUID != "" {
		if err := s.bindToCluster(latest.UUID); err != nil {
			s.config.OnFatal(err)
			return shown
		}
	}
	isMember := latest.HasInstance(s.self)
	if isMember && latest.Nodes.Get(leader) != nil {
		latest.Master = leader
	}
	if !isMember && !shown.Joined() || latest.Version == shown.Version && latest.Master == shown.Master {
		return shown
	}
	return &latest
}

// trackNodes logs changes of the master and of the members, and updates the transport's addresses
// and connections.
func (s *Service) trackNodes(old, next *state.State) {
	if next.Master != old.Master {
		if next.Master == "" {
			s.log.Info("there is no master")
		} else {
			s.log.Info("following the master", "master", next.Nodes.Get(next.Master).Name)
		}
	}
	if next.Nodes == old.Nodes {
		return
	}
	for node := range old.Nodes.All() {
		if next.Nodes.Get(node.ID) == nil {
			s.log.Info("a node left", "name", node.Name)
			if !node.Leaving {
				// A node that leaves gracefully is allowed to finish its calls.
				s.transport.Disconnect(node.ID)
			}
		}
	}
	for node := range next.Nodes.All() {
		if old.HasInstance(node) || node.ID == s.self.ID {
			continue
		}
		if !old.Joined() {
			// The node may have restarted at another address since, which a handshake may already
			// have recorded.
			s.transport.SuggestAddress(node.ID, node.Address)
			continue
		}
		s.log.Info("a node joined", "name", node.Name, "address", node.Address)
		s.transport.SetAddress(node.ID, node.Address)
	}
}
