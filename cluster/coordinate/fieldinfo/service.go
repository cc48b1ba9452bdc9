// Package fieldinfo coordinates _field_caps, _terms_enum and _termvectors. It sends
// the requests of dsl/fields to one copy of each shard, and runs them there.
package fieldinfo

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/fields"
	"github.com/taut-search/taut/engine/memory"
)

// Service coordinates the requests, and answers them for this node's copies.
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

var action = transport.NewAction[request, response]("fields")

type request struct {
	StateVersion uint64
	Now          time.Time
	Shards       []shardRequest `json:"Questions"`
}

// shardRequest is for one shard. Exactly one of Caps, Terms and TermVectors is set.
type shardRequest struct {
	Shard       state.ShardID
	Caps        *fields.CapsRequest        `json:",omitempty"`
	Terms       *fields.TermsRequest       `json:",omitempty"`
	TermVectors *fields.TermVectorsRequest `json:"Vectors,omitempty"`
	// MaxBytes lets the node leave this request unanswered, if its earlier term vectors are that large.
	MaxBytes int `json:",omitempty"`
}

type response struct {
	Shards []shardResponse `json:"Answers"`
}

type shardResponse struct {
	Err         *compat.Error `json:",omitempty"`
	RuledOut    bool          `json:",omitempty"`
	Words       []string      `json:",omitempty"` // terms, or the names of fields
	TermVectors *TermVectors  `json:"Vectors,omitempty"`
}

// scatter sends a request to each target of a plan, and records any failure in the target.
func (s *Service) scatter(ctx context.Context, plan *coordinate.Plan, requestFor func(target int) shardRequest) []shardResponse {
	answers, now := make([]shardResponse, len(plan.Targets)), time.Now()
	plan.Scatter(ctx, func(node string, positions []int) {
		r := &request{StateVersion: plan.State.Version, Now: now}
		for _, at := range positions {
			q := requestFor(at)
			q.Shard = plan.Targets[at].ID
			r.Shards = append(r.Shards, q)
		}
		reply, err := action.Call(ctx, s.node.Transport, node, r)
		for i, at := range positions {
			plan.Targets[at].Err = err
			if err == nil {
				answers[at] = reply.Shards[i]
				plan.Targets[at].Err = coordinate.GoError(answers[at].Err)
			}
		}
	})
	return answers
}

func (s *Service) serve(ctx context.Context, r *request) (*response, error) {
	reply := &response{Shards: make([]shardResponse, len(r.Shards))}
	account, size := memory.Account{Pool: &s.node.Memory.Requests, Label: "terms"}, 0
	defer account.ReleaseAll()
	for i := range r.Shards {
		q, a := &r.Shards[i], &reply.Shards[i]
		if q.MaxBytes > 0 && size >= q.MaxBytes {
			break
		}
		err := s.serveShard(ctx, r, q, a, &account)
		if err == nil && a.TermVectors != nil {
			size += a.TermVectors.size()
			if err = account.Ensure(size); err != nil {
				a.TermVectors = nil
			}
		}
		a.Err = coordinate.WireError(err)
	}
	return reply, nil
}

func (s *Service) serveShard(ctx context.Context, r *request, q *shardRequest, a *shardResponse, account *memory.Account) error {
	local, err := s.node.Shards.Readable(ctx, q.Shard, r.StateVersion)
	if err != nil {
		return err
	}
	opened, err := coordinate.Open(ctx, s.node, local)
	if err != nil {
		return err
	}
	defer opened.Close()
	session := opened.BeginAt(ctx, r.Now)
	return local.Read(func() (err error) {
		switch {
		case q.TermVectors != nil:
			a.TermVectors, err = readTermVectors(&opened, session, q.TermVectors)
		case q.Terms != nil:
			a.Words, err = q.Terms.Terms(session, account)
		default:
			a.RuledOut, err = fields.FilterRulesOut(session, q.Caps.IndexFilter)
			if err == nil && q.Caps.OnlyFilled {
				a.Words, err = opened.Reader.FieldNames(q.Caps.Patterns)
			}
		}
		return err
	})
}

// planAll returns a plan with every shard of the selected indices.
func (s *Service) planAll(ctx context.Context, selector *coordinate.Selector) (*coordinate.Plan, []*state.Index, error) {
	current, err := coordinate.CurrentState(ctx, s.node.Master)
	if err != nil {
		return nil, nil, err
	}
	indices, err := selector.Resolve(ctx, current)
	if err != nil {
		return nil, nil, err
	}
	plan := s.reads.Plan(current, coordinate.Preference{})
	for _, ix := range indices {
		for number := range ix.Shards {
			if err := plan.Add(ix.ShardID(number)); err != nil {
				return nil, nil, err
			}
		}
	}
	return plan, indices, coordinate.GoError(coordinate.Blocked(coordinate.Read, indices...))
}

// Caps answers _field_caps. It asks the shards only if the mappings are not enough.
func (s *Service) Caps(ctx context.Context, selector *coordinate.Selector, q *fields.CapsRequest) (fields.Caps, error) {
	plan, indices, err := s.planAll(ctx, selector)
	if err != nil {
		return fields.Caps{}, err
	}
	answers := make([]shardResponse, len(plan.Targets))
	if q.IndexFilter != nil || q.OnlyFilled {
		answers = s.scatter(ctx, plan, func(int) shardRequest { return shardRequest{Caps: q} })
		for _, t := range plan.Targets {
			if t.Err != nil && (q.OnlyFilled || !coordinate.MayRetry(t.Err)) { // a shard that cannot be asked may match
				return fields.Caps{}, t.Err
			}
		}
	}
	var kept []fields.Index
	for _, ix := range indices {
		described, ruledOut := fields.Index{Name: ix.Name, Mapping: ix.Mapping.Compiled(), Filled: map[string]bool{}}, true
		for _, a := range answers[:len(ix.Shards)] {
			ruledOut = ruledOut && a.RuledOut
			for _, name := range a.Words {
				described.Filled[name] = true
			}
		}
		answers = answers[len(ix.Shards):]
		if !ruledOut {
			kept = append(kept, described)
		}
	}
	return q.Caps(kept), nil
}

// Terms is the response of _terms_enum.
type Terms struct {
	Shards   coordinate.Shards `json:"_shards"`
	Terms    []string          `json:"terms"`
	Complete bool              `json:"complete"`
}

// Terms answers _terms_enum.
func (s *Service) Terms(ctx context.Context, selector *coordinate.Selector, q *fields.TermsRequest) (*Terms, error) {
	plan, _, err := s.planAll(ctx, selector)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	result := new(Terms)
	for i, a := range s.scatter(ctx, plan, func(int) shardRequest { return shardRequest{Terms: q} }) {
		result.Shards.Count(&plan.Targets[i])
		result.Terms = append(result.Terms, a.Words...)
	}
	result.Terms, result.Complete = q.Merge(result.Terms)
	result.Complete = result.Complete && result.Shards.Successful == result.Shards.Total
	return result, nil
}
