package searcher

import (
	"sync/atomic"

	"github.com/taut-search/taut/dsl/aggs"
)

// aggregationUsage counts, by kind, the aggregations in the searches that a node has coordinated. Its keys never change.
type aggregationUsage map[string]*atomic.Int64

func newAggregationUsage() aggregationUsage {
	usage := aggregationUsage{}
	for _, kind := range aggs.Kinds() {
		usage[kind] = new(atomic.Int64)
	}
	return usage
}

func (u aggregationUsage) count(request *aggs.Request) {
	if request == nil {
		return
	}
	for kind := range request.Kinds() {
		u[kind].Add(1)
	}
}

// AggregationUsage returns how often each kind of aggregation has been asked of this node since it started.
func (s *Service) AggregationUsage() map[string]int64 {
	counts := map[string]int64{}
	for kind, count := range s.aggregations {
		counts[kind] = count.Load()
	}
	return counts
}
