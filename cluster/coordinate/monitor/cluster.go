package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/snapshot"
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

	Repositories map[string]map[string]int `json:"repositories"`        // by type
	Snapshots    *snapshot.Activity        `json:"snapshots,omitempty"` // nil if the master does not say
	CrossCluster crossClusterStats         `json:"ccs"`
}

// crossClusterStats are zero, as no other cluster can be searched.
type crossClusterStats struct {
	Search struct {
		Total   int `json:"total"`
		Success int `json:"success"`
		Skipped int `json:"skipped"`
		Took    struct {
			Max     int `json:"max"`
			Average int `json:"avg"`
			P90     int `json:"p90"`
		} `json:"took"`
		MaxRemotes     int      `json:"remotes_per_search_max"`
		AverageRemotes int      `json:"remotes_per_search_avg"`
		FailureReasons struct{} `json:"failure_reasons"`
		Features       struct{} `json:"features"`
		Clients        struct{} `json:"clients"`
		Clusters       struct{} `json:"clusters"`
	} `json:"_search"`
}

// clusterIndices counts documents and vectors on the primaries, and the rest on all copies.
type clusterIndices struct {
	Count  int          `json:"count"`
	Shards shardSummary `json:"shards"`
	Stats
	Mappings mappingStats `json:"mappings"`
	Usage    searchUsage  `json:"search"` // in place of that of Stats
}

// searchUsage counts the calls of _search, and not what they hold.
type searchUsage struct {
	Total      int64    `json:"total"`
	Queries    struct{} `json:"queries"`
	Rescorers  struct{} `json:"rescorers"`
	Sections   struct{} `json:"sections"`
	Retrievers struct{} `json:"retrievers"`
}

type vectorStats struct {
	Values int64 `json:"value_count"`
}

type shardSummary struct {
	Total       int                        `json:"total"`
	Primaries   int                        `json:"primaries"`
	Replication float64                    `json:"replication"`
	PerIndex    map[string]spread[float64] `json:"index"`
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
func (s *Service) ClusterStats(ctx context.Context, current *state.State, to NodeSelection) *ClusterStats {
	stats := s.NodeStats(ctx, to, StatsRequest{Metrics: []string{"os", "process", "jvm", "fs", "indexing_pressure"}})
	to.Nodes = slices.DeleteFunc(slices.Clone(to.Nodes), func(n *state.Node) bool { return stats.Nodes[n.ID] == nil })
	infos := s.NodeInfo(ctx, to, InfoRequest{Metrics: []string{"os", "jvm", "settings"}})
	indices := slices.Collect(current.Indices.All())
	response := &ClusterStats{
		Counts: stats.Counts, ClusterName: stats.ClusterName, ClusterUUID: current.UUID,
		Timestamp: time.Now().UnixMilli(), Status: current.Health(time.Now()).Status.String(),
		Indices:      summarizeIndices(indices, s.Report(ctx, current, indices, Detail{}), infos.Nodes),
		Nodes:        summarizeNodes(infos.Nodes, stats.Nodes),
		Repositories: map[string]map[string]int{},
	}
	for _, usage := range s.Usage(ctx, to, nil).Nodes {
		response.Indices.Usage.Total += usage.Calls["search_action"]
	}
	repositories, _ := snapshot.Repositories(current, nil) // all of them, so none is missing
	for _, r := range repositories {
		response.Repositories[r.Type] = map[string]int{"count": response.Repositories[r.Type]["count"] + 1}
	}
	patience, cancel := context.WithTimeout(ctx, to.Timeout)
	defer cancel()
	response.Snapshots = s.Snapshots.Activity(patience, current)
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
			copies++
			if c.Routing.Primary {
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
	sum.Shards.PerIndex = map[string]spread[float64]{
		"shards": spreadOf(copyCounts), "primaries": spreadOf(primaryCounts), "replication": spreadOf(replications),
	}
	sum.Stats = *only(all, []string{"store", "fielddata", "query_cache", "completion", "segments"})
	sum.Docs, sum.DenseVectors, sum.SparseVectors = onPrimaries.Docs, onPrimaries.DenseVectors, onPrimaries.SparseVectors
	sum.Mappings = summarizeMappings(indices)
	return sum
}

func replication(copies, primaries int) float64 {
	if primaries == 0 {
		return 0
	}
	return float64(copies-primaries) / float64(primaries)
}
