package cluster

import (
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/memory"
)

// These pools get a fixed share of node.memory_limit, which no setting changes.
const (
	responsesDivisor    = 4
	asyncResultsDivisor = 20
	scrollsDivisor      = 5
)

// newBudget returns a node's memory budget, with the limits that it starts with.
func newBudget(values settings.Values) *memory.Budget {
	nodeBytes := settings.MemoryLimit.Get(values)
	b := memory.New(nodeBytes)
	b.InFlight.SetLimit(settings.IndexingPressureLimit.Get(values), 1)
	b.Primaries.SetLimit(settings.IndexingPressureLimit.Get(values), 1)
	// Buffers are never refused, so they must leave room for the writes that fill them.
	b.Buffers.SetLimit(min(settings.IndexBufferSize.Get(values), nodeBytes/2), 1)
	b.RequestCache.SetLimit(settings.RequestCacheSize.Get(values), 1)
	b.QueryCache.SetLimit(settings.QueryCacheSize.Get(values).Of(nodeBytes), 1)
	b.Responses.SetLimit(nodeBytes/responsesDivisor, 1)
	b.AsyncResults.SetLimit(nodeBytes/asyncResultsDivisor, 1)
	b.Scrolls.SetLimit(nodeBytes/scrollsDivisor, 1)
	setBreakers(b, values)
	return b
}

// setBreakers applies the limits that can be changed while the node runs.
func setBreakers(b *memory.Budget, values settings.Values) {
	nodeBytes := settings.MemoryLimit.Get(values)
	b.SetLimit(settings.TotalBreakerLimit.Get(values).Of(nodeBytes))
	b.Requests.SetLimit(settings.RequestBreakerLimit.Get(values).Of(nodeBytes), settings.RequestBreakerOverhead.Get(values))
	b.Fielddata.SetLimit(settings.FielddataBreakerLimit.Get(values).Of(nodeBytes), settings.FielddataBreakerOverhead.Get(values))
}

// followBreakers keeps the budget's limits in step with the cluster's settings.
func (n *Node) followBreakers(own settings.Values) {
	n.Master.OnState(func(s *state.State) { setBreakers(n.Memory, own.Merge(s.Persistent).Merge(s.Transient)) })
}
