package search

import (
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
)

// maxMultiBytes bounds the responses that one multi-search holds.
const maxMultiBytes = 512 << 20

// MultiSearch runs requests, at most concurrency at a time (0 to leave that to
// the node), and appends the response. A request that does not parse fails them
// all; any other failure is its own entry.
func (s *Service) MultiSearch(ctx context.Context, dst []byte, requests []Request, concurrency int) ([]byte, error) {
	start := time.Now()
	for i := range requests {
		if err := s.parse(&requests[i]); err != nil {
			return dst, err
		}
	}
	if limit := searchesPerCore * runtime.GOMAXPROCS(0) / 2; concurrency == 0 || concurrency > limit {
		concurrency = limit
	}
	entries := make([][]byte, len(requests))
	var held atomic.Int64
	coordinate.AtMost(concurrency, len(requests), func(i int) {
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
	if held > maxMultiBytes {
		return compat.Rejected("the responses of this multi-search exceed [%s]", compat.FormatBytes(maxMultiBytes)).AppendResponse(nil)
	}
	response, err := s.search(ctx, nil, r)
	if err != nil {
		return coordinate.WireError(err).AppendResponse(nil)
	}
	return append(response[:len(response)-1], `,"status":200}`...)
}
