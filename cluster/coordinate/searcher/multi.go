package searcher

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/memory"
)

// MultiSearch runs requests, at most concurrency at a time (0 to leave that to
// the node), and appends the response, which it drains through output. A request that
// does not parse fails them all; any other failure is its own entry.
func (s *Service) MultiSearch(ctx context.Context, dst []byte, output *memory.Output, requests []Request, concurrency int) ([]byte, error) {
	start := time.Now()
	for i := range requests {
		r := &requests[i]
		if r.ParseErr == nil {
			r.ParseErr = s.parse(r)
		}
		if r.ParseErr != nil && !r.FailsAlone {
			return dst, r.ParseErr
		}
	}
	response := newMultiResponse(dst, output, len(requests), start)
	defer response.early.ReleaseAll()
	concurrency = min(searchesAtOnce(concurrency), len(requests))
	coordinate.AtMost(concurrency, len(requests), func(i int) {
		entry := &response.entries[i]
		entry.output.BatchBytes = s.node.Memory.Share(concurrency)
		defer entry.output.ReleaseAll()
		var rest []byte
		err := response.failure()
		if err == nil {
			// The entries after this one wait for it, so it must finish even if it panics.
			err = fault.Guard(func() (err error) {
				rest, err = s.runEntry(ctx, &requests[i], &entry.output)
				return err
			})
		}
		entry.finish(rest, err)
	})
	return response.end()
}

// runEntry returns the rest of one search's entry. It fails only if a part of the entry has already been passed on.
func (s *Service) runEntry(ctx context.Context, r *Request, output *memory.Output) ([]byte, error) {
	if r.ParseErr != nil {
		return compat.AsError(r.ParseErr).AppendResponse(nil), nil
	}
	r.Output = output
	rest, err := s.search(ctx, nil, r)
	switch {
	case err == nil:
		return append(rest[:len(rest)-1], `,"status":200}`...), nil
	case output.Started():
		return nil, err
	}
	return coordinate.WireError(err).AppendResponse(nil), nil
}

// searchesAtOnce returns how many searches of one request run together. A requested number of 0 leaves it to the node.
func searchesAtOnce(requested int) int {
	if limit := searchesPerCore * runtime.GOMAXPROCS(0) / 2; requested <= 0 || requested > limit {
		return limit
	}
	return requested
}

// expand runs the searches for the inner hits of a collapsed page.
func (g *gather) expand(ctx context.Context) error {
	groups, concurrency, err := g.page.GroupSearches()
	if len(groups) == 0 {
		return err
	}
	// The inner hits are held as responses, and again within their hits. Once this returns, appendPage reserves the latter.
	const copies = 2
	held := g.service.node.Memory.Requests.Open("inner hits")
	defer held.ReleaseAll()
	if err := held.Ensure(g.fetchedBytes()); err != nil {
		return err
	}
	responses, errs := make([][]byte, len(groups)), make([]error, len(groups))
	var failed atomic.Bool
	coordinate.AtMost(searchesAtOnce(concurrency), len(groups), func(i int) {
		if failed.Load() {
			return
		}
		responses[i], errs[i] = g.searchGroup(ctx, &groups[i].Group)
		if errs[i] == nil {
			errs[i] = held.Reserve(copies * len(responses[i]))
		}
		if errs[i] != nil {
			failed.Store(true)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i := range groups {
		g.page.Expand(&groups[i], responses[i])
	}
	return nil
}

func (g *gather) searchGroup(ctx context.Context, group *searchrequest.Group) (_ []byte, err error) {
	r := *g.request
	r.Input.Group, r.Output = group, nil
	r.AllowPartial = new(false) // Inner hits have no _shards in which to report a failure.
	if r.parsed, err = searchrequest.Parse(r.Input); err != nil {
		return nil, err
	}
	return g.service.search(ctx, nil, &r)
}
