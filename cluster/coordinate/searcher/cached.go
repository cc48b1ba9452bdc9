package searcher

import (
	"context"
	"crypto/sha256"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/cache"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/phases"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// usesCache reports whether the request cache applies to a request.
func (s *searchedShard) usesCache(in *searchrequest.Input, q *searchrequest.Request) bool {
	switch asked, given := in.Params["request_cache"]; {
	case q.Scroll || q.Profile || s.Statistics != nil || q.Rankings != nil:
		return false
	case given:
		return asked != "false"
	}
	return q.Size == 0 && settings.RequestCacheEnabled.Get(s.Settings)
}

// cacheKey covers all that a result depends on, except the reader, under which the cache
// files it. Callers with different restrictions have different readers.
func (s *searchedShard) cacheKey(in searchrequest.Input, options phases.QueryOptions) (key cache.Key, err error) {
	hash := sha256.New()
	err = json.NewEncoder(hash).Encode([]any{
		in.Params, in.MaxBuckets, in.Purpose, in.Group, s.Resolved, s.RefuseExpensive, options.PreFilter,
		s.Mapping.Field(mapping.IDField).DocValues,
	})
	hash.Write(in.Body)
	hash.Sum(key.Request[:0])
	key.Index = s.Metadata
	return key, err
}

// query runs the query phase, or takes its result from the request cache.
func (s *searchedShard) query(
	ctx context.Context, in *searchrequest.Input, q *searchrequest.Request, options phases.QueryOptions,
) (*phases.ShardResult, error) {
	meters := &s.Copy.Meters
	defer s.endQuery(ctx, meters.Queries.Begin(), in, q)
	if q.Suggest != nil {
		defer meters.Suggests.Begin().End()
	}
	if !s.usesCache(in, q) {
		return phases.Query(ctx, q, &s.Shard, options)
	}
	key, err := s.cacheKey(*in, options)
	if err != nil {
		return nil, err
	}
	if encoded := s.Copy.Cache.Get(s.Reader, key); encoded != nil {
		return phases.DecodeResult(encoded, options.Memory)
	}
	options.Threshold = nil // a cached result must not depend on what other shards found
	result, err := phases.Query(ctx, q, &s.Shard, options)
	if err != nil || result.TimedOut || q.Clock.Asked() {
		return result, err
	}
	if !s.Copy.Cache.Miss(result.AggregationBytes()) {
		return result, nil
	}
	encoded, err := result.MarshalBinary()
	if err == nil {
		s.Copy.Cache.Put(s.Reader, key, encoded)
	}
	return result, err
}
