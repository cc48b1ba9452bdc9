// Package write carries index, create, update and delete requests to the primary
// of each shard, and runs them there. A single write is a bulk of one.
package write

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
)

// IndexCreator creates the index of a first write.
type IndexCreator interface {
	// AutoCreate returns a state in which the name no longer awaits an index.
	AutoCreate(ctx context.Context, name string) (*state.State, error)
}

// Service coordinates writes, and runs those whose primary is on this node.
type Service struct {
	node       *cluster.Node
	creator    IndexCreator
	ids        *idGenerator
	pipelines  pipelines
	lanes      *lanes
	log        *slog.Logger
	checkQuery mapping.QueryCheck // of the queries that documents store in percolator fields
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node, creator IndexCreator) *Service {
	s := &Service{node: node, creator: creator, ids: newIDGenerator(), lanes: newLanes(), log: node.Shards.Log()}
	s.checkQuery = query.CheckStored
	s.pipelines.known = map[string]*knownPipeline{}
	shardAction.Handle(node.Transport, s.serveShard)
	return s
}

// Request is a list of writes. A reused Request does not allocate per write.
type Request struct {
	Refresh      shard.RefreshPolicy
	Timeout      time.Duration // for a master, a primary and ActiveShards; not for the write itself
	ActiveShards *int          // nil for the index's setting
	Ops          []Op

	ListPipelines bool // each item of the response says which have run
	// Verbatim writes are copies from another cluster. They pass no pipeline, and may go to a backing index.
	Verbatim bool

	deadline   time.Time
	ingestTook *time.Duration // nil if no pipeline ran
	ids        []byte
}

// Reset makes items the request's writes. They must have passed Validate.
func (r *Request) Reset(items []bulk.Item) {
	clear(r.Ops)
	r.Ops, r.ids, r.ingestTook = slices.Grow(r.Ops[:0], len(items)), r.ids[:0], nil
	for i := range items {
		r.Ops = append(r.Ops, Op{Item: &items[i]})
	}
}

// shardOps is the part of a request that belongs to one shard, in request order.
type shardOps struct {
	id     state.ShardID
	ops    []*Op
	resent bool // after an attempt that may have been applied
}

// Write gives every Op its outcome. It fails only if nothing could be tried.
func (s *Service) Write(ctx context.Context, r *Request) error {
	now := time.Now()
	r.deadline = now.Add(r.Timeout)
	current, err := s.await(ctx, r.deadline, hasMaster)
	if err != nil {
		return noMaster()
	} else if err := coordinate.ClusterBlocked(coordinate.Write, s.node.Master.Settings()); err != nil {
		return err
	}
	rights := coordinate.PermitOf(ctx).Rights
	authorize(rights, current, r)
	s.ingest(current, r)
	if r.ingestTook != nil {
		authorize(rights, current, r) // where the pipelines have sent them
	}
	destinations := s.destinations(ctx, current, r)
	var parts []*shardOps
	var to *destination
	var name string
	for i := range r.Ops {
		op := &r.Ops[i]
		if i == 0 || op.Index != name {
			name, to = op.Index, destinations[op.Index]
		}
		if op.settled {
			continue
		}
		number, err := s.route(r, op, to, now)
		if err != nil {
			op.fail(err)
			continue
		}
		part := to.shards[number]
		if part == nil {
			part = &shardOps{id: to.index.ShardID(number)}
			to.shards[number], parts = part, append(parts, part)
		}
		part.ops = append(part.ops, op)
	}
	coordinate.Concurrently(len(parts), func(i int) { s.deliver(ctx, r, parts[i]) })
	return nil
}

// route returns the op's shard. It chooses a generated id here, once, so that
// a resend cannot store the document twice.
func (s *Service) route(r *Request, op *Op, to *destination, now time.Time) (_ int, err *compat.Error) {
	if err := to.refusal(op.Item, r.Verbatim); err != nil {
		return 0, err
	} else if to.err != nil {
		return 0, to.err
	}
	op.Index = to.index.Name
	if op.Routing, err = coordinate.RoutingThrough(to.alias, op.Routing); err != nil {
		return 0, err
	}
	if op.ID == nil {
		start := len(r.ids)
		r.ids = s.ids.appendID(r.ids, now)
		op.ID, op.generatedID = slices.Clip(r.ids[start:]), true
	}
	return coordinate.ShardOf(to.index, op.ID, op.Routing)
}

func hasMaster(s *state.State) bool { return s.Joined() && s.Master != "" }

func noMaster() *compat.Error {
	return compat.Errorf(http.StatusServiceUnavailable, "cluster_block_exception", "blocked by: [SERVICE_UNAVAILABLE/2/no master];")
}

// await is Master.Await with a deadline, which costs nothing if no wait is needed.
func (s *Service) await(ctx context.Context, deadline time.Time, ready func(*state.State) bool) (*state.State, error) {
	if current := s.node.Master.State(); ready(current) {
		return current, nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return s.node.Master.Await(ctx, ready)
}
