package master

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// A node that has lost its log has forgotten its votes, and the entries that it confirmed. It stays
// out of Raft until the master has removed it from the configuration, and then joins like a new
// node.
var forgetAction = transport.NewAction[state.Node, transport.None]("master/forget")

// IdentityStore holds what a node keeps outside its log, so that it can tell if the log has been
// lost or rolled back.
type IdentityStore interface {
	// SaveClusterUUID durably ties the data folder to a cluster.
	SaveClusterUUID(uuid string) error
	// SaveProgress notes a state that the node has applied, and the addresses of the other voters.
	SaveProgress(applied *state.State, voters []string) error
	// Voters returns the addresses that were last saved.
	Voters() []string
	// IsRejoining reports whether the log was lost, and the master has not yet removed this node
	// from Raft.
	IsRejoining() bool
	// EndRejoining records that the master has removed this node from Raft.
	EndRejoining() error
}

// progressInterval bounds how often the IdentityStore is written.
const progressInterval = time.Second

// requestRemoval asks the leader to remove this node from Raft, if the node is rejoining. The node
// binds itself to the leader's cluster only after that is committed, because the leader may be a
// remnant of a cluster that no longer has a majority.
func (s *Service) requestRemoval(ctx context.Context, leader *peerInfo) error {
	if !s.config.Identity.IsRejoining() {
		return nil
	}
	if _, err := forgetAction.Call(ctx, s.transport, leader.Node.ID, s.self); err != nil {
		return err
	}
	if err := s.bindToCluster(leader.ClusterUUID); err != nil {
		return err
	}
	return s.config.Identity.EndRejoining()
}

func (s *Service) handleForget(ctx context.Context, node *state.Node) (*transport.None, error) {
	l, err := s.awaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.checkUnique(ctx, node); err != nil {
		return nil, err
	}
	release, err := l.lockServers(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return nil, l.raft.Remove(ctx, node.ID)
}

func (s *Service) saveProgressLoop() {
	for st := s.State(); s.ctx.Err() == nil; {
		s.saveProgress()
		sleep(s.ctx, progressInterval)
		// The wait has a timeout, because the voters can change without a new state.
		wait, cancel := context.WithTimeout(s.ctx, 10*progressInterval)
		st, _ = s.Next(wait, st)
		cancel()
	}
}

func (s *Service) saveProgress() {
	st := s.State()
	if !st.Joined() {
		return
	}
	voters := s.raft.VoterAddresses()
	slices.Sort(voters)
	if err := s.config.Identity.SaveProgress(st, slices.Compact(voters)); err != nil {
		s.log.Debug("cannot note how far the cluster state has come", "error", err)
	}
}
