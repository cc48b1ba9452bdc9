package searcher

import (
	"cmp"
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// maxMultiBytes bounds the responses that one multi-search holds.
const maxMultiBytes = 512 << 20

// MultiSearch runs requests, at most concurrency at a time (0 to leave that to
// the node), and appends the response. A request that does not parse fails them
// all; any other failure is its own entry.
func (s *Service) MultiSearch(ctx context.Context, dst []byte, requests []Request, concurrency int) ([]byte, error) {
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
	entries := make([][]byte, len(requests))
	var held atomic.Int64
	coordinate.AtMost(searchesAtOnce(concurrency), len(requests), func(i int) {
		entries[i] = s.entry(ctx, &requests[i], held.Load())
		held.Add(int64(len(entries[i])))
	})
	dst = strconv.AppendInt(append(dst, `{"took":`...), time.Since(start).Milliseconds(), 10)
	dst = append(dst, `,"responses":[`...)
	for i, entry := range entries {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, entry...)
	}
	return append(dst, "]}"...), nil
}

func (s *Service) entry(ctx context.Context, r *Request, held int64) []byte {
	if r.ParseErr != nil {
		return compat.AsError(r.ParseErr).AppendResponse(nil)
	}
	if held > maxMultiBytes {
		return compat.Rejected("the responses of this multi-search exceed [%s]", compat.FormatBytes(maxMultiBytes)).AppendResponse(nil)
	}
	response, err := s.search(ctx, nil, r)
	if err != nil {
		return coordinate.WireError(err).AppendResponse(nil)
	}
	return append(response[:len(response)-1], `,"status":200}`...)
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
	responses, errs := make([][]byte, len(groups)), make([]error, len(groups))
	var held atomic.Int64
	coordinate.AtMost(searchesAtOnce(concurrency), len(groups), func(i int) {
		r := *g.request
		r.Input.Group, r.AllowPartial = &groups[i].Group, new(false) // inner hits have no _shards in which to report a failure
		if held.Load() > maxMultiBytes {
			errs[i] = compat.Rejected("the inner hits of this search exceed [%s]", compat.FormatBytes(maxMultiBytes))
		} else {
			r.parsed, errs[i] = searchrequest.Parse(r.Input)
			if errs[i] == nil {
				responses[i], errs[i] = g.service.search(ctx, nil, &r)
				held.Add(int64(len(responses[i])))
			}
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
