// Package get reads documents by id. A single get is a multi-get of one.
package get

import (
	"cmp"
	"context"
	"slices"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/memory"
)

// Service coordinates gets, and answers those for this node's copies.
type Service struct {
	node  *cluster.Node
	reads coordinate.Reads
}

// New returns the node's Service and has it answer other nodes.
func New(node *cluster.Node) *Service {
	s := &Service{node: node, reads: coordinate.Reads{Node: node}}
	action.Handle(node.Transport, s.serve)
	return s
}

// Options apply to all documents of a request.
type Options struct {
	Realtime   bool // see writes that no refresh has made searchable
	Refresh    bool // refresh the copy first
	SourceOnly bool // answer with the bare source
}

// Document is the answer to one get.
type Document struct {
	Found bool          `json:",omitempty"`
	Err   *compat.Error `json:",omitempty"`
	JSON  []byte        `json:"-"`

	Unsourced map[string]query.Unsourced `json:",omitempty"` // if the get asked for them
}

var action = transport.NewAction[request, response]("get").Refusable()

type request struct {
	Options      Options
	StateVersion uint64
	// Committed says that the response is already on its way to the client, so the batch must not be refused.
	Committed bool `json:",omitempty"`
	Shards    []shardRequest
}

type shardRequest struct {
	ID   state.ShardID
	Gets []*bulk.Get
	// MaxBytes lets the shard answer only the first gets, once their documents are that large.
	MaxBytes int `json:",omitempty"`
}

type response struct{ Shards []shardResponse }

type shardResponse struct {
	Err       *compat.Error
	Documents []Document
}

func (r *response) Blobs() transport.Blobs {
	var blobs []*[]byte
	for _, shard := range r.Shards {
		for i := range shard.Documents {
			blobs = append(blobs, &shard.Documents[i].JSON)
		}
	}
	return transport.Blobs{"documents": blobs}
}

// Get returns an answer for each of gets, in their order. It may change them.
func (s *Service) Get(ctx context.Context, gets []bulk.Get, preference coordinate.Preference, options Options) ([]Document, error) {
	return s.getBatch(ctx, gets, preference, request{Options: options}, 0)
}

// maxBatchGets bounds the memory that is taken for each get of a batch, whatever its document's size.
const maxBatchGets = 1 << 12

// AppendMulti appends the response to an _mget request, which it reads in batches and drains through output.
func (s *Service) AppendMulti(
	ctx context.Context, dst []byte, output *memory.Output, gets []bulk.Get, preference coordinate.Preference, options Options,
) ([]byte, error) {
	dst = append(dst, `{"docs":[`...)
	err := memory.InBatches(len(gets), maxBatchGets, func(from, to int) (int, error) {
		batch := slices.Clone(gets[from:to]) // Those that are left for the next batch must keep their aliases.
		documents, err := s.getBatch(ctx, batch, preference, request{Options: options, Committed: output.Started()}, output.Batch())
		for i := 0; i < len(documents) && err == nil; i++ {
			if from+i > 0 {
				dst = append(dst, ',')
			}
			dst, err = output.Drain(appendEntry(dst, &batch[i], &documents[i]))
		}
		return len(documents), cmp.Or(err, ctx.Err())
	})
	return append(dst, "]}"...), err
}

// getBatch answers the first gets, up to about maxBytes of documents, or all if that is 0.
func (s *Service) getBatch(
	ctx context.Context, gets []bulk.Get, preference coordinate.Preference, common request, maxBytes int,
) ([]Document, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	documents, plan := make([]Document, len(gets)), s.reads.Plan(current, preference)
	members := groupByShard(ctx, plan, &preference, gets, documents)
	answered := make([]int, len(members))
	plan.Scatter(ctx, func(node string, positions []int) {
		message := common
		message.StateVersion, message.Shards = plan.State.Version, make([]shardRequest, len(positions))
		for i, at := range positions {
			part := &message.Shards[i]
			part.ID = plan.Targets[at].ID
			if maxBytes > 0 {
				part.MaxBytes = max(maxBytes*len(members[at])/len(gets), memory.Small)
			}
			for _, member := range members[at] {
				part.Gets = append(part.Gets, &gets[member])
			}
		}
		answer, err := action.Call(ctx, s.node.Transport, node, &message)
		for i, at := range positions {
			plan.Targets[at].Err = err
			if err == nil {
				plan.Targets[at].Err = coordinate.GoError(answer.Shards[i].Err)
				answered[at] = len(answer.Shards[i].Documents)
				for j, document := range answer.Shards[i].Documents {
					documents[members[at][j]] = document
				}
			}
		}
	})
	done := len(gets)
	for at, target := range plan.Targets {
		if target.Err != nil {
			for _, member := range members[at] {
				documents[member] = Document{Err: coordinate.WireError(target.Err)}
			}
		} else if answered[at] < len(members[at]) {
			done = min(done, members[at][answered[at]])
		}
	}
	return documents[:done], nil
}

// groupByShard adds the shards of gets to the plan, and returns the positions of each
// shard's gets. A get whose shard cannot be found has its error put in documents.
func groupByShard(
	ctx context.Context, plan *coordinate.Plan, preference *coordinate.Preference, gets []bulk.Get, documents []Document,
) (members [][]int) {
	targets := map[state.ShardID]int{}
	for i := range gets {
		id, err := shardOf(ctx, plan.State, preference, &gets[i])
		at, known := targets[id]
		if err == nil && !known {
			if err = plan.Add(id); err == nil {
				at, targets[id], members = len(members), len(members), append(members, nil)
			}
		}
		documents[i].Err = err
		if err == nil {
			members[at] = append(members[at], i)
		}
	}
	return members
}

// shardOf returns the shard that holds a document. It replaces an alias in g by its index and routing.
func shardOf(ctx context.Context, s *state.State, preference *coordinate.Preference, g *bulk.Get) (id state.ShardID, err *compat.Error) {
	index, alias, err := coordinate.Lookup(ctx, s, g.Index)
	if err != nil {
		return id, err
	}
	g.Index = index.Name
	if g.Routing, err = coordinate.RoutingThrough(alias, g.Routing); err != nil {
		return id, err
	}
	if err := coordinate.Blocked(coordinate.Read, index); err != nil {
		return id, err
	}
	number, err := coordinate.ShardOf(index, []byte(g.ID), []byte(g.Routing))
	if err == nil && !preference.Visits(number) {
		err = compat.IllegalArgument("document [%s] belongs to shard [%d], which the preference leaves out", g.ID, number)
	}
	return index.ShardID(number), err
}

func appendEntry(dst []byte, g *bulk.Get, document *Document) []byte {
	if document.Err == nil {
		return append(dst, document.JSON...)
	}
	dst = append(appendName(dst, g), `,"error":`...)
	return append(document.Err.AppendWithRoots(dst), '}')
}
