package allocate

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// A node's weight for an index combines its copies of that index with all its copies, in the ratio
// 55 to 45 as in Elasticsearch. A move is made only if the weights differ by more than oneCopy.
// Exactly then it lowers the weighted sum of the squares of those counts, so rebalancing always
// terminates.
const (
	perCopy        = 9
	perCopyOfIndex = 11
	oneCopy        = perCopy + perCopyOfIndex
)

func (n *node) weight() int { return perCopy*n.copies + perCopyOfIndex*n.indexCopies }

// rebalance starts the moves that improve the balance most. It does nothing while copies are
// starting or a node may still return, because either would change the weights.
func (m *model) rebalance() {
	if m.unsettled || !m.mayMoveMore() {
		return
	}
	// Each move starts from the node that is heaviest at that point. Otherwise a node could give
	// away too many copies, and have to get some back.
	for queues := m.overweightCopies(); m.mayMoveMore(); {
		var heaviest *node
		for _, n := range m.nodes {
			if len(queues[n.position]) > 0 && (heaviest == nil || n.copies > heaviest.copies) {
				heaviest = n
			}
		}
		if heaviest == nil {
			return
		}
		p := queues[heaviest.position][0].placement
		queues[heaviest.position] = queues[heaviest.position][1:]
		m.focus(p.shard.index)
		if to := m.betterNode(p); to != nil {
			m.place(p.onto(to), state.Relocate, Yes)
		}
	}
}

func (m *model) mayMoveMore() bool {
	return m.maxMoves == settings.Unlimited || m.relocating < m.maxMoves
}

type overweight struct {
	placement
	excess int // over the lightest node
}

// overweightCopies returns, by node position, the copies that might gain from a
// move, the likeliest first.
func (m *model) overweightCopies() [][]overweight {
	queues := make([][]overweight, len(m.nodes))
	var measured *index
	var lightest int
	m.eachCopy(func(p placement) {
		if !p.movable() || !m.mayRebalance(p) {
			return
		}
		if measured != p.shard.index {
			measured = p.shard.index
			lightest = p.from.weight()
			for _, n := range m.nodes {
				lightest = min(lightest, n.weight())
			}
		}
		if excess := p.from.weight() - lightest; excess > oneCopy {
			queues[p.from.position] = append(queues[p.from.position], overweight{p, excess})
		}
	})
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b overweight) int { return cmp.Compare(b.excess, a.excess) })
	}
	return queues
}

func (m *model) mayRebalance(p placement) bool {
	mode := cmp.Or(p.shard.index.rebalancing, m.rebalancing)
	return mode == "all" || mode == "primaries" && p.copy.Primary || mode == "replicas" && !p.copy.Primary
}

// betterNode returns the lightest node to which a move improves the balance, or nil. It only
// considers nodes with fewer copies of the index, so that no later move has to undo this one. That
// never blocks progress: a node with more copies than another has more of some index.
func (m *model) betterNode(p placement) (best *node) {
	limit := p.from.weight() - oneCopy
	for _, n := range m.nodes {
		if n.weight() < limit && n.indexCopies < p.from.indexCopies && m.decide(p.onto(n)) == Yes {
			best = n
			limit = n.weight()
		}
	}
	return best
}
