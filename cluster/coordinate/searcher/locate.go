package searcher

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// Located is the shards of a read that is no search, but finds documents as one does.
type Located struct {
	*coordinate.Plan
	resolved resolved
}

// Resolved returns the filters of the aliases through which an index was named, and the documents that were looked up.
func (l *Located) Resolved(index string) reading.Resolved {
	return withDocuments(l.resolved.byIndex[index], l.resolved.documents)
}

// Locate chooses a copy of each shard of some indices, and fetches what queries look up.
func (s *Service) Locate(ctx context.Context, current *state.State, indices coordinate.Selector, lookups []query.Lookup) (*Located, error) {
	r := &Request{Indices: indices, parsed: &searchrequest.Request{Lookups: lookups}}
	plan, err := s.plan(ctx, current, r)
	return &Located{Plan: plan, resolved: r.resolved}, err
}

// Admit takes one of the node's places for running searches, which leave gives up.
func (s *Service) Admit(ctx context.Context) (leave func(), err error) {
	return s.admission.leave, s.admission.enter(ctx)
}

var preferLocal, _ = coordinate.ParsePreference("_local") // which is valid

// Nearest chooses a copy of one shard, which is this node's if it has one.
func (s *Service) Nearest(current *state.State, id state.ShardID) (*coordinate.Plan, error) {
	plan := s.reads.Plan(current, preferLocal)
	return plan, coordinate.GoError(plan.Add(id))
}
