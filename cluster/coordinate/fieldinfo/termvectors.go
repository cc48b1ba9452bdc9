package fieldinfo

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/fields"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/memory"
)

// TermVectors is the response of _termvectors: the terms of one document, by field.
type TermVectors struct {
	Index   string                         `json:"_index"`
	ID      string                         `json:"_id,omitempty"`
	Version int64                          `json:"_version"`
	Found   bool                           `json:"found"`
	Took    int64                          `json:"took"`
	Fields  *map[string]*fields.TermVector `json:"term_vectors,omitempty"`
	Err     *compat.Error                  `json:"-"`
}

// size estimates the memory of the term vectors, together with their JSON.
func (v *TermVectors) size() (bytes int) {
	const bytesPerTerm, bytesPerToken = 256, 192
	if v.Fields == nil {
		return 0
	}
	for _, field := range *v.Fields {
		for text, term := range field.Terms {
			bytes += bytesPerTerm + 2*len(text) + bytesPerToken*len(term.Tokens)
		}
	}
	return bytes
}

// TermVectors answers the first requests, in their order: at least one, and as many as fit into a batch.
func (s *Service) TermVectors(
	ctx context.Context, requests []fields.TermVectorsRequest, preference coordinate.Preference,
) ([]TermVectors, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	all, plan := make([]TermVectors, len(requests)), s.reads.Plan(current, preference)
	var asked []int
	for i := range requests {
		id, err := shardOf(ctx, current, &requests[i])
		if err == nil {
			err = plan.Add(id)
		}
		all[i] = (TermVectors{Index: requests[i].Index, ID: requests[i].ID, Err: err})
		if err == nil {
			asked = append(asked, i)
		}
	}
	answers := s.scatter(ctx, plan, func(at int) shardRequest {
		return shardRequest{TermVectors: &requests[asked[at]], MaxBytes: s.node.Memory.BatchBytes()}
	})
	for at, a := range answers {
		if plan.Targets[at].Err == nil && a.TermVectors == nil {
			return all[:asked[at]], nil
		}
		all[asked[at]].Err = coordinate.WireError(plan.Targets[at].Err)
		if plan.Targets[at].Err == nil {
			all[asked[at]] = *a.TermVectors
		}
	}
	return all, nil
}

// shardOf returns the shard that serves a request. An artificial document without a routing goes to the shard of the empty id.
func shardOf(ctx context.Context, s *state.State, q *fields.TermVectorsRequest) (id state.ShardID, err *compat.Error) {
	ix, alias, err := coordinate.Lookup(ctx, s, q.Index)
	if err != nil {
		return id, err
	}
	if err := coordinate.Blocked(coordinate.Read, ix); err != nil {
		return id, err
	}
	routing, err := coordinate.RoutingThrough(alias, q.Routing)
	if err != nil {
		return id, err
	}
	number, err := coordinate.ShardOf(ix, []byte(q.ID), []byte(routing))
	return ix.ShardID(number), err
}

func readTermVectors(opened *coordinate.OpenShard, session *reading.Session, q *fields.TermVectorsRequest) (*TermVectors, error) {
	v, doc, start := &TermVectors{Index: session.Index, ID: q.ID}, reading.Document{Source: q.Document}, time.Now()
	if q.Document == nil {
		stored, found, err := opened.Get(session.Context, []byte(q.ID), q.Realtime)
		if err != nil || !found {
			return v, err
		}
		v.Version, doc = stored.Version.Version, opened.Held(session.Context, &stored)
		if q.Version != nil && *q.Version != v.Version {
			why := fmt.Sprintf("version conflict, current version [%d] is different than the one provided [%d]", v.Version, *q.Version)
			return nil, coordinate.VersionConflict(opened.Copy.ID(), []byte(q.ID), why)
		}
	}
	fields, err := q.TermVectors(session, &doc)
	v.Found, v.Fields, v.Took = true, &fields, time.Since(start).Milliseconds()
	return v, err
}

// AppendMulti appends the response of _mtermvectors, which it reads in batches and drains through output.
func (s *Service) AppendMulti(
	ctx context.Context, dst []byte, output *memory.Output, requests []fields.TermVectorsRequest, preference coordinate.Preference,
) ([]byte, error) {
	const maxBatchRequests = 1 << 10
	dst = append(dst, `{"docs":[`...)
	err := memory.InBatches(len(requests), maxBatchRequests, func(from, to int) (int, error) {
		batch, err := s.TermVectors(ctx, requests[from:to], preference)
		for i := 0; i < len(batch) && err == nil; i++ {
			if dst, err = batch[i].appendEntry(dst); err == nil {
				dst, err = output.Drain(append(dst, ','))
			}
		}
		return len(batch), cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return nil, err
	}
	return append(hits.Close(dst, ']'), '}'), nil
}

func (v *TermVectors) appendEntry(dst []byte) ([]byte, error) {
	if v.Err != nil {
		dst = compat.AppendString(append(dst, `{"_index":`...), v.Index)
		dst = compat.AppendString(append(dst, `,"_id":`...), v.ID)
		return append(v.Err.AppendWithRoots(append(dst, `,"error":`...)), '}'), nil
	}
	text, err := json.MarshalWithOption(v, json.DisableHTMLEscape())
	return append(dst, text...), err
}
