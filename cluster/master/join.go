package master

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

const (
	joinInterval        = 250 * time.Millisecond
	joinTimeout         = 5 * time.Second
	describeTimeout     = time.Second
	joinWarningInterval = 10 * time.Second
)

var (
	describeAction = transport.NewAction[transport.None, peerInfo]("master/describe")
	joinAction     = transport.NewAction[state.Node, versionMessage]("master/join")
)

// peerInfo is what a node reports about itself. It answers even before it has joined a cluster.
type peerInfo struct {
	Node        *state.Node
	ClusterUUID string
	Blank       bool // it has never been part of a cluster
	Leads       bool
}

func (s *Service) handleDescribe(context.Context, *transport.None) (*peerInfo, error) {
	uuid := s.transport.Self().ClusterUUID
	blank := uuid == "" && s.raft.IsBlank() && !s.config.Identity.IsRejoining()
	return &peerInfo{Node: s.self, ClusterUUID: uuid, Blank: blank, Leads: s.raft.Leader() == s.self.ID}, nil
}

// joinLoop joins the cluster, and joins it again whenever this node has no master.
func (s *Service) joinLoop() {
	for {
		_, err := s.Await(s.ctx, func(st *state.State) bool { return st.Master == "" })
		if err != nil || s.ctx.Err() != nil || s.leaving.Load() {
			return
		}
		nextWarning := time.Now().Add(joinWarningInterval)
		for v := s.published.Load(); v.state.Master == "" && s.ctx.Err() == nil && !s.leaving.Load(); v = s.published.Load() {
			peers, err := s.seekMaster(v.leadership)
			if time.Now().After(nextWarning) {
				s.logJoinFailure(peers, err)
				nextWarning = time.Now().Add(joinWarningInterval)
			}
			select {
			case <-v.outdated:
			case <-s.gossipChanged:
			case <-time.After(joinInterval):
			case <-s.ctx.Done():
			}
		}
	}
}

// seekMaster makes one attempt to join the cluster, or to bootstrap it.
func (s *Service) seekMaster(r *leadership) ([]*peerInfo, error) {
	ctx, cancel := context.WithTimeout(r.ctx, joinTimeout)
	defer cancel()
	if r.leaderID != "" {
		_, err := joinAction.Call(ctx, s.transport, r.leaderID, s.self)
		return nil, err
	}
	peers := s.describeCandidates(ctx)
	for _, peer := range peers {
		if !peer.Leads || peer.ClusterUUID == "" {
			continue
		}
		// The node binds itself to the cluster before it joins, so that two clusters never both
		// send it their logs.
		err := s.requestRemoval(ctx, peer)
		if err == nil {
			err = s.bindToCluster(peer.ClusterUUID)
		}
		if err == nil {
			_, err = joinAction.Call(ctx, s.transport, peer.Node.ID, s.self)
		}
		return peers, err
	}
	if voters := s.bootstrapVoters(peers); voters != nil {
		return peers, s.raft.Bootstrap(voters)
	}
	return peers, nil
}

// describeCandidates asks the master-eligible nodes that gossip knows of. One
// that does not answer has no Node.
func (s *Service) describeCandidates(ctx context.Context) (peers []*peerInfo) {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	var calls sync.WaitGroup
	for _, member := range s.gossip.Members() {
		if !member.MasterEligible {
			continue
		}
		peer := new(peerInfo)
		peers = append(peers, peer)
		calls.Go(func() {
			if answer, err := describeAction.Call(ctx, s.transport, member.NodeID, nil); err == nil {
				*peer = *answer
			}
		})
	}
	calls.Wait()
	return peers
}

