package master

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

// maxVoters is enough to survive three failures at once. More voters would only slow each commit.
const maxVoters = 7

// chooseVoters returns the nodes that should vote, the best first. Their number is odd, because an
// even number survives no more failures than the odd one below it. Once there are three, there are
// never fewer: with one voter, the loss of that node would be final.
func chooseVoters(st *state.State, voters []string, leader string) []string {
	candidates := slices.Clone(voters)
	able := 0
	for node := range st.Nodes.All() {
		if canLead(node) {
			able++
			if !slices.Contains(voters, node.ID) {
				candidates = append(candidates, node.ID)
			}
		}
	}
	rank := func(id string) int {
		switch node := st.Nodes.Get(id); {
		case node == nil:
			return 3
		case !canLead(node):
			return 2
		case id != leader:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(candidates, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	wanted := max(1, min(able-1+able%2, maxVoters))
	if len(voters) >= 3 {
		wanted = max(wanted, 3)
	}
	return candidates[:wanted]
}

func canLead(node *state.Node) bool { return node != nil && node.MasterEligible() && !node.Leaving }

// maintainVoters keeps Raft's configuration in line with the members of the cluster.
func (l *leader) maintainVoters() {
	for l.ctx.Err() == nil {
		nodes := l.State().Nodes
		wait, cancel := context.WithCancel(l.ctx)
		if l.adjustServers() != nil {
			time.AfterFunc(2*tick, cancel)
		}
		_, _ = l.Await(wait, func(st *state.State) bool { return st.Nodes != nodes })
		cancel()
	}
}

func (l *leader) adjustServers() error {
	release, err := l.lockServers(l.ctx)
	if err != nil {
		return err
	}
	defer release()
	st := l.raft.State()
	servers := l.raft.Servers()
	chosen := chooseVoters(st, servers.Voters, l.self.ID)
	for _, id := range chosen {
		if slices.Contains(servers.Voters, id) {
			continue
		}
		// A new voter counts towards the majority at once, so it is promoted only if it answers.
		if err := l.probe(st.Nodes.Get(id), ticksIfDead); err != nil {
			return err
		}
		if err := l.raft.Promote(l.ctx, id); err != nil {
			return err
		}
	}
	if !canLead(st.Nodes.Get(l.self.ID)) && canLead(st.Nodes.Get(chosen[0])) {
		return l.raft.TransferLeadership(l.ctx, chosen[0])
	}
	return l.removeOtherServers(st, chosen)
}

// removeOtherServers demotes the voters that were not chosen, and removes the nodes that have left
// from Raft.
func (l *leader) removeOtherServers(st *state.State, chosen []string) error {
	servers := l.raft.Servers()
	var absent, present []string
	for _, id := range slices.Concat(servers.Others, servers.Voters) {
		switch {
		case id == l.self.ID || slices.Contains(chosen, id):
		case st.Nodes.Get(id) == nil:
			absent = append(absent, id)
		case slices.Contains(servers.Voters, id):
			present = append(present, id)
		}
	}
	for i, id := range append(absent, present...) {
		remove := l.raft.Demote
		if i < len(absent) {
			remove = l.raft.Remove
		}
		if !l.hasQuorumWithout(st, id) {
			return errors.New("too few voters would be left")
		}
		if err := remove(l.ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// hasQuorumWithout reports whether a majority of the other voters are members that answer. A voter
// that is not a member may be dead, or may be about to rejoin and be needed for the majority.
// Removing its vote could then never be undone.
func (l *leader) hasQuorumWithout(st *state.State, id string) bool {
	voters := l.raft.Servers().Voters
	if !slices.Contains(voters, id) {
		return true
	}
	alive := 0
	for _, other := range voters {
		if node := st.Nodes.Get(other); other != id && node != nil && l.probe(node, ticksIfDead) == nil {
			alive++
		}
	}
	return 2*alive > len(voters)-1
}

// Voters returns the ids of the nodes that vote, as far as this one knows.
func (s *Service) Voters() []string { return s.raft.Servers().Voters }
