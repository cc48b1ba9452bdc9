package admin

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/policy"
)

// SizeService measures the copies of shards, for rollovers, shrinks and statistics.
type SizeService struct {
	node *cluster.Node
}

var measureAction = transport.NewAction[measureRequest, copySize]("admin/measure")

type measureRequest struct {
	Shard        state.ShardID
	StateVersion uint64
}

// copySize is the size of a copy as of its last refresh.
type copySize struct {
	Docs, Bytes int64
	Newest      int64 // its latest timestamp, which may be a deleted document's
}

type measuredCopy struct {
	coordinate.Target
	copySize
	primary bool
}

// Measure returns the age and size of an index, from its primaries. It fails unless all of them
// answer.
func (s *SizeService) Measure(ctx context.Context, index *state.Index) (*policy.IndexStats, error) {
	f := &policy.IndexStats{Age: time.Since(index.Created())}
	for _, c := range s.measure(ctx, []*state.Index{index}, false) {
		if c.Err != nil {
			return nil, c.Err
		}
		f.Docs += c.Docs
		f.Bytes += c.Bytes
		f.ShardDocs = max(f.ShardDocs, c.Docs)
		f.ShardBytes = max(f.ShardBytes, c.Bytes)
	}
	return f, nil
}

func (s *SizeService) measure(ctx context.Context, indices []*state.Index, replicas bool) (copies []*measuredCopy) {
	for _, call := range callsOnPrimaries(indices) {
		if call.Err != nil {
			copies = append(copies, &measuredCopy{Target: call.Target})
		}
	}
	unwanted := func(c *measuredCopy) bool { return !c.primary && !replicas }
	broadcast := coordinate.Broadcast[*measuredCopy]{
		Master: s.node.Master,
		NewCall: func(t coordinate.Target, _ *state.Shard, active *state.Copy) *measuredCopy {
			return &measuredCopy{Target: t, primary: active.Primary}
		},
		Ask: func(stateVersion uint64, calls []*measuredCopy) {
			calls = slices.DeleteFunc(slices.Clone(calls), unwanted)
			coordinate.Concurrently(len(calls), func(i int) { s.measureCopy(ctx, stateVersion, calls[i]) })
		},
	}
	return append(copies, slices.DeleteFunc(broadcast.Run(ctx, s.node.Master.State(), indices), unwanted)...)
}

func (s *SizeService) measureCopy(ctx context.Context, stateVersion uint64, c *measuredCopy) {
	answer, err := measureAction.Call(ctx, s.node.Transport, c.Node, &measureRequest{c.ID, stateVersion})
	c.Err = err
	if err == nil {
		c.copySize = *answer
	}
}

func (s *SizeService) serveMeasure(ctx context.Context, r *measureRequest) (*copySize, error) {
	local, err := s.node.Shards.Readable(ctx, r.Shard, r.StateVersion)
	if err != nil {
		return nil, err
	}
	// A rollover counts every document, so the reader is not restricted.
	opened, err := coordinate.Open(coordinate.AsCluster(ctx), s.node, local)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	stats := local.Engine().Stats()
	answer := &copySize{Docs: stats.Docs, Bytes: stats.StoreBytes}
	if timestamp := opened.Mapping.Field(mapping.TimestampField); timestamp != nil {
		for _, leaf := range opened.Reader.Leaves {
			if f := leaf.Segment.Field(timestamp.Aggregated().Name); f != nil && f.Numbers() != nil {
				answer.Newest = max(answer.Newest, f.Numbers().Max())
			}
		}
	}
	return answer, nil
}

// ShardsFor returns the fewest shards that an index can shrink to without their average size
// exceeding maxBytes.
func (s *SizeService) ShardsFor(ctx context.Context, index *state.Index, maxBytes int64) (int, error) {
	stats, err := s.Measure(ctx, index)
	shards := 1
	for err == nil && shards < len(index.Shards) && (len(index.Shards)%shards != 0 || stats.Bytes/int64(shards) > maxBytes) {
		shards++
	}
	return shards, err
}
