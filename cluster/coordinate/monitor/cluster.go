package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

// ClusterStats is the response of _cluster/stats.
type ClusterStats struct {
	Counts      Counts         `json:"_nodes"`
	ClusterName string         `json:"cluster_name"`
	ClusterUUID string         `json:"cluster_uuid"`
	Timestamp   int64          `json:"timestamp"`
	Status      string         `json:"status"`
	Indices     clusterIndices `json:"indices"`
	Nodes       *clusterNodes  `json:"nodes"`
}

// clusterIndices counts documents on the primaries, and the rest on all copies.
type clusterIndices struct {
	Count  int          `json:"count"`
	Shards shardSummary `json:"shards"`
	Stats
	Mappings struct {
		Fields int         `json:"total_field_count"`
		Types  []fieldType `json:"field_types"`
	} `json:"mappings"`
}

type shardSummary struct {
	Total       int                        `json:"total"`
	Primaries   int                        `json:"primaries"`
	Replication float64                    `json:"replication"`
	PerIndex    map[string]spread[float64] `json:"index"`
}

type fieldType struct {
	Name    string `json:"name"`
	Count   int    `json:"count"`
	Indices int    `json:"index_count"`
}

type spread[N int64 | float64] struct {
	Min     N `json:"min"`
	Max     N `json:"max"`
	Average N `json:"avg"`
}

func spreadOf[N int64 | float64](values []N) (s spread[N]) {
	if len(values) == 0 {
		return s
	}
	for _, v := range values {
		s.Average += v
	}
	return spread[N]{slices.Min(values), slices.Max(values), s.Average / N(len(values))}
}

// ClusterStats sums up some nodes, and the copies on them.
func (s *Service) ClusterStats(ctx context.Context, current *state.State, to Audience) *ClusterStats {
	stats := s.NodeStats(ctx, to, StatsRequest{Metrics: []string{"os", "process", "jvm", "fs", "indexing_pressure"}})
	to.Nodes = slices.DeleteFunc(slices.Clone(to.Nodes), func(n *state.Node) bool { return stats.Nodes[n.ID] == nil })
	infos := s.NodeInfo(ctx, to, InfoRequest{Metrics: []string{"os", "jvm", "settings"}})
	indices := slices.Collect(current.Indices.All())
	response := &ClusterStats{
		stats.Counts, stats.ClusterName, current.UUID, time.Now().UnixMilli(), current.Health(time.Now()).Status.String(),
		summarizeIndices(indices, s.Report(ctx, current, indices, Detail{}), infos.Nodes), summarizeNodes(infos.Nodes, stats.Nodes),
	}
	for range current.Definitions(state.Pipelines) {
		response.Nodes.Ingest.Pipelines++
	}
	return response
}

func summarizeIndices(indices []*state.Index, r *Report, nodes map[string]*NodeInfo) (sum clusterIndices) {
	all, onPrimaries := zeros(), zeros()
	var copyCounts, primaryCounts, replications []float64
	for _, index := range indices {
		var copies, primaries int
		for _, c := range r.Copies(index.Name) {
			if nodes[c.Node] == nil {
				continue
			}
			all.plus(c.Stats)
			if copies++; c.Routing.Primary {
				onPrimaries.plus(c.Stats)
				primaries++
			}
		}
		if copies > 0 {
			sum.Count, sum.Shards.Total, sum.Shards.Primaries = sum.Count+1, sum.Shards.Total+copies, sum.Shards.Primaries+primaries
			copyCounts, primaryCounts = append(copyCounts, float64(copies)), append(primaryCounts, float64(primaries))
			replications = append(replications, replication(copies, primaries))
		}
	}
	sum.Shards.Replication = replication(sum.Shards.Total, sum.Shards.Primaries)
	sum.Shards.PerIndex = map[string]spread[float64]{"shards": spreadOf(copyCounts), "primaries": spreadOf(primaryCounts), "replication": spreadOf(replications)}
	sum.Stats = *only(all, []string{"store", "fielddata", "query_cache", "completion", "segments"})
	sum.Docs = onPrimaries.Docs
	sum.Mappings.Fields, sum.Mappings.Types = fieldTypes(indices)
	return sum
}

func replication(copies, primaries int) float64 {
	if primaries == 0 {
		return 0
	}
	return float64(copies-primaries) / float64(primaries)
}

func fieldTypes(indices []*state.Index) (total int, types []fieldType) {
	fields, users := map[string]int{}, map[string]int{}
	for _, index := range indices {
		used := map[string]bool{}
		for _, f := range index.Mapping.Fields("*") {
			if f.Type[0] != '_' {
				fields[f.Type], users[f.Type], used[f.Type] = fields[f.Type]+1, users[f.Type]+count(!used[f.Type]), true
				total++
			}
		}
	}
	types = []fieldType{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		types = append(types, fieldType{name, fields[name], users[name]})
	}
	return total, types
}
