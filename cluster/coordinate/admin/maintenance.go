package admin

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/group"
)

// MaintenanceService refreshes, flushes and merges the copies of shards, and clears
// their caches. It sends those tasks to other nodes, and runs them on this one.
type MaintenanceService struct {
	node *cluster.Node
}

// primaryTimeout is how long a refresh waits for a primary that is being replaced.
const primaryTimeout = 5 * time.Second

var copiesAction = transport.NewAction[copiesRequest, copiesResponse]("admin/copies")

// task is an operation on a copy. Its numbers are sent between nodes, and must not change.
type task uint8

const (
	refresh task = iota
	flush
	forceMerge
	clearCache
)

type copiesRequest struct {
	Task         task
	Merge        MergeOptions
	Caches       Caches
	StateVersion uint64
	Shards       []state.ShardID
}

type copiesResponse struct{ Results []copyResult }

type copyResult struct {
	Err    *compat.Error `json:",omitempty"`
	Copies int           // how many copies the task ran on
}

// copyCall is one task on one copy of a shard, with its result.
type copyCall struct {
	coordinate.Target
	copies int
}

// Broadcast is the response to a request that goes to every copy.
type Broadcast struct {
	Shards coordinate.Shards `json:"_shards"`
}

// MergeOptions are those of a force merge.
type MergeOptions struct {
	MaxSegments        int // 0 leaves it to the merge policy
	OnlyDeletes, Flush bool
}

// Refresh makes all acknowledged writes searchable on every copy. It is sent to the primaries,
// because only they also reach the copies that are still recovering.
func (s *MaintenanceService) Refresh(ctx context.Context, selector *coordinate.Selector) (Broadcast, error) {
	current, indices, err := resolveIndices(ctx, s.node.Master, selector)
	if err != nil {
		return Broadcast{}, err
	}
	calls := callsOnPrimaries(indices)
	waitCtx, cancel := context.WithTimeout(ctx, primaryTimeout)
	defer cancel()
	for pending := slices.Clone(calls); ; {
		s.broadcast(ctx, pending, copiesRequest{Task: refresh, StateVersion: current.Version})
		pending = slices.DeleteFunc(pending, func(c *copyCall) bool { return !awaitsPrimary(current, c) })
		if len(pending) == 0 {
			break
		}
		if current, err = s.node.Master.Next(waitCtx, current); err != nil {
			break
		}
		for _, c := range pending {
			if sh := current.Shard(c.ID); sh != nil && sh.HasActive(1) {
				c.Node = sh.Primary().Node
			}
		}
	}
	return Broadcast{summarize(indices, calls)}, nil
}

// awaitsPrimary reports whether a call failed because its primary was unavailable, and should be
// retried because one is active or starting.
func awaitsPrimary(current *state.State, c *copyCall) bool {
	sh := current.Shard(c.ID)
	return shard.IsRetryable(c.Err) && sh != nil && (sh.HasActive(1) || coordinate.IsStarting(current, c.ID))
}

// Flush commits every copy's segments to disk.
func (s *MaintenanceService) Flush(ctx context.Context, selector *coordinate.Selector) (Broadcast, error) {
	return s.onEveryCopy(ctx, selector, copiesRequest{Task: flush})
}

// Caches selects the caches that ClearCache empties.
type Caches struct {
	Requests bool
	Filters  bool     `json:",omitempty"`
	Fields   []string // patterns of the fields whose aggregation tables are dropped
}

// ClearCache empties caches of every copy.
func (s *MaintenanceService) ClearCache(ctx context.Context, selector *coordinate.Selector, caches Caches) (Broadcast, error) {
	return s.onEveryCopy(ctx, selector, copiesRequest{Task: clearCache, Caches: caches})
}

func (c Caches) clear(ctx context.Context, node *cluster.Node, local *shard.Copy) error {
	if c.Requests {
		local.Cache.Clear()
	}
	if c.Filters {
		local.Filters.Clear()
	}
	opened, err := coordinate.Open(coordinate.AsCluster(ctx), node, local)
	if err != nil {
		return err
	}
	defer opened.Close()
	group.DropTables(local.Memory(), opened.Reader, func(field string) bool { return compat.MatchAny(c.Fields, field) })
	return nil
}

// ForceMerge merges every copy's segments, and returns when that is done.
func (s *MaintenanceService) ForceMerge(ctx context.Context, selector *coordinate.Selector, options MergeOptions) (Broadcast, error) {
	if options.OnlyDeletes && options.MaxSegments > 0 {
		return Broadcast{}, compat.ValidationFailed(
			"cannot set only_expunge_deletes and max_num_segments at the same time, those two parameters are mutually exclusive")
	}
	return s.onEveryCopy(ctx, selector, copiesRequest{Task: forceMerge, Merge: options})
}

