package master

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

// maxVoters survives three failures at once; more would only slow each commit.
const maxVoters = 7

// chooseVoters returns who should vote, the best first. Their number is odd, as
// an even one survives no more failures than the odd one below it. Once three, it
// stays at least three: shrinking to one would make that node's loss final.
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

// maintainVoters makes Raft's servers follow the nodes of the state.
func (d *leader) maintainVoters() {
	for d.ctx.Err() == nil {
		nodes := d.State().Nodes
		wait, cancel := context.WithCancel(d.ctx)
		if d.adjustServers() != nil {
			time.AfterFunc(2*tick, cancel)
		}
		_, _ = d.Await(wait, func(st *state.State) bool { return st.Nodes != nodes })
		cancel()
	}
}

func (d *leader) adjustServers() error {
	release, err := d.lockServers(d.ctx)
	if err != nil {
		return err
	}
	defer release()
	st := d.raft.State()
	servers := d.raft.Servers()
	chosen := chooseVoters(st, servers.Voters, d.self.ID)
	for _, id := range chosen {
		if slices.Contains(servers.Voters, id) {
			continue
		}
		// A new voter counts towards the majority at once, so it had better be alive.
		if err := d.probe(st.Nodes.Get(id), ticksIfDead); err != nil {
			return err
		}
		if err := d.raft.Promote(d.ctx, id); err != nil {
			return err
		}
	}
	if !canLead(st.Nodes.Get(d.self.ID)) && canLead(st.Nodes.Get(chosen[0])) {
		return d.raft.TransferLeadership(d.ctx, chosen[0])
	}
	return d.removeOtherServers(st, chosen)
}

// removeOtherServers takes the vote from the other voters, and stops sending the log to
// nodes that have left.
func (d *leader) removeOtherServers(st *state.State, chosen []string) error {
	servers := d.raft.Servers()
	var absent, present []string
	for _, id := range slices.Concat(servers.Others, servers.Voters) {
		switch {
		case id == d.self.ID || slices.Contains(chosen, id):
		case st.Nodes.Get(id) == nil:
			absent = append(absent, id)
		case slices.Contains(servers.Voters, id):
			present = append(present, id)
		}
	}
	for i, id := range append(absent, present...) {
		dismiss := d.raft.Demote
		if i < len(absent) {
			dismiss = d.raft.Remove
		}
		if !d.hasQuorumWithout(st, id) {
			return errors.New("too few voters would be left")
		}
		if err := dismiss(d.ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// hasQuorumWithout reports whether most of the other voters are members that answer. A
// voter that is not a member may be dead, or may be about to join and be what
// holds the majority up. Nothing could undo taking that one's vote away.
func (d *leader) hasQuorumWithout(st *state.State, id string) bool {
	voters := d.raft.Servers().Voters
	if !slices.Contains(voters, id) {
		return true
	}
	alive := 0
	for _, other := range voters {
		if node := st.Nodes.Get(other); other != id && node != nil && d.probe(node, ticksIfDead) == nil {
			alive++
		}
	}
	return 2*alive > len(voters)-1
}

// Voters returns the ids of the nodes that vote, as far as this one knows.
func (s *Service) Voters() []string { return s.raft.Servers().Voters }
