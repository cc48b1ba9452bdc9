package allocate

import (
	"cmp"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// model is the cluster as it will be once the moves under way, and those decided so far, have
// finished. One round builds and owns it, and never changes the State.
//
// Each node's indexCopies counts the copies of the focused index only, so focus must be called
// before a copy is weighed or placed.
type model struct {
	Input
	policy
	nodes   []*node // the data nodes
	byID    map[string]*node
	indices []*index
	focused *index // the index that node.indexCopies counts

	relocating int
	unsettled  bool // some copy is starting, or is about to
	manual     bool // an operator asks, so the enable settings do not apply

	moves []state.Move
	wake  time.Duration
}

// policy is the cluster's settings, parsed once for the round.
type policy struct {
	allocation, rebalancing                        string
	maxCopies, maxRecoveries, maxOpening, maxMoves int
	zones                                          []awareness
}

// awareness is an attribute over whose values copies are spread.
type awareness struct {
	attribute string
	values    int
}

type node struct {
	*state.Node
	position    int
	filteredOut string     // why the cluster's filters exclude it, if they do
	disk        *diskSpace // nil if unknown

	copies, indexCopies         int
	incoming, outgoing, opening int // recoveries
}

type index struct {
	*state.Index
	*indexPolicy
	shards []shard
}

// indexPolicy is an index's settings, parsed.
type indexPolicy struct {
	filters                         filters
	allocation, rebalancing         string // empty if the cluster's setting applies
	maxCopies, maxRetries, priority int
	expand                          settings.ReplicaRange
}

// Memo spares a round the parsing of the settings of each index that has not changed since the last round.
// The zero value is empty.
type Memo struct{ policies map[*state.Index]*indexPolicy }

type shard struct {
	*state.Shard
	id      state.ShardID
	index   *index
	holders []*node // where its copies will be
	size    int64
}

// placement is a proposal to have one copy on one node, which the rules decide on.
type placement struct {
	shard *shard
	copy  *state.Copy
	from  *node // nil if the copy is unassigned
	to    *node
}

func (p placement) onto(n *node) placement { p.to = n; return p }

// isNew reports whether the copy is a primary that has never started.
func (p placement) isNew() bool { return p.copy.Primary && p.shard.IsNew() }

// startsFromOwnDisk reports whether the copy is a primary that must start from its own files.
func (p placement) startsFromOwnDisk() bool { return p.copy.Primary && p.from == nil && !p.isNew() }

// movable reports whether the copy is started and not yet on its way elsewhere.
func (p placement) movable() bool {
	return p.copy.Status == state.Started && slices.Contains(p.shard.holders, p.from)
}

func newModel(in Input) *model {
	m := &model{Input: in, byID: map[string]*node{}}
	filters := parseFilters(in.Settings, settings.AllocationRequire, settings.AllocationInclude, settings.AllocationExclude)
	for i, member := range in.State.DataNodes() {
		n := &node{Node: member, position: i, filteredOut: filters.exclusionReason(member), disk: in.spaceOf(member.ID)}
		m.nodes = append(m.nodes, n)
		m.byID[n.ID] = n
	}
	m.policy = policy{
		allocation:    settings.AllocationEnable.Get(in.Settings),
		rebalancing:   settings.RebalanceEnable.Get(in.Settings),
		maxCopies:     settings.TotalShardsPerNode.Get(in.Settings),
		maxRecoveries: settings.ConcurrentRecoveries.Get(in.Settings),
		maxOpening:    settings.InitialPrimaryRecoveries.Get(in.Settings),
		maxMoves:      settings.ConcurrentRebalance.Get(in.Settings),
		zones:         m.parseAwareness(),
	}
	memo := cmp.Or(in.Memo, new(Memo))
	policies := make(map[*state.Index]*indexPolicy, in.State.Indices.Len())
	for ix := range in.State.Indices.All() {
		parsed := memo.policies[ix]
		if parsed == nil {
			parsed = parseIndexPolicy(ix.Settings)
		}
		policies[ix] = parsed
		m.addIndex(ix, parsed)
	}
	memo.policies = policies
	slices.SortStableFunc(m.indices, func(a, b *index) int { return b.priority - a.priority })
	return m
}

func (m *model) parseAwareness() (zones []awareness) {
	forced := settings.AwarenessForce.Group(m.Settings)
	for _, attribute := range settings.AwarenessAttributes.Get(m.Settings) {
		values := forced[attribute+".values"]
		for _, n := range m.nodes {
			if value, ok := n.Attributes[attribute]; ok {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		zones = append(zones, awareness{attribute, len(slices.Compact(values))})
	}
	return zones
}

func parseIndexPolicy(values settings.Values) *indexPolicy {
	ix := &indexPolicy{
		filters:    parseFilters(values, settings.IndexAllocationRequire, settings.IndexAllocationInclude, settings.IndexAllocationExclude),
		priority:   settings.Priority.Get(values),
		expand:     settings.AutoExpandReplicas.Get(values),
		maxCopies:  settings.IndexTotalShardsPerNode.Get(values),
		maxRetries: settings.AllocationMaxRetries.Get(values),
	}
	if settings.IndexAllocationEnable.IsSet(values) {
		ix.allocation = settings.IndexAllocationEnable.Get(values)
	}
	if settings.IndexRebalanceEnable.IsSet(values) {
		ix.rebalancing = settings.IndexRebalanceEnable.Get(values)
	}
	return ix
}

func (m *model) addIndex(source *state.Index, parsed *indexPolicy) {
	ix := &index{Index: source, indexPolicy: parsed, shards: make([]shard, len(source.Shards))}
	for number, copies := range source.Shards {
		sh := &ix.shards[number]
		*sh = shard{Shard: copies, id: source.ShardID(number), index: ix}
		sh.size = m.Disks[copies.Primary().Node].sizeOf(sh.id)
		for i := range copies.Copies {
			m.addCopy(sh, &copies.Copies[i])
		}
	}
	m.indices = append(m.indices, ix)
}

func (m *model) addCopy(sh *shard, c *state.Copy) {
	n := m.byID[c.Node]
	switch {
	case n == nil:
		m.unsettled = m.unsettled || sh.index.Delay(c, m.Now) > 0
		return
	case c.Status == state.Initializing:
		m.countRecovery(sh, c.Primary, n)
		n.disk.expect(sh.size - m.Disks[n.ID].sizeOf(sh.id))
		if c.Replaces != "" {
			m.relocating++
		} else {
			m.unsettled = true
		}
	case sh.Target(*c) != nil:
		n.disk.release(sh.size)
		return
	}
	sh.holders = append(sh.holders, n)
	n.copies++
}

func (m *model) countRecovery(sh *shard, fromOwnDisk bool, to *node) {
	if fromOwnDisk {
		to.opening++
		return
	}
	to.incoming++
	if source := m.byID[sh.Primary().Node]; source != nil {
		source.outgoing++
	}
}

// focus makes each node's indexCopies count the copies of ix.
func (m *model) focus(ix *index) {
	if m.focused == ix {
		return
	}
	m.count(m.focused, -1)
	m.count(ix, +1)
	m.focused = ix
}

func (m *model) count(ix *index, delta int) {
	if ix == nil {
		return
	}
	for i := range ix.shards {
		for _, n := range ix.shards[i].holders {
			n.indexCopies += delta
		}
	}
}

// eachCopy visits every copy, with its index in focus.
func (m *model) eachCopy(visit func(placement)) {
	for _, ix := range m.indices {
		m.focus(ix)
		for i := range ix.shards {
			sh := &ix.shards[i]
			for j := range sh.Copies {
				visit(placement{shard: sh, copy: &sh.Copies[j], from: m.byID[sh.Copies[j].Node]})
			}
		}
	}
}

// place puts a copy of the focused index on a node. A throttled move is not
// made yet, but the node keeps room for it.
func (m *model) place(p placement, kind state.MoveKind, decision Decision) {
	move := state.Move{Kind: kind, Shard: p.shard.id, To: p.to.ID}
	if p.from != nil {
		move.From = p.from.ID
		p.shard.holders = slices.DeleteFunc(p.shard.holders, func(n *node) bool { return n == p.from })
		p.from.copies--
		p.from.indexCopies--
		p.from.disk.release(p.shard.size)
	}
	p.shard.holders = append(p.shard.holders, p.to)
	p.to.copies++
	p.to.indexCopies++
	p.to.disk.expect(p.shard.size)
	m.unsettled = m.unsettled || p.from == nil
	if decision == Throttle {
		return
	}
	if p.from != nil {
		m.relocating++
	}
	m.countRecovery(p.shard, p.copy.Primary && p.from == nil, p.to)
	m.moves = append(m.moves, move)
}

func (m *model) wakeIn(d time.Duration) {
	if d > 0 && (m.wake == 0 || d < m.wake) {
		m.wake = d
	}
}
