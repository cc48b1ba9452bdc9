package searcher

import (
	"context"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// Explain says why a document of the request's one index matches its query, or does not.
func (s *Service) Explain(ctx context.Context, r *Request, id string) (response []byte, found bool, err error) {
	r.Input.Purpose = searchrequest.Inspect
	if err := s.parse(r); err != nil {
		return nil, false, err
	}
	if !r.parsed.HasQuery() {
		return nil, false, compat.ValidationFailed("query is missing")
	}
	if err := s.routeTo(ctx, r, id); err != nil {
		return nil, false, err
	}
	g, err := s.inspect(ctx, r, queryRequest{Step: explain, ID: id}, nil)
	switch {
	case err != nil:
		return nil, false, err
	case len(g.targets) != 1:
		return nil, false, compat.IllegalArgument("the preference leaves out the shard of document [%s]", id)
	case g.targets[0].Err != nil:
		return nil, false, g.targets[0].Err
	}
	return g.progress[0].docs[0], !g.progress[0].Missing, nil
}

// routeTo narrows a request to the shard that holds a document.
func (s *Service) routeTo(ctx context.Context, r *Request, id string) error {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return err
	}
	routing := r.Input.Params["routing"]
	index, alias, failure := coordinate.Lookup(ctx, current, r.Input.Params["index"])
	if failure == nil {
		routing, failure = coordinate.RoutingThrough(alias, routing)
	}
	if failure == nil {
		r.only = new(int)
		*r.only, failure = coordinate.ShardOf(index, []byte(id), []byte(routing))
	}
	return coordinate.GoError(failure)
}

// Validation is the response of _validate/query.
type Validation struct {
	Shards       *coordinate.Shards `json:"_shards,omitempty"`
	Valid        bool               `json:"valid"`
	Error        string             `json:"error,omitempty"`
	Explanations []validationEntry  `json:"explanations,omitempty"`
}

type validationEntry struct {
	Index       string `json:"index"`
	Shard       *int   `json:"shard,omitempty"`
	Valid       bool   `json:"valid"`
	Error       string `json:"error,omitempty"`
	Explanation string `json:"explanation,omitempty"`
}

// Validate compiles a query on one shard of each index, or on all.
func (s *Service) Validate(ctx context.Context, r *Request, explained, allShards bool) (v Validation, err error) {
	r.Input.Purpose = searchrequest.Inspect
	if err := s.parse(r); err != nil {
		if explained {
			v.Error = err.Error()
		}
		return v, nil
	}
	g, err := s.inspect(ctx, r, queryRequest{Step: describe}, func(targets []coordinate.Target) []coordinate.Target {
		return slices.CompactFunc(targets, func(a, b coordinate.Target) bool { return !allShards && a.ID.Index == b.ID.Index })
	})
	if err != nil {
		return v, err
	}
	v.Shards, v.Valid = new(coordinate.Shards), true
	for i, t := range g.targets {
		entry := validationEntry{Index: t.ID.Index, Valid: t.Err == nil}
		if entry.Valid {
			entry.Explanation = string(g.progress[i].docs[0])
		} else if compat.AsError(t.Err).Status == http.StatusBadRequest { // the query's fault, not the shard's
			v.Valid, entry.Error, t.Err = false, t.Err.Error(), nil
		}
		v.Shards.Count(&t)
		if allShards {
			entry.Shard = &t.ID.Number
		}
		if explained && t.Err == nil {
			v.Explanations = append(v.Explanations, entry)
		}
	}
	return v, nil
}

// inspect runs one step of a parsed request that holds only a query. If keep is not nil, it picks the shards.
func (s *Service) inspect(
	ctx context.Context, r *Request, message queryRequest, keep func(targets []coordinate.Target) []coordinate.Target,
) (*gather, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, err
	}
	plan, err := s.plan(ctx, current, r)
	if err != nil {
		return nil, err
	}
	if keep != nil {
		plan.Targets = keep(plan.Targets)
	}
	g := &gather{service: s, request: r, targets: plan.Targets, progress: make([]shardProgress, len(plan.Targets))}
	g.start(ctx, plan, message)
	return g, nil
}
