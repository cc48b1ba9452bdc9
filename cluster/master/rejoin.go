package master

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// A node that has lost its log has forgotten its votes, and the entries that it confirmed.
// It stays out of Raft until the master has taken it off the servers, and then joins as a new one would.
var forgetAction = transport.NewAction[state.Node, transport.None]("master/forget")

// IdentityStore is what a node keeps outside its log, so that it can tell if the log has been lost or rolled back.
type IdentityStore interface {
	// SaveClusterUUID durably ties the data folder to a cluster.
	SaveClusterUUID(uuid string) error
	// SaveProgress notes a state that the node has applied, and the addresses of the other voters.
	SaveProgress(applied *state.State, voters []string) error
	// Voters returns the addresses that were last saved.
	Voters() []string
	// IsRejoining reports whether the log was lost, and the master has yet to hear of it.
	IsRejoining() bool
	// EndRejoining notes that it has.
	EndRejoining() error
}

// progressInterval bounds how often the Ledger is written.
const progressInterval = time.Second

// requestRemoval ends the rejoining, if there is one. The node is tied to the leader's cluster
// only once that has committed something, as it may be what is left of a cluster that has ended.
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
	d, err := s.awaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.checkUnique(ctx, node); err != nil {
		return nil, err
	}
	release, err := d.lockServers(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	return nil, d.raft.Remove(ctx, node.ID)
}

func (s *Service) saveProgressLoop() {
	for st := s.State(); s.ctx.Err() == nil; {
		s.saveProgress()
		sleep(s.ctx, progressInterval)
		wait, cancel := context.WithTimeout(s.ctx, 10*progressInterval) // the voters change without a new state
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
