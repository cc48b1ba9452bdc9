package monitor

import (
	"context"
	"strconv"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/memory"
)

var (
	statsAction = transport.NewAction[StatsRequest, NodeStats]("monitor/stats")
	usageAction = transport.NewAction[[]string, Usage]("monitor/usage")

	aggregationUsageAction = transport.NewAction[transport.None, map[string]int64]("monitor/aggregation_usage")
)

// The sections of NodeStats and Usage that a request can name.
var (
	NodeMetrics  = metricsOf[NodeStats]("adaptive_selection", "script_cache", "repositories", "allocations")
	UsageMetrics = []string{"rest_actions", "aggregations"}
)

// StatsRequest says which of a node's statistics are wanted.
type StatsRequest struct {
	Metrics []string // none for all
	Indices Detail
}

// NodeStats are one node's statistics.
type NodeStats struct {
	Timestamp int64 `json:"timestamp"`
	Identity
	Indices   *nodeIndices         `json:"indices,omitempty" metric:"indices"`
	OS        *osStats             `json:"os,omitempty" metric:"os"`
	Process   *processStats        `json:"process,omitempty" metric:"process"`
	Runtime   *runtimeStats        `json:"jvm,omitempty" metric:"jvm"`
	Pools     map[string]poolStats `json:"thread_pool,omitempty" metric:"thread_pool"`
	Disk      *diskStats           `json:"fs,omitempty" metric:"fs"`
	Transport *transport.Traffic   `json:"transport,omitempty" metric:"transport"`
	HTTP      *HTTPStats           `json:"http,omitempty" metric:"http"`
	Breakers  map[string]breaker   `json:"breakers,omitempty" metric:"breaker"`
	Scripts   *script.CacheStats   `json:"script,omitempty" metric:"script"`
	Discovery *discoveryStats      `json:"discovery,omitempty" metric:"discovery"`
	Ingest    *write.IngestStats   `json:"ingest,omitempty" metric:"ingest"`
	Pressure  *pressureStats       `json:"indexing_pressure,omitempty" metric:"indexing_pressure"`
}

type nodeIndices struct {
	Stats
	ByIndex map[string]*Stats              `json:"indices,omitempty"`
	ByShard map[string][]map[string]*Stats `json:"shards,omitempty"`
}

// HTTPStats are the figures of a node's port for clients.
type HTTPStats struct {
	Open   int64    `json:"current_open"`
	Opened int64    `json:"total_opened"`
	Routes struct{} `json:"routes"` // Routes are not counted, but clients require the key.

}

// poolStats has a thread for each call, as each has a goroutine.
type poolStats struct {
	Threads   int64 `json:"threads"`
	Queue     int64 `json:"queue"`
	Active    int64 `json:"active"`
	Rejected  int64 `json:"rejected"`
	Completed int64 `json:"completed"`
}

type breaker struct {
	Limit      string  `json:"limit_size"`
	LimitBytes int64   `json:"limit_size_in_bytes"`
	Used       string  `json:"estimated_size"`
	UsedBytes  int64   `json:"estimated_size_in_bytes"`
	Overhead   float64 `json:"overhead"`
	Tripped    int64   `json:"tripped"`
}

// breakersOf shows each pool of a budget as a breaker, and their sum as the parent.
func breakersOf(budget *memory.Budget) map[string]breaker {
	total := budget.Usage()
	breakers := map[string]breaker{total.Name: breakerOf(total)}
	for _, pool := range budget.Pools() {
		usage := pool.Usage()
		if usage.Limit == memory.Unlimited {
			usage.Limit = total.Limit
		}
		breakers[usage.Name] = breakerOf(usage)
	}
	return breakers
}

func breakerOf(u memory.Usage) breaker {
	return breaker{
		Limit: compat.FormatBytes(u.Limit), LimitBytes: u.Limit, Used: compat.FormatBytes(u.Used), UsedBytes: u.Used,
		Overhead: u.Overhead, Tripped: u.Refusals,
	}
}

type discoveryStats struct {
	Queue struct {
		Total   int `json:"total"`
		Pending int `json:"pending"`
	} `json:"cluster_state_queue"`
	Published struct {
		Full         int64 `json:"full_states"`
		Incompatible int64 `json:"incompatible_diffs"` // always 0, because an entry of Raft's log always applies
		Compatible   int64 `json:"compatible_diffs"`
	} `json:"published_cluster_states"`
}

type pressureStats struct {
	Memory struct {
		Current pressureBytes `json:"current"`
		Total   pressureBytes `json:"total"`
		Limit   int64         `json:"limit_in_bytes"`
	} `json:"memory"`
}

type pressureBytes struct {
	Primary    int64  `json:"primary_in_bytes"`
	All        int64  `json:"all_in_bytes"`
	Rejections *int64 `json:"primary_rejections,omitempty"`
}

// NodeStats asks nodes for their statistics.
func (s *Service) NodeStats(ctx context.Context, to NodeSelection, r StatsRequest) *Answers[NodeStats] {
	return ask(ctx, s, to, statsAction, &r)
}

