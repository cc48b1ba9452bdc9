package searcher

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// The id of a point in time is base64 of this line, and a line for each context.
const pointInTimeHeader = "pit1\n"

func parsePointInTime(id string) ([]heldContext, error) {
	text, err := base64.RawURLEncoding.DecodeString(id)
	lines, headed := strings.CutPrefix(string(text), pointInTimeHeader)
	if held, ok := readContexts(strings.NewReader(lines)); err == nil && headed && ok {
		return held, nil
	}
	return nil, compat.IllegalArgument("Cannot parse the id of the point in time")
}

// Opened is the response to opening a point in time.
type Opened struct {
	ID     string       `json:"id"`
	Shards searchShards `json:"_shards"`
}

type searchShards coordinate.Shards

func (s searchShards) MarshalJSON() ([]byte, error) {
	return (*coordinate.Shards)(&s).AppendJSON(nil, true), nil
}

// OpenPointInTime opens a point in time: a reader of each shard that the request's query can match.
func (s *Service) OpenPointInTime(ctx context.Context, r *Request) (Opened, error) {
	r.Input.Purpose = searchrequest.Inspect
	if err := cmp.Or(s.parse(r), s.CheckKeepAlive(r.KeepAlive)); err != nil {
		return Opened{}, err
	}
	g, err := s.inspect(ctx, r, queryRequest{Step: pinShard, KeepAlive: max(r.KeepAlive, 1)}, nil)
	if err != nil {
		return Opened{}, err
	}
	if err := cmp.Or(g.checkFailures(), ctx.Err()); err != nil {
		g.free(ctx)
		return Opened{}, err
	}
	id := base64.RawURLEncoding.EncodeToString(g.appendContexts([]byte(pointInTimeHeader)))
	return Opened{ID: id, Shards: searchShards(g.shards())}, nil
}

// ClosePointInTime closes a point in time.
func (s *Service) ClosePointInTime(ctx context.Context, id string) (Cleared, error) {
	held, err := parsePointInTime(id)
	if err != nil {
		return Cleared{}, err
	}
	return s.free(ctx, held), nil
}

// searchPinned searches a point in time. Its readers cannot move, so a failed shard is not retried on another copy.
func (s *Service) searchPinned(ctx context.Context, dst []byte, r *Request, current *state.State) ([]byte, error) {
	pit := r.parsed.PointInTime
	held, err := parsePointInTime(pit.ID)
	if err = cmp.Or(err, s.CheckKeepAlive(pit.KeepAlive), authorizePage(ctx, current, held)); err != nil {
		return dst, err
	}
	g := &gather{service: s, request: r, progress: make([]shardProgress, len(held))}
	var indices []coordinate.Selected
	for _, h := range held {
		g.pinned = append(g.pinned, h.Context)
		g.targets = append(g.targets, coordinate.Target{ID: state.ShardID{Index: h.Index, Number: h.Shard}, Node: h.Node})
		if index := current.Indices.Get(h.Index); index != nil && (indices == nil || indices[len(indices)-1].Index != index) {
			if err := coordinate.Blocked(coordinate.Read, index); err != nil {
				return dst, err
			}
			indices = append(indices, coordinate.Selected{Index: index, Direct: true})
		}
	}
	if err := s.resolve(ctx, current, r, indices); err != nil {
		return dst, err
	}
	defer g.free(ctx)
	err = g.firstPage(ctx, nil)
	// Pages without an expired shard's hits would pass for complete ones.
	if slices.ContainsFunc(g.targets, func(t coordinate.Target) bool {
		return t.Err != nil && compat.AsError(t.Err).Status == http.StatusNotFound
	}) {
		shards := g.shards()
		err = cmp.Or(err, phaseError("Partial shards failure", shards.DistinctFailures()))
	}
	if err != nil {
		return dst, err
	}
	return g.appendPage(ctx, dst, "")
}

func (r *Request) checkPinned() error {
	var problems []string
	if len(r.Indices.Names) > 0 {
		problems = append(problems, "[indices] cannot be used with point in time. Do not specify any index with point in time.")
	}
	for _, name := range []string{"routing", "preference"} {
		if r.Input.Params[name] != "" {
			problems = append(problems, "["+name+"] cannot be used with point in time")
		}
	}
	if problems != nil {
		return compat.ValidationFailed(problems...)
	}
	return nil
}
