package allocate

import (
	"cmp"
	"slices"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// A node's weight for an index blends its copies of that index with all its
// copies, 55 to 45 as in Elasticsearch. A move lowers the weighted sum of the
// squares of those counts exactly when the weights differ by more than oneCopy,
// so rebalancing always comes to an end.
const (
	perCopy        = 9
	perCopyOfIndex = 11
	oneCopy        = perCopy + perCopyOfIndex
)

func (n *node) weight() int { return perCopy*n.copies + perCopyOfIndex*n.ofIndex }

// rebalance starts the moves that gain most. It waits for recoveries and for
// nodes that may return, since either changes the picture.
func (m *model) rebalance() {
	if m.unsettled || !m.mayMoveMore() {
		return
	}
	for _, candidate := range m.overweightCopies() {
		if !m.mayMoveMore() {
			return
		}
		m.focus(candidate.shard.index)
		if to := m.betterNode(candidate.placement); to != nil {
			m.place(candidate.onto(to), state.Relocate, Yes)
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

func (m *model) overweightCopies() (copies []overweight) {
	var measured *index
	var lightest int
	m.eachCopy(func(p placement) {
		if !p.movable() || !p.mayRebalance() {
			return
		}
		if measured != p.shard.index {
			measured, lightest = p.shard.index, p.from.weight()
			for _, n := range m.nodes {
				lightest = min(lightest, n.weight())
			}
		}
		if excess := p.from.weight() - lightest; excess > oneCopy {
			copies = append(copies, overweight{p, excess})
		}
	})
	slices.SortStableFunc(copies, func(a, b overweight) int { return cmp.Compare(b.excess, a.excess) })
	return copies
}

func (p placement) mayRebalance() bool {
	mode := p.shard.index.rebalancing
	return mode == "all" || mode == "primaries" && p.copy.Primary || mode == "replicas" && !p.copy.Primary
}

// betterNode returns the lightest node to which a move now improves the balance.
func (m *model) betterNode(p placement) (best *node) {
	limit := p.from.weight() - oneCopy
	for _, n := range m.nodes {
		if n.weight() < limit && m.decide(p.onto(n)) == Yes {
			best, limit = n, n.weight()
		}
	}
	return best
}
