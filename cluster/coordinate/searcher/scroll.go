package searcher

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/memory"
)

// NextPage asks for more of a scroll.
type NextPage struct {
	ID         string
	KeepAlive  time.Duration // 0 keeps the last one
	TotalAsInt bool
	Output     *memory.Output // see Request; must not be nil
}

// Scroll appends the next page. Any node can: the shards remember the request
// and their own positions, and the id says where they are.
func (s *Service) Scroll(ctx context.Context, dst []byte, next NextPage) (_ []byte, err error) {
	id, err := parseScrollID(next.ID)
	if err != nil {
		return dst, err
	}
	if err := s.CheckKeepAlive(next.KeepAlive); err != nil {
		return dst, err
	}
	if err := authorizePage(ctx, s.node.Master.State(), id.contexts); err != nil {
		return dst, err
	}
	g := &gather{service: s, request: &Request{AllowPartial: &id.allowPartial, Input: searchrequest.Input{Now: time.Now()}}}
	g.request.Output = next.Output
	for _, held := range id.contexts {
		g.targets = append(g.targets, coordinate.Target{ID: state.ShardID{Index: held.Index, Number: held.Shard}, Node: held.Node})
		g.progress = append(g.progress, shardProgress{shardReply: shardReply{Context: held.Context}})
	}
	g.eachContextNode(func(node string, positions []int) {
		g.query(ctx, node, positions, queryRequest{Step: nextPage, KeepAlive: next.KeepAlive})
	})
	if err := g.checkFailures(); err != nil {
		return dst, err
	}
	input := g.scrollInput()
	input.Params["rest_total_hits_as_int"] = strconv.FormatBool(next.TotalAsInt)
	if g.request.parsed, err = searchrequest.Parse(input); err != nil {
		return dst, err
	}
	var queried []heldContext
	for i, held := range id.contexts {
		if g.targets[i].Err == nil {
			queried = append(queried, held)
		}
	}
	defer func() {
		if err != nil {
			s.rewind(ctx, queried)
		}
	}()
	if err := g.mergeAndFetch(ctx, true); err != nil {
		return dst, err
	}
	g.page.Total, g.page.MaxScore = phases.Total{Value: id.total}, id.maxScore
	return g.appendPage(ctx, dst, next.ID)
}

// scrollInput returns a copy of the request that opened a scroll, which any of its shards
// remembers. A scroll over no shards has only empty pages, whatever its request was.
func (g *gather) scrollInput() searchrequest.Input {
	at := slices.IndexFunc(g.progress, func(p shardProgress) bool { return p.input != nil })
	if at < 0 {
		return searchrequest.Input{Params: map[string]string{}, Now: g.request.Input.Now}
	}
	input := *g.progress[at].input
	input.Params = maps.Clone(input.Params)
	return input
}

// CheckKeepAlive refuses a time that is longer than the cluster allows.
func (s *Service) CheckKeepAlive(keepAlive time.Duration) error {
	if limit := settings.MaxKeepAlive.Get(s.node.Master.Settings()); keepAlive > limit {
		return compat.IllegalArgument("Keep alive for request (%s) is too large. It must be less than (%s). "+
			"This limit can be set by changing the [search.max_keep_alive] cluster level setting.",
			compat.FormatDuration(keepAlive), compat.FormatDuration(limit))
	}
	return nil
}

// Cleared is the response to clearing scrolls.
type Cleared struct {
	Succeeded bool `json:"succeeded"`
	Freed     int  `json:"num_freed"`
	Asked     int  `json:"-"` // contexts
}

// Clear ends the given scrolls, or for the id "_all" all that the caller may.
func (s *Service) Clear(ctx context.Context, ids []string) (Cleared, error) {
	var held []heldContext
	if len(ids) == 1 && ids[0] == "_all" {
		if coordinate.PermitOf(ctx).Holds(access.Manage) {
			ctx = coordinate.AsCluster(ctx)
		}
		for node := range s.node.Master.State().Nodes.All() {
			held = append(held, heldContext{Node: node.ID, Context: allScrolls})
		}
		return s.free(ctx, held), nil
	}
	for _, text := range ids {
		id, err := parseScrollID(text)
		if err != nil {
			return Cleared{}, err
		}
		held = append(held, id.contexts...)
	}
	return s.free(ctx, held), nil
}

// allScrolls stands for every scroll context of a node. No context has this id.
const allScrolls = 0

func (s *Service) free(ctx context.Context, held []heldContext) Cleared {
	ctx, cancel := context.WithTimeout(ctx, freeTimeout)
	defer cancel()
	var freed, failed atomic.Int64
	coordinate.ByNode(held, func(h heldContext) string { return h.Node }, func(node string, group []heldContext) {
		message := freeRequest{AllScrolls: group[0].Context == allScrolls}
		for _, h := range group {
			message.Contexts = append(message.Contexts, h.Context)
		}
		if reply, err := freeAction.Call(ctx, s.node.Transport, node, &message); err != nil {
			failed.Add(1)
		} else {
			freed.Add(int64(reply.Freed))
		}
	})
	return Cleared{Succeeded: failed.Load() == 0, Freed: int(freed.Load()), Asked: len(held)}
}

// Drain gives the scrolls that other nodes are paging through a while to finish,
// as their readers cannot move to another copy.
func (s *Service) Drain(ctx context.Context) {
	const abandonedAfter, longest = 2 * time.Second, 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for s.contexts.active(abandonedAfter) && ctx.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
}
