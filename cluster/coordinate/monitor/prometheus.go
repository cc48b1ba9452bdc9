package monitor

import (
	"context"
	"time"

	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
)

// Requests are the figures of a node's HTTP port that only Prometheus is given.
type Requests struct {
	ByStatus   map[string]int64
	ByEndpoint map[string]meter.Distribution
	Unsent     int64 // bytes of responses
}

// AppendPrometheus appends this node's metrics. It asks no other node, so it
// answers whatever becomes of the cluster.
func (s *Service) AppendPrometheus(ctx context.Context, dst []byte, requests Requests) ([]byte, error) {
	n, err := s.serveStats(ctx, &StatsRequest{Indices: Detail{Level: "indices"}})
	if err != nil {
		return dst, err
	}
	e := &exposition{dst}
	e.family("node_info", "The node and its cluster.")
	e.sample("node_info", 1, "cluster", settings.ClusterName.Get(s.Settings), "node", s.Node.Self.Name, "id", s.Node.Self.ID)
	e.cluster(s.Node.Master.State(), s.Node.Self.ID)
	e.requests(n, requests)
	e.process(n)
	for _, m := range indexMetrics {
		each(e, m.name, m.help, "index", n.Indices.ByIndex, m.value)
	}
	return e.text, nil
}

func (e *exposition) cluster(current *state.State, self string) {
	h, statuses := current.Health(time.Now()), map[string]int64{}
	if current.Master == "" {
		h.Status = state.Red
	}
	for _, color := range []state.Color{state.Green, state.Yellow, state.Red} {
		statuses[color.String()] = int64(count(h.Status == color))
	}
	each(e, "cluster_status", "1 for the cluster's health, as this node last saw it.", "color", statuses, itself)
	each(e, "cluster_shards", "Copies of shards.", "state", map[string]int64{
		"active": int64(h.Active), "relocating": int64(h.Relocating), "initializing": int64(h.Initializing),
		"unassigned": int64(h.Unassigned),
	}, itself)
	e.one("cluster_nodes", "Members of the cluster.", int64(current.Nodes.Len()))
	e.one("cluster_state_version", "The version of the cluster state that this node has applied.", int64(current.Version))
	e.one("node_is_master", "1 if this node is the master.", int64(count(current.Master == self)))
}

func (e *exposition) requests(n *NodeStats, r Requests) {
	each(e, "http_responses_total", "Responses to clients.", "code", r.ByStatus, itself)
	e.histograms("http_request_duration_seconds", "From a request's headers until its response is ready.", "endpoint", r.ByEndpoint)
	e.one("http_connections", "Open connections of clients.", n.HTTP.Open)
	e.one("http_unsent_bytes", "Responses that clients have yet to read.", r.Unsent)
	each(e, "pool_active", "Calls that are running.", "pool", n.Pools, func(p poolStats) int64 { return p.Active })
	each(e, "pool_queued", "Calls that wait for their turn.", "pool", n.Pools, func(p poolStats) int64 { return p.Queue })
	each(e, "pool_rejected_total", "Calls that were refused.", "pool", n.Pools, func(p poolStats) int64 { return p.Rejected })
	each(e, "breaker_used_bytes", "Memory that requests have reserved.", "breaker", n.Breakers, func(b breaker) int64 {
		return b.UsedBytes
	})
	each(e, "breaker_limit_bytes", "The most that they may reserve.", "breaker", n.Breakers, func(b breaker) int64 { return b.LimitBytes })
	each(e, "breaker_tripped_total", "Requests that were refused memory.", "breaker", n.Breakers, func(b breaker) int64 {
		return b.Tripped
	})
	e.one("transport_received_bytes_total", "Bytes of calls from other nodes, and of their answers.", n.Transport.ReceivedBytes)
	e.one("transport_sent_bytes_total", "Bytes of calls to other nodes, and of answers to theirs.", n.Transport.SentBytes)
}

