package admin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// reportTimeout keeps a frozen node from holding up the figures of all.
const reportTimeout = 10 * time.Second

// Report holds the statistics of every active copy of some indices.
type Report struct {
	shards  coordinate.Shards
	byIndex map[string][]*call
}

// Report asks the copies for their statistics.
func (s *Service) Report(ctx context.Context, current *state.State, indices []*state.Index) *Report {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	calls := callsOn(indices)
	s.broadcast(ctx, calls, copiesRequest{Task: report, StateVersion: current.Version})
	r := &Report{summarize(indices, calls), map[string][]*call{}}
	for _, c := range calls {
		if c.Err == nil {
			r.byIndex[c.ID.Index] = append(r.byIndex[c.ID.Index], c)
		}
	}
	return r
}

// Of returns the statistics of one copy, or nil.
func (r *Report) Of(id state.ShardID, node string) *Stats {
	for _, c := range r.byIndex[id.Index] {
		if c.ID == id && c.Node == node {
			return c.stats
		}
	}
	return nil
}

// Sum adds up an index's primaries, and all of its copies. Each is nil if none answered.
func (r *Report) Sum(index string) (primaries, total *Stats) {
	for _, c := range r.byIndex[index] {
		if total = total.plus(c.stats); c.primary {
			primaries = primaries.plus(c.stats)
		}
	}
	return primaries, total
}

// StatsResponse is the response of _stats.
type StatsResponse struct {
	Broadcast
	All     totals                 `json:"_all"`
	Indices *map[string]indexStats `json:"indices,omitempty"` // nil at the cluster level
}

type totals struct {
	Primaries Stats `json:"primaries"`
	Total     Stats `json:"total"`
}

type indexStats struct {
	UUID   string `json:"uuid"`
	Health string `json:"health"`
	Status string `json:"status"`
	totals
	Shards map[int][]copyStats `json:"shards,omitempty"`
}

type copyStats struct {
	Routing copyRouting `json:"routing"`
	Stats
}

type copyRouting struct {
	State   string `json:"state"`
	Primary bool   `json:"primary"`
	Node    string `json:"node"`
}

// Stats reports the given metrics (nil for all) at a level: cluster, indices or shards.
func (s *Service) Stats(ctx context.Context, selector *coordinate.Selector, metrics, fields []string, level string) (*StatsResponse, error) {
	if len(metrics) == 0 || slices.Equal(metrics, []string{"_all"}) {
		metrics = metricNames
	}
	for _, metric := range metrics {
		if !slices.Contains(metricNames, metric) {
			return nil, compat.IllegalArgument("request contains unrecognized metric: [%s]; taut has [%s]", metric, strings.Join(metricNames, ", "))
		}
	}
	current, indices, err := s.resolve(ctx, selector)
	if err != nil {
		return nil, err
	}
	r, byIndex := s.Report(ctx, current, indices), map[string]indexStats{}
	var allPrimaries, all *Stats
	for _, index := range indices {
		for _, c := range r.byIndex[index.Name] {
			maps.DeleteFunc(c.stats.Fielddata.Fields, func(name string, _ fieldBytes) bool { return !compat.MatchAny(fields, name) })
		}
		primaries, total := r.Sum(index.Name)
		allPrimaries, all = allPrimaries.plus(primaries), all.plus(total)
		entry := indexStats{index.UUID, index.Health(time.Now()).Status.String(), "open", totals{primaries.only(metrics), total.only(metrics)}, nil}
		if level == "shards" {
			entry.Shards = r.byShard(index.Name, metrics)
		}
		byIndex[index.Name] = entry
	}
	response := &StatsResponse{Broadcast: Broadcast{r.shards}, All: totals{allPrimaries.only(metrics), all.only(metrics)}}
	if level != "cluster" {
		response.Indices = &byIndex
	}
	return response, nil
}

func (r *Report) byShard(index string, metrics []string) map[int][]copyStats {
	shards := map[int][]copyStats{}
	for _, c := range r.byIndex[index] {
		shards[c.ID.Number] = append(shards[c.ID.Number], copyStats{copyRouting{"STARTED", c.primary, c.Node}, c.stats.only(metrics)})
	}
	return shards
}