func (s *MaintenanceService) onEveryCopy(ctx context.Context, selector *coordinate.Selector, request copiesRequest) (Broadcast, error) {
	current, indices, err := resolveIndices(ctx, s.node.Master, selector)
	if err != nil {
		return Broadcast{}, err
	}
	broadcast := coordinate.Broadcast[*copyCall]{
		Master:  s.node.Master,
		NewCall: func(t coordinate.Target, _ *state.Shard, _ *state.Copy) *copyCall { return &copyCall{Target: t} },
		Ask: func(stateVersion uint64, calls []*copyCall) {
			request.StateVersion = stateVersion
			s.broadcast(ctx, calls, request)
		},
	}
	unavailable := slices.DeleteFunc(callsOnPrimaries(indices), func(c *copyCall) bool { return c.Err == nil })
	return Broadcast{summarize(indices, append(unavailable, broadcast.Run(ctx, current, indices)...))}, nil
}

// callsOnPrimaries returns a call for each shard. It has failed if the primary is not active.
func callsOnPrimaries(indices []*state.Index) (calls []*copyCall) {
	for _, index := range indices {
		for number, sh := range index.Shards {
			target := coordinate.Target{ID: index.ShardID(number)}
			if sh.HasActive(1) {
				target.Node = sh.Primary().Node
			} else {
				target.Err = coordinate.NoShardAvailable(target.ID)
			}
			calls = append(calls, &copyCall{Target: target})
		}
	}
	return calls
}

func (s *MaintenanceService) broadcast(ctx context.Context, calls []*copyCall, request copiesRequest) {
	coordinate.ByNode(calls, func(c *copyCall) string { return c.Node }, func(node string, group []*copyCall) {
		request := request
		for _, c := range group {
			request.Shards = append(request.Shards, c.ID)
		}
		response, err := copiesAction.Call(ctx, s.node.Transport, node, &request)
		for i, c := range group {
			c.Err = err
			if err == nil {
				c.Err = coordinate.GoError(response.Results[i].Err)
				c.copies = response.Results[i].Copies
			}
		}
	})
}

// summarize returns the _shards of a response. Unassigned replicas count in the total, but not as
// failures.
func summarize(indices []*state.Index, calls []*copyCall) (shards coordinate.Shards) {
	for _, index := range indices {
		for _, sh := range index.Shards {
			shards.Total += sh.Wanted()
		}
	}
	for _, c := range calls {
		if c.Err != nil {
			shards.Failures = append(shards.Failures, c.Target)
		} else {
			shards.Successful += c.copies
		}
	}
	// A relocating copy answers from both of its nodes.
	shards.Total = max(shards.Total, shards.Successful)
	return shards
}

func (s *MaintenanceService) serveCopies(ctx context.Context, r *copiesRequest) (*copiesResponse, error) {
	response := &copiesResponse{make([]copyResult, len(r.Shards))}
	concurrency := 8
	if r.Task == forceMerge {
		// Each merge needs disk space for a second copy of its shard.
		concurrency = 1
	}
	coordinate.AtMost(concurrency, len(r.Shards), func(i int) {
		result, err := s.runTask(ctx, r, r.Shards[i])
		result.Err = coordinate.WireError(err)
		response.Results[i] = result
	})
	return response, nil
}

func (s *MaintenanceService) runTask(ctx context.Context, r *copiesRequest, id state.ShardID) (copyResult, error) {
	if r.Task == refresh {
		primary, err := s.node.Shards.Primary(ctx, id, r.StateVersion)
		if err != nil {
			return copyResult{}, err
		}
		counts, err := primary.Refresh(ctx)
		return copyResult{Copies: counts.Successful}, err
	}
	local, err := s.node.Shards.Readable(ctx, id, r.StateVersion)
	if err != nil {
		return copyResult{}, err
	}
	result := copyResult{Copies: 1}
	switch e := local.Engine(); r.Task {
	case flush:
		err = e.Flush()
	case forceMerge:
		err = e.ForceMerge(ctx, engine.MergeOptions{MaxSegments: r.Merge.MaxSegments, OnlyDeletes: r.Merge.OnlyDeletes})
		if err == nil && r.Merge.Flush {
			err = e.Flush()
		}
	case clearCache:
		err = r.Caches.clear(ctx, s.node, local)
	}
	if err != nil {
		return result, local.Error(err)
	}
	return result, nil
}
