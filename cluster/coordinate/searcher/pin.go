package searcher

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// The cursor of a table keeps its shards as a point in time does.

// Pin keeps an open shard for the caller, and returns the id of its context. The caller must still Close the shard.
func (s *Service) Pin(ctx context.Context, opened *coordinate.OpenShard, keepAlive time.Duration) (uint64, error) {
	c := &searchContext{request: new(searchrequest.Request), pinned: true, owner: transport.CallerOf(ctx).User, keepAlive: keepAlive}
	c.OpenShard = *opened
	c.Reader.Retain()
	if err := s.contexts.open(c, 0); err != nil {
		return 0, err
	}
	return s.contexts.finish(c, keepAlive), nil
}

// Borrow returns a shard that Pin has kept, which the caller must Close.
func (s *Service) Borrow(ctx context.Context, id uint64, keepAlive time.Duration) (coordinate.OpenShard, error) {
	borrowed, err := s.contexts.borrow(ctx, id, keepAlive)
	return borrowed.OpenShard, err
}

// Unpin frees the context of each target, unless that is 0.
func (s *Service) Unpin(ctx context.Context, targets []coordinate.Target, contexts []uint64) {
	var held []heldContext
	for i, id := range contexts {
		if id != 0 {
			held = append(held, heldContext{Node: targets[i].Node, Context: id})
		}
	}
	s.free(ctx, held)
}
