package allocate

import (
	"cmp"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// Decision says whether a copy may be on a node. Of several decisions, the lowest wins.
type Decision uint8

// The decisions.
const (
	No       Decision = iota
	Throttle          // yes, but not yet
	Yes
)

func (d Decision) String() string { return [...]string{"NO", "THROTTLE", "YES"}[d] }

// rule is one condition on placements, under the name of Elasticsearch's decider.
type rule struct {
	name  string
	check func(*model, placement) (Decision, string)
	// evicts is set if a copy that breaks the rule must leave its node.
	evicts bool
	// absolute is set if the rule also applies to a primary that can only start from its own files.
	// Other rules let that primary start, and move it afterwards.
	absolute bool
}

var rules = []rule{
	{name: "same_shard", check: checkSameShard, absolute: true},
	{name: "valid_shard_copy", check: checkInSync, absolute: true},
	{name: "replica_after_primary_active", check: checkPrimaryActive},
	{name: "max_retry", check: checkRetries, absolute: true},
	{name: "node_shutdown", check: checkLeaving, absolute: true},
	{name: "node_version", check: checkLevel},
	{name: "enable", check: checkEnabled},
	{name: "filter", check: checkFilters, evicts: true},
	{name: "disk_threshold", check: checkDisk, evicts: true},
	{name: "shards_limit", check: checkCopyLimits, evicts: true},
	{name: "awareness", check: checkAwareness, evicts: true},
	{name: "throttling", check: checkRecoveries, absolute: true},
}

func (r *rule) appliesTo(p placement) bool {
	if p.to == p.from {
		return r.evicts
	}
	return r.absolute || !p.startsFromOwnDisk()
}

// decide returns whether a copy may be assigned or moved to p.to, which must not be its current
// node.
func (m *model) decide(p placement) Decision {
	if p.to == p.from {
		return No
	}
	return m.applyRules(p)
}

func (m *model) mayRemain(p placement) bool { return m.applyRules(p.onto(p.from)) != No }

func (m *model) applyRules(p placement) Decision {
	decision := Yes
	for i := 0; i < len(rules) && decision != No; i++ {
		if rules[i].appliesTo(p) {
			d, _ := rules[i].check(m, p)
			decision = min(decision, d)
		}
	}
	return decision
}

func checkSameShard(_ *model, p placement) (Decision, string) {
	if slices.Contains(p.shard.holders, p.to) || p.shard.On(p.to.ID) != nil {
		return No, "a copy of this shard is already allocated to this node"
	}
	return Yes, "this node holds no copy of this shard"
}

func checkInSync(_ *model, p placement) (Decision, string) {
	if p.startsFromOwnDisk() && !p.shard.InSyncOn(p.to.ID) {
		return No, "this node has no copy that is known to hold every acknowledged write"
	}
	return Yes, "no acknowledged write would be lost"
}

func checkPrimaryActive(_ *model, p placement) (Decision, string) {
	if !p.copy.Primary && p.shard.Primary().Status != state.Started {
		return No, "the primary of this replica is not active"
	}
	return Yes, "the copy does not wait for a primary"
}

// retryDelays are the waits after the first failure in a row, the second, and so on.
var retryDelays = []time.Duration{0, 2 * time.Second, 8 * time.Second, 30 * time.Second}

func checkRetries(m *model, p placement) (Decision, string) {
	failed := p.copy.Unassigned
	if p.from != nil {
		failed = p.copy.FailedMove
	}
	if failed == nil || failed.Failures == 0 {
		return Yes, "the copy has no failures"
	}
	if failed.Failures >= p.shard.index.maxRetries {
		return No, "the copy has failed as often as [index.allocation.max_retries] allows; " +
			"remove the cause, then call [POST /_cluster/reroute?retry_failed]"
	}
	delay := retryDelays[min(failed.Failures, len(retryDelays))-1]
	if wait := delay - max(0, m.Now.Sub(failed.At)); wait > 0 && !m.manual {
		m.wakeIn(wait)
		return Throttle, "the copy has just failed, and will be tried again shortly"
	}
	return Yes, "the copy has failed, but has retries left"
}

func checkLeaving(_ *model, p placement) (Decision, string) {
	if p.to.Leaving {
		return No, "the node is shutting down"
	}
	return Yes, "the node is not shutting down"
}

// checkLevel keeps files from going to a node that may be too old to read them.
func checkLevel(m *model, p placement) (Decision, string) {
	if source := m.byID[p.shard.Primary().Node]; source != nil && p.to.Level < source.Level {
		return No, "the primary's node has a higher feature level than this one"
	}
	if p.isNew() && p.shard.index.Origin != nil && slices.ContainsFunc(m.nodes, func(n *node) bool { return n.Level > p.to.Level }) {
		return No, "the shard's files may come from a node with a higher feature level than this one"
	}
	return Yes, "the node can read the shard's files"
}

func checkEnabled(m *model, p placement) (Decision, string) {
	mode := cmp.Or(p.shard.index.allocation, m.allocation)
	if m.manual || mode == "all" || mode == "primaries" && p.copy.Primary || mode == "new_primaries" && p.isNew() {
		return Yes, "allocation is enabled"
	}
	return No, "[cluster.routing.allocation.enable] or [index.routing.allocation.enable] forbids allocating this copy"
}

func checkFilters(_ *model, p placement) (Decision, string) {
	if p.to.filteredOut != "" {
		return No, p.to.filteredOut
	}
	if reason := p.shard.index.filters.exclusionReason(p.to.Node); reason != "" {
		return No, reason
	}
	return Yes, "the node passes the include, exclude and require filters"
}

func checkCopyLimits(m *model, p placement) (Decision, string) {
	exceeds := func(held, limit int) bool {
		if p.to != p.from {
			held++
		}
		return limit > 0 && held > limit
	}
	switch {
	case exceeds(p.to.indexCopies, p.shard.index.maxCopies):
		return No, "the node would hold more copies of this index than [index.routing.allocation.total_shards_per_node]"
	case exceeds(p.to.copies, m.maxCopies):
		return No, "the node would hold more copies than [cluster.routing.allocation.total_shards_per_node]"
	}
	return Yes, "the node is within the limits on its number of copies"
}

func checkAwareness(m *model, p placement) (Decision, string) {
	for _, zone := range m.zones {
		value, ok := p.to.Attributes[zone.attribute]
		if !ok {
			return No, "the node lacks an attribute named in [cluster.routing.allocation.awareness.attributes]"
		}
		together := 1
		for _, n := range p.shard.holders {
			if n != p.from && n != p.to && n.Attributes[zone.attribute] == value {
				together++
			}
		}
		if share := (p.shard.Wanted() + zone.values - 1) / zone.values; together > share {
			return No, "too many copies of this shard would share a value of [cluster.routing.allocation.awareness.attributes]"
		}
	}
	return Yes, "the copies stay spread over the awareness attributes"
}

func checkRecoveries(m *model, p placement) (Decision, string) {
	switch source := m.byID[p.shard.Primary().Node]; {
	case p.isNew():
	case p.startsFromOwnDisk():
		if p.to.opening >= m.maxOpening {
			return Throttle, "the node is opening as many primaries as [" + settings.InitialPrimaryRecoveries.Name + "] allows"
		}
	case p.to.incoming >= m.maxRecoveries:
		return Throttle, "the node is receiving as many copies as [cluster.routing.allocation.node_concurrent_recoveries] allows"
	case source != nil && source.outgoing >= m.maxRecoveries:
		return Throttle, "the primary's node is sending as many copies as [cluster.routing.allocation.node_concurrent_recoveries] allows"
	}
	return Yes, "the nodes have room for another recovery"
}
