// Package get reads documents by id. A single get is a multi-get of one.
package get

import (
	"context"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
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
}

var action = transport.NewAction[request, response]("get")

type request struct {
	Options      Options
	StateVersion uint64
	Shards       []shardRequest
}

type shardRequest struct {
	ID   state.ShardID
	Gets []*bulk.Get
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

// Get returns an answer for each of gets, in their order.
func (s *Service) Get(ctx context.Context, gets []bulk.Get, preference coordinate.Preference, options Options) ([]Document, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	documents, plan := make([]Document, len(gets)), s.reads.Plan(current, preference)
	members := groupByShard(ctx, plan, &preference, gets, documents)
	plan.Scatter(ctx, func(node string, positions []int) {
		ask := &request{Options: options, StateVersion: plan.State.Version, Shards: make([]shardRequest, len(positions))}
		for i, at := range positions {
			ask.Shards[i].ID = plan.Targets[at].ID
			for _, member := range members[at] {
				ask.Shards[i].Gets = append(ask.Shards[i].Gets, &gets[member])
			}
		}
		answer, err := action.Call(ctx, s.node.Transport, node, ask)
		for i, at := range positions {
			plan.Targets[at].Err = err
			if err == nil {
				plan.Targets[at].Err = coordinate.GoError(answer.Shards[i].Err)
				for j, document := range answer.Shards[i].Documents {
					documents[members[at][j]] = document
				}
			}
		}
	})
	for at, target := range plan.Targets {
		for _, member := range members[at] {
			if target.Err != nil {
				documents[member] = Document{Err: coordinate.WireError(target.Err)}
			}
		}
	}
	return documents, nil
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

// AppendMultiJSON appends the response to an _mget request.
func AppendMultiJSON(dst []byte, gets []bulk.Get, documents []Document) []byte {
	dst = append(dst, `{"docs":[`...)
	for i, document := range documents {
		if i > 0 {
			dst = append(dst, ',')
		}
		if document.Err == nil {
			dst = append(dst, document.JSON...)
		} else {
			dst = append(document.Err.AppendWithRoots(append(appendName(dst, &gets[i]), `,"error":`...)), '}')
		}
	}
	return append(dst, "]}"...)
}
