package admin

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

var measureAction = transport.NewAction[measureRequest, Size]("admin/measure")

type measureRequest struct {
	Shard        state.ShardID
	StateVersion uint64
}

// Size is what an index holds as of its last refresh.
type Size struct {
	Docs, Bytes           int64
	ShardDocs, ShardBytes int64 // the most in one shard
}

// Measure asks each primary of an index, and fails unless all answer.
func (s *Service) Measure(ctx context.Context, index *state.Index) (sum Size, err error) {
	sizes, failures := make([]*Size, len(index.Shards)), make([]error, len(index.Shards))
	coordinate.Concurrently(len(sizes), func(i int) {
		request := &measureRequest{index.ShardID(i), s.node.Master.State().Version}
		if failures[i] = coordinate.NoShardAvailable(request.Shard); index.Shards[i].HasActive(1) {
			sizes[i], failures[i] = measureAction.Call(ctx, s.node.Transport, index.Shards[i].Primary().Node, request)
		}
	})
	for i, size := range sizes {
		if failures[i] != nil {
			return Size{}, failures[i]
		}
		sum = Size{sum.Docs + size.Docs, sum.Bytes + size.Bytes, max(sum.ShardDocs, size.Docs), max(sum.ShardBytes, size.Bytes)}
	}
	return sum, nil
}

func (s *Service) serveMeasure(ctx context.Context, r *measureRequest) (*Size, error) {
	local, err := s.node.Shards.Readable(ctx, r.Shard, r.StateVersion)
	if err != nil {
		return nil, err
	}
	stats := local.Engine().Stats()
	return &Size{Docs: stats.Docs, Bytes: stats.StoreBytes}, nil
}