// bootstrapVoters returns the first voters of a new cluster if this node should bootstrap one now,
// and otherwise nil. That requires that no discovered node belongs to a cluster, that a majority of
// cluster.initial_master_nodes has been discovered, and that this node is the first of them by
// name.
//
// A name that was not discovered gets a placeholder voter that never answers. So two nodes that
// bootstrap at the same time still need overlapping majorities to elect a master.
func (s *Service) bootstrapVoters(peers []*peerInfo) (voters []string) {
	if len(peers) == 0 || slices.ContainsFunc(peers, func(p *peerInfo) bool { return !p.Blank }) {
		return nil
	}
	names := settings.InitialMasterNodes.Get(s.config.Settings)
	if len(names) == 0 && len(settings.SeedHosts.Get(s.config.Settings)) == 0 {
		names = []string{s.self.Name}
	}
	var present []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		id := "absent:" + name
		if i := slices.IndexFunc(peers, func(p *peerInfo) bool { return p.Node.Name == name }); i >= 0 {
			id = peers[i].Node.ID
			present = append(present, id)
		}
		voters = append(voters, id)
	}
	if 2*len(present) <= len(voters) || present[0] != s.self.ID {
		return nil
	}
	return voters
}

func (s *Service) logJoinFailure(peers []*peerInfo, err error) {
	var found []string
	for _, peer := range peers {
		if peer.Node != nil {
			found = append(found, peer.Node.Name+" ("+peer.Node.ID+")")
		}
	}
	switch {
	case err != nil:
		s.log.Warn("cannot join the cluster", "error", err)
	case s.config.Identity.IsRejoining():
		s.log.Warn("this node has no cluster state, and waits for a master; if none can be elected, see \"taut repair --help\"",
			"found", found)
	case s.raft.IsBlank():
		s.log.Warn("no cluster found; a new one forms when most of cluster.initial_master_nodes are up",
			"initial_master_nodes", settings.InitialMasterNodes.Get(s.config.Settings), "found", found, "seed_hosts", s.seeds())
	default:
		s.log.Warn("no master; an election needs most of the voters, or else \"taut repair --new-cluster\"",
			"voters", s.raft.Servers().Voters, "found", found)
	}
}

func (s *Service) handleJoin(ctx context.Context, node *state.Node) (*versionMessage, error) {
	l, err := s.awaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	return nil, l.admit(ctx, node)
}

func (l *leader) admit(ctx context.Context, node *state.Node) error {
	if err := l.raft.State().CheckLevel(node); err != nil {
		return err
	}
	if err := l.checkUnique(ctx, node); err != nil {
		return err
	}
	// This also proves that the master can reach the node, and not only the reverse.
	if err := l.measure(ctx, node.ID); err != nil {
		return err
	}
	release, err := l.lockServers(ctx)
	if err != nil {
		return err
	}
	defer release()
	if servers := l.raft.Servers(); !slices.Contains(servers.Voters, node.ID) && !slices.Contains(servers.Others, node.ID) {
		if err := l.raft.Add(ctx, node.ID); err != nil {
			return err
		}
	}
	if l.raft.State().HasInstance(node) {
		return nil
	}
	return l.commit(&state.Join{Node: node, At: time.Now()})
}

// checkUnique refuses a node whose id is in use at another address.
func (l *leader) checkUnique(ctx context.Context, node *state.Node) error {
	existing := l.raft.State().Nodes.Get(node.ID)
	if existing == nil || existing.Address == node.Address || node.ID == l.self.ID {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	conn, err := l.transport.Dial(ctx, transport.GossipStreams, existing.Address)
	if err != nil {
		return nil
	}
	defer conn.Close()
	if conn.Peer.NodeID != node.ID || conn.Peer.Address == node.Address {
		return nil
	}
	return compat.IllegalArgument("node [%s] at %s has the same id [%s]; a data folder must not be copied", existing.Name,
		existing.Address, node.ID)
}

func withDefaultPort(seed string) string {
	if _, _, err := net.SplitHostPort(seed); err == nil {
		return seed
	}
	return net.JoinHostPort(strings.Trim(seed, "[]"), settings.TransportPort.Default)
}