func (s *Service) serveStats(ctx context.Context, r *StatsRequest) (*NodeStats, error) {
	now, http, indices := time.Now().UnixMilli(), s.HTTP(), s.measureCopies(&r.Indices)
	n := &NodeStats{
		Timestamp: now, Identity: Identify(s.Node.Self), Indices: indices, Runtime: s.readRuntime(now, &indices.Stats),
		Disk:  s.readDisk(now),
		Pools: map[string]poolStats{}, Transport: new(s.Node.Transport.Traffic()), HTTP: &http,
		Breakers: breakersOf(s.Node.Memory),
		Scripts:  new(script.Stats()), Discovery: new(discoveryStats), Ingest: new(s.Writes.IngestStats()), Pressure: new(pressureStats),
	}
	n.OS, n.Process = s.readMachine(now)
	for name, p := range s.pools(&indices.Stats) {
		n.Pools[name] = poolStats{Threads: p.Active, Queue: p.Queued, Active: p.Active, Rejected: p.Rejected, Completed: p.Completed}
	}
	pending, err := s.Node.Master.Pending(ctx, s.Node.Self.ID)
	n.Discovery.Queue.Total, n.Discovery.Queue.Pending = len(pending), len(pending)
	n.Discovery.Published.Full, n.Discovery.Published.Compatible = s.Node.Master.Applied()
	writes, pressure := s.Node.Shards.Pressure(), &n.Pressure.Memory
	pressure.Current, pressure.Total = pressureBytes{writes.Held, writes.Held, nil},
		pressureBytes{writes.Admitted, writes.Admitted, &writes.Rejected}
	pressure.Limit, indices.Stats = writes.Limit, *only(&indices.Stats, r.Indices.Metrics)
	return only(n, r.Metrics), err
}

// pools names each kind of work after the thread pool that does it in Elasticsearch.
func (s *Service) pools(indices *Stats) map[string]meter.Pool {
	const unlimited = -1
	writes := s.Node.Shards.Pressure()
	slots, merging, waiting := s.Node.Shards.Merges().Load()
	return map[string]meter.Pool{
		"search": s.Searches.Load(),
		"write":  {Size: unlimited, QueueSize: unlimited, Active: writes.Active, Rejected: writes.Rejected, Completed: writes.Completed},
		"get":    {Size: unlimited, QueueSize: unlimited, Active: indices.Get.Current, Completed: indices.Get.Total},
		"merge": {
			Size: int64(slots), QueueSize: unlimited, Active: int64(merging), Queued: int64(waiting), Completed: indices.Merges.Total,
		},
	}
}

// measureCopies adds up this node's copies, started or not.
func (s *Service) measureCopies(d *Detail) *nodeIndices {
	all := &nodeIndices{*zeros(), map[string]*Stats{}, map[string][]map[string]*Stats{}}
	s.mu.Lock()
	all.plus(&s.removedCopies)
	s.mu.Unlock()
	for _, c := range s.Node.Shards.Copies() {
		stats, _ := measure(s.Node, c, c.Engine().Stats(), d) // one that is closing still has its counts
		all.plus(stats)
		switch id, shown := c.ID(), only(stats, d.Metrics); d.Level {
		case "indices":
			all.ByIndex[id.Index] = all.ByIndex[id.Index].plus(shown)
		case "shards":
			all.ByShard[id.Index] = append(all.ByShard[id.Index], map[string]*Stats{strconv.Itoa(id.Number): shown})
		}
	}
	return all
}

// Usage says how often a node has served each endpoint.
type Usage struct {
	Timestamp    int64            `json:"timestamp"`
	Since        int64            `json:"since"`
	Calls        map[string]int64 `json:"rest_actions"`
	Aggregations struct{}         `json:"aggregations"`
}

// Usage asks nodes which endpoints they have served.
func (s *Service) Usage(ctx context.Context, to NodeSelection, metrics []string) *Answers[Usage] {
	return ask(ctx, s, to, usageAction, &metrics)
}

func (s *Service) serveUsage(_ context.Context, metrics *[]string) (*Usage, error) {
	u := &Usage{Timestamp: time.Now().UnixMilli(), Since: s.started.UnixMilli(), Calls: map[string]int64{}}
	if wants(*metrics, "rest_actions") {
		u.Calls = s.Calls()
	}
	return u, nil
}

// AggregationUsage adds up how often each kind of aggregation has been asked of the nodes that answer.
func (s *Service) AggregationUsage(ctx context.Context, to NodeSelection) map[string]int64 {
	total := map[string]int64{}
	for _, counts := range ask(ctx, s, to, aggregationUsageAction, new(transport.None)).Nodes {
		for kind, count := range *counts {
			total[kind] += count
		}
	}
	return total
}

func (s *Service) serveAggregationUsage(context.Context, *transport.None) (*map[string]int64, error) {
	return new(s.Searches.AggregationUsage()), nil
}
