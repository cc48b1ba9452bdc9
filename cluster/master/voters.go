package master

import (
	"cmp"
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
	candidates, able := slices.Clone(voters), 0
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

// keepVoters makes Raft's servers follow the nodes of the state.
func (d *duties) keepVoters() {
	for d.ctx.Err() == nil {
		nodes := d.State().Nodes
		if d.adjustServers() != nil {
			sleep(d.ctx, 500*time.Millisecond)
			continue
		}
		_, _ = d.Await(d.ctx, func(st *state.State) bool { return st.Nodes != nodes })
	}
}

func (d *duties) adjustServers() error {
	release, err := d.holdServers(d.ctx)
	if err != nil {
		return err
	}
	defer release()
	st, servers := d.raft.State(), d.raft.Servers()
	chosen := chooseVoters(st, servers.Voters, d.self.ID)
	for _, id := range chosen {
		if slices.Contains(servers.Voters, id) {
			continue
		}
		// A new voter counts towards the majority at once, so it had better be alive.
		if err := d.reach(st.Nodes.Get(id), ticksIfDead); err != nil {
			return err
		}
		if err := d.raft.Promote(d.ctx, id); err != nil {
			return err
		}
	}
	if !canLead(st.Nodes.Get(d.self.ID)) && canLead(st.Nodes.Get(chosen[0])) {
		return d.raft.Abdicate(d.ctx, chosen[0])
	}
	// The absent go first, so that those who remain always include a majority.
	for _, id := range slices.Concat(servers.Voters, servers.Others) {
		if st.Nodes.Get(id) == nil && !slices.Contains(chosen, id) && id != d.self.ID {
			if err := d.raft.Remove(d.ctx, id); err != nil {
				return err
			}
		}
	}
	for _, id := range d.raft.Servers().Voters {
		if !slices.Contains(chosen, id) && id != d.self.ID {
			if err := d.raft.Demote(d.ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// Voters returns the ids of the nodes that vote, as far as this one knows.
func (s *Service) Voters() []string { return s.raft.Servers().Voters }
