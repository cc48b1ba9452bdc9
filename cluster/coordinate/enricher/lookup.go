package enricher

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/enrich"
	"github.com/taut-search/taut/dsl/searchrequest"
)

// The cache takes at most 8 MB.
const (
	cachedLookups = 4096
	largestCached = 2 << 10
)

// cacheKey names the index, which never changes once it is in use. So no entry is ever out of date.
type cacheKey struct {
	index string
	enrich.Lookup
}

type counters struct {
	hits, misses, evictions, hitNanos, missNanos, bytes, searching atomic.Int64
}

func (s *Service) evicted(key, matches any) {
	s.counts.evictions.Add(1)
	s.counts.bytes.Add(-int64(len(key.(cacheKey).Value) + len(matches.(string))))
}

// indexInUse returns the index of a policy's last execution.
func (s *Service) indexInUse(policy string) (*state.Index, error) {
	return indexIn(s.Node.Master.State(), policy)
}

// InUse returns a policy, and the index of its last execution. The policy is nil if there is none.
func InUse(current *state.State, name string) (*enrich.Policy, *state.Index, error) {
	if current.Definition(state.EnrichPolicies, name) == nil {
		return nil, nil, nil
	}
	index, err := indexIn(current, name)
	if err != nil {
		return nil, nil, err
	}
	p, err := find(current, name)
	return p, index, err
}

func indexIn(current *state.State, policy string) (*state.Index, error) {
	alias := aliasOf(policy)
	for index := range current.Indices.WithPrefix(alias + "-") {
		if index.Alias(alias) != nil {
			return index, nil
		}
	}
	return nil, compat.IllegalArgument("no enrich index present for policy with name [%s]", policy)
}

// Check refuses a policy that has not been executed.
func (s *Service) Check(policy string) error {
	_, err := s.indexInUse(policy)
	return err
}

// Search returns the sources that match a lookup, as a JSON array.
func (s *Service) Search(ctx context.Context, lookup enrich.Lookup) (string, error) {
	for {
		index, err := s.indexInUse(lookup.Policy)
		if err != nil {
			return "", err
		}
		matches, err := s.cached(ctx, index, lookup)
		if err == nil || s.Node.Master.State().Index(index.ID()) != nil && !s.isReplaced(ctx, index, err) {
			return matches, err
		}
	}
}

// isReplaced reports whether a search has failed because another node has already learnt of a newer execution.
func (s *Service) isReplaced(ctx context.Context, index *state.Index, failure error) bool {
	if compat.AsError(failure).Type == "query_shard_exception" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, timeouts.Master)
	defer cancel()
	latest, err := s.Node.Master.Sync(ctx)
	return err == nil && latest.Index(index.ID()) == nil
}

func (s *Service) cached(ctx context.Context, index *state.Index, lookup enrich.Lookup) (string, error) {
	start, key := time.Now(), cacheKey{index.UUID, lookup}
	if matches, found := s.cache.Get(key); found {
		s.counts.hits.Add(1)
		s.counts.hitNanos.Add(int64(time.Since(start)))
		return matches.(string), nil
	}
	s.counts.searching.Add(1)
	matches, err := s.search(ctx, index, lookup)
	s.counts.searching.Add(-1)
	s.counts.misses.Add(1)
	s.counts.missNanos.Add(int64(time.Since(start)))
	if size := len(lookup.Value) + len(matches); err == nil && size <= largestCached {
		if known, _ := s.cache.ContainsOrAdd(key, matches); !known {
			s.counts.bytes.Add(int64(size))
		}
	}
	return matches, err
}

var preferLocal, _ = coordinate.ParsePreference("_local") // which is valid

func (s *Service) search(ctx context.Context, index *state.Index, lookup enrich.Lookup) (string, error) {
	p, err := find(s.Node.Master.State(), lookup.Policy)
	if err != nil {
		return "", err
	}
	response, err := s.Searches.Search(coordinate.AsCluster(ctx), nil, &searcher.Request{
		Input: searchrequest.Input{Body: p.SearchBody(lookup)}, Indices: coordinate.Selector{Names: []string{index.Name}},
		Preference: preferLocal, AllowPartial: new(false),
	})
	if err != nil {
		return "", err
	}
	var found struct {
		Hits struct {
			Hits []struct {
				Source json.RawMessage `json:"_source"`
			} `json:"hits"`
		} `json:"hits"`
	}
	err = json.Unmarshal(response, &found)
	sources := make([]string, len(found.Hits.Hits))
	for i, hit := range found.Hits.Hits {
		sources[i] = string(hit.Source)
	}
	return "[" + strings.Join(sources, ",") + "]", err
}

// Stats is the response of _enrich/_stats. It leaves out a node that does not answer.
type Stats struct {
	Executing    []Executing        `json:"executing_policies"`
	Coordinators []coordinatorStats `json:"coordinator_stats"`
	Caches       []cacheStats       `json:"cache_stats"`
}

type coordinatorStats struct {
	Node     string `json:"node_id"`
	Queued   int    `json:"queue_size"` // Lookups have no queue of their own.
	Current  int64  `json:"remote_requests_current"`
	Requests int64  `json:"remote_requests_total"`
	Searches int64  `json:"executed_searches_total"`
}

type cacheStats struct {
	Node       string `json:"node_id"`
	Count      int    `json:"count"`
	Hits       int64  `json:"hits"`
	Misses     int64  `json:"misses"`
	Evictions  int64  `json:"evictions"`
	HitMillis  int64  `json:"hits_time_in_millis"`
	MissMillis int64  `json:"misses_time_in_millis"`
	Bytes      int64  `json:"size_in_bytes"`
}

var statsAction = transport.NewAction[transport.None, Stats]("enrich/stats")

func (s *Service) serveStats(context.Context, *transport.None) (*Stats, error) {
	node, c := s.Node.Self.ID, &s.counts
	return &Stats{
		Coordinators: []coordinatorStats{{Node: node, Current: c.searching.Load(), Requests: c.misses.Load(), Searches: c.misses.Load()}},
		Caches: []cacheStats{{
			Node: node, Count: s.cache.Len(), Hits: c.hits.Load(), Misses: c.misses.Load(), Evictions: c.evictions.Load(),
			HitMillis: c.hitNanos.Load() / 1e6, MissMillis: c.missNanos.Load() / 1e6, Bytes: c.bytes.Load(),
		}},
	}, nil
}

// Stats asks every node.
func (s *Service) Stats(ctx context.Context, current *state.State) (all Stats, err error) {
	for _, own := range coordinate.AskAll(ctx, s.Node.Transport, current, statsAction) {
		all.Coordinators, all.Caches = append(all.Coordinators, own.Answer.Coordinators...), append(all.Caches, own.Answer.Caches...)
	}
	all.Executing, err = s.executions(ctx)
	return all, err
}