func (e *exposition) process(n *NodeStats) {
	e.one("process_uptime_seconds", "Time since the node started.", n.Runtime.Uptime)
	e.one("process_cpu_seconds_total", "Processor time.", n.Process.CPU.Millis)
	e.one("process_resident_bytes", "Resident memory, with the mapped pages of segments.", n.Process.Memory.Resident)
	e.one("process_open_files", "Open file descriptors.", n.Process.OpenFiles)
	e.one("process_max_files", "The limit on file descriptors.", n.Process.MaxFiles)
	e.one("goroutines", "Goroutines.", int64(n.Runtime.Threads.Goroutines))
	e.one("heap_used_bytes", "Objects on the heap, with garbage.", n.Runtime.Memory.Used)
	e.one("heap_limit_bytes", "What the collector aims to stay under.", n.Runtime.Memory.Max)
	e.one("gc_collections_total", "Garbage collections.", n.Runtime.GC.Collectors.Young.Count)
	e.one("gc_pause_seconds_total", "Their pauses.", n.Runtime.GC.Collectors.Young.Millis)
	e.one("disk_size_bytes", "The disk that holds path.data.", n.Disk.Total.Total)
	e.one("disk_free_bytes", "Its free space.", n.Disk.Total.Available)
}

func itself(n int64) int64 { return n }

// indexMetrics add up an index's copies on this node, primaries and replicas alike.
var indexMetrics = []struct {
	name, help string
	value      func(*Stats) int64
}{
	{"index_documents", "Searchable documents.", func(s *Stats) int64 { return s.Docs.Count }},
	{"index_deleted_documents", "Deleted documents that await a merge.", func(s *Stats) int64 { return s.Docs.Deleted }},
	{"index_segments", "Segments.", func(s *Stats) int64 { return s.Segments.Count }},
	{"index_store_bytes", "Their size.", func(s *Stats) int64 { return s.Store.Bytes }},
	{"index_translog_bytes", "The size of the translog.", func(s *Stats) int64 { return s.Translog.Bytes }},
	{"index_buffer_bytes", "Memory of documents that await a refresh.", func(s *Stats) int64 { return s.Segments.BufferBytes }},
	{"index_indexed_total", "Documents written.", func(s *Stats) int64 { return s.Indexing.Total }},
	{"index_indexing_failed_total", "Documents refused.", func(s *Stats) int64 { return s.Indexing.Failed }},
	{"index_indexing_seconds_total", "Time spent writing.", func(s *Stats) int64 { return s.Indexing.Millis }},
	{"index_throttled_seconds_total", "Time that writes waited for merges.", func(s *Stats) int64 { return s.Indexing.ThrottleMillis }},
	{"index_gets_total", "Gets by id.", func(s *Stats) int64 { return s.Get.Total }},
	{"index_queries_total", "Query phases.", func(s *Stats) int64 { return s.Search.Queries }},
	{"index_query_seconds_total", "Their time.", func(s *Stats) int64 { return s.Search.QueryMillis }},
	{"index_fetches_total", "Fetch phases.", func(s *Stats) int64 { return s.Search.Fetches }},
	{"index_fetch_seconds_total", "Their time.", func(s *Stats) int64 { return s.Search.FetchMillis }},
	{"index_search_contexts", "Readers that searches, scrolls and points in time hold.", func(s *Stats) int64 { return s.Search.Contexts }},
	{"index_cache_hits_total", "Searches answered from the request cache.", func(s *Stats) int64 { return s.RequestCache.Hits }},
	{"index_cache_misses_total", "Searches that it lacked.", func(s *Stats) int64 { return s.RequestCache.Misses }},
	{"index_refreshes_total", "Refreshes.", func(s *Stats) int64 { return s.Refresh.Total }},
	{"index_flushes_total", "Flushes.", func(s *Stats) int64 { return s.Flush.Total }},
	{"index_merges_total", "Merges.", func(s *Stats) int64 { return s.Merges.Total }},
	{"index_merge_seconds_total", "Their time.", func(s *Stats) int64 { return s.Merges.Millis }},
}
