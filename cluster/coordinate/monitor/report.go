package monitor

import (
	"context"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
)

var copiesAction = transport.NewAction[copiesRequest, []CopyAnswer]("monitor/copies")

type copiesRequest struct {
	Detail       Detail
	Segments     bool // in place of statistics
	StateVersion uint64
	Shards       []state.ShardID
}

// CopyAnswer is what one copy reports about itself.
type CopyAnswer struct {
	Failure  *compat.Error
	Stats    *Stats
	Engine   engine.Stats
	Segments []engine.SegmentInfo
}

// Copy is an active copy of a shard, and what it said.
type Copy struct {
	coordinate.Target
	Routing routing
	CopyAnswer
}

type routing struct {
	State          string  `json:"state"`
	Primary        bool    `json:"primary"`
	Node           string  `json:"node"`
	RelocatingNode *string `json:"relocating_node"`
}

// Report holds the answers of the active copies of some indices.
type Report struct {
	shards  coordinate.Shards
	byIndex map[string][]*Copy // by shard, each one's primary first
}

// Report asks the copies for their statistics.
func (s *Service) Report(ctx context.Context, current *state.State, indices []*state.Index, d Detail) *Report {
	return s.report(ctx, current, indices, copiesRequest{Detail: d})
}

// ReportSegments asks the copies for their segments.
func (s *Service) ReportSegments(ctx context.Context, current *state.State, indices []*state.Index) *Report {
	return s.report(ctx, current, indices, copiesRequest{Segments: true})
}

func (s *Service) report(ctx context.Context, current *state.State, indices []*state.Index, request copiesRequest) *Report {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	r := &Report{byIndex: map[string][]*Copy{}}
	for _, index := range indices {
		for _, sh := range index.Shards {
			r.shards.Total += sh.Wanted() // the unassigned too, which are no failures
		}
	}
	broadcast := coordinate.Broadcast[*Copy]{Master: s.Node.Master, NewCall: newCopy, Ask: func(stateVersion uint64, copies []*Copy) {
		request.StateVersion = stateVersion
		nodeOf := func(c *Copy) string { return c.Node }
		coordinate.ByNode(copies, nodeOf, func(node string, group []*Copy) { s.askCopies(ctx, node, group, request) })
	}}
	for _, c := range broadcast.Run(ctx, current, indices) {
		if c.Err != nil {
			r.shards.Failures = append(r.shards.Failures, c.Target)
		} else {
			r.shards.Successful++
			r.byIndex[c.ID.Index] = append(r.byIndex[c.ID.Index], c)
		}
	}
	return r
}

func newCopy(t coordinate.Target, sh *state.Shard, active *state.Copy) *Copy {
	c := &Copy{Target: t, Routing: routing{State: "STARTED", Primary: active.Primary, Node: active.Node}}
	if target := sh.Target(*active); target != nil {
		c.Routing.State, c.Routing.RelocatingNode = "RELOCATING", &target.Node
	}
	return c
}

func (s *Service) askCopies(ctx context.Context, node string, copies []*Copy, request copiesRequest) {
	for _, c := range copies {
		request.Shards = append(request.Shards, c.ID)
	}
	answers, err := copiesAction.Call(ctx, s.Node.Transport, node, &request)
	for i, c := range copies {
		c.Err = err
		if err == nil {
			c.CopyAnswer = (*answers)[i]
			c.Err = coordinate.GoError(c.Failure)
		}
	}
}

func (s *Service) serveCopies(ctx context.Context, r *copiesRequest) (*[]CopyAnswer, error) {
	answers := make([]CopyAnswer, len(r.Shards))
	for i, id := range r.Shards {
		a := &answers[i]
		local, err := s.Node.Shards.Readable(ctx, id, r.StateVersion)
		switch {
		case err != nil:
		case r.Segments:
			a.Segments, err = local.Engine().Segments()
			err = local.Error(err)
		default:
			a.Engine = local.Engine().Stats()
			a.Stats, err = measure(s.Node, local, a.Engine, &r.Detail)
		}
		a.Failure = coordinate.WireError(err)
	}
	return &answers, nil
}

// Copies returns those of an index that answered.
func (r *Report) Copies(index string) []*Copy { return r.byIndex[index] }

// Of returns the answer of one copy, or nil.
func (r *Report) Of(id state.ShardID, node string) *Copy {
	for _, c := range r.byIndex[id.Index] {
		if c.ID == id && c.Node == node {
			return c
		}
	}
	return nil
}

// Sum adds up an index's primaries, and all of its copies. Each is nil if none answered.
func (r *Report) Sum(index string) (primaries, total *Stats) {
	for _, c := range r.byIndex[index] {
		total = total.plus(c.Stats)
		if c.Routing.Primary {
			primaries = primaries.plus(c.Stats)
		}
	}
	return primaries, total
}
